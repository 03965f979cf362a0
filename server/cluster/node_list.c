#include "server/cluster/node_list.h"

#include "base/format.h"
#include <sodium.h>

enum {
    FORMAT = 1,
    FORMAT_WITH_ZONES = 2
};

size_t tc_node_list_index(const tc_node_list *node_list, tc_node_id id)
{
    size_t at = 0;
    while (at < node_list->node_count && node_list->nodes[at].id != id) {
        at++;
    }
    return at;
}

const tc_node_entry *tc_node_list_find(const tc_node_list *node_list, tc_node_id id)
{
    size_t at = tc_node_list_index(node_list, id);
    return at < node_list->node_count && node_list->nodes[at].state != TC_NODE_REMOVED
               ? &node_list->nodes[at]
               : NULL;
}

size_t tc_node_list_count(const tc_node_list *node_list, tc_node_state state)
{
    size_t count = 0;
    TC_EACH_NODE (node, node_list) {
        count += node->state == state;
    }
    return count;
}

const char *tc_node_state_name(tc_node_state state)
{
    static const char *const names[] = {"active", "draining", "lost", "removed"};
    return names[state];
}

tc_shard_set tc_node_list_seeds(const tc_node_list *node_list)
{
    tc_shard_set seeds = 0;
    TC_EACH_NODE (node, node_list) {
        seeds |= node->state != TC_NODE_REMOVED ? node->seeds : 0;
    }
    return seeds;
}

static void rename_targets(tc_node_list *node_list, tc_node_id from, tc_node_id to)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members *target = &node_list->targets[shard];
        size_t at = tc_members_find(target, from);
        if (at < target->count) {
            target->ids[at] = to;
        }
    }
    node_list->plan += node_list->plan > 0;
}

/* The entry that a node which is not listed gets, or NULL. */
static tc_node_entry *make_room(tc_node_list *node_list, const tc_node_entry *node)
{
    tc_node_entry *removed = NULL;
    TC_EACH_NODE (other, node_list) {
        if (other->state == TC_NODE_REMOVED) {
            removed = removed != NULL ? removed : other;
        } else if (strcmp(other->address, node->address) == 0) {
            rename_targets(node_list, other->id, node->id);
            return other;
        }
    }
    return node_list->node_count < TC_MAX_NODES ? &node_list->nodes[node_list->node_count++]
                                                : removed;
}

tc_status tc_node_list_admit(tc_node_list *node_list, const tc_node_entry *node)
{
    size_t at = tc_node_list_index(node_list, node->id);
    bool listed = at < node_list->node_count;
    if (listed && node_list->nodes[at].state == TC_NODE_REMOVED) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "this node was removed from the cluster; to add it again, empty its data directory");
    }
    if (node_list->plan > 0 && node->seeds != 0 &&
        !(listed && node_list->nodes[at].seeds == node->seeds)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "the data directory holds a single node's data, which can found a new cluster but not "
            "join one; use an empty directory, or start this node first with another --cluster");
    }
    tc_node_entry *entry = listed ? &node_list->nodes[at] : make_room(node_list, node);
    if (entry == NULL) {
        return TC_FAIL(TC_ERR_LIMIT, "a cluster has at most %d storage nodes", TC_MAX_NODES);
    }
    bool draining = listed && entry->state == TC_NODE_DRAINING;
    entry->seeds = 0;
    if ((tc_node_list_seeds(node_list) & node->seeds) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "another node already brings data to this new cluster; the "
                                       "data of two cannot be merged");
    }
    *entry = *node;
    entry->state = draining ? TC_NODE_DRAINING : TC_NODE_ACTIVE;
    return TC_OK;
}

void tc_node_list_encode(const tc_node_list *node_list, tc_buf *out)
{
    if (node_list->cluster == 0) {
        return;
    }
    bool has_zones = false;
    TC_EACH_NODE (node, node_list) {
        has_zones |= node->zone[0] != '\0';
    }
    tc_buf_u8(out, has_zones ? FORMAT_WITH_ZONES : FORMAT);
    tc_buf_u64(out, node_list->cluster);
    tc_buf_varint(out, node_list->copies);
    tc_buf_varint(out, node_list->plan);
    tc_buf_varint(out, node_list->node_count);
    TC_EACH_NODE (node, node_list) {
        tc_buf_u64(out, node->id);
        tc_buf_varint(out, node->boot);
        tc_buf_u8(out, (uint8_t)node->state);
        tc_buf_u64(out, node->seeds);
        tc_buf_blob(out, tc_bytes_text(node->address));
        if (has_zones) {
            tc_buf_blob(out, tc_bytes_text(node->zone));
        }
    }
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members_write(&node_list->targets[shard], out);
    }
}

tc_status tc_node_list_decode(tc_bytes bytes, tc_node_list *node_list)
{
    tc_cursor in = tc_cursor_over(bytes);
    memset(node_list, 0, sizeof *node_list);
    uint8_t format = tc_cursor_u8(&in);
    bool has_zones = format == FORMAT_WITH_ZONES, names_zone = false;
    TC_TRY(tc_format_check("the cluster's node list in etcd", format, FORMAT_WITH_ZONES));
    tc_cursor_require(&in, format >= FORMAT);
    node_list->cluster = tc_cursor_u64(&in);
    node_list->copies = tc_cursor_varint(&in, TC_MAX_COPIES);
    node_list->plan = tc_cursor_varint(&in, INT64_MAX);
    node_list->node_count = tc_cursor_varint(&in, TC_MAX_NODES);
    tc_cursor_require(&in, node_list->cluster != 0 && node_list->copies > 0);
    TC_EACH_NODE (node, node_list) {
        node->id = tc_cursor_u64(&in);
        node->boot = tc_cursor_varint(&in, INT64_MAX);
        node->state = (tc_node_state)tc_cursor_varint(&in, TC_NODE_REMOVED);
        node->seeds = tc_cursor_u64(&in);
        tc_cursor_copy(&in, node->address, tc_cursor_varint(&in, sizeof node->address - 1));
        if (has_zones) {
            tc_cursor_copy(&in, node->zone, tc_cursor_varint(&in, sizeof node->zone - 1));
        }
        names_zone |= node->zone[0] != '\0';
    }
    tc_cursor_require(&in, names_zone == has_zones);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_members *target = &node_list->targets[shard];
        tc_members_read(&in, TC_MAX_COPIES, target);
        tc_cursor_require(&in, target->count == (node_list->plan > 0 ? node_list->copies : 0));
        for (size_t i = 0; i < target->count; i++) {
            tc_cursor_require(&in, tc_node_list_index(node_list, target->ids[i]) <
                                       node_list->node_count);
        }
    }
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_IO, "the cluster's node list in etcd is damaged");
}

uint64_t tc_node_list_random_id(void)
{
    uint64_t id = 0;
    while (id == 0) {
        randombytes_buf(&id, sizeof id);
    }
    return id;
}
