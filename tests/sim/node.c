/* node: the process that hosts a replica. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    LEASE_MS = 500,
    POLL_MS = 1000
};

sim_node *sim_node_find(sim_world *w, tc_node_id id)
{
    SIM_EACH_NODE (node, w) {
        if (node->id == id) {
            return node;
        }
    }
    return NULL;
}

static bool seems_dead(tc_replica_host *host, tc_node_id id)
{
    sim_world *w = ((sim_node *)host)->world;
    const sim_node *node = sim_node_find(w, id);
    if (node != NULL && w->now_ms < node->until.slandered) {
        w->counts.wrong_hints += node->replica != NULL;
        return true;
    }
    return w->options.leases &&
           (node == NULL || (node->replica == NULL && w->now_ms - node->stopped_ms >= LEASE_MS));
}

static void tick(sim_world *w, sim_node *node, size_t arg)
{
    /* Each node has its own idea of whom to avoid, for as long as someone is wrongly taken for
     * dead. */
    tc_members avoided = {0};
    SIM_EACH_NODE (other, w) {
        if (w->now_ms < other->until.slandered && (other->id + node->id) % 3 != 1) {
            tc_members_add(&avoided, other->id);
        }
    }
    tc_replica_avoid(node->replica, &avoided);
    tc_replica_tick(node->replica, w->now_ms);
    tc_replica_set_availability(node->replica, w->now_ms < node->until.leaving ? TC_LEAVING
                                               : w->now_ms < node->until.full  ? TC_DISK_FULL
                                                                               : TC_AVAILABLE);
    if (w->now_ms >= node->poll_ms) {
        node->poll_ms = w->now_ms + POLL_MS;
        sim_etcd_poll(node);
    }
    sim_in_process(node, TC_REPLICA_TICK_MS, tick, arg);
}

void sim_node_start(sim_node *node)
{
    sim_world *w = node->world;
    const sim_disk *disk = &node->disk;
    tc_entry log[SIM_LOG_SLOTS];
    for (uint64_t seq = disk->copy.base.seq + 1; seq <= disk->copy.last.seq; seq++) {
        const sim_batch *batch = disk->log[seq % SIM_LOG_SLOTS];
        TC_ASSERT(batch != NULL && batch->at.seq == seq);
        log[seq - disk->copy.base.seq - 1] = (tc_entry){batch->at, batch->blob->len, NULL};
    }
    SIM_TRACE(w, "n%" PRIu64 " starts", node->id);
    node->host = (tc_replica_host){sim_network_send, sim_disk_write, sim_etcd_swap,
                                   sim_clients_settle, seems_dead};
    node->life++;
    node->seen_config = 0;
    node->poll_ms = node->until.paused = 0;
    tc_replica_start start = {node->id, &node->host, w->options.limits, disk->copy, log};
    SIM_MUST(tc_replica_new(&start, w->now_ms, &node->replica));
    sim_in_process(node, sim_between(w, 0, TC_REPLICA_TICK_MS), tick, 0);
}

static void restart(sim_world *w, sim_node *node, size_t arg)
{
    (void)arg;
    if (node->replica == NULL && w->now_ms >= node->until.down) {
        sim_node_start(node);
    }
}

void sim_node_crash(sim_node *node, int64_t down_ms)
{
    sim_world *w = node->world;
    if (node->replica != NULL) {
        SIM_TRACE(w, "n%" PRIu64 " stops", node->id);
        tc_replica_free(node->replica);
        SIM_CHECK(w, node->locked_keys == 0, "a freed replica left a waiter unsettled");
        node->replica = NULL;
        node->life++;
        node->read_count = 0;
        node->stopped_ms = w->now_ms;
        sim_disk_interrupt(node);
    }
    node->until.down = w->now_ms + down_ms;
    sim_after(w, down_ms, restart, node, 0);
}

void sim_node_wipe(sim_node *node, int64_t down_ms)
{
    sim_world *w = node->world;
    sim_node_crash(node, down_ms);
    tc_members target = *sim_target(w);
    size_t at = tc_members_find(&target, node->id);
    SIM_TRACE(w, "n%" PRIu64 " is wiped, and becomes n%" PRIu64, node->id, w->last_id + 1);
    node->id = ++w->last_id;
    node->disk = (sim_disk){0};
    if (at < target.count) {
        target.ids[at] = node->id;
        sim_etcd_place(w, target);
    }
}
