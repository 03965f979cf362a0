/* world: the start and the end of a run. */
#include "tests/sim/world.h"

#include <inttypes.h>
#include <stdarg.h>

sim_world *sim_world_new(const sim_options *options)
{
    sim_world *w;
    SIM_MUST(TC_NEW(w, 1));
    w->options = *options;
    w->random = options->seed;
    tc_shard_config first = {.number = 1, .term = 1, .primary = 1, .plan = 1};
    SIM_EACH_NODE (node, w) {
        node->world = w;
        node->index = (size_t)(node - w->nodes);
        node->id = ++w->last_id;
        if (node->index < options->copies) {
            tc_members_add(&first.target, node->id);
        }
    }
    first.in_sync = options->seeded ? (tc_members){1, {first.primary}} : first.target;
    SIM_MUST(TC_PUSH(&w->configs, first));
    SIM_MUST(TC_PUSH(&w->plans, first.target));
    sim_model_start(w);
    SIM_EACH_NODE (node, w) {
        sim_node_start(node);
    }
    sim_clients_start(w);
    return w;
}

void sim_world_finish(sim_world *w)
{
    SIM_EACH_NODE (node, w) {
        sim_node_crash(node, 0);
    }
    sim_network_free(w);
    w->events.count = 0;
    TC_EACH (batch, &w->batches) {
        SIM_CHECK(w, !(*batch)->pending, "a waiter was never settled");
    }
    TC_EACH (blob, &w->blobs) {
        SIM_CHECK(w, (*blob)->references == 1, "a blob leaked");
    }
    w->counts.simulated_ms = (uint64_t)w->now_ms;
}

void sim_world_free(sim_world *w)
{
    TC_EACH (batch, &w->batches) {
        free(*batch);
    }
    TC_EACH (blob, &w->blobs) {
        tc_blob_release(*blob);
    }
    TC_VEC_FREE(&w->events);
    TC_VEC_FREE(&w->blobs);
    TC_VEC_FREE(&w->configs);
    TC_VEC_FREE(&w->plans);
    TC_VEC_FREE(&w->swaps);
    TC_VEC_FREE(&w->batches);
    TC_VEC_FREE(&w->by_seq);
    free(w);
}

tc_blob *sim_blob(sim_world *w, tc_bytes bytes)
{
    tc_blob *blob;
    SIM_MUST(tc_blob_new(bytes, &blob));
    SIM_MUST(TC_PUSH(&w->blobs, blob));
    return blob;
}

void sim_fail(sim_world *w, sim_verdict verdict, const char *format, ...)
{
    if (w->verdict != SIM_PASSED) {
        return;
    }
    w->verdict = verdict;
    int len = snprintf(w->failure, sizeof w->failure,
                       "seed %" PRIu64 " at %" PRId64 " ms: ", w->options.seed, w->now_ms);
    va_list args;
    va_start(args, format);
    (void)vsnprintf(w->failure + len, sizeof w->failure - (size_t)len, format, args);
    va_end(args);
    SIM_TRACE(w, "FAILED: %s", w->failure);
}

void sim_trace(const sim_world *w, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)fprintf(w->options.trace, "%6" PRId64 " ", w->now_ms);
    (void)vfprintf(w->options.trace, format, args);
    (void)fputc('\n', w->options.trace);
    va_end(args);
}
