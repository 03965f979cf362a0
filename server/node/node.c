#include "server/node/node.h"

#include "server/node/commit.h"
#include "server/node/session.h"

tc_status tc_node_list_streams(tc_node *node, const tc_public_key *caller,
                               const tc_list_request *asked, tc_shard_set *shards,
                               tc_stream_ids *streams)
{
    tc_snapshot snapshot;
    tc_status status = tc_gate_open_snapshot(node->gate, node->store, shards, &snapshot);
    TC_THEN(status, tc_snapshot_list(&snapshot, *shards, caller, asked, streams));
    tc_snapshot_close(&snapshot);
    return status;
}

static tc_status list(tc_backend *node, const tc_public_key *caller, const tc_list_request *asked,
                      tc_stream_ids *streams)
{
    tc_shard_set shards = TC_ALL_SHARDS;
    TC_TRY(tc_node_list_streams((tc_node *)node, caller, asked, &shards, streams));
    return shards == TC_ALL_SHARDS ? TC_OK : TC_FAIL(TC_ERR_UNAVAILABLE, TC_NOT_SERVED);
}

static tc_status check(tc_backend *node, bool strict)
{
    tc_store *store = ((tc_node *)node)->store;
    TC_TRY(tc_store_check_writable(store));
    return strict && tc_store_damage(store)->is_found
               ? TC_FAIL(TC_ERR_UNAVAILABLE,
                         "writes are possible, but some of the server's data is damaged; its log "
                         "names the streams, and timecryptd salvage copies the rest")
               : TC_OK;
}

tc_status tc_node_open(const char *path, size_t cache_bytes, tc_node *node)
{
    *node = (tc_node){.backend = {tc_node_commit, tc_node_open_session, list, check}};
    return tc_store_open(path, cache_bytes, &node->store);
}

void tc_node_close(tc_node *node)
{
    tc_store_close(node->store);
    node->store = NULL;
}
