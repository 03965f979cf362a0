/* delete: deleting a range of time, or a whole stream. */
#include "client/core/write/erase.h"
#include "client/sdk/write/maintenance.h"

typedef struct {
    tc_one_off_change one_off;
    tc_range times;
} erasure;

static tc_status plan_erasure(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    /* A bucket that the data had passed stays due, even if that data now goes. */
    one_off->maintenance.passed_ns =
        tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->frontier);
    return tc_erase_plan(state, ((erasure *)one_off)->times, asks);
}

static tc_status build_erasure(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    return tc_erase_build(((erasure *)one_off)->times, tc_clock_now_ns(), &one_off->salts, source,
                          draft);
}

tc_status tc_stream_delete_range(tc_stream *stream, int64_t from_ns, int64_t to_ns)
{
    if (from_ns >= to_ns) {
        return from_ns == to_ns ? TC_OK
                                : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    erasure e = {{.plan = plan_erasure, .build = build_erasure}, {from_ns, to_ns}};
    return tc_one_off_change_run(&e.one_off, stream);
}

static tc_status plan_tombstone(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)change;
    (void)asks;
    *idle = false;
    return state->definition->access == TC_ACCESS_OWNER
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
                                        false, TC_BROKEN_ACCEPT};
    tc_change change;
    tc_change_init(&change, &type, stream, true);
    return tc_change_run(&change);
}
