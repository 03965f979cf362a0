#include "server/node/session.h"

#include "crypto/history.h"
#include "server/node/access.h"

typedef struct {
    tc_session interface;
    tc_public_key caller;
    tc_snapshot snapshot;
} node_session;

static tc_status yield_head(tc_snapshot *snapshot, const tc_read *read, tc_sink *sink)
{
    const tc_stored_head *stored = &snapshot->head;
    tc_item item = {.kind = TC_ITEM_HEAD, .head.version = stored->version};
    if (read->cached_version == stored->version) {
        tc_hash hash = tc_envelope_manifest_hash(stored->manifest);
        item.head.hash = TC_BYTES_OF(hash);
        return sink->put(sink, &item);
    }
    item.head.manifest = stored->manifest;
    item.head.peaks = stored->peaks;
    if (stored->definition_version > read->cached_version) {
        TC_TRY(tc_snapshot_definition(snapshot, &item.head.definition));
    }
    tc_hash proof[TC_HISTORY_LEVELS];
    if (read->trusted_version > 0 && read->trusted_version < stored->version) {
        uint64_t leaf = read->trusted_version - 1;
        unsigned length = tc_history_proof_length(stored->version - 1, leaf);
        for (unsigned level = 0; level < length; level++) {
            TC_TRY(tc_snapshot_history(snapshot, level, (leaf >> level) ^ 1, &proof[level]));
        }
        item.head.proof = tc_bytes_at(proof, length * sizeof *proof);
    }
    TC_TRY(sink->put(sink, &item));
    return tc_snapshot_pages(snapshot, read->cached_version, sink);
}

static tc_status answer(node_session *session, const tc_read *read, tc_sink *sink)
{
    tc_member member;
    TC_TRY(tc_snapshot_select(&session->snapshot, &read->stream));
    TC_TRY(tc_access_find(&session->snapshot, &session->caller, &member));
    TC_TRY(yield_head(&session->snapshot, read, sink));
    TC_EACH (ask, &read->asks) {
        if (!tc_member_may_read(&member, ask->span.track.series, ask->span.windows)) {
            return TC_FAIL(TC_ERR_DENIED, "a read is outside the caller's grants");
        }
        TC_TRY(tc_snapshot_answer(&session->snapshot, ask, sink));
    }
    return TC_OK;
}

static tc_status session_read(tc_session *session, const tc_read *read, tc_sink *sink)
{
    tc_status status = answer((node_session *)session, read, sink);
    tc_item end = {.kind = TC_ITEM_END, .end = {status, status == TC_OK ? "" : tc_last_error()}};
    return sink->put(sink, &end);
}

static void session_close(tc_session *session)
{
    tc_snapshot_close(&((node_session *)session)->snapshot);
    free(session);
}

tc_status tc_node_open_session(tc_store *store, const tc_public_key *caller, tc_session **session)
{
    node_session *made;
    TC_TRY(TC_NEW(made, 1));
    made->interface = (tc_session){session_read, session_close};
    made->caller = *caller;
    tc_status status = tc_snapshot_open(store, &made->snapshot);
    if (status != TC_OK) {
        session_close(&made->interface);
        return status;
    }
    *session = &made->interface;
    return TC_OK;
}
