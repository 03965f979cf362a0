/* scan: reads points back, a few windows at a time. */
#include "client/core/read/extent.h"
#include "client/core/read/readable.h"
#include "client/sdk/read/scan_batch.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/relocate.h"

enum {
    FIRST_BATCH_WINDOWS = 32,
    MAX_BATCH_WINDOWS = 2048,
    LEAST_ROWS_AHEAD = 16
};

struct tc_scan {
    tc_job job;
    tc_stream *stream;
    uint32_t resident;
    tc_range unread;
    tc_map names;
    bool has_columns, are_optional, has_text;
    size_t batch_windows;

    /* The batch being fetched. */
    tc_range range;
    tc_selection selection;
    TC_VEC(int64_t) windows;
    int64_t fetched_until_ns;

    /* The batch being handed out: for each of the scan's columns, the decoded points that are left.
     */
    tc_scan_batch batch;
    struct scanned_column {
        size_t number_column, word_column; /* in the batch */
        tc_points numbers, words;
        tc_buf text;
    } * left;
    tc_value *row;
};

/* Where a table has decayed and this stream has not, it had no points. */
static tc_status choose_range(tc_scan *scan, const tc_state *state)
{
    tc_range asked = scan->unread;
    if (tc_state_is_table(state) && !tc_state_has_decayed(state, &scan->selection.columns) &&
        state->decay.chunks_before > -TC_MAX_WINDOW) {
        bool is_open = asked.from == TC_TIME_MIN && asked.to > tc_state_points_from(state);
        asked.from = is_open ? asked.from : TC_MAX(asked.from, tc_state_points_from(state));
    }
    return tc_readable_check_points(state, asked, "reading these points", &scan->range);
}

/* Of one of the scan's columns; TC_MAP_MISSING if it has none, or none is wanted. */
static size_t find_column(const tc_scan *scan, size_t index, bool of_text)
{
    const char *name = tc_map_text(&scan->names, index);
    return !of_text         ? tc_resident_find_column(scan->job.state, scan->resident, name)
           : scan->has_text ? tc_resident_find_column(scan->job.state, scan->resident,
                                                      tc_text_column_of(name).text)
                            : TC_MAP_MISSING;
}

static tc_status plan_batch(tc_job *job, tc_asks *asks)
{
    tc_scan *scan = (tc_scan *)job;
    const tc_state *state = job->state;
    TC_TRY(tc_stream_check_stage(scan->stream, state, scan->resident, false));
    scan->selection = (tc_selection){.state = state};
    (scan->has_text ? tc_resident_add_columns : tc_resident_add_number_columns)(
        state, scan->resident, &scan->selection.columns);
    TC_TRY(choose_range(scan, state));
    scan->selection.times = scan->range;
    if (scan->has_columns) {
        scan->selection.columns = (tc_column_set){0};
    }
    for (size_t i = 0; scan->has_columns && i < scan->names.keys.count; i++) {
        size_t column = find_column(scan, i, false), words = find_column(scan, i, true);
        if (words != TC_MAP_MISSING) {
            tc_column_set_add(&scan->selection.columns, words);
        }
        if (column != TC_MAP_MISSING) {
            tc_column_set_add(&scan->selection.columns, column);
        } else if (!scan->are_optional && words == TC_MAP_MISSING) {
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'",
                               tc_map_text(&scan->names, i));
        }
    }
    tc_range windows = tc_range_is_empty(scan->range)
                           ? (tc_range){0}
                           : tc_grid_touched(tc_state_grid(state, TC_BASE_SERIES), scan->range);
    scan->windows.count = 0;
    for (int64_t window = tc_fetch_next_window(state, windows.from);
         window < windows.to && scan->windows.count < scan->batch_windows;
         window = tc_fetch_next_window(state, window + 1)) {
        if (tc_state_window_has(state, window, &scan->selection.columns)) {
            TC_TRY(TC_PUSH(&scan->windows, window));
            TC_TRY(tc_fetch_ask_window(&scan->selection, window, asks));
        }
    }
    return TC_OK;
}

