#include "client/sdk/table/decayed_copy.h"

#include "client/core/read/plan.h"
#include "client/core/write/inherit.h"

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

static tc_status build_records(tc_guarded_change *guarded, tc_source *source, tc_draft *draft)
{
    (void)source;
    record_writer *w = (record_writer *)guarded;
    for (int64_t bucket = w->buckets.from; bucket < w->buckets.to; bucket++) {
        TC_TRY(tc_inherit_record(draft, w->series, &w->salt, bucket,
                                 w->rows + (size_t)(bucket - w->buckets.from) * w->row_length,
                                 w->row_length));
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
    tc_inherited_decay decay = tc_inherited_decay_of(first);
    times.to = TC_MIN(times.to, tc_inherited_until(&decay, destination, w->series));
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
