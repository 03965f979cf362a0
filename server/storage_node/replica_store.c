#include "server/storage_node/replica_store.h"

#include "base/format.h"
#include "crypto/public/hash.h"
#include "server/storage_node/wire.h"
#include "storage/shard.h"
#include "storage/snapshot.h"

enum {
    FORMAT = 1,
    CHUNK_BYTES = 512 << 10
};

static tc_key copy_key(unsigned shard)
{
    return tc_key_with_number(tc_key_local("S"), shard, 1);
}

static tc_key log_key(unsigned shard, uint64_t seq)
{
    return tc_key_at(tc_key_with_number(tc_key_local("L"), shard, 1), seq);
}

static tc_status get_copy(tc_snapshot *snapshot, unsigned shard, tc_replica_meta *copy)
{
    tc_key key = copy_key(shard);
    *copy = (tc_replica_meta){0};
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    if (status != TC_OK) {
        return status == TC_ERR_NOT_FOUND ? TC_OK : status;
    }
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    TC_TRY(tc_format_read(&in, "a shard's stored state", FORMAT));
    tc_wire_read_copy(&in, copy);
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("shard state");
}

static void put_copy(tc_batch *batch, unsigned shard, const tc_replica_meta *copy)
{
    tc_buf value = {0};
    tc_buf_u8(&value, FORMAT);
    tc_wire_write_copy(copy, &value);
    tc_batch_put(batch, copy_key(shard), tc_buf_view(&value), (tc_bytes){0});
    batch->failed |= value.failed;
    tc_buf_free(&value);
}

/* The batch lasts as long as the snapshot's scratch buffer. */
static tc_status get_entry(tc_snapshot *snapshot, unsigned shard, uint64_t seq, uint64_t *term,
                           tc_bytes *batch)
{
    tc_key key = log_key(shard, seq);
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    *term = tc_cursor_u64(&in);
    *batch = in.rest;
    return status == TC_ERR_NOT_FOUND || (status == TC_OK && in.failed)
               ? TC_DAMAGED("replication log")
               : status;
}

tc_status tc_replica_store_load(tc_store *store, unsigned shard, tc_replica_meta *copy,
                                tc_entries *log)
{
    tc_snapshot snapshot;
    *copy = (tc_replica_meta){0};
    log->count = 0;
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, get_copy(&snapshot, shard, copy));
    for (uint64_t seq = copy->base.seq + 1; status == TC_OK && seq <= copy->last.seq; seq++) {
        uint64_t term;
        tc_bytes batch;
        status = get_entry(&snapshot, shard, seq, &term, &batch);
        TC_THEN(status, TC_PUSH(log, ((tc_entry){{term, seq}, batch.len, NULL})));
    }
    tc_snapshot_close(&snapshot);
    return status;
}

void tc_replica_store_seed(tc_shard_set shards, tc_batch *batch)
{
    TC_EACH_SHARD (shard, shards) {
        put_copy(batch, shard, &(tc_replica_meta){.revision = 1, .last = {0, 1}, .base = {0, 1}});
    }
}

/* ---- Writing ---- */

typedef struct {
    tc_snapshot before;
    tc_batch first, last; /* before and after the shards' own batches */
    TC_VEC(tc_bytes) batches;
    tc_map heads; /* the keys of those that others have charged for */
    TC_VEC(tc_bytes) head_values;
    tc_deleted_ranges *deleted_ranges;
    bool purges;
} write_context;

static tc_status note_op(write_context *s, const tc_op *op)
{
    if (op->kind == TC_OP_RECLAIM) {
        tc_stream_id stream;
        memcpy(&stream, op->value.data, sizeof stream);
        return TC_PUSH(&s->deleted_ranges->streams, stream);
    }
    if (op->kind == TC_OP_DELETE_RANGE || op->family != TC_META ||
        op->key.data[1] != TC_KIND_HEAD) {
        return TC_OK;
    }
    s->purges |= op->kind == TC_OP_DELETE;
    size_t number;
    TC_TRY(TC_RESERVE(&s->head_values, 1));
    TC_TRY(tc_map_add(&s->heads, op->key, &number));
    s->head_values.count = s->heads.keys.count;
    s->head_values.items[number] = op->value;
    return TC_OK;
}

