#include "client/sdk/table/decayed_copy.h"

#include "client/core/read/plan.h"
#include "client/core/write/view.h"

static bool has_same_windows(const tc_state *source, const tc_state *destination)
{
    const tc_grid *from = tc_state_grid(source, TC_BASE_SERIES),
                  *to = tc_state_grid(destination, TC_BASE_SERIES);
    return tc_period_equal(from->period, to->period) &&
           tc_grid_is_border(to, tc_state_points_from(source));
}

/* The time before which the destination gets a series from the sources' records. Where it does not
 * get their windows, it cannot build the bucket in which their points start. */
static int64_t copied_until(const tc_state *source, const tc_state *destination, uint32_t series)
{
    const tc_grid *grid = tc_state_grid(destination, series);
    int64_t points_ns = tc_state_points_from(source);
    if (series == TC_BASE_SERIES) {
        return has_same_windows(source, destination) ? points_ns : TC_TIME_MIN;
    }
    bool rounds_up = !has_same_windows(source, destination) && !tc_grid_is_border(grid, points_ns);
    return tc_grid_start(grid, tc_grid_cell(grid, points_ns) + rounds_up);
}

typedef struct {
    tc_guarded_change guarded;
    uint32_t series;
    tc_range buckets;
    size_t row_length;
    tc_aggregate *rows;
    tc_salt salt;
} record_writer;

typedef struct {
    tc_copy_source source;
    const tc_state *destination;
    record_writer *writer;
    tc_plan plan;
    uint32_t *slots;
} record_reader;

static tc_status plan_records(tc_job *job, tc_asks *asks)
{
    record_reader *r = (record_reader *)job;
    tc_selection selection;
    TC_TRY(tc_copy_source_select(&r->source, &selection));
    tc_plan_reset(&r->plan, &selection, TC_USUAL_PARTS, (tc_bounds){0});
    tc_range buckets = r->writer->buckets;
    for (int64_t bucket = buckets.from; bucket < buckets.to; bucket++) {
        tc_range times = tc_grid_times(tc_state_grid(r->destination, r->writer->series),
                                       (tc_range){bucket, bucket + 1});
        tc_status status = tc_range_is_empty(times)
                               ? TC_OK
                               : tc_plan_add(&r->plan, (size_t)(bucket - buckets.from), times);
        /* Only a namesake in another zone has buckets that the source cannot give. */
        TC_TRY(status == TC_ERR_INCOMPLETE ? TC_OK : status);
    }
    return tc_plan_ask(&r->plan, asks);
}

static void clear_cells(tc_job *job)
{
    const record_reader *r = (record_reader *)job;
    for (size_t column = 0; column < tc_state_column_count(r->source.state); column++) {
        for (int64_t row = 0; tc_column_set_has(&r->source.columns, column) &&
                              row < r->writer->buckets.to - r->writer->buckets.from;
             row++) {
            r->writer->rows[(size_t)row * r->writer->row_length + r->slots[column]] =
                (tc_aggregate){0};
        }
    }
}

static tc_status take_records(tc_job *job, tc_source *source)
{
    record_reader *r = (record_reader *)job;
    tc_cipher cipher = {.state = job->state};
    tc_status status = tc_plan_read(
        &r->plan, &cipher, source,
        &(tc_output_cells){r->writer->rows, r->writer->row_length, 1, .slots = r->slots});
    tc_cipher_free(&cipher);
    job->stage = TC_JOB_DONE;
    return status;
}

/* The points have gone, but a window's record still says where they began and ended. */
static tc_status build_records(tc_guarded_change *guarded, tc_source *source, tc_draft *draft)
{
    (void)source;
    record_writer *w = (record_writer *)guarded;
    for (int64_t bucket = w->buckets.from; bucket < w->buckets.to; bucket++) {
        const tc_aggregate *row = w->rows + (size_t)(bucket - w->buckets.from) * w->row_length;
        tc_chunk_ref chunks[TC_MAX_GROUPS];
        bool has_any = false;
        memset(chunks, 0, w->row_length / TC_GROUP_COLUMNS * sizeof *chunks);
        for (size_t column = 0; column < w->row_length; column++) {
            tc_range *times = &chunks[column / TC_GROUP_COLUMNS].times;
            has_any |= !tc_aggregate_is_empty(&row[column]);
            *times = row[column].present
                         ? tc_range_hull(*times,
                                         (tc_range){row[column].first_ns, row[column].last_ns + 1})
                         : *times;
        }
        if (has_any) {
            TC_TRY(tc_draft_put(
                draft, w->series, &w->salt, bucket,
                &(tc_contents){row, .chunks = w->series == TC_BASE_SERIES ? chunks : NULL}));
        }
    }
    return TC_OK;
}