static tc_status read_windows(tc_scan *scan, tc_cipher *cipher, tc_source *source)
{
    const size_t target = TC_CHUNK_BATCH_BYTES;
    size_t read = 0;
    for (; read < scan->windows.count && tc_scan_batch_bytes(&scan->batch) < 2 * target; read++) {
        TC_TRY(tc_scan_batch_read(&scan->batch, &scan->selection, scan->windows.items[read], cipher,
                                  source));
    }
    TC_TRY(tc_chunk_batch_unseal_all(&scan->batch.chunks));
    scan->job.stage = read < scan->windows.count ? TC_JOB_CUT_SHORT : TC_JOB_DONE;
    scan->fetched_until_ns = read < scan->batch_windows && scan->job.stage == TC_JOB_DONE
                                 ? TC_TIME_MAX
                                 : tc_grid_start(tc_state_grid(cipher->state, TC_BASE_SERIES),
                                                 scan->windows.items[read - 1] + 1);
    scan->batch_windows = TC_MIN(read * target / (tc_scan_batch_bytes(&scan->batch) + 1) + 1,
                                 (size_t)MAX_BATCH_WINDOWS);
    return TC_OK;
}

static tc_status take_batch(tc_job *job, tc_source *source)
{
    tc_scan *scan = (tc_scan *)job;
    const tc_state *state = job->state;
    tc_column_list columns =
        (scan->has_text ? tc_resident_columns : tc_resident_number_columns)(state, scan->resident);
    for (size_t i = 0, number; !scan->has_columns && i < columns.count; i++) {
        TC_TRY(tc_map_add(&scan->names,
                          tc_bytes_text(tc_state_column_name(state, columns.items[i]) +
                                        tc_state_is_text(state, columns.items[i])),
                          &number));
    }
    scan->has_columns = true;
    if (scan->row == NULL) {
        if (scan->left == NULL) {
            TC_TRY(TC_NEW(scan->left, scan->names.keys.count));
        }
        TC_TRY(TC_NEW(scan->row, scan->names.keys.count));
    }
    tc_scan_batch_reset(&scan->batch, scan->unread);
    tc_cipher cipher = {.state = state};
    tc_status status = read_windows(scan, &cipher, source);
    tc_cipher_free(&cipher);
    for (size_t i = 0; i < scan->names.keys.count && status == TC_OK; i++) {
        scan->left[i].number_column = find_column(scan, i, false);
        scan->left[i].word_column = find_column(scan, i, true);
    }
    return status;
}

static tc_status fetch(tc_scan *scan)
{
    static const tc_job_type type = {NULL, plan_batch, take_batch, false, TC_BROKEN_FAIL};
    tc_status status;
    unsigned tries = 0;
    do {
        tc_location at = tc_stream_locate(scan->stream);
        scan->job = (tc_job){.type = &type, .stream = at.container};
        scan->resident = at.resident;
        status = tc_location_leave(&at, scan->stream,
                                   tc_jobs_run_array(scan->stream->client, scan, 1, sizeof *scan));
    } while (tc_stream_follow(scan->stream, &tries, &status));
    if (status == TC_OK) {
        scan->unread.from =
            scan->fetched_until_ns < scan->range.to ? scan->fetched_until_ns : TC_TIME_MAX;
    } else {
        tc_scan_batch_reset(&scan->batch, scan->unread);
    }
    return status;
}

