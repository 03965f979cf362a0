/* router: listing streams, and the cluster's status. */
#include "server/cluster/cluster_report.h"
#include "server/cluster/protocol.h"
#include "server/router/route.h"

typedef struct {
    tc_route route;
    const tc_public_key *caller;
    const tc_list_request *asked;
    tc_stream_ids *streams;
    tc_shard_set missing;
} listing;

static tc_status ask_list(listing *l, tc_node_id node, tc_shard_set shards, tc_call **call)
{
    TC_TRY(tc_cluster_call(l->route.cluster, node, TC_INTERNAL_METHOD(List), l->caller,
                           TC_ROUTE_TIMEOUT_MS, call));
    tc_buf request = {0};
    tc_buf_u64(&request, shards);
    tc_buf_put(&request, TC_BYTES_OF(l->asked->first));
    tc_buf_varint(&request, l->asked->limit);
    if (l->asked->format > 1) {
        tc_buf_varint(&request, l->asked->format);
    }
    return tc_internal_send(*call, &request);
}

static tc_status take_list(listing *l, tc_call *call)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(call, &in));
    tc_shard_set served = tc_cursor_u64(&in);
    size_t count = in.rest.len / sizeof(tc_stream_id);
    tc_bytes ids = tc_cursor_take(&in, count * sizeof(tc_stream_id));
    TC_TRY(tc_internal_done(&in));
    TC_TRY(TC_RESERVE(l->streams, count));
    if (count > 0) {
        memcpy(l->streams->items + l->streams->count, ids.data, ids.len);
    }
    l->streams->count += count;
    l->missing &= ~served;
    return TC_OK;
}

static tc_status list_once(listing *l)
{
    tc_call *calls[TC_SHARDS];
    tc_status sent[TC_SHARDS], status = TC_OK;
    size_t count = 0;
    for (tc_shard_set left = l->missing; left != 0; count++) {
        tc_node_id node;
        tc_shard_set shards = tc_route_take(&l->route, &left, &node);
        sent[count] = ask_list(l, node, shards, &calls[count]);
    }
    for (size_t i = 0; i < count; i++) {
        TC_THEN(sent[i], take_list(l, calls[i]));
        status = sent[i] != TC_OK ? sent[i] : status;
        tc_call_free(calls[i]);
    }
    return l->missing == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_UNAVAILABLE, "a shard has no primary%s%s",
                         status != TC_OK ? ": " : "", status != TC_OK ? tc_last_error() : "");
}

static int compare_streams(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(tc_stream_id));
}

static tc_status list(tc_backend *backend, const tc_public_key *caller,
                      const tc_list_request *asked, tc_stream_ids *streams)
{
    listing l = {.caller = caller, asked, streams, TC_ALL_SHARDS << tc_shard_of(&asked->first)};
    TC_TRY(tc_route_begin(((tc_router *)backend)->cluster, &l.route));
    tc_status status;
    while ((status = list_once(&l)) != TC_OK && tc_route_again(&l.route)) {
    }
    TC_SORT(streams, compare_streams);
    streams->count = TC_MIN(streams->count, asked->limit);
    return status;
}

static tc_status judge(const tc_cluster_report *cluster_report, bool strict)
{
    int unwritable = 0, unsettled = 0;
    tc_outcome reason = {0};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        if (cluster_report->shards[shard].writable.status != TC_OK) {
            reason = cluster_report->shards[shard].writable;
            unwritable++;
        }
        unsettled += strict && !tc_cluster_report_is_settled(cluster_report, shard);
    }
    bool has_damage = false;
    for (size_t i = 0; i < TC_MAX_NODES; i++) {
        has_damage |= cluster_report->cluster_map->health[i].is_damaged;
    }
    if (unwritable > 0) {
        return TC_FAIL(reason.status, "%d of %d shards refuse writes: %s", unwritable, TC_SHARDS,
                       reason.message);
    }
    return unsettled == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_UNAVAILABLE,
                         "writes are possible, but %d of %d shards lack a copy or are moving%s",
                         unsettled, TC_SHARDS, has_damage ? "; a node is damaged" : "");
}

static tc_status check(tc_backend *backend, bool strict)
{
    tc_route route;
    tc_cluster_report *cluster_report = NULL;
    TC_TRY(tc_route_begin(((tc_router *)backend)->cluster, &route));
    tc_status status = tc_cluster_report_collect(route.cluster, strict, &cluster_report);
    TC_THEN(status, judge(cluster_report, strict));
    tc_cluster_report_free(cluster_report);
    return status;
}

tc_router tc_router_over(tc_cluster *cluster)
{
    return (tc_router){{tc_router_commit, tc_router_open_session, list, check}, cluster};
}
