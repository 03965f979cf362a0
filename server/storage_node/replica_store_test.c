#include "server/storage_node/replica_store.h"

#include "storage/shard.h"
#include "tests/support/check.h"

enum {
    SHARD = TC_SHARDS - 1,
    VALUE_BYTES = 100000
};

static tc_replica_write writes[TC_SHARDS];

static tc_store *new_store(void)
{
    char path[SCRATCH_PATH_BYTES];
    tc_store *store;
    scratch_directory(path);
    OK(tc_store_open(path, 1 << 20, &store));
    return store;
}

/* Writes on top of what the store has. The write's copy starts as that. */
static tc_replica_write *begin(tc_store *store)
{
    tc_entries log = {0};
    tc_replica_write *write = memset(&writes[SHARD], 0, sizeof *write);
    OK(tc_replica_store_load(store, SHARD, &write->before, &log));
    write->copy = write->before;
    TC_VEC_FREE(&log);
    return write;
}

static tc_shard_set finish(tc_store *store, tc_replica_write *write)
{
    tc_deleted_ranges deleted_ranges = {0};
    OK(tc_replica_store_write(store, writes, TC_SHARD_BIT(SHARD), &deleted_ranges));
    tc_blob_release(write->entries[0].batch);
    tc_blob_release(write->chunk);
    return deleted_ranges.shards;
}

/* A batch with a stream's head, of which `bytes` are its data, and a large value in each family. */
static void append(tc_store *store, uint8_t stream, int64_t bytes, uint64_t base_seq)
{
    static const uint8_t value[VALUE_BYTES];
    static const tc_key_kind kinds[] = {TC_KIND_NODE, TC_KIND_RECORD, TC_KIND_CHUNK};
    tc_stream_id id = {{0xff, stream}};
    tc_batch batch = {0}, head = {0};
    tc_stored_head_encode(&(tc_stored_head){.version = 1, .data_bytes = bytes}, &head);
    tc_batch_put(&batch, tc_key_stream(TC_KIND_HEAD, &id), tc_buf_view(&head), (tc_bytes){0});
    for (size_t i = 0; i < TC_COUNT(kinds); i++) {
        tc_batch_put(&batch, tc_key_stream(kinds[i], &id), TC_BYTES_OF(value), TC_BYTES_OF(stream));
    }
    tc_replica_write *write = begin(store);
    write->copy.last = (tc_position){0, write->before.last.seq + 1};
    write->copy.base.seq = base_seq;
    write->entries[write->entry_count++].at = write->copy.last;
    OK(tc_blob_new(tc_buf_view(&batch), &write->entries[0].batch));
    finish(store, write);
    tc_buf_free(&batch);
    tc_buf_free(&head);
}

static tc_hash checksum(tc_store *store)
{
    tc_hash hash;
    OK(tc_replica_store_checksum(store, SHARD, &(tc_replica_meta){0}, &hash));
    return hash;
}

static tc_usage usage(tc_store *store)
{
    return tc_usage_tracker_usage(tc_store_usage_tracker(store), &(tc_public_key){0});
}

Test(replica_store, chunks_make_an_equal_copy_and_a_wipe_leaves_nothing)
{
    tc_store *from = new_store(), *to = new_store();
    tc_hash empty = checksum(to);
    for (uint8_t stream = 0; stream < 12; stream++) {
        append(from, stream, 50, stream + 1U);
    }
    tc_replica_message message = {.kind = TC_REPLICA_MESSAGE_CHUNK};
    size_t chunks = 0;
    for (; !message.ends_copy; chunks++) {
        OK(tc_replica_store_fill(from, SHARD, &message));
        cr_assert(tc_shard_holds_batch(SHARD, tc_blob_view(message.chunk)));
        tc_replica_write *write = begin(to);
        write->chunk = message.chunk;
        write->copy.last.seq = write->copy.base.seq = write->before.base.seq = 12;
        finish(to, write);
    }
    cr_assert_geq(chunks, 6);
    cr_assert(TC_SAME(checksum(from), checksum(to)) && !TC_SAME(checksum(to), empty));
    cr_assert(usage(to).streams == 12 && usage(to).bytes == usage(from).bytes);

    tc_replica_write *write = begin(to);
    write->wipe = true;
    cr_assert_eq(finish(to, write), TC_SHARD_BIT(SHARD));
    cr_assert(TC_SAME(checksum(to), empty) && usage(to).streams == 0 && usage(to).bytes == 0);
    tc_store_close(from);
    tc_store_close(to);
}

Test(replica_store, counts_a_rewritten_head_once)
{
    tc_store *store = new_store();
    append(store, 1, 20, 0);
    int64_t before = usage(store).bytes;
    append(store, 1, 70, 0);
    cr_assert(usage(store).streams == 1 && usage(store).bytes == before + 50);
    tc_store_close(store);
}

Test(replica_store, fills_a_message_only_from_the_log_and_term_that_it_names)
{
    tc_store *store = new_store();
    append(store, 1, 0, 0);
    append(store, 2, 0, 0);
    append(store, 3, 0, 1);
    tc_replica_message message = {TC_REPLICA_MESSAGE_APPEND, .entry_count = 2,
                                  .entries = {{.at = {0, 2}}, {.at = {0, 3}}}};
    OK(tc_replica_store_fill(store, SHARD, &message));
    cr_assert_gt(message.entries[1].batch->len, 3 * VALUE_BYTES);
    tc_replica_message_release(&message);
    EXPECT_STATUS(TC_ERR_IO, tc_replica_store_fill(
                                 store, SHARD,
                                 &(tc_replica_message){TC_REPLICA_MESSAGE_APPEND, .entry_count = 1,
                                                       .entries = {{.at = {0, 1}}}}));
    EXPECT_STATUS(
        TC_ERR_CONFLICT,
        tc_replica_store_fill(store, SHARD,
                              &(tc_replica_message){TC_REPLICA_MESSAGE_APPEND, .entry_count = 1,
                                                    .entries = {{.at = {1, 2}}}}));
    EXPECT_STATUS(TC_ERR_CONFLICT,
                  tc_replica_store_fill(
                      store, SHARD, &(tc_replica_message){TC_REPLICA_MESSAGE_CHUNK, .term = 1}));
    tc_store_close(store);
}
