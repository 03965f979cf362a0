#include "server/node/owners.h"

#include "storage/reclaim.h"
#include "storage/transaction.h"

enum {
    PURGED_AT_ONCE = 256
};

static tc_status write_reply(tc_usage_tracker *totals, tc_buf *reply)
{
    tc_owner_usages owners = {0};
    tc_status status = tc_usage_tracker_list(totals, &owners);
    TC_EACH (each, &owners) {
        tc_buf_put(reply, TC_BYTES_OF(each->owner));
        tc_buf_varint(reply, (uint64_t)each->usage.streams);
        tc_buf_varint(reply, (uint64_t)each->usage.bytes);
    }
    TC_VEC_FREE(&owners);
    return TC_THEN(status, tc_buf_status(reply));
}

tc_status tc_owners_read_reply(tc_bytes reply, tc_usage_tracker *totals)
{
    const uint64_t most = UINT64_C(1) << 56;
    for (tc_cursor in = tc_cursor_over(reply); in.rest.len > 0;) {
        tc_charge charge = {0};
        TC_CURSOR_INTO(&in, charge.owner);
        charge.growth.streams = (int64_t)tc_cursor_varint(&in, most);
        charge.growth.bytes = (int64_t)tc_cursor_varint(&in, most);
        if (in.failed) {
            return TC_FAIL(TC_ERR_IO, "a node's list of owners is malformed");
        }
        TC_TRY(tc_usage_tracker_charge(totals, NULL, &charge));
    }
    return TC_OK;
}

static tc_status open_shard(tc_node *node, unsigned shard, tc_snapshot *snapshot)
{
    tc_shard_set served = TC_SHARD_BIT(shard);
    TC_TRY(tc_gate_open_snapshot(node->gate, node->store, &served, snapshot));
    return served != 0 ? TC_OK : TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
}

/* Visits the heads until the owner's streams fill the list, or without an owner counts them all. */
static tc_status read_heads(tc_db_view *view, uint8_t slot, const tc_public_key *owner,
                            tc_stream_ids *streams, tc_usage_tracker *totals)
{
    tc_key heads = {TC_META, 2, {slot, TC_KIND_HEAD}};
    tc_status status = TC_OK;
    tc_db_scan scan;
    tc_db_scan_open(view, heads, tc_key_after(heads), &scan);
    while (status == TC_OK && streams->count < PURGED_AT_ONCE && tc_db_scan_next(&scan)) {
        tc_stored_head head;
        tc_stream_id stream;
        if (owner == NULL) {
            status = tc_usage_tracker_count_head(totals, scan.value, 1);
        } else if (scan.key.len == heads.len + sizeof stream &&
                   tc_stored_head_decode(scan.value, &head) == TC_OK &&
                   TC_SAME(head.owner, *owner)) {
            memcpy(&stream, scan.key.data + heads.len, sizeof stream);
            status = TC_PUSH(streams, stream);
        }
    }
    return tc_db_scan_close(&scan, status);
}

static tc_status purge_locked(tc_node *node, const tc_terms *terms, const tc_stream_ids *streams,
                              tc_transaction *transaction, tc_usage_tracker *totals)
{
    unsigned shard = tc_shard_of(&streams->items[0]);
    if (!tc_shards_have(tc_gate_after(node->gate, terms), shard)) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
    }
    TC_EACH (stream, streams) {
        TC_TRY(tc_snapshot_select(&transaction->snapshot, stream));
        if (transaction->snapshot.head.version > 0) {
            TC_TRY(tc_usage_tracker_count_head(totals,
                                               tc_buf_view(&transaction->snapshot.head_bytes), 1));
            TC_TRY(tc_transaction_purge(transaction));
        }
    }
    if (node->gate == NULL) {
        return tc_transaction_write(transaction);
    }
    tc_outcome failures[TC_SHARDS] = {0};
    tc_arena arena = {0};
    transaction->stored = node->gate->replicate(node->gate, terms, tc_buf_view(&transaction->batch),
                                                true, &arena, failures);
    tc_status status = failures[shard].status == TC_OK
                           ? TC_OK
                           : TC_FAIL(failures[shard].status, "%s", failures[shard].message);
    tc_arena_free(&arena);
    return status;
}

static tc_status purge(tc_node *node, tc_stream_ids *streams, tc_usage_tracker *totals)
{
    tc_commit *locked;
    tc_terms terms;
    tc_transaction transaction;
    TC_TRY(TC_NEW(locked, streams->count));
    for (size_t i = 0; i < streams->count; i++) {
        locked[i].stream = streams->items[i];
    }
    tc_gate_before(node->gate, &terms);
    tc_status status = tc_transaction_begin(node->store, locked, streams->count, &transaction);
    TC_THEN(status, purge_locked(node, &terms, streams, &transaction, totals));
    tc_transaction_end(&transaction);
    free(locked);
    tc_store_empty_cache(node->store);
    tc_reclaim_streams(node->store, streams->items, status == TC_OK ? streams->count : 0, false);
    return status;
}

tc_status tc_owners_answer(tc_node *node, tc_bytes request, tc_buf *reply)
{
    tc_cursor in = tc_cursor_over(request);
    unsigned shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS - 1);
    bool purges = in.rest.len > 0;
    tc_public_key owner;
    if (purges) {
        TC_CURSOR_INTO(&in, owner);
    }
    if (!tc_cursor_done(&in)) {
        return TC_FAIL(TC_ERR_INVALID, "a request about owners is malformed");
    }
    tc_usage_tracker totals;
    tc_stream_ids streams = {0};
    tc_snapshot snapshot;
    tc_usage_tracker_init(&totals);
    tc_status status = open_shard(node, shard, &snapshot);
    for (unsigned i = 0; i < TC_SHARD_SLOTS; i++) {
        TC_THEN(status, read_heads(snapshot.view, (uint8_t)(shard * TC_SHARD_SLOTS + i),
                                   purges ? &owner : NULL, &streams, &totals));
    }
    tc_snapshot_close(&snapshot);
    if (streams.count > 0) {
        TC_THEN(status, purge(node, &streams, &totals));
    }
    TC_THEN(status, write_reply(&totals, reply));
    TC_VEC_FREE(&streams);
    tc_usage_tracker_free(&totals);
    return tc_gate_defer_damage(node->gate, shard, status);
}
