/* delete: deleting a range of time, or a whole stream. */
#include "client/core/erase.h"
#include "client/sdk/change.h"
#include "client/sdk/upkeep.h"

typedef struct {
    tc_change change;
    tc_range times;
    bool erased;
    tc_upkeep upkeep;
    tc_salts salts;
} erasure;

static tc_status plan_erasure(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    erasure *e = (erasure *)change;
    return e->erased ? tc_upkeep_plan(&e->upkeep, state, asks, idle)
                     : tc_erase_plan(state, e->times, asks);
}

/* Buckets that were published stay so, even those that only the end of an import closed. */
static int64_t published_until(const tc_state *state)
{
    int64_t until_ns = TC_TIME_MIN;
    for (uint32_t series = 1; series < state->definition->series_count; series++) {
        int64_t end = -TC_MAX_WINDOW;
        const tc_runs *runs = tc_state_runs(state, series);
        for (size_t i = runs->count; i > 0 && end == -TC_MAX_WINDOW; i--) {
            end = tc_run_is_pending(&runs->items[i - 1]) ? end : runs->items[i - 1].windows.to;
        }
        until_ns = TC_MAX(until_ns, tc_grid_start(tc_state_grid(state, series), end));
    }
    return until_ns;
}

static tc_status build_erasure(tc_change *change, tc_source *source, tc_draft *draft)
{
    erasure *e = (erasure *)change;
    if (e->erased) {
        return tc_upkeep_build(&e->upkeep, &e->salts, source, draft);
    }
    tc_upkeep_begin(&e->upkeep, published_until(draft->base));
    return tc_erase_build(e->times, &e->salts, source, draft);
}

static void settle_erasure(tc_change *change, bool stored)
{
    erasure *e = (erasure *)change;
    if (e->erased) {
        tc_upkeep_settle(&e->upkeep, stored);
    }
    e->erased = e->erased || stored;
    if (!stored) {
        e->salts = (tc_salts){0};
    }
}

tc_status tc_stream_delete_range(tc_stream *stream, int64_t from_ns, int64_t to_ns)
{
    static const tc_change_type type = {plan_erasure, build_erasure, settle_erasure, false};
    if (from_ns >= to_ns) {
        return from_ns == to_ns ? TC_OK
                                : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    erasure e = {.times = {from_ns, to_ns}};
    tc_change_init(&e.change, &type, stream, true);
    tc_status status = tc_change_run(&e.change);
    tc_upkeep_free(&e.upkeep);
    return status;
}

static tc_status plan_tombstone(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    *idle = false;
    return TC_SAME(state->definition->envelope.owner, change->job.stream->client->keys.public_key)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only its owner can delete a stream");
}

static tc_status build_tombstone(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)change;
    (void)source;
    return tc_draft_define(draft, draft->base->definition->name, NULL);
}

tc_status tc_stream_delete(tc_stream *stream)
{
    static const tc_change_type type = {plan_tombstone, build_tombstone, tc_change_settle_once,
                                        false};
    tc_change change;
    tc_change_init(&change, &type, stream, true);
    return tc_change_run(&change);
}
