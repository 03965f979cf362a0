#include "server/node/node.h"

#include "server/node/commit.h"
#include "server/node/session.h"
#include "storage/snapshot.h"

typedef struct {
    tc_backend interface;
    tc_store *store;
    tc_admission *admission;
} storage_node;

static tc_store *store_of(tc_backend *node)
{
    return ((storage_node *)node)->store;
}

static tc_status commit(tc_backend *node, const tc_public_key *caller, tc_commit *commits,
                        size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    return tc_node_commit(store_of(node), ((storage_node *)node)->admission, caller, commits, count,
                          arena, outcomes);
}

static tc_status open_session(tc_backend *node, const tc_public_key *caller, tc_session **session)
{
    return tc_node_open_session(store_of(node), caller, session);
}

static tc_status list(tc_backend *node, const tc_public_key *caller, const tc_stream_id *first,
                      size_t limit, tc_stream_ids *streams)
{
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(store_of(node), &snapshot);
    TC_THEN(status, tc_snapshot_list(&snapshot, caller, first, limit, streams));
    tc_snapshot_close(&snapshot);
    return status;
}

static tc_status check(tc_backend *node, bool strict)
{
    (void)strict; /* the one copy is in sync with itself */
    return tc_store_check_writable(store_of(node));
}

tc_status tc_node_open(const char *path, size_t cache_bytes, tc_backend **node)
{
    storage_node *made;
    TC_TRY(TC_NEW(made, 1));
    made->interface = (tc_backend){commit, open_session, list, check};
    tc_status status = tc_store_open(path, cache_bytes, &made->store);
    if (status != TC_OK) {
        free(made);
        return status;
    }
    *node = &made->interface;
    return TC_OK;
}

void tc_node_set_limits(tc_backend *node, tc_admission *admission)
{
    ((storage_node *)node)->admission = admission;
}

void tc_node_close(tc_backend *node)
{
    if (node != NULL) {
        tc_store_close(store_of(node));
        free(node);
    }
}
