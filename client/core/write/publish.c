#include "client/core/write/publish.h"
#include "client/core/stream/timed_writer.h"

/* How many records one commit is built from, unless a single bucket has more. */
enum {
    MAX_WINDOWS_READ = 1 << 16
};

void tc_publish_free(tc_publish *publish)
{
    TC_VEC_FREE(&publish->buckets);
    tc_plan_free(&publish->plan);
}

static tc_range due_buckets(const tc_state *state, uint32_t series, int64_t due_ns)
{
    int64_t first =
        tc_timed_first_window(&state->definition->config, series, tc_timed_maintained_from(state));
    return (tc_range){first, TC_MAX(first, tc_grid_cell(tc_state_grid(state, series), due_ns))};
}

static bool is_held(const tc_state *state, uint32_t series, const tc_run *run)
{
    return tc_run_is_pending(run) && run->revisions == TC_HELD_REVISIONS &&
           tc_stream_config_shares_view(&state->definition->config, series);
}

uint64_t tc_publish_count_held(const tc_state *state)
{
    uint64_t count = 0;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        TC_EACH (run, tc_state_runs(state, series)) {
            count +=
                is_held(state, series, run) ? (uint64_t)(run->windows.to - run->windows.from) : 0;
        }
    }
    return count;
}

static bool may_publish(const tc_publish *publish, const tc_state *state, uint32_t series,
                        const tc_run *run)
{
    return tc_run_is_pending(run) && (publish->releases_held || !is_held(state, series, run));
}

static bool has_due(const tc_publish *publish, const tc_state *state, uint32_t series,
                    int64_t due_ns)
{
    const tc_runs *all = tc_state_runs(state, series);
    tc_runs runs = tc_runs_over(all, due_buckets(state, series, due_ns));
    TC_EACH (run, &runs) {
        if (may_publish(publish, state, series, run)) {
            return true;
        }
    }
    return false;
}

/* The finest view that has a bucket due, or the base series. */
static uint32_t choose_view(const tc_publish *publish, const tc_state *state, int64_t due_ns)
{
    uint32_t chosen = TC_BASE_SERIES;
    int64_t shortest_ns = INT64_MAX;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        int64_t length_ns = tc_period_nominal_ns(tc_state_grid(state, series)->period);
        if (length_ns < shortest_ns && has_due(publish, state, series, due_ns)) {
            chosen = series;
            shortest_ns = length_ns;
        }
    }
    return chosen;
}

static size_t row_length(const tc_state *state)
{
    return TC_MAX(tc_state_group_count(state), (size_t)1) * TC_GROUP_COLUMNS;
}

tc_status tc_publish_plan(tc_publish *publish, const tc_state *state, int64_t now_ns,
                          int64_t passed_ns, tc_asks *asks)
{
    int64_t frontier_ns = tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->frontier);
    int64_t due_ns = TC_MIN(now_ns, TC_MAX(TC_MAX(passed_ns, frontier_ns), state->closed_ns));
    if (state->open.count > 0) {
        /* Late points are likely there, and each would have the bucket built again for every
         * column. */
        due_ns = TC_MIN(due_ns, tc_grid_start(tc_state_grid(state, TC_BASE_SERIES),
                                              state->open.items[0].window));
    }
    publish->buckets.count = 0;
    publish->series = choose_view(publish, state, due_ns);
    if (publish->series == TC_BASE_SERIES) {
        return TC_OK;
    }
    const tc_series *view = tc_state_series(state, publish->series);
    tc_plan_reset_for_view(&publish->plan, state, view);
    publish->closed_ns = passed_ns >= now_ns ? now_ns : state->closed_ns;

    tc_range due = due_buckets(state, publish->series, due_ns);
    tc_runs runs = tc_runs_over(tc_state_runs(state, publish->series), due);
    size_t most = TC_COMMIT_TARGET_CELLS / row_length(state);
    TC_EACH (run, &runs) {
        tc_range buckets = may_publish(publish, state, publish->series, run)
                               ? tc_range_clip(run->windows, due)
                               : (tc_range){0};
        for (int64_t bucket = buckets.from; bucket < buckets.to && publish->buckets.count < most &&
                                            publish->plan.windows < MAX_WINDOWS_READ;
             bucket++) {
            TC_TRY(tc_plan_add(&publish->plan, publish->buckets.count,
                               tc_grid_times(&view->grid, (tc_range){bucket, bucket + 1})));
            TC_TRY(TC_PUSH(&publish->buckets, bucket));
        }
    }
    return tc_plan_ask(&publish->plan, asks);
}

tc_status tc_publish_build(const tc_publish *publish, tc_salts *salts, tc_source *source,
                           tc_draft *draft)
{
    size_t length = row_length(draft->base);
    tc_output_cells output = {.bucket_stride = length, .column_stride = 1};
    const tc_series *view = tc_state_series(draft->base, publish->series);
    TC_TRY(
        tc_aggregates_new(publish->buckets.count * length, view->parts, view->bounds, &output.at));
    draft->next->closed_ns = publish->closed_ns;
    tc_status status = tc_plan_read(&publish->plan, &draft->reader, source, &output);
    for (size_t i = 0; i < publish->buckets.count && status == TC_OK; i++) {
        int64_t bucket = publish->buckets.items[i];
        const tc_aggregate *row = output.at + i * length;
        size_t empty = 0;
        while (empty < length && tc_aggregate_is_empty(&row[empty])) {
            empty++;
        }
        uint8_t revisions =
            tc_runs_at(tc_state_runs(draft->base, publish->series), bucket)->revisions > 0;
        status =
            empty == length
                ? tc_draft_remove(draft, publish->series, (tc_range){bucket, bucket + 1})
                : tc_draft_put(draft, publish->series, &salts->by_series[publish->series], bucket,
                               &(tc_contents){.aggregates = row, .revisions = revisions});
    }
    free(output.at);
    return status;
}
