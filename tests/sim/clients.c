/* clients: write and read as a host's callers do, at any node that believes that it serves. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    READ_TIMEOUT_MS = 5000,
    MAX_BATCH_BYTES = 64,
    MAX_RANGE_KEYS = 6,
    MAX_BURST = 6
};

static uint32_t choose_op(sim_world *w, sim_op *op)
{
    size_t kind = sim_below(w, 10);
    op->first = (uint32_t)sim_below(w, SIM_KEYS);
    uint32_t end = op->first + 1 + (kind == 0 ? (uint32_t)sim_below(w, MAX_RANGE_KEYS) : 0);
    op->end = TC_MIN(end, (uint32_t)SIM_KEYS);
    op->value = kind <= 1 ? 0 : (uint32_t)tc_splitmix(&w->random) | 1;
    return (uint32_t)((UINT64_C(1) << op->end) - (UINT64_C(1) << op->first));
}

bool sim_clients_write(sim_node *node)
{
    sim_world *w = node->world;
    uint64_t term = tc_replica_serving(node->replica);
    sim_op ops[SIM_MAX_OPS] = {0};
    size_t op_count = 1 + sim_below(w, SIM_MAX_OPS);
    uint32_t keys = 0;
    bool frees_space = true;
    for (size_t i = 0; i < op_count; i++) {
        keys |= choose_op(w, &ops[i]);
        frees_space &= ops[i].value == 0;
    }
    if ((keys & node->locked_keys) != 0) {
        return false;
    }
    sim_batch *batch = sim_batch_new(w, (size_t)sim_between(w, 8, MAX_BATCH_BYTES));
    memcpy(batch->ops, ops, sizeof ops);
    batch->op_count = op_count;
    batch->keys = keys;
    batch->read = node->disk.data;
    batch->pending = true;
    node->locked_keys |= keys;
    tc_status status = tc_replica_propose(node->replica, term, batch->blob, frees_space, batch);
    if (status != TC_OK) {
        SIM_CHECK(w, batch->pending, "a refused proposal was settled");
        batch->pending = false;
        node->locked_keys &= ~keys;
        w->counts.refused++;
        w->counts.refused_full += status == TC_ERR_NO_SPACE;
    }
    return status == TC_OK;
}

void sim_clients_settle(tc_replica_host *host, void *waiter, bool stored)
{
    sim_node *node = (sim_node *)host;
    sim_world *w = node->world;
    sim_batch *batch = waiter;
    SIM_CHECK(w, batch->pending, "a waiter was settled twice");
    SIM_TRACE(w, "n%" PRIu64 " %s %" PRIu64 ".%" PRIu64, node->id,
              stored ? "acknowledges" : "gives up on", batch->at.term, batch->at.seq);
    batch->pending = false;
    batch->in_doubt = !stored;
    node->locked_keys &= ~batch->keys;
    w->counts.acknowledged += stored;
    w->counts.in_doubt += !stored;
    if (stored) {
        sim_model_acknowledged(w, batch);
    }
}

static void start_read(sim_world *w, sim_node *node)
{
    if (node->read_count < SIM_MAX_READS) {
        sim_read *read = &node->reads[node->read_count++];
        *read = (sim_read){tc_replica_serving(node->replica),
                           0,
                           w->committed->at.seq,
                           w->now_ms,
                           node->disk.copy.last,
                           node->disk.data};
        read->round = tc_replica_start_round(node->replica);
        sim_clients_finish_reads(node);
    }
}

void sim_clients_finish_reads(sim_node *node)
{
    sim_world *w = node->world;
    for (size_t i = node->read_count; i-- > 0;) {
        sim_read *read = &node->reads[i];
        if (tc_replica_serving(node->replica) != read->term ||
            w->now_ms - read->began_ms > READ_TIMEOUT_MS) {
            w->counts.reads_abandoned++;
        } else if (tc_replica_is_confirmed(node->replica, read->round)) {
            SIM_TRACE(w, "n%" PRIu64 " reads %" PRIu64 ".%" PRIu64, node->id, read->at.term,
                      read->at.seq);
            w->counts.reads++;
            sim_model_read(w, read);
        } else {
            continue;
        }
        *read = node->reads[--node->read_count];
    }
}

static void visit(sim_world *w, sim_node *node)
{
    if (sim_chance(w, 30)) {
        start_read(w, node);
        return;
    }
    for (size_t left = sim_chance(w, 10) ? MAX_BURST : 1; left > 0; left--) {
        sim_clients_write(node);
    }
}

static void think(sim_world *w, sim_node *unused, size_t arg)
{
    SIM_EACH_NODE (node, w) {
        if (!w->clients_rest && node->replica != NULL && w->now_ms >= node->until.paused &&
            tc_replica_serving(node->replica) != 0) {
            visit(w, node);
        }
    }
    sim_after(w, sim_between(w, 1, 2 * w->options.think_ms), think, unused, arg);
}

void sim_clients_start(sim_world *w)
{
    sim_after(w, 0, think, NULL, 0);
}
