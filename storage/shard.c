#include "storage/shard.h"

tc_key_range tc_shard_keys(unsigned shard, tc_family family)
{
    uint8_t first = (uint8_t)(shard * TC_SHARD_SLOTS), last = first + TC_SHARD_SLOTS - 1;
    /* The kind that follows the slot is never 0xff. */
    return (tc_key_range){{family, 2, {first, 0}}, {family, 2, {last, 0xff}}};
}

void tc_shard_scan_open(tc_db_view *view, unsigned shard, tc_key from, tc_shard_scan *scan)
{
    tc_key_range keys = tc_shard_keys(shard, from.family);
    *scan = (tc_shard_scan){.op.family = from.family, .view = view, .shard = shard};
    tc_db_scan_open(view, from.len > 0 ? from : keys.from, keys.to, &scan->scan);
}

bool tc_shard_scan_next(tc_shard_scan *scan)
{
    while (!tc_db_scan_next(&scan->scan)) {
        if (scan->op.family + 1 == TC_LOCAL || scan->status != TC_OK) {
            return false;
        }
        scan->status = tc_db_scan_close(&scan->scan, TC_OK);
        tc_key_range keys = tc_shard_keys(scan->shard, ++scan->op.family);
        tc_db_scan_open(scan->view, keys.from, keys.to, &scan->scan);
    }
    scan->op.key = scan->scan.key;
    scan->op.value = scan->scan.value;
    if (scan->status == TC_OK && scan->op.key.len > TC_KEY_BYTES) {
        scan->status = TC_DAMAGED("key");
    }
    return scan->status == TC_OK;
}

tc_status tc_shard_scan_close(tc_shard_scan *scan, tc_status status)
{
    return tc_db_scan_close(&scan->scan, status != TC_OK ? status : scan->status);
}

static bool is_in_shard(unsigned shard, tc_bytes key)
{
    return key.len >= 2 && key.data[0] / TC_SHARD_SLOTS == shard;
}

bool tc_shard_holds_batch(unsigned shard, tc_bytes batch)
{
    tc_cursor in = tc_cursor_over(batch);
    for (tc_op op; tc_batch_next(&in, &op);) {
        tc_cursor_require(&in, op.family != TC_LOCAL && is_in_shard(shard, op.key) &&
                                   (op.kind != TC_OP_DELETE_RANGE || is_in_shard(shard, op.value)));
    }
    return tc_cursor_done(&in);
}

tc_status tc_shards_in_use(tc_db_view *view, tc_shard_set *shards)
{
    *shards = 0;
    for (unsigned shard = 0; shard < TC_SHARDS; shard++) {
        tc_shard_scan scan;
        tc_shard_scan_open(view, shard, (tc_key){0}, &scan);
        *shards |= tc_shard_scan_next(&scan) ? TC_SHARD_BIT(shard) : 0;
        TC_TRY(tc_shard_scan_close(&scan, TC_OK));
    }
    return TC_OK;
}