static tc_status add_batch(write_context *s, const tc_blob *blob, bool own)
{
    tc_cursor in = tc_cursor_over(tc_blob_view(blob));
    for (tc_op op; !own && tc_batch_next(&in, &op);) {
        TC_TRY(note_op(s, &op));
    }
    return TC_PUSH(&s->batches, tc_blob_view(blob));
}

static tc_status add_write(write_context *s, unsigned shard, const tc_replica_write *write)
{
    const tc_replica_meta *before = &write->before, *after = &write->copy;
    for (tc_family family = 0; write->wipe && family < TC_LOCAL; family++) {
        tc_key_range keys = tc_shard_keys(shard, family);
        TC_TRY(tc_db_delete_range(&s->first, s->before.view, keys.from, keys.to));
    }
    uint64_t trimmed = write->wipe ? before->last.seq : TC_MIN(before->last.seq, after->base.seq);
    for (uint64_t seq = before->base.seq + 1; seq <= trimmed; seq++) {
        tc_batch_delete(&s->last, log_key(shard, seq));
    }
    for (const tc_entry *entry = write->entries; entry < write->entries + write->entry_count;
         entry++) {
        TC_TRY(add_batch(s, entry->batch, write->own));
        if (entry->at.seq > after->base.seq) {
            uint64_t term = htole64(entry->at.term);
            tc_batch_put(&s->last, log_key(shard, entry->at.seq), TC_BYTES_OF(term),
                         tc_blob_view(entry->batch));
        }
    }
    put_copy(&s->last, shard, after);
    return add_batch(s, write->chunk, false);
}

/* The owners' totals follow what others have written here. */
static tc_status recount(write_context *s, tc_shard_set wiped)
{
    tc_snapshot *before = &s->before;
    tc_usage_tracker *tracker = tc_store_usage_tracker(before->store);
    TC_EACH_SHARD (shard, wiped) {
        TC_TRY(tc_usage_tracker_count_shard(tracker, before->view, shard, -1));
    }
    for (size_t i = 0; i < s->head_values.count; i++) {
        tc_key key = tc_key_with_bytes((tc_key){.family = TC_META}, s->heads.keys.items[i]);
        tc_status status = tc_db_get(before->view, &key, &before->scratch);
        TC_THEN(status, tc_usage_tracker_count_head(tracker, tc_buf_view(&before->scratch), -1));
        if (status != TC_ERR_NOT_FOUND && !tc_is_damage(status)) {
            TC_TRY(status);
        }
        TC_TRY(tc_usage_tracker_count_head(tracker, s->head_values.items[i], 1));
    }
    return TC_OK;
}

static tc_status store_writes(write_context *s, const tc_replica_write writes[TC_SHARDS],
                              tc_shard_set shards)
{
    tc_shard_set wiped = 0;
    TC_TRY(TC_PUSH(&s->batches, (tc_bytes){0}));
    TC_EACH_SHARD (shard, shards) {
        TC_TRY(add_write(s, shard, &writes[shard]));
        wiped |= writes[shard].wipe && writes[shard].before.last.seq > 0 ? TC_SHARD_BIT(shard) : 0;
    }
    TC_TRY(tc_buf_status(&s->first));
    TC_TRY(tc_buf_status(&s->last));
    TC_TRY(TC_PUSH(&s->batches, tc_buf_view(&s->last)));
    s->batches.items[0] = tc_buf_view(&s->first);
    /* A member that is short of room says so, and is relieved. The reserve covers the meantime. */
    TC_TRY(tc_store_write(s->before.store, s->batches.items, s->batches.count, true));
    s->deleted_ranges->shards |= wiped;
    if (s->purges) {
        tc_store_empty_cache(s->before.store);
    }
    return recount(s, wiped);
}

tc_status tc_replica_store_write(tc_store *store, const tc_replica_write writes[TC_SHARDS],
                                 tc_shard_set shards, tc_deleted_ranges *deleted_ranges)
{
    write_context s = {.deleted_ranges = deleted_ranges};
    tc_status status = tc_snapshot_open(store, &s.before);
    TC_THEN(status, store_writes(&s, writes, shards));
    tc_snapshot_close(&s.before);
    tc_buf_free(&s.first);
    tc_buf_free(&s.last);
    TC_VEC_FREE(&s.batches);
    tc_map_free(&s.heads);
    TC_VEC_FREE(&s.head_values);
    return status;
}

/* ---- Reading ---- */

