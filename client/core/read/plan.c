#include "client/core/read/plan.h"

#include "client/core/stream/disclosure.h"
#include "client/core/stream/timed_writer.h"

/* A manifest can list any number of windows at no cost to its writer, so the work that a plan does
 * before the first answer is checked has limits. */
enum {
    MAX_STEPS = 1 << 20,
    MAX_EPOCHS = 1 << 24
};

static int64_t length_of(const tc_state *state, uint32_t series)
{
    return tc_period_nominal_ns(tc_state_grid(state, series)->period);
}

/* A view is built only from ones that have everything: finer ones, or the only such view of its
 * own length. Those stay usable whatever is added, and no two views can vouch for each other when
 * decay asks what may go. */
static void reset(tc_plan *plan, uint32_t parts, tc_bounds bounds, const tc_series *built)
{
    const tc_state *state = plan->selection.state;
    plan->parts = parts;
    plan->bounds = bounds;
    plan->selection.times = (tc_range){0};
    plan->view_count = plan->steps.count = plan->windows = plan->epochs = 0;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        const tc_series *view = tc_state_series(state, series);
        bool may_serve =
            built == NULL ||
            (view->parts == TC_USUAL_PARTS && view->column_masks.len == 0 &&
             (length_of(state, series) < tc_period_nominal_ns(built->grid.period) ||
              (view != built && tc_period_equal(view->grid.period, built->grid.period))));
        if (may_serve && tc_series_has(view, parts, &plan->selection.columns) &&
            (!(parts & TC_PART_HISTOGRAM) || tc_bounds_equal(view->bounds, bounds))) {
            size_t at = plan->view_count++;
            for (; at > 0 && length_of(state, plan->views[at - 1]) < length_of(state, series);
                 at--) {
                plan->views[at] = plan->views[at - 1];
            }
            plan->views[at] = series;
        }
    }
}

void tc_plan_reset(tc_plan *plan, const tc_selection *selection, uint32_t parts, tc_bounds bounds)
{
    plan->selection = *selection;
    reset(plan, parts, bounds, NULL);
}

void tc_plan_reset_for_view(tc_plan *plan, const tc_state *state, const tc_series *view)
{
    plan->selection = (tc_selection){.state = state, .as_writer = true};
    tc_series_columns(view, tc_state_column_count(state), &plan->selection.columns);
    reset(plan, view->parts, view->bounds, view);
}

void tc_plan_free(tc_plan *plan)
{
    TC_VEC_FREE(&plan->steps);
}

static tc_status count_epochs(tc_plan *plan, uint32_t series, tc_range windows)
{
    const tc_state *state = plan->selection.state;
    const tc_grid *epochs = &state->definition->config.epochs;
    if (epochs->period.count > 0) {
        tc_range crossed =
            tc_grid_touched(epochs, tc_grid_times(tc_state_grid(state, series), windows));
        plan->epochs +=
            (uint64_t)TC_MAX(TC_MIN(crossed.to - crossed.from, windows.to - windows.from), 0);
    }
    return plan->epochs <= MAX_EPOCHS
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a sum crosses at most %d epoch borders", MAX_EPOCHS);
}

/* Whether the selected groups' digests have the same columns in two runs. */
static bool have_same_layout(const tc_selection *selection, const tc_run *a, const tc_run *b)
{
    bool same = a->tagged == b->tagged;
    for (size_t group = 0; same && 2 * group < TC_MAX(a->absent.len, b->absent.len); group++) {
        same = selection->columns.masks[group] == 0 ||
               tc_masks_at(a->absent, group) == tc_masks_at(b->absent, group);
    }
    return same;
}

/* Whether the holder can check the MAC of these records, and nothing as good for their sum. */
static bool distrusts_sums(const tc_state *state, uint32_t series, const tc_run *run,
                           int64_t window)
{
    tc_checks checks = tc_timed_checks(state->definition, series, run, window);
    return tc_state_distrusts_readers(state) &&
           (checks == TC_CHECKS_MAC ||
            (checks == TC_CHECKS_WRITERS_TAG &&
             tc_timed_could_forge(state->definition, series, run, window)));
}

/* Each generation has its own MAC key, and digests differ in their layout, so each gets its own
 * sum. The steps keep the range's own ends, so that an append by another writer does not outdate
 * the plan. */
