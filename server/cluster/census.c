#include "server/cluster/census.h"

#include "server/cluster/protocol.h"

enum {
    TIMEOUT_MS = 1000
};

static const tc_status statuses[] = {TC_OK, TC_ERR_NO_SPACE, TC_ERR_UNAVAILABLE};

void tc_census_write(tc_status writable, const tc_replica_report *report, tc_buf *out)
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

static void read_shard(tc_cursor *in, tc_arena *arena, tc_shard_census *shard)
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

static tc_status receive_report(tc_census *census, tc_node_id node, tc_call *call)
{
    tc_cursor in;
    TC_TRY(tc_inner_receive(call, &in));
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_shard_census read = {0};
        read_shard(&in, &census->arena, &read);
        if (census->atlas->configs[shard].primary == node && !in.failed) {
            census->shards[shard] = read;
        }
    }
    return tc_inner_done(&in);
}

static bool is_primary(const tc_atlas *atlas, tc_node_id node)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        if (atlas->configs[shard].primary == node) {
            return true;
        }
    }
    return false;
}

tc_status tc_census_take(tc_cluster *cluster, bool everyone, tc_census **census)
{
    TC_TRY(TC_NEW(*census, 1));
    tc_census *made = *census;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        made->shards[shard].writable =
            (tc_outcome){TC_ERR_UNAVAILABLE, "a shard's primary does not answer"};
    }
    TC_TRY(tc_cluster_atlas(cluster, &made->atlas));
    const tc_roster *roster = &made->atlas->roster;
    tc_call *calls[TC_MAX_NODES] = {0};
    for (size_t i = 0; i < roster->node_count; i++) {
        tc_node_id node = roster->nodes[i].id;
        made->answered[i] = (everyone || is_primary(made->atlas, node)) &&
                            tc_cluster_call(cluster, node, TC_INNER(Report), NULL, TIMEOUT_MS,
                                            &calls[i]) == TC_OK &&
                            tc_call_send(calls[i], tc_bytes_text(""), true) == TC_OK;
    }
    for (size_t i = 0; i < roster->node_count; i++) {
        made->answered[i] =
            made->answered[i] && receive_report(made, roster->nodes[i].id, calls[i]) == TC_OK;
        tc_call_free(calls[i]);
    }
    return TC_OK;
}

void tc_census_free(tc_census *census)
{
    if (census != NULL) {
        free(census->atlas);
        tc_arena_free(&census->arena);
        free(census);
    }
}

bool tc_census_is_settled(const tc_census *census, unsigned shard)
{
    const tc_roster *roster = &census->atlas->roster;
    const tc_members *target = &roster->targets[shard],
                     *in_sync = &census->atlas->configs[shard].in_sync;
    bool settled = census->shards[shard].report.settled && in_sync->count == target->count;
    for (size_t i = 0; i < target->count; i++) {
        settled = settled && tc_members_has(in_sync, target->ids[i]) &&
                  census->answered[tc_roster_index(roster, target->ids[i])];
    }
    return settled;
}
