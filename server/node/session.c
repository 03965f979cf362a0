#include "server/node/session.h"

#include "base/map.h"
#include "crypto/public/history.h"
#include "crypto/public/relay_log.h"
#include "server/node/access.h"
#include "server/node/key_logs.h"
#include "storage/history.h"

typedef struct {
    tc_session interface;
    tc_node *node;
    tc_public_key caller;
    tc_buf definition;                 /* of the answer under way */
    tc_snapshot *snapshots[TC_SHARDS]; /* NULL until read; shards that start together share one */
} node_session;

/* The leaf of the writer's manifest inside a relay's; UINT64_MAX for none. */
static uint64_t written_leaf(const tc_manifest_envelope *outer)
{
    tc_manifest_envelope inner;
    tc_relay_body body;
    return tc_relay_body_read(outer->body, &body) == TC_OK &&
                   tc_envelope_read_manifest(body.written, &inner) == TC_OK
               ? inner.leaves
               : UINT64_MAX;
}

/* Completes a head with the proof of a leaf, in the history of the stream's newest manifest. */
static tc_status put_head(tc_snapshot *snapshot, tc_head head, uint64_t proven_leaf, tc_sink *sink)
{
    tc_history_place newest, last = {0};
    tc_history before;
    tc_manifest_envelope manifest;
    tc_buf proof = {0}, written_proof = {0};
    TC_TRY(tc_stored_history_head(snapshot, &newest, &before));
    TC_TRY(tc_envelope_read_manifest(head.manifest, &manifest));
    tc_status status = tc_stored_history_prove(snapshot, proven_leaf, newest.leaves, &proof);
    TC_THEN(status, tc_stored_history_last(snapshot, manifest.leaves, &last));
    if (status == TC_OK && tc_history_is_marked(&last.hash)) {
        status =
            tc_stored_history_prove(snapshot, written_leaf(&manifest), last.leaves, &written_proof);
    }
    head.proof = tc_buf_view(&proof);
    head.written_proof = tc_buf_view(&written_proof);
    TC_THEN(status, sink->put(sink, &(tc_item){.kind = TC_ITEM_HEAD, .head = head}));
    tc_buf_free(&proof);
    tc_buf_free(&written_proof);
    return status;
}

/* Each once, and none that is stored again, since clients refuse a page that comes twice. */
static tc_status yield_kept_pages(tc_snapshot *snapshot, tc_bytes pages, tc_sink *sink)
{
    tc_map seen = {0};
    tc_status status = TC_OK;
    for (tc_cursor in = tc_cursor_over(pages); in.rest.len > 0 && status == TC_OK;) {
        tc_item item = {.kind = TC_ITEM_PAGE, .bytes = tc_cursor_blob(&in)};
        tc_hash hash = tc_envelope_page_hash(item.bytes);
        size_t count = seen.keys.count, number = 0;
        uint64_t stored_by = 0;
        status = tc_map_add(&seen, TC_BYTES_OF(hash), &number);
        TC_THEN(status, tc_snapshot_page(snapshot, &hash, &stored_by, &(tc_bytes){0}));
        if (number == count && stored_by == 0) {
            TC_THEN(status, sink->put(sink, &item));
        }
    }
    tc_map_free(&seen);
    return status;
}

static tc_status yield_earlier(tc_snapshot *snapshot, tc_sink *sink)
{
    tc_bytes manifests[TC_EARLIER_MANIFESTS], pages;
    TC_TRY(tc_snapshot_earlier(snapshot, manifests, &pages));
    for (size_t i = 0; i < TC_EARLIER_MANIFESTS; i++) {
        tc_manifest_envelope kept;
        if (tc_envelope_read_manifest(manifests[i], &kept) == TC_OK) {
            tc_head head = {.version = kept.version, .manifest = manifests[i]};
            TC_TRY(put_head(snapshot, head, kept.leaves, sink));
        }
    }
    return yield_kept_pages(snapshot, pages, sink);
}

static tc_status yield_head(node_session *session, tc_snapshot *snapshot, const tc_read *read,
                            tc_sink *sink)
{
    const tc_stored_head *stored = &snapshot->head;
    tc_head head = {.version = stored->version};
    if (read->cached_version == stored->version) {
        head.hash = TC_BYTES_OF(stored->hash);
        return sink->put(sink, &(tc_item){.kind = TC_ITEM_HEAD, .head = head});
    }
    head.manifest = stored->manifest;
    head.peaks = stored->peaks;
    if (stored->definition_version > read->cached_version) {
        session->definition.len = 0;
        TC_TRY(tc_access_put_definition(snapshot, &session->caller, read->groups,
                                        &session->definition));
        head.definition = tc_buf_view(&session->definition);
    }
    bool trusts_earlier = read->trusted_version > 0 && read->trusted_version < stored->version;
    TC_TRY(put_head(snapshot, head,
                    trusts_earlier ? read->trusted_version - 1 - read->trusted_continuations
                                   : UINT64_MAX,
                    sink));
    if (read->with_earlier) {
        TC_TRY(yield_earlier(snapshot, sink));
    }
    return tc_snapshot_pages(snapshot, read->cached_version, sink);
}

