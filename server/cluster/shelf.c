#include "server/cluster/shelf.h"

#include "base/format.h"
#include "crypto/hash.h"
#include "server/cluster/wire.h"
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

static tc_status get_copy(tc_snapshot *snapshot, unsigned shard, tc_copy *copy)
{
    tc_key key = copy_key(shard);
    *copy = (tc_copy){0};
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    if (status != TC_OK) {
        return status == TC_ERR_NOT_FOUND ? TC_OK : status;
    }
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    TC_TRY(tc_format_read(&in, "a shard's stored state", FORMAT));
    tc_wire_read_copy(&in, copy);
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("shard state");
}

static void put_copy(tc_batch *batch, unsigned shard, const tc_copy *copy)
{
    tc_buf value = {0};
    tc_buf_u8(&value, FORMAT);
    tc_wire_write_copy(copy, &value);
    tc_batch_put(batch, copy_key(shard), tc_buf_view(&value), (tc_bytes){0});
    batch->failed |= value.failed;
    tc_buf_free(&value);
}

/* The batch lasts as long as the snapshot's scratch buffer. */
static tc_status get_entry(tc_snapshot *snapshot, unsigned shard, uint64_t seq, uint64_t *epoch,
                           tc_bytes *batch)
{
    tc_key key = log_key(shard, seq);
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    *epoch = tc_cursor_u64(&in);
    *batch = in.rest;
    return status == TC_ERR_NOT_FOUND || (status == TC_OK && in.failed)
               ? TC_DAMAGED("replication log")
               : status;
}

tc_status tc_shelf_load(tc_store *store, unsigned shard, tc_copy *copy, tc_entries *log)
{
    tc_snapshot snapshot;
    *copy = (tc_copy){0};
    log->count = 0;
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, get_copy(&snapshot, shard, copy));
    for (uint64_t seq = copy->base.seq + 1; status == TC_OK && seq <= copy->last.seq; seq++) {
        uint64_t epoch;
        tc_bytes batch;
        status = get_entry(&snapshot, shard, seq, &epoch, &batch);
        TC_THEN(status, TC_PUSH(log, ((tc_entry){{epoch, seq}, batch.len, NULL})));
    }
    tc_snapshot_close(&snapshot);
    return status;
}

void tc_shelf_seed(tc_shard_set shards, tc_batch *batch)
{
    TC_EACH_SHARD (shard, shards) {
        put_copy(batch, shard, &(tc_copy){.revision = 1, .last = {0, 1}, .base = {0, 1}});
    }
}

/* ---- Writing ---- */

typedef struct {
    tc_snapshot before;
    tc_batch first, last; /* before and after the shards' own batches */
    TC_VEC(tc_bytes) batches;
    tc_map heads; /* the keys of those that others have charged for */
    TC_VEC(tc_bytes) head_values;
    tc_litter *litter;
} shelving;

static tc_status note_op(shelving *s, const tc_op *op)
{
    if (op->kind == TC_OP_RECLAIM) {
        tc_stream_id stream;
        memcpy(&stream, op->value.data, sizeof stream);
        return TC_PUSH(&s->litter->streams, stream);
    }
    if (op->kind != TC_OP_PUT || op->family != TC_META || op->key.data[1] != TC_KIND_HEAD) {
        return TC_OK;
    }
    size_t number;
    TC_TRY(TC_RESERVE(&s->head_values, 1));
    TC_TRY(tc_map_add(&s->heads, op->key, &number));
    s->head_values.count = s->heads.keys.count;
    s->head_values.items[number] = op->value;
    return TC_OK;
}

static tc_status add_batch(shelving *s, const tc_blob *blob, bool own)
{
    tc_cursor in = tc_cursor_over(tc_blob_view(blob));
    for (tc_op op; !own && tc_batch_next(&in, &op);) {
        TC_TRY(note_op(s, &op));
    }
    return TC_PUSH(&s->batches, tc_blob_view(blob));
}

static tc_status add_write(shelving *s, unsigned shard, const tc_write *write)
{
    const tc_copy *before = &write->before, *after = &write->copy;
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
            uint64_t epoch = htole64(entry->at.epoch);
            tc_batch_put(&s->last, log_key(shard, entry->at.seq), TC_BYTES_OF(epoch),
                         tc_blob_view(entry->batch));
        }
    }
    put_copy(&s->last, shard, after);
    return add_batch(s, write->chunk, false);
}

