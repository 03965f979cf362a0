/* status: a cluster's nodes and shards, as a table or as JSON. */
#include "base/json.h"
#include "server/cluster/cluster_report.h"
#include "server/operator/commands.h"

#include <stdio.h>

typedef enum {
    HEALTHY,
    DEGRADED,
    UNWRITABLE
} health;

static const char *const health_names[] = {"healthy", "degraded", "unwritable"};

typedef struct {
    bool up, damaged, unreachable;
    int assigned, in_sync, primaries;
    uint64_t lag;
} node_figures;

static health health_of(const tc_cluster_report *cluster_report, unsigned shard)
{
    return cluster_report->shards[shard].writable.status != TC_OK ? UNWRITABLE
           : tc_cluster_report_is_settled(cluster_report, shard)  ? HEALTHY
                                                                  : DEGRADED;
}

static node_figures figures_of(const tc_cluster_report *cluster_report, const tc_node_entry *node)
{
    const tc_cluster_map *cluster_map = cluster_report->cluster_map;
    node_figures figures = {
        cluster_map->node_list.plan > 0
            ? cluster_report->answered[node - cluster_map->node_list.nodes]
            : tc_cluster_map_is_alive(cluster_map, node->id),
        cluster_map->health[node - cluster_map->node_list.nodes].is_damaged,
        cluster_map->unreachable[node - cluster_map->node_list.nodes],
        __builtin_popcountll(tc_cluster_map_targeted(cluster_map, node->id)),
        .in_sync = __builtin_popcountll(tc_cluster_map_in_sync(cluster_map, node->id))};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_replica_report *report = &cluster_report->shards[shard].report;
        figures.primaries += cluster_map->configs[shard].primary == node->id;
        for (size_t i = 0; i < report->member_count; i++) {
            figures.lag += report->members[i].id == node->id ? report->members[i].lag : 0;
        }
    }
    return figures;
}

/* The shard's other members: as its primary sees them, or else as etcd lists them. */
static tc_replica_report members_of(const tc_cluster_report *cluster_report, unsigned shard)
{
    tc_replica_report report = cluster_report->shards[shard].report;
    const tc_shard_config *config = &cluster_report->cluster_map->configs[shard];
    for (size_t i = 0; !report.leading && i < config->in_sync.count; i++) {
        if (config->in_sync.ids[i] != config->primary &&
            report.member_count < TC_COUNT(report.members)) {
            report.members[report.member_count++] =
                (tc_member_report){config->in_sync.ids[i], .in_sync = true, .in_touch = true};
        }
    }
    return report;
}

static const char *state_of(const tc_member_report *member)
{
    return !member->in_touch ? "silent"
           : member->in_sync ? "in sync"
           : member->copying ? "copying"
                             : "catching up";
}

static void print_shards(const tc_cluster_report *cluster_report)
{
    printf("\nSHARD  STATE       EPOCH  BATCHES  PRIMARY           OTHER COPIES\n");
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_shard_config *config = &cluster_report->cluster_map->configs[shard];
        tc_replica_report report = members_of(cluster_report, shard);
        printf("%5u  %-10s  %5" PRIu64 "  %7" PRIu64 "  " TC_NODE_FORMAT, shard,
               health_names[health_of(cluster_report, shard)], config->term, report.copy.last.seq,
               config->primary);
        for (const tc_member_report *m = report.members; m < report.members + report.member_count;
             m++) {
            printf("  " TC_NODE_FORMAT " (%s, lag %" PRIu64 ")", m->id, state_of(m), m->lag);
        }
        putchar('\n');
    }
}

static void print_table(const tc_cluster_report *cluster_report, const int counts[3])
{
    const tc_node_list *node_list = &cluster_report->cluster_map->node_list;
    printf("%d shards with %zu copies each: %d healthy, %d degraded, %d unwritable\n\n", TC_SHARDS,
           node_list->copies, counts[HEALTHY], counts[DEGRADED], counts[UNWRITABLE]);
    printf("NODE              STATE     UP   ASSIGNED  IN SYNC  PRIMARY     LAG  ADDRESS\n");
    TC_EACH_NODE (node, node_list) {
        node_figures f = figures_of(cluster_report, node);
        if (node->state != TC_NODE_REMOVED) {
            printf(TC_NODE_FORMAT "  %-8s  %-3s  %8d  %7d  %7d  %6" PRIu64 "  %s%s%s%s%s\n",
                   node->id, tc_node_state_name(node->state), f.up ? "yes" : "no", f.assigned,
                   f.in_sync, f.primaries, f.lag, node->address,
                   node->zone[0] != '\0' ? " in " : "", node->zone, f.damaged ? "  DAMAGED" : "",
                   f.unreachable ? "  UNREACHABLE from a frontend" : "");
        }
    }
}

