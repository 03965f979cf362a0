#include "server/cluster/cluster_map.h"

#include "base/clock.h"

#include <stdio.h>

enum {
    MAX_NAME_BYTES = TC_ZONE_BYTES - 1,
    /* The shortest that etcd grants by default. Its expiry only hastens suspicion. */
    LEASE_S = 2,
    /* A frontend renews its lease between probes, which can take a while. */
    REPORT_LEASE_S = 30
};

#define SHARD_KEY "shard/%02u"
#define UNREACHABLE_PREFIX "unreachable/"
#define DAMAGE_MARK " damaged="
#define ALIVE_KEY "alive/" TC_NODE_FORMAT

bool tc_registry_is_name(const char *name)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    return len > 0 && len <= MAX_NAME_BYTES && name[len] == '\0';
}

tc_status tc_registry_open(const char *endpoints, const char *name, const tc_rpc_credentials *tls,
                           tc_registry *registry)
{
    registry->etcd = NULL;
    if (!tc_registry_is_name(name)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--cluster takes up to %d letters, digits, dots, dashes and underscores",
                       MAX_NAME_BYTES);
    }
    snprintf(registry->prefix, sizeof registry->prefix, "/timecrypt/%s/", name);
    return tc_etcd_open(endpoints, tls, &registry->etcd);
}

void tc_registry_close(tc_registry *registry)
{
    if (registry->etcd != NULL) {
        tc_etcd_close(registry->etcd);
        registry->etcd = NULL;
    }
}

typedef struct {
    const tc_registry *registry;
    tc_arena arena;
    tc_buf scratch;
    tc_status status;
} request_builder;

/* Moves what the scratch buffer holds to the arena. */
static tc_bytes keep(request_builder *c)
{
    tc_bytes bytes = tc_buf_view(&c->scratch);
    TC_THEN(c->status, tc_buf_status(&c->scratch));
    TC_THEN(c->status, tc_arena_keep(&c->arena, &bytes));
    c->scratch.len = 0;
    return c->status == TC_OK ? bytes : (tc_bytes){0};
}

#define KEY(c, ...)                                                                                \
    (tc_buf_put(&(c)->scratch, tc_bytes_text((c)->registry->prefix)),                              \
     tc_buf_printf(&(c)->scratch, __VA_ARGS__), keep(c))

static tc_bytes config_bytes(request_builder *c, const tc_shard_config *config)
{
    tc_shard_config_write(config, &c->scratch);
    return keep(c);
}

static tc_bytes node_list_bytes(request_builder *c, const tc_node_list *node_list)
{
    tc_node_list_encode(node_list, &c->scratch);
    return keep(c);
}

static tc_status finish(request_builder *c)
{
    tc_arena_free(&c->arena);
    tc_buf_free(&c->scratch);
    return c->status;
}

static const tc_bytes *find_value(const tc_etcd_pair *pairs, size_t count, tc_bytes key)
{
    for (size_t i = 0; i < count; i++) {
        if (tc_bytes_equal(pairs[i].key, key)) {
            return &pairs[i].value;
        }
    }
    return NULL;
}

static tc_node_health health_in(const tc_bytes *value)
{
    char text[128];
    snprintf(text, sizeof text, "%.*s", (int)value->len,
             value->len > 0 ? (const char *)value->data : "");
    const char *mark = strstr(text, DAMAGE_MARK);
    return (tc_node_health){mark != NULL,
                            mark != NULL ? strtoull(mark + strlen(DAMAGE_MARK), NULL, 16) : 0};
}

static void read_unreachable(const tc_etcd_pair *pair, tc_bytes prefix, tc_cluster_map *cluster_map)
{
    if (pair->key.len < prefix.len ||
        !tc_bytes_equal(tc_bytes_at(pair->key.data, prefix.len), prefix)) {
        return;
    }
    for (tc_cursor in = tc_cursor_over(pair->value); in.rest.len >= sizeof(tc_node_id);) {
        size_t at = tc_node_list_index(&cluster_map->node_list, tc_cursor_u64(&in));
        if (at < cluster_map->node_list.node_count) {
            cluster_map->unreachable[at] = true;
        }
    }
}

tc_status tc_registry_read(tc_registry *registry, tc_cluster_map *cluster_map)
{
    request_builder c = {.registry = registry};
    tc_etcd_pair *pairs = NULL;
    size_t count = 0;
    memset(cluster_map, 0, sizeof *cluster_map);
    cluster_map->read_ms = tc_clock_monotonic_ms();
    c.status = tc_etcd_read(registry->etcd, tc_bytes_text(registry->prefix), &c.arena, &pairs,
                            &count, &cluster_map->revision);
    count = c.status == TC_OK ? count : 0;
    const tc_bytes *value = find_value(pairs, count, KEY(&c, "roster"));
    if (c.status == TC_OK && value != NULL) {
        c.status = tc_node_list_decode(*value, &cluster_map->node_list);
    }
    TC_EACH_SHARD (shard, cluster_map->node_list.plan > 0 ? TC_ALL_SHARDS : 0) {
        value = find_value(pairs, count, KEY(&c, SHARD_KEY, shard));
        TC_THEN(c.status, tc_shard_config_read(value != NULL ? *value : (tc_bytes){0},
                                               &cluster_map->configs[shard]));
    }
    for (size_t i = 0; i < cluster_map->node_list.node_count; i++) {
        value = find_value(pairs, count, KEY(&c, ALIVE_KEY, cluster_map->node_list.nodes[i].id));
        cluster_map->alive[i] = value != NULL;
        cluster_map->has_first_release |=
            value != NULL && tc_bytes_equal(*value, tc_bytes_text("0.1.0"));
        cluster_map->health[i] = value != NULL ? health_in(value) : (tc_node_health){0};
    }
    tc_bytes prefix = KEY(&c, UNREACHABLE_PREFIX);
    for (size_t i = 0; i < count && c.status == TC_OK; i++) {
        read_unreachable(&pairs[i], prefix, cluster_map);
    }
    return finish(&c);
}

