/* model: judges safety from what disks hold and clients are told, never from a replica's state.
 *
 * Batches form a tree, in which a batch's parent is the one that it was applied after. All that
 * clients are told of must lie on one path, which ends at `committed`. */
#include "tests/sim/world.h"

#include <inttypes.h>

#define AT "%" PRIu64 ".%" PRIu64

void sim_data_apply(sim_data *data, const sim_batch *batch)
{
    for (const sim_op *op = batch->ops; op < batch->ops + batch->op_count; op++) {
        for (uint32_t key = op->first; key < op->end; key++) {
            data->values[key] = op->value;
        }
    }
}

bool sim_data_equal(const sim_data *a, const sim_data *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

sim_batch *sim_batch_new(sim_world *w, size_t bytes)
{
    uint8_t content[UINT8_MAX] = {0};
    TC_ASSERT(bytes >= sizeof(uint64_t) && bytes <= sizeof content);
    tc_store_u64(content, w->batches.count);
    sim_batch *batch;
    SIM_MUST(TC_NEW(batch, 1));
    SIM_MUST(TC_PUSH(&w->batches, batch));
    batch->blob = sim_blob(w, tc_bytes_at(content, bytes));
    return batch;
}

static sim_batch *find(const sim_world *w, tc_position at)
{
    sim_batch *batch = at.seq < w->by_seq.count ? w->by_seq.items[at.seq] : NULL;
    while (batch != NULL && batch->at.term != at.term) {
        batch = batch->rival;
    }
    return batch;
}

static void place(sim_world *w, sim_batch *batch, tc_position at)
{
    while (w->by_seq.count <= at.seq) {
        SIM_MUST(TC_PUSH(&w->by_seq, NULL));
    }
    batch->at = at;
    batch->rival = w->by_seq.items[at.seq];
    w->by_seq.items[at.seq] = batch;
}

void sim_model_start(sim_world *w)
{
    w->committed = sim_batch_new(w, sizeof(uint64_t));
    place(w, w->committed, (tc_position){0, 0});
    if (w->options.seeded) {
        sim_batch *seed = sim_batch_new(w, sizeof(uint64_t));
        place(w, seed, (tc_position){0, 1});
        for (uint32_t key = 0; key < SIM_KEYS; key++) {
            seed->result.values[key] = key + 1;
        }
        seed->parent = w->committed;
        w->committed = seed;
        w->nodes[0].disk.data = seed->result;
        w->nodes[0].disk.copy = (tc_replica_meta){.last = seed->at, .base = seed->at};
    }
}

sim_batch *sim_model_identify(sim_world *w, const tc_entry *entry)
{
    sim_batch *batch = w->batches.items[tc_load_u64(entry->batch->data)];
    const sim_batch *there = find(w, entry->at);
    if (there == NULL && batch->at.seq == 0) {
        place(w, batch, entry->at);
    } else if (there != batch) {
        sim_fail(w, SIM_UNSAFE,
                 there != NULL ? "two batches share position " AT
                               : "a batch has a second position, " AT,
                 entry->at.term, entry->at.seq);
    }
    return batch;
}

void sim_model_applied(sim_node *node, tc_position after, sim_batch *batch)
{
    sim_world *w = node->world;
    sim_batch *parent = find(w, after);
    if (parent == NULL || after.seq + 1 != batch->at.seq ||
        (batch->parent != NULL && batch->parent != parent)) {
        sim_fail(w, SIM_UNSAFE,
                 "n%" PRIu64 " applies " AT " after " AT ", which it does not follow", node->id,
                 batch->at.term, batch->at.seq, after.term, after.seq);
        return;
    }
    if (batch->parent == NULL) {
        batch->parent = parent;
        batch->result = parent->result;
        sim_data_apply(&batch->result, batch);
    }
    TC_ASSERT(node->id < 64);
    batch->holders |= UINT64_C(1) << node->id;
}

static bool includes(const sim_batch *history, const sim_batch *batch)
{
    while (history != NULL && history->at.seq > batch->at.seq) {
        history = history->parent;
    }
    return history == batch;
}

void sim_model_check_copy(const sim_node *node)
{
    sim_world *w = node->world;
    if (!tc_members_has(&sim_config(w)->in_sync, node->id)) {
        return;
    }
    const sim_batch *last = find(w, node->disk.copy.last);
    if (last == NULL || node->disk.copy.incomplete || !includes(last, w->committed)) {
        sim_fail(w, SIM_UNSAFE, "n%" PRIu64 " is in sync, but lacks committed batch " AT, node->id,
                 w->committed->at.term, w->committed->at.seq);
    } else if (!sim_data_equal(&node->disk.data, &last->result)) {
        sim_fail(w, SIM_UNSAFE, "n%" PRIu64 " is in sync, but its keys differ from its history",
                 node->id);
    }
}

void sim_model_check_copies(sim_world *w)
{
    SIM_EACH_NODE (node, w) {
        sim_model_check_copy(node);
    }
}

void sim_model_previewed(sim_world *w, tc_position at)
{
    SIM_EACH_NODE (node, w) {
        SIM_CHECK(w,
                  !tc_members_has(&sim_config(w)->in_sync, node->id) ||
                      includes(find(w, node->disk.copy.last), find(w, at)),
                  "a chunk shows batch " AT ", which may yet be lost", at.term, at.seq);
    }
}

static void check_no_lost_update(sim_world *w, const sim_batch *batch)
{
    for (const sim_op *op = batch->ops; op < batch->ops + batch->op_count; op++) {
        for (uint32_t key = op->first; key < op->end; key++) {
            SIM_CHECK(w, batch->read.values[key] == batch->parent->result.values[key],
                      "batch " AT " overwrites a value that it did not read", batch->at.term,
                      batch->at.seq);
        }
    }
}

static void commit(sim_world *w, sim_batch *batch)
{
    if (includes(w->committed, batch)) {
        return;
    }
    if (!includes(batch, w->committed)) {
        sim_fail(w, SIM_UNSAFE,
                 "clients were told of both " AT " and " AT ", whose histories differ",
                 w->committed->at.term, w->committed->at.seq, batch->at.term, batch->at.seq);
        return;
    }
    for (const sim_batch *step = batch; step != w->committed; step = step->parent) {
        check_no_lost_update(w, step);
        w->counts.in_doubt_committed += step->in_doubt;
    }
    w->committed = batch;
    sim_model_check_copies(w);
}

void sim_model_acknowledged(sim_world *w, sim_batch *batch)
{
    size_t holders = (size_t)__builtin_popcountll(batch->holders);
    SIM_CHECK(w, holders >= TC_MIN(w->options.copies, (size_t)2),
              "batch " AT " was acknowledged on %zu disks", batch->at.term, batch->at.seq, holders);
    commit(w, batch);
}

void sim_model_read(sim_world *w, const sim_read *read)
{
    sim_batch *batch = find(w, read->at);
    if (batch == NULL || !sim_data_equal(&read->data, &batch->result)) {
        sim_fail(w, SIM_UNSAFE, "a read saw keys that no history gives");
    } else if (read->at.seq < read->floor_seq) {
        sim_fail(w, SIM_UNSAFE,
                 "a read saw " AT ", though it began after batch %" PRIu64 " was committed",
                 read->at.term, read->at.seq, read->floor_seq);
    } else {
        commit(w, batch);
    }
}
