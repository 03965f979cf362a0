/* shard_config: who holds one shard. etcd has the one copy that counts, and changes it only by
 * compare-and-swap.
 *
 *   u8 1, varints number, term and plan, u64 primary, members in sync, members in the target
 *
 * where members are a count and a u64 for each. */
#ifndef TC_SERVER_REPLICATION_SHARD_CONFIG_H
#define TC_SERVER_REPLICATION_SHARD_CONFIG_H

#include "base/cursor.h"

enum {
    TC_MAX_COPIES = 5,
    TC_MAX_SHARD_MEMBERS = 2 * TC_MAX_COPIES /* while a shard moves */
};

/* Names a disk, so that a wiped node is not taken for its old self. Never 0. */
typedef uint64_t tc_node_id;

typedef struct {
    size_t count;
    tc_node_id ids[TC_MAX_SHARD_MEMBERS + TC_MAX_COPIES];
} tc_members;

typedef struct {
    uint64_t number; /* rises with each swap; 0 for no config */
    uint64_t term;   /* rises with each promotion */
    tc_node_id primary;
    tc_members in_sync; /* each has every committed batch; includes the primary */
    tc_members target;  /* who should hold the shard, with the preferred primary first */
    uint64_t plan;      /* the number of the placement that the target comes from */
} tc_shard_config;

/* The position of a member, or the count if it is not one. */
size_t tc_members_find(const tc_members *members, tc_node_id id);

static inline bool tc_members_has(const tc_members *members, tc_node_id id)
{
    return tc_members_find(members, id) < members->count;
}

/* These keep the order, and do nothing if there is nothing to do. */
void tc_members_add(tc_members *members, tc_node_id id);
void tc_members_remove(tc_members *members, tc_node_id id);

bool tc_members_equal(const tc_members *a, const tc_members *b);
void tc_members_write(const tc_members *members, tc_buf *out);
void tc_members_read(tc_cursor *in, size_t max, tc_members *members);

/* The fewest copies on which a write is acknowledged. */
static inline size_t tc_shard_config_quorum(const tc_shard_config *config)
{
    return TC_MIN(config->target.count, (size_t)2);
}

void tc_shard_config_write(const tc_shard_config *config, tc_buf *out);
TC_MUST_CHECK tc_status tc_shard_config_read(tc_bytes bytes, tc_shard_config *config);

#endif