static tc_status add_steps(tc_plan *plan, size_t bucket, uint32_t series, tc_range windows)
{
    tc_runs runs = tc_runs_over(tc_state_runs(plan->selection.state, series), windows);
    TC_EACH (run, &runs) {
        tc_range part = tc_range_clip(run->windows, windows);
        plan->windows += (uint64_t)(part.to - part.from);
        TC_TRY(count_epochs(plan, series, part));
        bool last = run == runs.items + runs.count - 1;
        if (last || run[1].generation != run->generation ||
            !have_same_layout(&plan->selection, run, run + 1)) {
            bool from_records = plan->selection.as_writer ||
                                distrusts_sums(plan->selection.state, series, run, windows.from);
            tc_range span = {windows.from, last ? windows.to : run->windows.to};
            TC_TRY(TC_PUSH(&plan->steps,
                           (tc_plan_step){bucket, TC_PLAN_STEP_WINDOWS, series, .windows = span,
                                          .from_records = from_records}));
            windows.from = span.to;
        }
    }
    return TC_OK;
}

static tc_status add_windows(tc_plan *plan, size_t bucket, uint32_t series, tc_range windows)
{
    const tc_state *state = plan->selection.state;
    for (tc_range part = {.to = windows.from}; part.to < windows.to;) {
        int64_t border = tc_state_is_writer(state)
                             ? tc_timed_next_border(state->definition, series, part.to)
                             : windows.to;
        part = (tc_range){part.to, TC_MIN(border, windows.to)};
        TC_TRY(add_steps(plan, bucket, series, part));
    }
    return TC_OK;
}

static tc_status add_points(tc_plan *plan, size_t bucket, tc_range windows, tc_range times)
{
    const tc_state *state = plan->selection.state;
    for (int64_t window = tc_fetch_next_window(state, windows.from); window < windows.to;
         window = tc_fetch_next_window(state, window + 1)) {
        if (!tc_state_window_has(state, window, &plan->selection.columns)) {
            continue;
        }
        if (window < state->decay.chunks_before) {
            return tc_fetch_decayed(state);
        }
        if (plan->steps.count >= MAX_STEPS) {
            return TC_FAIL_FOR(TC_CAUSE_NEEDS_DIGEST, TC_ERR_LIMIT,
                               "a bucket reads the points of at most %d windows", MAX_STEPS);
        }
        plan->windows++;
        plan->selection.times = tc_range_hull(plan->selection.times, times);
        TC_TRY(TC_PUSH(&plan->steps, (tc_plan_step){bucket,
                                                    TC_PLAN_STEP_POINTS,
                                                    TC_BASE_SERIES,
                                                    {window, window + 1},
                                                    .times = times}));
    }
    return TC_OK;
}

/* Moves the start past decayed windows, if the day view shows that they were empty. */
static tc_status skip_decayed(const tc_selection *selection, tc_range *times)
{
    const tc_state *state = selection->state;
    if (state->decay.windows_before == -TC_MAX_WINDOW) {
        return TC_OK;
    }
    tc_range decayed = {times->from, TC_MIN(times->to, tc_state_windows_from(state))};
    if (tc_range_is_empty(decayed)) {
        return TC_OK;
    }
    times->from = decayed.to;
    tc_range days = tc_grid_touched(tc_state_grid(state, TC_DAY_VIEW), decayed);
    return tc_range_is_empty(tc_state_windows_with(state, TC_DAY_VIEW, days, &selection->columns))
               ? TC_OK
               : tc_fetch_decayed(state);
}

/* `granted` says that the holder may read these times in a view, where they are pending. */
static tc_status cover_with_base(tc_plan *plan, size_t bucket, tc_range times, bool granted)
{
    const tc_state *state = plan->selection.state;
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    tc_range touched = tc_grid_touched(grid, times);
    tc_range readable = tc_definition_readable(state->definition, TC_BASE_SERIES, touched.from);
    if (readable.from > touched.from || readable.to < touched.to) {
        return granted ? TC_PUSH(&plan->steps,
                                 (tc_plan_step){.bucket = bucket, .kind = TC_PLAN_STEP_UNPUBLISHED})
                       : TC_ERR_DENIED;
    }
    TC_TRY(skip_decayed(&plan->selection, &times));
    if (tc_range_is_empty(times)) {
        return TC_OK;
    }
    touched.from = TC_MAX(touched.from, state->decay.windows_before);
    tc_range whole = tc_grid_inside(grid, times);
    if (tc_range_is_empty(whole) || (plan->parts & ~(uint32_t)TC_USUAL_PARTS) != 0) {
        return add_points(plan, bucket, touched, times);
    }
    TC_TRY(add_points(plan, bucket, (tc_range){touched.from, whole.from}, times));
    for (int64_t open; (open = tc_state_next_open(state, whole.from)) < whole.to;) {
        TC_TRY(add_windows(plan, bucket, TC_BASE_SERIES, (tc_range){whole.from, open}));
        whole.from = open + 1;
        TC_TRY(add_points(plan, bucket, (tc_range){open, whole.from}, times));
    }
    TC_TRY(add_windows(plan, bucket, TC_BASE_SERIES, whole));
    return add_points(plan, bucket, (tc_range){whole.to, touched.to}, times);
}