tc_status tc_scan_open_with(tc_stream *stream, const char *const *columns, size_t column_count,
                            int64_t from_ns, int64_t to_ns, uint32_t options, tc_scan **scan)
{
    tc_range times = {from_ns, to_ns};
    *scan = NULL;
    if (options > (TC_SCAN_OPTIONAL_COLUMNS | TC_SCAN_TEXT)) {
        return TC_FAIL(TC_ERR_INVALID, "a scan has no such option");
    }
    TC_TRY(TC_NEW(*scan, 1));
    tc_scan *made = *scan;
    made->stream = tc_stream_retain(stream);
    made->unread = times;
    made->are_optional = options & TC_SCAN_OPTIONAL_COLUMNS;
    made->has_text = options & TC_SCAN_TEXT;
    made->has_columns = column_count > 0;
    made->batch_windows = FIRST_BATCH_WINDOWS;
    tc_status status =
        times.from <= times.to ? TC_OK : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    for (size_t i = 0, number = 0; i < column_count && status == TC_OK; i++) {
        status = tc_map_add(&made->names, tc_bytes_text(columns[i]), &number);
        if (status == TC_OK && number != i) {
            status = TC_FAIL(TC_ERR_INVALID, "the column '%s' is named twice", columns[i]);
        }
    }
    TC_THEN(status, fetch(made));
    if (status != TC_OK) {
        tc_scan_close(made);
        *scan = NULL;
    }
    return status;
}

tc_status tc_scan_open(tc_stream *stream, const char *const *columns, size_t column_count,
                       int64_t from_ns, int64_t to_ns, tc_scan **scan)
{
    return tc_scan_open_with(stream, columns, column_count, from_ns, to_ns, 0, scan);
}

size_t tc_scan_column_count(const tc_scan *scan)
{
    return scan->names.keys.count;
}

const char *tc_scan_column_name(const tc_scan *scan, size_t index)
{
    return index < scan->names.keys.count ? tc_map_text(&scan->names, index) : "";
}

static int64_t first_time(const tc_points *points)
{
    return points->count > 0 ? points->times[0] : TC_TIME_MAX;
}

static inline void drop_points(tc_points *points, size_t count)
{
    points->times += count;
    points->values += count;
    points->types += count;
    points->count -= count;
}

static inline int64_t earliest_left(const tc_scan *scan)
{
    int64_t time_ns = TC_TIME_MAX;
    for (size_t i = 0; i < scan->names.keys.count; i++) {
        time_ns = TC_MIN(time_ns, first_time(&scan->left[i].numbers));
        time_ns = TC_MIN(time_ns, first_time(&scan->left[i].words));
    }
    return time_ns;
}

static tc_status decode_more(tc_scan *scan)
{
    tc_status status = tc_scan_batch_advance(&scan->batch);
    TC_TRY(status != TC_OK ? tc_stream_annotate_error(scan->stream, status) : TC_OK);
    for (size_t i = 0; i < scan->names.keys.count; i++) {
        struct scanned_column *left = &scan->left[i];
        left->numbers = tc_scan_batch_points(&scan->batch, left->number_column);
        left->words = tc_scan_batch_points(&scan->batch, left->word_column);
    }
    return TC_OK;
}

/* Gives the time of the next row, or TC_TIME_MAX at the end. */
static tc_status reach_next_row(tc_scan *scan, int64_t *time_ns)
{
    while ((*time_ns = earliest_left(scan)) == TC_TIME_MAX) {
        if (tc_scan_batch_has_more(&scan->batch)) {
            TC_TRY(decode_more(scan));
        } else if (!tc_range_is_empty(scan->unread)) {
            TC_TRY(fetch(scan));
        } else {
            break;
        }
    }
    return TC_OK;
}

tc_status tc_scan_next(tc_scan *scan, int64_t *time_ns, const tc_value **values)
{
    *values = NULL;
    *time_ns = earliest_left(scan);
    TC_TRY(*time_ns == TC_TIME_MAX ? reach_next_row(scan, time_ns) : TC_OK);
    if (*time_ns == TC_TIME_MAX) {
        return TC_OK;
    }
    for (size_t i = 0; i < scan->names.keys.count; i++) {
        struct scanned_column *left = &scan->left[i];
        if (first_time(&left->numbers) == *time_ns) {
            scan->row[i] = tc_points_value(&left->numbers, 0);
            drop_points(&left->numbers, 1);
        } else if (first_time(&left->words) == *time_ns) {
            tc_text_words_take(&left->words, &left->text);
            scan->row[i] = tc_value_text(tc_buf_text(&left->text));
            TC_TRY(tc_buf_status(&left->text));
        } else {
            scan->row[i] = (tc_value){0};
        }
    }
    *values = scan->row;
    return TC_OK;
}