static tc_status copy_series(tc_copy *copy, record_reader *readers, size_t count, record_writer *w)
{
    static const tc_job_type type = {clear_cells, plan_records, take_records, true, TC_BROKEN_FAIL};
    const tc_state *first = readers->source.state, *destination = readers->destination;
    uint32_t spanning = w->series == TC_BASE_SERIES ? TC_BASE_SERIES : TC_DAY_VIEW;
    tc_range times = {0};
    for (const record_reader *r = readers; r < readers + count; r++) {
        tc_range windows =
            tc_state_windows_with(r->source.state, spanning, TC_ALL_WINDOWS, &r->source.columns);
        times = tc_range_is_empty(windows)
                    ? times
                    : tc_range_hull(
                          times, tc_grid_times(tc_state_grid(r->source.state, spanning), windows));
    }
    times.to = TC_MIN(times.to, copied_until(first, destination, w->series));
    tc_range all = tc_range_is_empty(times)
                       ? (tc_range){0}
                       : tc_grid_touched(tc_state_grid(destination, w->series), times);
    int64_t most = TC_COMMIT_TARGET_CELLS / (int64_t)w->row_length;
    for (w->buckets.to = all.from; w->buckets.to < all.to;) {
        w->buckets = (tc_range){w->buckets.to, TC_MIN(w->buckets.to + most, all.to)};
        for (record_reader *r = readers; r < readers + count; r++) {
            r->source.job = (tc_job){&type, .stream = r->source.streams->from.container};
        }
        TC_TRY(tc_jobs_run_array(copy->destination->client, readers, count, sizeof *readers));
        TC_TRY(tc_guarded_change_run(&w->guarded, copy->destination));
    }
    return TC_OK;
}

static tc_status map_columns(record_reader *r)
{
    const tc_copy_source *source = &r->source;
    TC_TRY(TC_NEW(r->slots, tc_state_column_count(source->state)));
    for (const tc_copied_stream *stream = source->streams; stream < source->streams + source->count;
         stream++) {
        tc_column_list columns = tc_resident_columns(source->state, stream->from.resident);
        TC_EACH (column, &columns) {
            size_t slot = tc_resident_find_column(r->destination, stream->to,
                                                  tc_state_column_name(source->state, *column));
            if (slot == TC_MAP_MISSING) {
                return TC_FAIL(TC_ERR_CONFLICT, "a column was deleted while it was copied");
            }
            r->slots[*column] = (uint32_t)slot;
        }
    }
    return TC_OK;
}

/* Months are built from the days afterwards. The hours, where there are any, follow the days. */
tc_status tc_decayed_copy_records(tc_copy *copy, const tc_copy_sources *sources,
                                  const tc_state *destination)
{
    TC_ASSERT(sources->count > 0);
    record_reader *readers;
    TC_TRY(TC_NEW(readers, sources->count));
    record_writer w = {.guarded = {.build = build_records, .version = &copy->version},
                       .row_length = (size_t)TC_MAX(tc_state_group_count(destination), 1U) *
                                     TC_GROUP_COLUMNS};
    tc_status status = TC_NEW(w.rows, TC_COMMIT_TARGET_CELLS);
    for (size_t i = 0; i < sources->count; i++) {
        readers[i] = (record_reader){sources->items[i], destination, .writer = &w};
        TC_THEN(status, map_columns(&readers[i]));
    }
    for (w.series = 0;
         w.series < TC_MIN(tc_state_series_count(destination), (uint32_t)TC_DAY_VIEW + 2);
         w.series++) {
        const tc_series *series = tc_state_series(destination, w.series);
        if (w.series != TC_MONTH_VIEW && series->parts == TC_USUAL_PARTS &&
            series->column_masks.len == 0) {
            w.salt = (tc_salt){0};
            TC_THEN(status, copy_series(copy, readers, sources->count, &w));
        }
    }
    for (size_t i = 0; i < sources->count; i++) {
        tc_plan_free(&readers[i].plan);
        free(readers[i].slots);
    }
    free(readers);
    free(w.rows);
    return status;
}

