/* status: a cluster's nodes and shards, as a table or as JSON. */
#include "base/json.h"
#include "server/cluster/census.h"
#include "server/operator/commands.h"

#include <stdio.h>

typedef enum {
    HEALTHY,
    DEGRADED,
    UNWRITABLE
} health;

static const char *const health_names[] = {"healthy", "degraded", "unwritable"};

typedef struct {
    bool up;
    int assigned, in_sync, primaries;
    uint64_t lag;
} node_figures;

static health health_of(const tc_census *census, unsigned shard)
{
    return census->shards[shard].writable.status != TC_OK ? UNWRITABLE
           : tc_census_is_settled(census, shard)          ? HEALTHY
                                                          : DEGRADED;
}

static node_figures figures_of(const tc_census *census, const tc_roster_node *node)
{
    const tc_atlas *atlas = census->atlas;
    node_figures figures = {atlas->roster.plan > 0 ? census->answered[node - atlas->roster.nodes]
                                                   : tc_atlas_is_alive(atlas, node->id),
                            __builtin_popcountll(tc_atlas_targeted(atlas, node->id)),
                            .in_sync = __builtin_popcountll(tc_atlas_in_sync(atlas, node->id))};
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_replica_report *report = &census->shards[shard].report;
        figures.primaries += atlas->configs[shard].primary == node->id;
        for (size_t i = 0; i < report->member_count; i++) {
            figures.lag += report->members[i].id == node->id ? report->members[i].lag : 0;
        }
    }
    return figures;
}

/* The shard's other members: as its primary sees them, or else as etcd lists them. */
static tc_replica_report members_of(const tc_census *census, unsigned shard)
{
    tc_replica_report report = census->shards[shard].report;
    const tc_shard_config *config = &census->atlas->configs[shard];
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

static void print_shards(const tc_census *census)
{
    printf("\nSHARD  STATE       EPOCH  BATCHES  PRIMARY           OTHER COPIES\n");
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        const tc_shard_config *config = &census->atlas->configs[shard];
        tc_replica_report report = members_of(census, shard);
        printf("%5u  %-10s  %5" PRIu64 "  %7" PRIu64 "  " TC_NODE_FORMAT, shard,
               health_names[health_of(census, shard)], config->epoch, report.copy.last.seq,
               config->primary);
        for (const tc_member_report *m = report.members; m < report.members + report.member_count;
             m++) {
            printf("  " TC_NODE_FORMAT " (%s, lag %" PRIu64 ")", m->id, state_of(m), m->lag);
        }
        putchar('\n');
    }
}

static void print_table(const tc_census *census, const int counts[3])
{
    const tc_roster *roster = &census->atlas->roster;
    printf("%d shards with %zu copies each: %d healthy, %d degraded, %d unwritable\n\n", TC_SHARDS,
           roster->copies, counts[HEALTHY], counts[DEGRADED], counts[UNWRITABLE]);
    printf("NODE              STATE     UP   ASSIGNED  IN SYNC  PRIMARY     LAG  ADDRESS\n");
    TC_EACH_NODE (node, roster) {
        node_figures f = figures_of(census, node);
        if (node->state != TC_NODE_REMOVED) {
            printf(TC_NODE_FORMAT "  %-8s  %-3s  %8d  %7d  %7d  %6" PRIu64 "  %s\n", node->id,
                   tc_node_state_name(node->state), f.up ? "yes" : "no", f.assigned, f.in_sync,
                   f.primaries, f.lag, node->address);
        }
    }
}

static void print_json_text(const char *text)
{
    tc_buf quoted = {0};
    tc_json_put_text(text, &quoted);
    fputs(tc_buf_text(&quoted), stdout);
    tc_buf_free(&quoted);
}

static void print_json_shard(const tc_census *census, unsigned shard)
{
    const tc_shard_config *config = &census->atlas->configs[shard];
    tc_replica_report report = members_of(census, shard);
    printf("%s\n{\"shard\":%u,\"state\":\"%s\",\"epoch\":%" PRIu64 ",\"batches\":%" PRIu64
           ",\"primary\":\"" TC_NODE_FORMAT "\",\"others\":[",
           shard > 0 ? "," : "", shard, health_names[health_of(census, shard)], config->epoch,
           report.copy.last.seq, config->primary);
    for (const tc_member_report *m = report.members; m < report.members + report.member_count;
         m++) {
        printf("%s{\"node\":\"" TC_NODE_FORMAT "\",\"state\":\"%s\",\"lag\":%" PRIu64 "}",
               m > report.members ? "," : "", m->id, state_of(m), m->lag);
    }
    printf("]}");
}

static void print_json(const tc_census *census, const int counts[3])
{
    const tc_roster *roster = &census->atlas->roster;
    printf("{\"replicas\":%zu,\"healthy\":%d,\"degraded\":%d,\"unwritable\":%d,\"nodes\":[",
           roster->copies, counts[HEALTHY], counts[DEGRADED], counts[UNWRITABLE]);
    const char *separator = "";
    TC_EACH_NODE (node, roster) {
        node_figures f = figures_of(census, node);
        if (node->state != TC_NODE_REMOVED) {
            printf("%s\n{\"node\":\"" TC_NODE_FORMAT
                   "\",\"state\":\"%s\",\"up\":%s,\"assigned\":%d,\"in_sync\":%d,\"primary\":%d,"
                   "\"lag\":%" PRIu64 ",\"address\":",
                   separator, node->id, tc_node_state_name(node->state), f.up ? "true" : "false",
                   f.assigned, f.in_sync, f.primaries, f.lag);
            print_json_text(node->address);
            putchar('}');
            separator = ",";
        }
    }
    printf("],\"shards\":[");
    TC_EACH_SHARD (shard, roster->plan > 0 ? TC_ALL_SHARDS : 0) {
        print_json_shard(census, shard);
    }
    printf("]}\n");
}

tc_status tc_operator_status(const tc_settings *settings, tc_cluster *cluster)
{
    tc_census *census = NULL;
    tc_status status = tc_census_take(cluster, true, &census);
    if (status == TC_OK && census->atlas->roster.cluster != 0) {
        int counts[3] = {0};
        TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
            counts[health_of(census, shard)]++;
        }
        (settings->json ? print_json : print_table)(census, counts);
        if (settings->each_shard && !settings->json && census->atlas->roster.plan > 0) {
            print_shards(census);
        }
    }
    tc_census_free(census);
    tc_node_id primaries[TC_SHARDS];
    TC_THEN(status, tc_cluster_primaries(cluster, primaries));
    return status;
}
