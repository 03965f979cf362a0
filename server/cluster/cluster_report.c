#include "server/cluster/cluster_report.h"

#include "server/cluster/protocol.h"

enum {
    TIMEOUT_MS = 1000
};

static const tc_status statuses[] = {TC_OK, TC_ERR_NO_SPACE, TC_ERR_UNAVAILABLE};

void tc_cluster_report_write(tc_status writable, const tc_replica_report *report, tc_buf *out)
{
    tc_buf_u8(out, writable == TC_OK ? 0 : writable == TC_ERR_NO_SPACE ? 1 : 2);
    tc_buf_blob(out, tc_bytes_text(writable == TC_OK ? "" : tc_last_error()));
    tc_buf_u8(out, report->leading);
    tc_buf_u8(out, report->settled);
    tc_buf_varint(out, report->copy.last.seq);
    tc_buf_varint(out, report->member_count);
    for (const tc_member_report *m = report->members; m < report->members + report->member_count;
         m++) {
        tc_buf_u64(out, m->id);
        tc_buf_put(out, tc_bytes_at((uint8_t[]){m->in_sync, m->in_touch, m->copying}, 3));
        tc_buf_varint(out, m->lag);
    }
}

static void read_shard(tc_cursor *in, tc_arena *arena, tc_shard_report *shard)
{
    tc_replica_report *report = &shard->report;
    shard->writable.status = statuses[tc_cursor_varint(in, TC_COUNT(statuses) - 1)];
    tc_bytes message = tc_cursor_blob(in);
    shard->writable.message =
        tc_arena_keep(arena, &message) == TC_OK ? (const char *)message.data : "";
    report->leading = tc_cursor_varint(in, 1);
    report->settled = tc_cursor_varint(in, 1);
    report->copy.last.seq = tc_cursor_varint(in, INT64_MAX);
    report->member_count = tc_cursor_varint(in, TC_COUNT(report->members));
    for (tc_member_report *m = report->members; m < report->members + report->member_count; m++) {
        m->id = tc_cursor_u64(in);
        m->in_sync = tc_cursor_varint(in, 1);
        m->in_touch = tc_cursor_varint(in, 1);
        m->copying = tc_cursor_varint(in, 1);
        m->lag = tc_cursor_varint(in, INT64_MAX);
    }
}

static tc_status receive_report(tc_cluster_report *cluster_report, tc_node_id node, tc_call *call)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(call, &in));
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_shard_report read = {0};
        read_shard(&in, &cluster_report->arena, &read);
        if (cluster_report->cluster_map->configs[shard].primary == node && !in.failed) {
            cluster_report->shards[shard] = read;
        }
    }
    return tc_internal_done(&in);
}

static bool is_primary(const tc_cluster_map *cluster_map, tc_node_id node)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        if (cluster_map->configs[shard].primary == node) {
            return true;
        }
    }
    return false;
}

tc_status tc_cluster_report_collect(tc_cluster *cluster, bool everyone,
                                    tc_cluster_report **cluster_report)
{
    TC_TRY(TC_NEW(*cluster_report, 1));
    tc_cluster_report *made = *cluster_report;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        made->shards[shard].writable =
            (tc_outcome){TC_ERR_UNAVAILABLE, "a shard's primary does not answer"};
    }
    TC_TRY(tc_cluster_copy_map(cluster, &made->cluster_map));
    const tc_node_list *node_list = &made->cluster_map->node_list;
    tc_call *calls[TC_MAX_NODES] = {0};
    for (size_t i = 0; i < node_list->node_count; i++) {
        tc_node_id node = node_list->nodes[i].id;
        made->answered[i] = (everyone || is_primary(made->cluster_map, node)) &&
                            tc_cluster_call(cluster, node, TC_INTERNAL_METHOD(Report), NULL,
                                            TIMEOUT_MS, &calls[i]) == TC_OK &&
                            tc_call_send(calls[i], tc_bytes_text(""), true) == TC_OK;
    }
    for (size_t i = 0; i < node_list->node_count; i++) {
        made->answered[i] =
            made->answered[i] && receive_report(made, node_list->nodes[i].id, calls[i]) == TC_OK;
        tc_call_free(calls[i]);
    }
    return TC_OK;
}

void tc_cluster_report_free(tc_cluster_report *cluster_report)
{
    if (cluster_report != NULL) {
        free(cluster_report->cluster_map);
        tc_arena_free(&cluster_report->arena);
        free(cluster_report);
    }
}

bool tc_cluster_report_is_settled(const tc_cluster_report *cluster_report, unsigned shard)
{
    const tc_node_list *node_list = &cluster_report->cluster_map->node_list;
    const tc_members *target = &node_list->targets[shard],
                     *in_sync = &cluster_report->cluster_map->configs[shard].in_sync;
    bool settled = cluster_report->shards[shard].report.settled && in_sync->count == target->count;
    for (size_t i = 0; i < target->count; i++) {
        size_t node = tc_node_list_index(node_list, target->ids[i]);
        tc_node_health health = cluster_report->cluster_map->health[node];
        /* A node that knows of no damaged shard has damage that may lie in any. */
        bool is_damaged = health.is_damaged && (health.damaged_shards == 0 ||
                                                tc_shards_have(health.damaged_shards, shard));
        settled = settled && tc_members_has(in_sync, target->ids[i]) &&
                  cluster_report->answered[node] && !is_damaged;
    }
    return settled;
}