static tc_status answer(node_session *session, const tc_read *read, tc_sink *sink)
{
    tc_snapshot *snapshot = session->snapshots[tc_shard_of(&read->stream)];
    if (snapshot == NULL) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
    }
    TC_TRY(tc_snapshot_select(snapshot, &read->stream));
    if (tc_key_log_is_place(&read->stream)) {
        return tc_key_logs_answer(snapshot, sink);
    }
    tc_rights rights;
    tc_status status = tc_rights_find(snapshot, &session->caller, read->groups, &rights);
    TC_THEN(status, yield_head(session, snapshot, read, sink));
    TC_EACH (ask, &read->asks) {
        TC_THEN(status, tc_rights_allow(&rights, &ask->span)
                            ? tc_snapshot_answer(snapshot, ask, sink)
                            : TC_FAIL(TC_ERR_DENIED, "a read is outside the caller's grants"));
    }
    tc_rights_free(&rights);
    return status;
}

static void free_snapshot(tc_snapshot *snapshot)
{
    tc_snapshot_close(snapshot);
    free(snapshot);
}

static tc_status open_shards(node_session *session, tc_shard_set shards)
{
    tc_snapshot *snapshot;
    TC_TRY(TC_NEW(snapshot, 1));
    tc_status status =
        tc_gate_open_snapshot(session->node->gate, session->node->store, &shards, snapshot);
    unsigned first = tc_shards_next(shards, 0);
    if (status != TC_OK || first == TC_SHARDS) {
        free_snapshot(snapshot);
        return status;
    }
    session->snapshots[first] = snapshot;
    TC_EACH_SHARD (shard, shards) {
        session->snapshots[shard] = snapshot;
    }
    return TC_OK;
}

static tc_status session_read(tc_session *interface, const tc_read *reads, size_t count,
                              tc_sink *sink)
{
    node_session *session = (node_session *)interface;
    if (session->node->gate != NULL && tc_store_has_failed(session->node->store)) {
        /* Its snapshots would keep the store from reopening, and another copy can answer. */
        return TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
    }
    tc_shard_set unopened = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned shard = tc_shard_of(&reads[i].stream);
        unopened |= session->snapshots[shard] == NULL ? TC_SHARD_BIT(shard) : 0;
    }
    if (unopened != 0) {
        TC_TRY(open_shards(session, unopened));
    }
    for (size_t i = 0; i < count; i++) {
        tc_status status = tc_gate_defer_damage(session->node->gate, tc_shard_of(&reads[i].stream),
                                                answer(session, &reads[i], sink));
        tc_item end = {.kind = TC_ITEM_END,
                       .end = {status, status == TC_OK ? "" : tc_last_error()}};
        TC_TRY(sink->put(sink, &end));
    }
    return TC_OK;
}

static void session_close(tc_session *interface)
{
    tc_snapshot **snapshots = ((node_session *)interface)->snapshots;
    for (size_t i = 0; i < TC_SHARDS; i++) {
        tc_snapshot *snapshot = snapshots[i];
        if (snapshot != NULL) {
            for (size_t j = i; j < TC_SHARDS; j++) {
                snapshots[j] = snapshots[j] == snapshot ? NULL : snapshots[j];
            }
            free_snapshot(snapshot);
        }
    }
    tc_buf_free(&((node_session *)interface)->definition);
    free(interface);
}

tc_status tc_node_open_session(tc_backend *backend, const tc_public_key *caller,
                               tc_session **session)
{
    node_session *made;
    TC_TRY(TC_NEW(made, 1));
    *made = (node_session){
        {.read = session_read, .close = session_close}, (tc_node *)backend, .caller = *caller};
    /* In a cluster, confirming a shard takes a round trip, so each waits for its first read. */
    tc_status status = made->node->gate == NULL ? open_shards(made, TC_ALL_SHARDS) : TC_OK;
    if (status != TC_OK) {
        free(made);
        return status;
    }
    *session = &made->interface;
    return TC_OK;
}
