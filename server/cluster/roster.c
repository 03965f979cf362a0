#include "server/cluster/roster.h"

#include "base/format.h"

enum {
    FORMAT = 1
};

size_t tc_roster_index(const tc_roster *roster, tc_node_id id)
{
    size_t at = 0;
    while (at < roster->node_count && roster->nodes[at].id != id) {
        at++;
    }
    return at;
}

const tc_roster_node *tc_roster_listed(const tc_roster *roster, tc_node_id id)
{
    size_t at = tc_roster_index(roster, id);
    return at < roster->node_count && roster->nodes[at].state != TC_NODE_REMOVED
               ? &roster->nodes[at]
               : NULL;
}

size_t tc_roster_count(const tc_roster *roster, tc_node_state state)
{
    size_t count = 0;
    TC_EACH_NODE (node, roster) {
        count += node->state == state;
    }
    return count;
}

const char *tc_node_state_name(tc_node_state state)
{
    static const char *const names[] = {"active", "draining", "lost", "removed"};
    return names[state];
}

tc_shard_set tc_roster_seeds(const tc_roster *roster)
{
    tc_shard_set seeds = 0;
    TC_EACH_NODE (node, roster) {
        seeds |= node->state != TC_NODE_REMOVED ? node->seeds : 0;
    }
    return seeds;
}

static void rename_targets(tc_roster *roster, tc_node_id from, tc_node_id to)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members *target = &roster->targets[shard];
        size_t at = tc_members_find(target, from);
        if (at < target->count) {
            target->ids[at] = to;
        }
    }
    roster->plan += roster->plan > 0;
}

/* The entry that a node which is not listed gets, or NULL. */
static tc_roster_node *make_room(tc_roster *roster, const tc_roster_node *node)
{
    tc_roster_node *removed = NULL;
    TC_EACH_NODE (other, roster) {
        if (other->state == TC_NODE_REMOVED) {
            removed = removed != NULL ? removed : other;
        } else if (strcmp(other->address, node->address) == 0) {
            rename_targets(roster, other->id, node->id);
            return other;
        }
    }
    return roster->node_count < TC_MAX_NODES ? &roster->nodes[roster->node_count++] : removed;
}

tc_status tc_roster_admit(tc_roster *roster, const tc_roster_node *node)
{
    size_t at = tc_roster_index(roster, node->id);
    bool listed = at < roster->node_count;
    if (listed && roster->nodes[at].state == TC_NODE_REMOVED) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "this node was removed from the cluster; to add it again, empty its data directory");
    }
    if (roster->plan > 0 && node->seeds != 0 &&
        !(listed && roster->nodes[at].seeds == node->seeds)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "the data directory holds a single node's data, which can found a new cluster but not "
            "join one; use an empty directory, or start this node first with another --cluster");
    }
    tc_roster_node *entry = listed ? &roster->nodes[at] : make_room(roster, node);
    if (entry == NULL) {
        return TC_FAIL(TC_ERR_LIMIT, "a cluster has at most %d storage nodes", TC_MAX_NODES);
    }
    bool draining = listed && entry->state == TC_NODE_DRAINING;
    entry->seeds = 0;
    if ((tc_roster_seeds(roster) & node->seeds) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "another node already brings data to this new cluster; the "
                                       "data of two cannot be merged");
    }
    *entry = *node;
    entry->state = draining ? TC_NODE_DRAINING : TC_NODE_ACTIVE;
    return TC_OK;
}

void tc_roster_encode(const tc_roster *roster, tc_buf *out)
{
    if (roster->cluster == 0) {
        return;
    }
    tc_buf_u8(out, FORMAT);
    tc_buf_u64(out, roster->cluster);
    tc_buf_varint(out, roster->copies);
    tc_buf_varint(out, roster->plan);
    tc_buf_varint(out, roster->node_count);
    TC_EACH_NODE (node, roster) {
        tc_buf_u64(out, node->id);
        tc_buf_varint(out, node->boot);
        tc_buf_u8(out, (uint8_t)node->state);
        tc_buf_u64(out, node->seeds);
        tc_buf_blob(out, tc_bytes_text(node->address));
    }
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members_write(&roster->targets[shard], out);
    }
}

tc_status tc_roster_decode(tc_bytes bytes, tc_roster *roster)
{
    tc_cursor in = tc_cursor_over(bytes);
    memset(roster, 0, sizeof *roster);
    TC_TRY(tc_format_read(&in, "the cluster's roster in etcd", FORMAT));
    roster->cluster = tc_cursor_u64(&in);
    roster->copies = tc_cursor_varint(&in, TC_MAX_COPIES);
    roster->plan = tc_cursor_varint(&in, INT64_MAX);
    roster->node_count = tc_cursor_varint(&in, TC_MAX_NODES);
    tc_cursor_require(&in, roster->cluster != 0 && roster->copies > 0);
    TC_EACH_NODE (node, roster) {
        node->id = tc_cursor_u64(&in);
        node->boot = tc_cursor_varint(&in, INT64_MAX);
        node->state = (tc_node_state)tc_cursor_varint(&in, TC_NODE_REMOVED);
        node->seeds = tc_cursor_u64(&in);
        tc_cursor_copy(&in, node->address, tc_cursor_varint(&in, sizeof node->address - 1));
    }
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members *target = &roster->targets[shard];
        tc_members_read(&in, TC_MAX_COPIES, target);
        tc_cursor_require(&in, target->count == (roster->plan > 0 ? roster->copies : 0));
        for (size_t i = 0; i < target->count; i++) {
            tc_cursor_require(&in, tc_roster_index(roster, target->ids[i]) < roster->node_count);
        }
    }
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_IO, "the cluster's roster in etcd is damaged");
}