/* The first stretch of these buckets that may be read and is all pending, or all published. */
static tc_range next_stretch(const tc_state *state, uint32_t series, tc_range buckets,
                             bool *pending)
{
    buckets =
        tc_range_clip(buckets, tc_definition_readable(state->definition, series, buckets.from));
    tc_runs runs = tc_runs_over(tc_state_runs(state, series), buckets);
    *pending = false;
    TC_EACH (run, &runs) {
        if (tc_run_is_pending(run)) {
            *pending = run->windows.from <= buckets.from;
            return (tc_range){buckets.from,
                              TC_MIN(*pending ? run->windows.to : run->windows.from, buckets.to)};
        }
    }
    return buckets;
}

/* Uses the views from `level` on. The depth is at most their number. */
static tc_status cover(tc_plan *plan, size_t bucket, size_t level, tc_range times, bool granted)
{
    if (tc_range_is_empty(times)) {
        return TC_OK;
    }
    if (level == plan->view_count) {
        return cover_with_base(plan, bucket, times, granted);
    }
    const tc_state *state = plan->selection.state;
    uint32_t series = plan->views[level];
    const tc_grid *grid = tc_state_grid(state, series);
    for (tc_range whole = tc_grid_inside(grid, times); !tc_range_is_empty(whole);) {
        bool pending;
        tc_range stretch = next_stretch(state, series, whole, &pending);
        if (tc_range_is_empty(stretch)) {
            break;
        }
        tc_range spanned = tc_grid_times(grid, stretch);
        TC_TRY(cover(plan, bucket, level + 1, (tc_range){times.from, spanned.from}, granted));
        TC_TRY(pending ? cover(plan, bucket, level + 1, spanned, true)
                       : add_windows(plan, bucket, series, stretch));
        times.from = spanned.to;
        whole.from = stretch.to;
    }
    return cover(plan, bucket, level + 1, times, granted);
}

/* The index sums any windows at once, so for plain sums a view helps only where it saves a chunk.
 */
static bool views_help(const tc_plan *plan, tc_range times)
{
    const tc_state *state = plan->selection.state;
    bool help = plan->selection.as_writer || (plan->parts & ~(uint32_t)TC_TOTAL_PARTS) != 0 ||
                !tc_state_is_writer(state) || state->definition->had_timed_writers ||
                tc_state_is_table(state) || state->decay.chunks_before > -TC_MAX_WINDOW ||
                state->definition->config.epochs.period.count > 0 ||
                (state->trees[TC_BASE_SERIES]->has_untagged && tc_state_distrusts_readers(state));
    const int64_t ends[] = {times.from, times.to};
    for (size_t end = 0; end < 2 && !help; end++) {
        bool cuts = !tc_grid_is_border(tc_state_grid(state, TC_BASE_SERIES), ends[end]);
        for (size_t i = 0; cuts && !help && i < plan->view_count; i++) {
            help = tc_grid_is_border(tc_state_grid(state, plan->views[i]), ends[end]);
        }
    }
    return help;
}

tc_status tc_plan_add(tc_plan *plan, size_t bucket, tc_range times)
{
    /* Months can leave remainders that weeks cannot cover, where weeks alone would do. */
    size_t before = plan->steps.count;
    for (size_t level = views_help(plan, times) ? 0 : plan->view_count, denials = 0, tries = 1;;
         level++, tries++) {
        tc_status status = cover(plan, bucket, level, times, false);
        if (status == TC_OK) {
            return TC_OK;
        }
        plan->steps.count = before;
        denials += status == TC_ERR_DENIED;
        if (status != TC_ERR_DENIED && status != TC_ERR_INCOMPLETE) {
            return status;
        }
        if (level == plan->view_count) {
            return denials < tries ? tc_fetch_decayed(plan->selection.state)
                                   : tc_disclosure_deny(plan->selection.state, "the query");
        }
    }
}
