#include "client/sdk/table/copy.h"

#include "base/clock.h"
#include "client/core/write/inherit.h"
#include "client/core/write/write.h"
#include "client/sdk/table/decayed_copy.h"

enum {
    /* A slice of time is read whole before it is written. It grows until it has about this many
     * points, with a window counting as a hundred, and is read again shorter if it has eight times.
     */
    SLICE_POINTS = 1 << 20,
    POINTS_OF_A_WINDOW = 100
};

typedef struct {
    tc_copy_source source;
    tc_selection selection;
    tc_range times;
    TC_VEC(int64_t) windows;
    tc_columnar points;
    size_t *weight; /* of the slice */
} point_reader;

static tc_status plan_points(tc_job *job, tc_asks *asks)
{
    point_reader *r = (point_reader *)job;
    TC_TRY(tc_copy_source_select(&r->source, &r->selection));
    tc_range windows = tc_grid_touched(tc_state_grid(job->state, TC_BASE_SERIES), r->times);
    r->windows.count = 0;
    for (int64_t window = windows.from;
         (window = tc_fetch_next_window(job->state, window)) < windows.to; window++) {
        if (window >= job->state->decay.chunks_before &&
            tc_state_window_has(job->state, window, &r->selection.columns)) {
            TC_TRY(TC_PUSH(&r->windows, window));
            TC_TRY(tc_fetch_ask_window(&r->selection, window, asks));
        }
    }
    return TC_OK;
}

static tc_status take_points(tc_job *job, tc_source *source)
{
    point_reader *r = (point_reader *)job;
    tc_cipher cipher = {.state = job->state};
    tc_status status = TC_OK;
    tc_columnar_clear(&r->points);
    for (size_t i = 0, before = 0; i < r->windows.count && status == TC_OK; i++) {
        status =
            tc_fetch_read_window(&r->selection, r->windows.items[i], &cipher, source, &r->points);
        size_t count = tc_columnar_points(&r->points);
        *r->weight += count - before + POINTS_OF_A_WINDOW;
        before = count;
        if (status == TC_OK && *r->weight > 8 * (size_t)SLICE_POINTS) {
            status = TC_FAIL(TC_ERR_LIMIT, "the streams have too many points to share a window");
        }
    }
    tc_cipher_free(&cipher);
    job->stage = TC_JOB_DONE;
    return status;
}

typedef struct {
    tc_guarded_change guarded;
    TC_VEC(tc_intake_column) columns;
    tc_write_input intake;
    tc_write write;
    tc_salts salts;
} point_writer;

static tc_status plan_write(tc_guarded_change *guarded, const tc_state *state, tc_asks *asks,
                            bool *idle)
{
    point_writer *w = (point_writer *)guarded;
    w->intake.times.from = TC_MAX(w->intake.times.from, state->decay.writable_ns);
    TC_TRY(tc_write_plan(&w->write, state, &w->intake, asks));
    *idle = w->write.windows.count == 0;
    return TC_OK;
}

static tc_status build_write(tc_guarded_change *guarded, tc_source *source, tc_draft *draft)
{
    point_writer *w = (point_writer *)guarded;
    TC_TRY(tc_write_build(&w->write, &w->intake, &w->salts, source, draft));
    guarded->change.job.stage = w->write.cut_short ? TC_JOB_CUT_SHORT : guarded->change.job.stage;
    return TC_OK;
}

static void settle_write(tc_guarded_change *guarded, bool stored)
{
    point_writer *w = (point_writer *)guarded;
    if (stored) {
        w->intake.times.from = TC_MAX(w->intake.times.from, w->write.until_ns);
    } else {
        w->salts = (tc_salts){0};
    }
}

static tc_status write_slice(tc_copy *copy, point_reader *readers, size_t count, point_writer *w)
{
    w->columns.count = 0;
    for (point_reader *r = readers; r < readers + count; r++) {
        for (const tc_copied_stream *stream = r->source.streams;
             stream < r->source.streams + r->source.count; stream++) {
            tc_column_list columns = tc_resident_columns(r->source.state, stream->from.resident);
            TC_EACH (column, &columns) {
                if (*column < r->points.count && r->points.columns[*column].count > 0) {
                    TC_TRY(TC_PUSH(
                        &w->columns,
                        (tc_intake_column){tc_state_column_name(r->source.state, *column),
                                           r->points.columns[*column], .resident = stream->to}));
                }
            }
        }
    }
    w->intake = (tc_write_input){w->columns.items, w->columns.count, readers->times,
                                 tc_clock_now_ns(), .bulk = true};
    return tc_guarded_change_run(&w->guarded, copy->destination);
}

