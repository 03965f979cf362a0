#include "client/sdk/dump/dump_data.h"

#include "client/core/read/plan.h"
#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "client/sdk/session/job.h"

enum {
    REQUEST_WINDOWS = 256,
    PART_POINTS = 1 << 20,
    PART_BYTES = 4 << 20
};

typedef struct {
    tc_job job;
    tc_transfer *transfer;
    tc_dump_file *file;
    const tc_dumped_stream *streams;
    size_t count;
    const double *share;
    tc_state *state; /* as the set describes it */
    tc_selection selection;
    uint32_t slots[TC_MAX_COLUMNS]; /* each column's number in the set */
    size_t column_count;
    uint64_t points;

    /* For points. */
    tc_range span; /* the windows */
    int64_t next_window;
    TC_VEC(int64_t) windows;
    tc_columnar read, numbered; /* the second has slices of the first */
    tc_buf encoded;
    size_t part_points;

    /* For records. */
    uint32_t series;
    tc_range buckets;
    tc_plan plan;
    tc_aggregate *rows;
} set_writer;

static tc_status select_columns(set_writer *w)
{
    const tc_state *state = w->job.state;
    bool is_same =
        tc_bytes_equal(tc_bytes_at(state->definition->config.nonces.data, sizeof(tc_block)),
                       tc_bytes_at(w->state->definition->config.nonces.data, sizeof(tc_block))) &&
        state->decay.chunks_before == w->state->decay.chunks_before &&
        state->decay.windows_before == w->state->decay.windows_before;
    for (size_t i = 0; i < w->count; i++) {
        is_same &= tc_stage_is_readable(
            tc_state_stage_of(state, w->streams[i].resident, w->streams[i].name));
    }
    w->selection.state = state;
    return is_same ? TC_OK
                   : TC_FAIL(TC_ERR_CONFLICT, "%s has decayed, moved or gone meanwhile",
                             w->streams[0].name);
}

/* ---- Points ---- */

static tc_status plan_points(tc_job *job, tc_asks *asks)
{
    set_writer *w = (set_writer *)job;
    TC_TRY(select_columns(w));
    w->windows.count = 0;
    for (int64_t window = w->next_window;
         w->windows.count < REQUEST_WINDOWS &&
         (window = tc_fetch_next_window(job->state, window)) < TC_MAX_WINDOW;
         window++) {
        if (tc_state_window_has(job->state, window, &w->selection.columns)) {
            TC_TRY(TC_PUSH(&w->windows, window));
            TC_TRY(tc_fetch_ask_window(&w->selection, window, asks));
        }
    }
    return TC_OK;
}

static tc_status end_points_part(set_writer *w)
{
    TC_TRY(w->part_points > 0 ? tc_dump_file_write(w->file) : TC_OK);
    w->part_points = 0;
    tc_dump_file_begin(w->file, TC_DUMP_POINTS);
    return TC_OK;
}

static tc_status put_window(set_writer *w)
{
    for (size_t column = 0; column < tc_state_column_count(w->state); column++) {
        if (tc_column_set_has(&w->selection.columns, column)) {
            tc_points *points = &w->numbered.columns[w->slots[column]];
            *points = column < w->read.count ? w->read.columns[column] : (tc_points){0};
            w->part_points += points->count;
            w->points += tc_state_is_text(w->state, column) ? 0 : points->count;
        }
    }
    w->encoded.len = 0;
    TC_TRY(tc_codec_encode_with_rows(&w->numbered, &w->encoded));
    tc_buf_blob(&w->file->plain, tc_buf_view(&w->encoded));
    return w->part_points >= PART_POINTS || w->file->plain.len >= PART_BYTES ? end_points_part(w)
                                                                             : TC_OK;
}