/* The owners' totals follow what others have written here. */
static tc_status recount(shelving *s, tc_shard_set wiped)
{
    tc_snapshot *before = &s->before;
    tc_ledger *ledger = tc_store_ledger(before->store);
    TC_EACH_SHARD (shard, wiped) {
        TC_TRY(tc_ledger_count_shard(ledger, before->view, shard, -1));
    }
    for (size_t i = 0; i < s->head_values.count; i++) {
        tc_key key = tc_key_with_bytes((tc_key){.family = TC_META}, s->heads.keys.items[i]);
        tc_status status = tc_db_get(before->view, &key, &before->scratch);
        TC_THEN(status, tc_ledger_count_head(ledger, tc_buf_view(&before->scratch), -1));
        TC_TRY(status == TC_ERR_NOT_FOUND ? TC_OK : status);
        TC_TRY(tc_ledger_count_head(ledger, s->head_values.items[i], 1));
    }
    return TC_OK;
}

static tc_status shelve(shelving *s, const tc_write writes[TC_SHARDS], tc_shard_set shards)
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
    s->litter->shards |= wiped;
    return recount(s, wiped);
}

tc_status tc_shelf_write(tc_store *store, const tc_write writes[TC_SHARDS], tc_shard_set shards,
                         tc_litter *litter)
{
    shelving s = {.litter = litter};
    tc_status status = tc_snapshot_open(store, &s.before);
    TC_THEN(status, shelve(&s, writes, shards));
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
    uint64_t epoch;
    tc_bytes batch;
    TC_TRY(get_entry(snapshot, shard, entry->at.seq, &epoch, &batch));
    return epoch == entry->at.epoch ? tc_blob_new(batch, &entry->batch)
                                    : TC_FAIL(TC_ERR_CONFLICT, "the log has changed");
}

static tc_status key_of(const tc_bookmark *bookmark, unsigned shard, tc_key *key)
{
    *key = (tc_key){0};
    if (bookmark->len == 0) {
        return TC_OK;
    }
    if (bookmark->len < 3 || bookmark->len > 1 + TC_KEY_BYTES || bookmark->bytes[0] >= TC_LOCAL ||
        bookmark->bytes[1] / TC_SHARD_SLOTS != shard) {
        return TC_FAIL(TC_ERR_INVALID, "a bookmark is malformed");
    }
    *key = tc_key_with_bytes((tc_key){.family = bookmark->bytes[0]},
                             tc_bytes_at(bookmark->bytes + 1, bookmark->len - 1));
    return TC_OK;
}

static tc_status fill_chunk(tc_snapshot *snapshot, unsigned shard, tc_letter *letter)
{
    tc_copy copy;
    tc_key from;
    TC_TRY(get_copy(snapshot, shard, &copy));
    if (copy.epoch != letter->epoch) {
        return TC_FAIL(TC_ERR_CONFLICT, "the epoch has ended");
    }
    TC_TRY(key_of(&letter->bookmark, shard, &from));
    tc_batch *chunk = &snapshot->scratch;
    tc_shard_scan scan;
    chunk->len = letter->bookmark.len = 0;
    tc_shard_scan_open(snapshot->view, shard, from, &scan);
    while (!(letter->ends_copy = !tc_shard_scan_next(&scan)) && chunk->len < CHUNK_BYTES &&
           !chunk->failed) {
        tc_batch_add(chunk, &scan.op);
    }
    if (!letter->ends_copy) {
        letter->bookmark = (tc_bookmark){1 + scan.op.key.len, {(uint8_t)scan.op.family}};
        memcpy(letter->bookmark.bytes + 1, scan.op.key.data, scan.op.key.len);
    }
    TC_TRY(tc_shard_scan_close(&scan, tc_buf_status(chunk)));
    return tc_blob_new(tc_buf_view(chunk), &letter->chunk);
}

tc_status tc_shelf_fill(tc_store *store, unsigned shard, tc_letter *letter)
{
    /* Batches that are only on disk come before the pending ones. */
    if (letter->kind != TC_LETTER_CHUNK &&
        (letter->entry_count == 0 || letter->entries[0].batch != NULL)) {
        return TC_OK;
    }
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(store, &snapshot);
    for (size_t i = 0; i < letter->entry_count && letter->entries[i].batch == NULL; i++) {
        TC_THEN(status, fill_entry(&snapshot, shard, &letter->entries[i]));
    }
    TC_THEN(status, letter->kind == TC_LETTER_CHUNK ? fill_chunk(&snapshot, shard, letter) : TC_OK);
    tc_snapshot_close(&snapshot);
    return status;
}

tc_status tc_shelf_checksum(tc_store *store, unsigned shard, tc_copy *copy, tc_hash *hash)
{
    tc_snapshot snapshot;
    *hash = (tc_hash){0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_THEN(status, get_copy(&snapshot, shard, copy));
    if (status == TC_OK) {
        tc_shard_scan scan;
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