/* How many of the next rows, up to `most`, come straight from the columns' arrays: each column has
 * a point in all of them, or in none. `lead` has the earliest point. */
static size_t count_aligned_rows(const tc_scan *scan, const tc_points *lead, size_t most)
{
    size_t rows = TC_MIN(most, lead->count);
    for (size_t i = 0; i < scan->names.keys.count && rows > 1; i++) {
        const tc_points *points = &scan->left[i].numbers;
        if (points == lead || points->count == 0) {
            continue;
        }
        size_t same = 0, both = TC_MIN(rows, points->count);
        if (points->times[0] > lead->times[0]) {
            tc_points candidates = tc_points_slice(lead, 0, rows);
            same = tc_points_before(&candidates, points->times[0]);
        } else if (memcmp(points->times, lead->times, both * sizeof *lead->times) == 0) {
            same = both;
        } else {
            while (points->times[same] == lead->times[same]) {
                same++;
            }
        }
        rows = same;
    }
    return rows;
}

/* Moves a column's next points into the caller's arrays. Without points it fills them as empty. */
static void move_cells(tc_points *points, size_t rows, tc_scalar *values, uint8_t *types)
{
    if (types != NULL && points != NULL) {
        memcpy(types, points->types, rows);
    } else if (types != NULL) {
        memset(types, TC_TYPE_NONE, rows);
    }
    if (points != NULL && (types != NULL || tc_points_are(points, 0, rows, TC_TYPE_DOUBLE))) {
        memcpy(values, points->values, rows * sizeof *values);
    } else {
        for (size_t row = 0; row < rows; row++) {
            values[row].d = points != NULL ? tc_value_to_double(tc_points_value(points, row)) : NAN;
        }
    }
    if (points != NULL) {
        drop_points(points, rows);
    }
}

tc_status tc_scan_next_many(tc_scan *scan, size_t capacity, int64_t *times_ns,
                            tc_scalar *const *values, uint8_t *const *types, size_t *count)
{
    *count = 0;
    if (capacity == 0 || scan->has_text) {
        return TC_FAIL(TC_ERR_INVALID, "%s",
                       capacity == 0 ? "there is no room for a row"
                                     : "text is read one row at a time");
    }
    int64_t time_ns;
    TC_TRY(reach_next_row(scan, &time_ns));
    /* Looking twice as far ahead as was last of use keeps ragged columns from costing more. */
    for (size_t rows = 1; time_ns != TC_TIME_MAX && *count < capacity; *count += rows) {
        const struct scanned_column *lead = scan->left;
        while (first_time(&lead->numbers) != time_ns) {
            lead++;
        }
        rows = count_aligned_rows(scan, &lead->numbers,
                                  TC_MIN(capacity - *count, 2 * rows + LEAST_ROWS_AHEAD));
        memcpy(times_ns + *count, lead->numbers.times, rows * sizeof *times_ns);
        for (size_t i = 0; i < scan->names.keys.count; i++) {
            tc_points *points = &scan->left[i].numbers;
            move_cells(first_time(points) == time_ns ? points : NULL, rows, values[i] + *count,
                       types != NULL ? types[i] + *count : NULL);
        }
        time_ns = earliest_left(scan);
        /* What fails to decode now fails again in the next call, which has no rows to lose. */
        if (time_ns == TC_TIME_MAX && tc_scan_batch_has_more(&scan->batch) &&
            decode_more(scan) == TC_OK) {
            time_ns = earliest_left(scan);
        }
    }
    return TC_OK;
}

void tc_scan_close(tc_scan *scan)
{
    if (scan != NULL) {
        tc_stream_close(scan->stream);
        for (size_t i = 0; scan->left != NULL && i < scan->names.keys.count; i++) {
            tc_buf_free(&scan->left[i].text);
        }
        tc_map_free(&scan->names);
        TC_VEC_FREE(&scan->windows);
        tc_scan_batch_free(&scan->batch);
        free(scan->left);
        free(scan->row);
        free(scan);
    }
}