static tc_status take_points(tc_job *job, tc_source *source)
{
    set_writer *w = (set_writer *)job;
    tc_cipher cipher = {.state = job->state};
    tc_status status = TC_OK;
    for (size_t i = 0; i < w->windows.count && status == TC_OK; i++) {
        tc_columnar_clear(&w->read);
        status =
            tc_fetch_read_window(&w->selection, w->windows.items[i], &cipher, source, &w->read);
        if (TC_THEN(status, put_window(w)) == TC_OK) {
            w->next_window = w->windows.items[i] + 1;
        }
    }
    tc_cipher_free(&cipher);
    job->stage = status == TC_OK ? TC_JOB_DONE : job->stage;
    return status;
}

static tc_status write_points(set_writer *w, tc_stream *container)
{
    static const tc_job_type type = {NULL, plan_points, take_points, false, TC_BROKEN_FAIL};
    w->next_window = w->state->decay.chunks_before;
    w->span = tc_state_windows_with(
        w->state, TC_BASE_SERIES, (tc_range){w->next_window, TC_MAX_WINDOW}, &w->selection.columns);
    tc_dump_file_begin(w->file, TC_DUMP_POINTS);
    do {
        w->job = (tc_job){&type, .stream = container};
        TC_TRY(tc_jobs_run_array(container->client, w, 1, sizeof *w));
        double done = fmin(((double)w->next_window - (double)w->span.from) /
                               fmax((double)w->span.to - (double)w->span.from, 1),
                           1);
        tc_transfer_advance(w->transfer, w->share[0] + (w->share[1] - w->share[0]) * fmax(done, 0));
    } while (w->windows.count == REQUEST_WINDOWS);
    return end_points_part(w);
}

/* ---- Records ---- */

static tc_status plan_records(tc_job *job, tc_asks *asks)
{
    set_writer *w = (set_writer *)job;
    TC_TRY(select_columns(w));
    tc_plan_reset(&w->plan, &w->selection, TC_USUAL_PARTS, (tc_bounds){0});
    for (int64_t bucket = w->buckets.from; bucket < w->buckets.to; bucket++) {
        tc_range times =
            tc_grid_times(tc_state_grid(job->state, w->series), (tc_range){bucket, bucket + 1});
        TC_TRY(tc_range_is_empty(times)
                   ? TC_OK
                   : tc_plan_add(&w->plan, (size_t)(bucket - w->buckets.from), times));
    }
    return tc_plan_ask(&w->plan, asks);
}

static tc_status take_records(tc_job *job, tc_source *source)
{
    set_writer *w = (set_writer *)job;
    tc_cipher cipher = {.state = job->state};
    memset(w->rows, 0,
           (size_t)(w->buckets.to - w->buckets.from) * w->column_count * sizeof *w->rows);
    tc_status status =
        tc_plan_read(&w->plan, &cipher, source,
                     &(tc_output_cells){w->rows, w->column_count, 1, .slots = w->slots});
    tc_cipher_free(&cipher);
    job->stage = status == TC_OK ? TC_JOB_DONE : job->stage;
    return status;
}

static tc_status put_records(set_writer *w)
{
    tc_buf *out = tc_dump_file_begin(w->file, TC_DUMP_RECORDS);
    tc_buf_varint(out, w->series);
    for (size_t cell = 0; cell < (size_t)(w->buckets.to - w->buckets.from) * w->column_count;
         cell++) {
        const tc_aggregate *aggregate = &w->rows[cell];
        if (!tc_aggregate_is_empty(aggregate)) {
            tc_buf_svarint(out, tc_grid_start(tc_state_grid(w->state, w->series),
                                              w->buckets.from + (int64_t)(cell / w->column_count)));
            tc_buf_varint(out, cell % w->column_count);
            tc_buf_varint(out, aggregate->count);
            tc_buf_varint(out, aggregate->left_out);
            _Static_assert(TC_COUNT(aggregate->sum.words) == 6, "a dump has six of each");
            for (size_t word = 0; word < TC_COUNT(aggregate->sum.words); word++) {
                tc_buf_svarint(out, (int64_t)aggregate->sum.words[word]);
                tc_buf_svarint(out, (int64_t)aggregate->squares.words[word]);
            }
            tc_fields_write_summary(aggregate, TC_USUAL_PARTS, out);
        }
    }
    return tc_dump_file_write(w->file);
}

