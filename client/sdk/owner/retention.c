/* retention: setting a stream's retention policy, and applying it. */
#include "client/core/write/decay.h"
#include "client/core/write/write.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/write/maintenance.h"

static tc_status set_policy(void *context, const tc_state *state, tc_arena *arena,
                            tc_stream_config *config, bool *changed)
{
    (void)state;
    (void)arena;
    const tc_period *keep = context;
    *changed = !tc_period_equal(config->keep_points, keep[0]) ||
               !tc_period_equal(config->keep_windows, keep[1]);
    config->keep_points = keep[0];
    config->keep_windows = keep[1];
    return TC_OK;
}

tc_status tc_stream_set_retention(tc_stream *stream, const char *points, const char *windows)
{
    tc_period keep[2];
    TC_TRY(tc_decay_parse_policy(points, windows, keep));
    return tc_stream_amend(stream, set_policy, keep);
}

typedef struct {
    tc_one_off_change one_off;
    int64_t now_ns;
    tc_selection selection;
} decaying;

static bool tail_is_due(const decaying *d, const tc_state *state)
{
    int64_t due =
        tc_grid_cell(tc_state_grid(state, TC_BASE_SERIES), tc_decay_points_due(state, d->now_ns));
    return tc_state_tail_in(state, (tc_range){-TC_MAX_WINDOW, due});
}

/* What is about to decay can never be written again, so it is closed and published first. */
static tc_status plan_closing(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    decaying *d = (decaying *)one_off;
    one_off->maintenance.passed_ns = tc_decay_points_due(state, d->now_ns);
    tc_selection_init(state, true, &d->selection);
    return tail_is_due(d, state) ? tc_fetch_ask_window(&d->selection, state->tail.window, asks)
                                 : TC_OK;
}

static tc_status build_closing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    decaying *d = (decaying *)one_off;
    return tail_is_due(d, draft->base)
               ? tc_write_fold_tail(&d->selection, &one_off->salts, source, draft)
               : TC_OK;
}

static tc_status build_decay(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    return tc_decay_build(((decaying *)one_off)->now_ns, draft);
}

tc_status tc_stream_decay(tc_stream *stream)
{
    decaying d = {{.plan = plan_closing, .build = build_closing}, .now_ns = tc_clock_now_ns()};
    TC_TRY(tc_one_off_change_run(&d.one_off, stream));
    d.one_off = (tc_one_off_change){.build = build_decay};
    return tc_one_off_change_run(&d.one_off, stream);
}