/* A destination that is as far has had this part already. */
bool tc_decayed_copy_is_needed(const tc_copy_sources *sources, const tc_state *destination)
{
    bool any = false;
    TC_EACH (source, sources) {
        any |= tc_state_has_decayed(source->state, &source->columns);
    }
    return any && tc_state_points_from(destination) < tc_state_points_from(sources->items[0].state);
}

/* ---- Marks ---- */

/* A namesake may have pending buckets from before the marks. Those that nothing can build go. */
static tc_status drop_stranded(tc_draft *draft, uint32_t series)
{
    const tc_state *next = draft->next;
    tc_range before = {-TC_MAX_WINDOW,
                       tc_grid_cell(tc_state_grid(next, series), tc_state_points_from(next)) + 1};
    for (tc_runs runs; (runs = tc_runs_over(tc_state_runs(next, series), before)).count > 0;) {
        int64_t bucket = TC_MAX(runs.items[0].windows.from, before.from);
        bool is_pending = tc_run_is_pending(&runs.items[0]);
        before.from = is_pending ? bucket + 1 : runs.items[0].windows.to;
        if (is_pending && !tc_view_can_build(next, tc_state_series(next, series), bucket)) {
            TC_TRY(tc_draft_remove(draft, series, (tc_range){bucket, bucket + 1}));
        }
    }
    return TC_OK;
}

tc_status tc_decayed_copy_marks(const tc_state *source, tc_draft *draft)
{
    tc_state *next = draft->next;
    const tc_grid *grid = tc_state_grid(next, TC_BASE_SERIES);
    int64_t points_ns = tc_state_points_from(source);
    tc_decay *decay = &next->decay;
    decay->chunks_before = tc_grid_cell(grid, points_ns) + !tc_grid_is_border(grid, points_ns);
    if (!has_same_windows(source, next)) {
        decay->windows_before = decay->chunks_before;
    } else if (source->decay.windows_before > -TC_MAX_WINDOW) {
        decay->windows_before =
            TC_MAX(decay->windows_before, tc_grid_cell(grid, tc_state_windows_from(source)));
    }
    decay->writable_ns = TC_MAX(TC_MAX(source->decay.writable_ns, tc_state_points_from(next)),
                                copied_until(source, next, TC_DAY_VIEW));
    next->frontier = TC_MAX(next->frontier, decay->chunks_before - 1);
    draft->changed = true;
    TC_TRY(
        tc_draft_remove(draft, TC_BASE_SERIES, (tc_range){-TC_MAX_WINDOW, decay->windows_before}));

    /* What was not copied is built from what was. */
    tc_range last = {points_ns - 1, points_ns};
    for (uint32_t series = TC_DAY_VIEW; series < tc_state_series_count(next); series++) {
        if (copied_until(source, next, series) < points_ns) {
            TC_TRY(tc_draft_withdraw_buckets(draft, series,
                                             tc_grid_touched(tc_state_grid(next, series), last)));
        }
    }
    tc_range days = tc_runs_span(tc_state_runs(next, TC_DAY_VIEW));
    if (!tc_range_is_empty(days)) {
        TC_TRY(tc_draft_withdraw_buckets(
            draft, TC_MONTH_VIEW,
            tc_grid_touched(tc_state_grid(next, TC_MONTH_VIEW),
                            tc_grid_times(tc_state_grid(next, TC_DAY_VIEW), days))));
    }
    for (uint32_t series = TC_DAY_VIEW; series < tc_state_series_count(next); series++) {
        TC_TRY(drop_stranded(draft, series));
    }
    return TC_OK;
}