/* Months are built from the days afterwards. */
static tc_status write_records(set_writer *w, tc_stream *container)
{
    static const tc_job_type type = {NULL, plan_records, take_records, false, TC_BROKEN_FAIL};
    const tc_grid *grid = tc_state_grid(w->state, w->series);
    tc_range left =
        tc_grid_touched(grid, (tc_range){TC_TIME_MIN + 1, tc_state_points_from(w->state)});
    left.from =
        w->series == TC_BASE_SERIES ? TC_MAX(left.from, w->state->decay.windows_before) : left.from;
    int64_t most =
        TC_COMMIT_TARGET_CELLS / (int64_t)TC_MAX(w->column_count, (size_t)TC_GROUP_COLUMNS);
    while (!tc_range_is_empty(left) &&
           !tc_range_is_empty(
               left = tc_state_windows_with(w->state, w->series, left, &w->selection.columns))) {
        w->buckets = (tc_range){left.from, TC_MIN(left.from + most, left.to)};
        w->job = (tc_job){&type, .stream = container};
        TC_TRY(tc_jobs_run_array(container->client, w, 1, sizeof *w));
        TC_TRY(put_records(w));
        left.from = w->buckets.to;
    }
    return TC_OK;
}

static tc_status write_set(set_writer *w, tc_stream *container)
{
    for (size_t i = 0; i < w->count; i++) {
        tc_column_list columns = tc_resident_columns(w->state, w->streams[i].resident);
        TC_EACH (column, &columns) {
            tc_column_set_add(&w->selection.columns, *column);
            w->slots[*column] = (uint32_t)w->column_count++;
        }
    }
    bool has_decayed = tc_state_has_decayed(w->state, &w->selection.columns);
    TC_TRY(tc_dump_set_encode(w->state, w->streams, w->count, has_decayed,
                              tc_dump_file_begin(w->file, TC_DUMP_SET)));
    TC_TRY(tc_dump_file_write(w->file));
    TC_TRY(tc_columnar_widen(&w->numbered, w->column_count));
    TC_TRY(write_points(w, container));
    TC_TRY(has_decayed ? TC_NEW(w->rows, TC_COMMIT_TARGET_CELLS) : TC_OK);
    for (w->series = 0;
         has_decayed && w->series <= (uint32_t)TC_DAY_VIEW + tc_dump_has_hour_view(w->state);
         w->series++) {
        TC_TRY(w->series != TC_MONTH_VIEW ? write_records(w, container) : TC_OK);
    }
    tc_buf_varint(tc_dump_file_begin(w->file, TC_DUMP_SET_END), w->points);
    TC_TRY(tc_dump_file_write(w->file));
    w->transfer->streams += w->count;
    w->transfer->points += w->points;
    return TC_OK;
}

tc_status tc_dump_data_write(tc_transfer *transfer, tc_dump_file *file, tc_stream *container,
                             const tc_dumped_stream *streams, size_t count, const double share[2])
{
    set_writer w = {.transfer = transfer,
                    .file = file,
                    .streams = streams,
                    .count = count,
                    .share = share,
                    .state = tc_container_state(container),
                    .selection.as_writer = true,
                    .encoded.secret = true};
    tc_status status = tc_state_exists(w.state)
                           ? write_set(&w, container)
                           : TC_FAIL(TC_ERR_CONFLICT, "%s has gone meanwhile", streams[0].name);
    tc_state_release(w.state);
    TC_VEC_FREE(&w.windows);
    tc_columnar_free(&w.read);
    free(w.numbered.columns);
    tc_buf_free(&w.encoded);
    tc_plan_free(&w.plan);
    free(w.rows);
    return status;
}
