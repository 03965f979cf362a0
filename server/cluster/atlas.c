#include "server/cluster/atlas.h"

#include "base/clock.h"

#include <stdio.h>

enum {
    MAX_NAME_BYTES = 63,
    LEASE_S = 2
};

#define SHARD_KEY "shard/%02u"
#define ALIVE_KEY "alive/" TC_NODE_FORMAT

tc_status tc_registry_open(const char *endpoints, const char *name, const tc_rpc_credentials *tls,
                           tc_registry *registry)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    registry->etcd = NULL;
    if (len == 0 || len > MAX_NAME_BYTES || name[len] != '\0') {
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
} composer;

/* Moves what the scratch buffer holds to the arena. */
static tc_bytes keep(composer *c)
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

static tc_bytes config_bytes(composer *c, const tc_shard_config *config)
{
    tc_shard_config_write(config, &c->scratch);
    return keep(c);
}

static tc_bytes roster_bytes(composer *c, const tc_roster *roster)
{
    tc_roster_encode(roster, &c->scratch);
    return keep(c);
}

static tc_status finish(composer *c)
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

tc_status tc_registry_read(tc_registry *registry, tc_atlas *atlas)
{
    composer c = {.registry = registry};
    tc_etcd_pair *pairs = NULL;
    size_t count = 0;
    memset(atlas, 0, sizeof *atlas);
    atlas->read_ms = tc_clock_monotonic_ms();
    c.status = tc_etcd_read(registry->etcd, tc_bytes_text(registry->prefix), &c.arena, &pairs,
                            &count, &atlas->revision);
    count = c.status == TC_OK ? count : 0;
    const tc_bytes *value = find_value(pairs, count, KEY(&c, "roster"));
    TC_THEN(c.status, value != NULL ? tc_roster_decode(*value, &atlas->roster) : TC_OK);
    TC_EACH_SHARD (shard, atlas->roster.plan > 0 ? TC_ALL_SHARDS : 0) {
        value = find_value(pairs, count, KEY(&c, SHARD_KEY, shard));
        TC_THEN(c.status, tc_shard_config_read(value != NULL ? *value : (tc_bytes){0},
                                               &atlas->configs[shard]));
    }
    for (size_t i = 0; i < atlas->roster.node_count; i++) {
        atlas->alive[i] =
            find_value(pairs, count, KEY(&c, ALIVE_KEY, atlas->roster.nodes[i].id)) != NULL;
    }
    return finish(&c);
}

tc_status tc_registry_swap_roster(tc_registry *registry, const tc_roster *before,
                                  const tc_roster *after, const tc_shard_config *configs)
{
    composer c = {.registry = registry};
    tc_etcd_pair puts[1 + TC_SHARDS];
    puts[0].key = KEY(&c, "roster");
    puts[0].value = roster_bytes(&c, after);
    tc_etcd_change change = {puts[0].key, roster_bytes(&c, before), puts, 1};
    TC_EACH_SHARD (shard, configs != NULL ? TC_ALL_SHARDS : 0) {
        puts[change.put_count].key = KEY(&c, SHARD_KEY, shard);
        puts[change.put_count++].value = config_bytes(&c, &configs[shard]);
    }
    bool won = false;
    TC_THEN(c.status, tc_etcd_swap(registry->etcd, &change, 1, &won));
    TC_THEN(c.status, won ? TC_OK : TC_FAIL(TC_ERR_CONFLICT, "the roster has changed meanwhile"));
    return finish(&c);
}

tc_status tc_registry_swap_configs(tc_registry *registry, const tc_shard_config before[TC_SHARDS],
                                   const tc_shard_config after[TC_SHARDS], tc_shard_set *shards)
{
    composer c = {.registry = registry};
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
    TC_THEN(c.status, count > 0 ? tc_etcd_swap(registry->etcd, changes, count, won) : TC_OK);
    count = 0;
    TC_EACH_SHARD (shard, tried) {
        *shards &= won[count++] ? TC_ALL_SHARDS : ~TC_SHARD_BIT(shard);
    }
    return finish(&c);
}

tc_status tc_registry_announce(tc_registry *registry, tc_node_id node, int64_t *lease)
{
    composer c = {.registry = registry};
    tc_etcd_pair pair = {KEY(&c, ALIVE_KEY, node), tc_bytes_text(TC_VERSION)};
    TC_THEN(c.status, tc_etcd_lease(registry->etcd, pair, LEASE_S, lease));
    return finish(&c);
}

bool tc_atlas_is_alive(const tc_atlas *atlas, tc_node_id node)
{
    size_t at = tc_roster_index(&atlas->roster, node);
    return at < atlas->roster.node_count && atlas->alive[at];
}

tc_shard_set tc_atlas_in_sync(const tc_atlas *atlas, tc_node_id node)
{
    tc_shard_set shards = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        shards |= tc_members_has(&atlas->configs[shard].in_sync, node) ? TC_SHARD_BIT(shard) : 0;
    }
    return shards;
}

tc_shard_set tc_atlas_targeted(const tc_atlas *atlas, tc_node_id node)
{
    tc_shard_set shards = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        shards |= tc_members_has(&atlas->roster.targets[shard], node) ? TC_SHARD_BIT(shard) : 0;
    }
    return shards;
}