tc_status tc_registry_swap_node_list(tc_registry *registry, const tc_node_list *before,
                                     const tc_node_list *after, const tc_shard_config *configs)
{
    request_builder c = {.registry = registry};
    tc_etcd_pair puts[1 + TC_SHARDS];
    puts[0].key = KEY(&c, "roster");
    puts[0].value = node_list_bytes(&c, after);
    tc_etcd_change change = {puts[0].key, node_list_bytes(&c, before), puts, 1};
    TC_EACH_SHARD (shard, configs != NULL ? TC_ALL_SHARDS : 0) {
        puts[change.put_count].key = KEY(&c, SHARD_KEY, shard);
        puts[change.put_count++].value = config_bytes(&c, &configs[shard]);
    }
    bool won = false;
    TC_THEN(c.status, tc_etcd_swap(registry->etcd, &change, 1, &won));
    if (c.status == TC_OK && !won) {
        c.status = TC_FAIL(TC_ERR_CONFLICT, "the node list has changed meanwhile");
    }
    return finish(&c);
}

tc_status tc_registry_swap_configs(tc_registry *registry, const tc_shard_config before[TC_SHARDS],
                                   const tc_shard_config after[TC_SHARDS], tc_shard_set *shards)
{
    request_builder c = {.registry = registry};
    tc_etcd_pair puts[TC_SHARDS];
    tc_etcd_change changes[TC_SHARDS];
    bool won[TC_SHARDS] = {0};
    size_t count = 0;
    const tc_shard_set tried = *shards;
    TC_EACH_SHARD (shard, tried) {
        puts[count].key = KEY(&c, SHARD_KEY, shard);
        puts[count].value = config_bytes(&c, &after[shard]);
        changes[count] =
            (tc_etcd_change){puts[count].key, config_bytes(&c, &before[shard]), &puts[count], 1};
        count++;
    }
    if (c.status == TC_OK && count > 0) {
        c.status = tc_etcd_swap(registry->etcd, changes, count, won);
    }
    count = 0;
    TC_EACH_SHARD (shard, tried) {
        *shards &= won[count++] ? TC_ALL_SHARDS : ~TC_SHARD_BIT(shard);
    }
    return finish(&c);
}

tc_status tc_registry_announce(tc_registry *registry, tc_node_id node, tc_node_health health,
                               int64_t *lease)
{
    request_builder c = {.registry = registry};
    tc_etcd_pair pair = {.key = KEY(&c, ALIVE_KEY, node)};
    tc_buf_printf(&c.scratch, TC_VERSION);
    if (health.is_damaged) {
        tc_buf_printf(&c.scratch, DAMAGE_MARK "%" PRIx64, health.damaged_shards);
    }
    pair.value = keep(&c);
    TC_THEN(c.status, tc_etcd_lease(registry->etcd, pair, LEASE_S, lease));
    return finish(&c);
}

tc_status tc_registry_report_unreachable(tc_registry *registry, uint64_t name, tc_bytes nodes,
                                         int64_t *lease)
{
    request_builder c = {.registry = registry};
    tc_etcd_pair pair = {KEY(&c, UNREACHABLE_PREFIX TC_NODE_FORMAT, name), nodes};
    TC_THEN(c.status, tc_etcd_lease(registry->etcd, pair, REPORT_LEASE_S, lease));
    return finish(&c);
}

bool tc_cluster_map_is_sound(const tc_cluster_map *cluster_map, unsigned shard, tc_node_id node)
{
    return tc_members_has(&cluster_map->configs[shard].in_sync, node) &&
           tc_cluster_map_is_alive(cluster_map, node) &&
           !tc_shards_have(cluster_map->health[tc_node_list_index(&cluster_map->node_list, node)]
                               .damaged_shards,
                           shard);
}

bool tc_cluster_map_has_sound_copy(const tc_cluster_map *cluster_map, unsigned shard,
                                   tc_node_id other_than)
{
    const tc_members *in_sync = &cluster_map->configs[shard].in_sync;
    for (size_t i = 0; i < in_sync->count; i++) {
        if (in_sync->ids[i] != other_than &&
            tc_cluster_map_is_sound(cluster_map, shard, in_sync->ids[i])) {
            return true;
        }
    }
    return false;
}

bool tc_cluster_map_is_alive(const tc_cluster_map *cluster_map, tc_node_id node)
{
    size_t at = tc_node_list_index(&cluster_map->node_list, node);
    return at < cluster_map->node_list.node_count && cluster_map->alive[at];
}

tc_shard_set tc_cluster_map_in_sync(const tc_cluster_map *cluster_map, tc_node_id node)
{
    tc_shard_set shards = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        shards |=
            tc_members_has(&cluster_map->configs[shard].in_sync, node) ? TC_SHARD_BIT(shard) : 0;
    }
    return shards;
}

tc_shard_set tc_cluster_map_targeted(const tc_cluster_map *cluster_map, tc_node_id node)
{
    tc_shard_set shards = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        shards |=
            tc_members_has(&cluster_map->node_list.targets[shard], node) ? TC_SHARD_BIT(shard) : 0;
    }
    return shards;
}
