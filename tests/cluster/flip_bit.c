/* flip_bit DATA: changes one bit in a stopped node's first shard that holds anything, and prints
 * that shard's number. */
#include "storage/shard.h"
#include "storage/snapshot.h"

#include <stdio.h>

static tc_status flip_last_value(tc_db_view *view, unsigned shard, tc_batch *batch)
{
    tc_shard_scan scan;
    tc_shard_scan_open(view, shard, (tc_key){0}, &scan);
    while (tc_shard_scan_next(&scan)) {
        if (scan.op.value.len > 0) {
            batch->len = 0;
            tc_batch_add(batch, &scan.op);
        }
    }
    TC_TRY(tc_shard_scan_close(&scan, tc_buf_status(batch)));
    TC_ASSERT(batch->len > 0);
    batch->data[batch->len - 1] ^= 1;
    return TC_OK;
}

static tc_status flip(tc_store *store)
{
    tc_snapshot snapshot;
    tc_batch batch = {0};
    tc_shard_set shards = 0;
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, tc_shards_in_use(snapshot.view, &shards));
    if (status == TC_OK && shards == 0) {
        status = TC_FAIL(TC_ERR_NOT_FOUND, "every shard is empty");
    }
    unsigned shard = tc_shards_next(shards, 0);
    TC_THEN(status, flip_last_value(snapshot.view, shard, &batch));
    tc_bytes bytes = tc_buf_view(&batch);
    TC_THEN(status, tc_store_write(store, &bytes, 1, false));
    tc_snapshot_close(&snapshot);
    tc_buf_free(&batch);
    printf("%u\n", shard);
    return status;
}

int main(int argc, char **argv)
{
    tc_store *store = NULL;
    tc_status status = argc == 2 ? tc_store_open(argv[1], 1 << 20, &store)
                                 : TC_FAIL(TC_ERR_INVALID, "usage: flip_bit DATA");
    TC_THEN(status, flip(store));
    if (status != TC_OK) {
        fprintf(stderr, "flip_bit: %s\n", tc_last_error());
    }
    tc_store_close(store);
    return status != TC_OK;
}