/* The start of the sources' first window with points that ends after a time; else TC_TIME_MAX. */
static int64_t next_points(const point_reader *readers, size_t count, int64_t from_ns)
{
    int64_t next_ns = TC_TIME_MAX;
    for (const point_reader *r = readers; r < readers + count && from_ns < TC_TIME_MAX; r++) {
        const tc_state *state = r->source.state;
        const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
        tc_range left = {TC_MAX(tc_grid_cell(grid, from_ns), state->decay.chunks_before),
                         TC_MAX_WINDOW};
        left = tc_state_windows_with(state, TC_BASE_SERIES, left, &r->source.columns);
        next_ns =
            tc_range_is_empty(left) ? next_ns : TC_MIN(next_ns, tc_grid_start(grid, left.from));
    }
    return next_ns == TC_TIME_MAX ? next_ns : TC_MAX(next_ns, from_ns);
}

static tc_status copy_slices(tc_copy *copy, const tc_grid *coarser, point_reader *readers,
                             size_t count, point_writer *w)
{
    static const tc_job_type type = {NULL, plan_points, take_points, true, TC_BROKEN_FAIL};
    int64_t length = 1; /* in windows of the coarser grid */
    for (int64_t from_ns = TC_TIME_MIN;
         (from_ns = next_points(readers, count, from_ns)) < TC_TIME_MAX;) {
        size_t weight = 0;
        tc_range times = {from_ns, tc_grid_start(coarser, tc_grid_cell(coarser, from_ns) + length)};
        for (point_reader *r = readers; r < readers + count; r++) {
            r->source.job = (tc_job){&type, .stream = r->source.streams->from.container};
            r->times = times;
            r->weight = &weight;
        }
        tc_status status =
            tc_jobs_run_array(copy->destination->client, readers, count, sizeof *readers);
        if (status == TC_ERR_LIMIT && length > 1) {
            length = TC_MAX(length / 16, 1);
            continue;
        }
        TC_TRY(TC_THEN(status, write_slice(copy, readers, count, w)));
        length = weight < SLICE_POINTS / 4 ? TC_MIN(length * 4, 1024)
                 : weight > SLICE_POINTS   ? TC_MAX(length / 2, 1)
                                           : length;
        from_ns = times.to;
    }
    return TC_OK;
}

static tc_status copy_points(tc_copy *copy, const tc_copy_sources *sources,
                             const tc_state *destination)
{
    point_reader *readers;
    TC_TRY(TC_NEW(readers, sources->count));
    for (size_t i = 0; i < sources->count; i++) {
        readers[i].source = sources->items[i];
    }
    const tc_grid *from = tc_state_grid(sources->items[0].state, TC_BASE_SERIES),
                  *to = tc_state_grid(destination, TC_BASE_SERIES);
    point_writer w = {.guarded = {.plan = plan_write,
                                  .build = build_write,
                                  .settle = settle_write,
                                  .version = &copy->version}};
    tc_status status = copy_slices(
        copy, tc_period_nominal_ns(from->period) > tc_period_nominal_ns(to->period) ? from : to,
        readers, sources->count, &w);
    for (size_t i = 0; i < sources->count; i++) {
        TC_VEC_FREE(&readers[i].windows);
        tc_columnar_free(&readers[i].points);
    }
    free(readers);
    TC_VEC_FREE(&w.columns);
    tc_write_free(&w.write);
    return status;
}

tc_status tc_copy_data(tc_copy *copy)
{
    tc_copy_sources sources = {0};
    tc_state *destination = tc_container_state(copy->destination);
    tc_status status = tc_copy_sources_list(copy, &sources);
    TC_THEN(status, copy_points(copy, &sources, destination));
    if (status == TC_OK && tc_decayed_copy_is_needed(&sources, destination)) {
        status = tc_decayed_copy_records(copy, &sources, destination);
    }
    tc_state_release(destination);
    tc_copy_sources_free(&sources);
    return status;
}

tc_status tc_copy_marks(const tc_copy *copy, tc_draft *draft)
{
    tc_copy_sources sources = {0};
    tc_status status = tc_copy_sources_list(copy, &sources);
    if (status == TC_OK && tc_decayed_copy_is_needed(&sources, draft->next)) {
        tc_inherited_decay decay = tc_inherited_decay_of(sources.items[0].state);
        status = tc_inherit_marks(&decay, draft);
    }
    if (status == TC_OK && draft->base->definition->config.move.stage == TC_ARRIVING) {
        draft->next->closed_ns = sources.items[0].state->closed_ns;
    }
    tc_copy_sources_free(&sources);
    return status;
}