static tc_status fill_entry(tc_snapshot *snapshot, unsigned shard, tc_entry *entry)
{
    uint64_t term;
    tc_bytes batch;
    TC_TRY(get_entry(snapshot, shard, entry->at.seq, &term, &batch));
    return term == entry->at.term ? tc_blob_new(batch, &entry->batch)
                                  : TC_FAIL(TC_ERR_CONFLICT, "the log has changed");
}

static tc_status key_of(const tc_transfer_cursor *transfer_cursor, unsigned shard, tc_key *key)
{
    *key = (tc_key){0};
    if (transfer_cursor->len == 0) {
        return TC_OK;
    }
    if (transfer_cursor->len < 3 || transfer_cursor->len > 1 + TC_KEY_BYTES ||
        transfer_cursor->bytes[0] >= TC_LOCAL ||
        transfer_cursor->bytes[1] / TC_SHARD_SLOTS != shard) {
        return TC_FAIL(TC_ERR_INVALID, "a transfer cursor is malformed");
    }
    *key = tc_key_with_bytes((tc_key){.family = transfer_cursor->bytes[0]},
                             tc_bytes_at(transfer_cursor->bytes + 1, transfer_cursor->len - 1));
    return TC_OK;
}

static tc_status fill_chunk(tc_snapshot *snapshot, unsigned shard, tc_replica_message *message)
{
    tc_replica_meta copy;
    tc_key from;
    TC_TRY(get_copy(snapshot, shard, &copy));
    if (copy.term != message->term) {
        return TC_FAIL(TC_ERR_CONFLICT, "the term has ended");
    }
    TC_TRY(key_of(&message->transfer_cursor, shard, &from));
    tc_batch *chunk = &snapshot->scratch;
    tc_shard_scan scan;
    chunk->len = message->transfer_cursor.len = 0;
    tc_shard_scan_open(snapshot->view, shard, from, &scan);
    while (!(message->ends_copy = !tc_shard_scan_next(&scan)) && chunk->len < CHUNK_BYTES &&
           !chunk->failed) {
        tc_batch_add(chunk, &scan.op);
    }
    if (!message->ends_copy) {
        message->transfer_cursor =
            (tc_transfer_cursor){1 + scan.op.key.len, {(uint8_t)scan.op.family}};
        memcpy(message->transfer_cursor.bytes + 1, scan.op.key.data, scan.op.key.len);
    }
    TC_TRY(tc_shard_scan_close(&scan, tc_buf_status(chunk)));
    return tc_blob_new(tc_buf_view(chunk), &message->chunk);
}

tc_status tc_replica_store_fill(tc_store *store, unsigned shard, tc_replica_message *message)
{
    /* Batches that are only on disk come before the pending ones. */
    if (message->kind != TC_REPLICA_MESSAGE_CHUNK &&
        (message->entry_count == 0 || message->entries[0].batch != NULL)) {
        return TC_OK;
    }
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(store, &snapshot);
    for (size_t i = 0; i < message->entry_count && message->entries[i].batch == NULL; i++) {
        TC_THEN(status, fill_entry(&snapshot, shard, &message->entries[i]));
    }
    if (status == TC_OK && message->kind == TC_REPLICA_MESSAGE_CHUNK) {
        status = fill_chunk(&snapshot, shard, message);
    }
    tc_snapshot_close(&snapshot);
    return status;
}

tc_status tc_replica_store_checksum(tc_store *store, unsigned shard, tc_replica_meta *copy,
                                    tc_hash *hash)
{
    tc_snapshot snapshot;
    *hash = (tc_hash){0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, get_copy(&snapshot, shard, copy));
    if (status == TC_OK) {
        tc_shard_scan scan;
        tc_db_empty_cache(snapshot.db);
        tc_db_view_set_bulk(snapshot.view, false);
        tc_shard_scan_open(snapshot.view, shard, (tc_key){0}, &scan);
        while (tc_shard_scan_next(&scan)) {
            uint8_t key_len = (uint8_t)scan.op.key.len;
            *hash = TC_HASH("timecrypt v1 checksum", TC_BYTES_OF(*hash), TC_BYTES_OF(key_len),
                            scan.op.key, scan.op.value);
        }
        status = tc_shard_scan_close(&scan, TC_OK);
    }
    tc_snapshot_close(&snapshot);
    return status;
}