static void put_node_id(const char *key, tc_node_id id, tc_json *json)
{
    char name[TC_NODE_NAME_BYTES];
    snprintf(name, sizeof name, TC_NODE_FORMAT, id);
    tc_json_text(json, key, name);
}

static void put_shard(const tc_cluster_report *cluster_report, unsigned shard, tc_json *json)
{
    const tc_shard_config *config = &cluster_report->cluster_map->configs[shard];
    tc_replica_report report = members_of(cluster_report, shard);
    tc_json_break_line(json);
    tc_json_begin_object(json, NULL);
    tc_json_count(json, "shard", shard);
    tc_json_text(json, "state", health_names[health_of(cluster_report, shard)]);
    tc_json_count(json, "epoch", config->term);
    tc_json_count(json, "batches", report.copy.last.seq);
    put_node_id("primary", config->primary, json);
    tc_json_begin_array(json, "others");
    for (const tc_member_report *m = report.members; m < report.members + report.member_count;
         m++) {
        tc_json_begin_object(json, NULL);
        put_node_id("node", m->id, json);
        tc_json_text(json, "state", state_of(m));
        tc_json_count(json, "lag", m->lag);
        tc_json_end(json);
    }
    tc_json_end(json);
    tc_json_end(json);
}

static void put_node(const tc_cluster_report *cluster_report, const tc_node_entry *node,
                     tc_json *json)
{
    node_figures f = figures_of(cluster_report, node);
    tc_json_break_line(json);
    tc_json_begin_object(json, NULL);
    put_node_id("node", node->id, json);
    tc_json_text(json, "state", tc_node_state_name(node->state));
    tc_json_flag(json, "up", f.up);
    tc_json_count(json, "assigned", (uint64_t)f.assigned);
    tc_json_count(json, "in_sync", (uint64_t)f.in_sync);
    tc_json_count(json, "primary", (uint64_t)f.primaries);
    tc_json_count(json, "lag", f.lag);
    tc_json_text(json, "address", node->address);
    tc_json_text(json, "zone", node->zone);
    tc_json_flag(json, "damaged", f.damaged);
    tc_json_flag(json, "unreachable", f.unreachable);
    tc_json_end(json);
}

static tc_status print_json(const tc_cluster_report *cluster_report, const int counts[3])
{
    const tc_node_list *node_list = &cluster_report->cluster_map->node_list;
    tc_buf out = {0};
    tc_json json;
    tc_json_open(&out, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_count(&json, "replicas", node_list->copies);
    for (size_t i = 0; i < TC_COUNT(health_names); i++) {
        tc_json_count(&json, health_names[i], (uint64_t)counts[i]);
    }
    tc_json_begin_array(&json, "nodes");
    TC_EACH_NODE (node, node_list) {
        if (node->state != TC_NODE_REMOVED) {
            put_node(cluster_report, node, &json);
        }
    }
    tc_json_end(&json);
    tc_json_begin_array(&json, "shards");
    TC_EACH_SHARD (shard, node_list->plan > 0 ? TC_ALL_SHARDS : 0) {
        put_shard(cluster_report, shard, &json);
    }
    tc_json_end(&json);
    tc_json_end(&json);
    tc_json_close(&json);
    return tc_json_print(&out);
}

tc_status tc_operator_status(const tc_operator_settings *settings, tc_cluster *cluster)
{
    tc_cluster_report *cluster_report = NULL;
    tc_status status = tc_cluster_report_collect(cluster, true, &cluster_report);
    if (status == TC_OK && cluster_report->cluster_map->node_list.cluster != 0) {
        int counts[3] = {0};
        TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
            counts[health_of(cluster_report, shard)]++;
        }
        if (settings->json) {
            status = print_json(cluster_report, counts);
        } else {
            print_table(cluster_report, counts);
        }
        if (settings->each_shard && !settings->json &&
            cluster_report->cluster_map->node_list.plan > 0) {
            print_shards(cluster_report);
        }
    }
    tc_cluster_report_free(cluster_report);
    tc_node_id primaries[TC_SHARDS];
    TC_THEN(status, tc_cluster_primaries(cluster, primaries));
    return status;
}
