#include "client/import/capacity.h"

#include <inttypes.h>

enum {
    /* A result has a row of some 500 bytes for each. */
    MAX_QUERY_COLUMNS = 8192
};

void tc_capacity_free(tc_capacity *capacity)
{
    TC_EACH (window, &capacity->doubtful) {
        tc_stream_close(window->stream);
    }
    TC_VEC_FREE(&capacity->doubtful);
}

/* ---- Bounds ---- */

/* A target that has points. */
typedef struct {
    uint32_t number;
    tc_stream *stream; /* NULL for a new one */
    tc_grid grid;
    tc_range windows;
} candidate;

static uint64_t most_in_a_window(const tc_load *load, const candidate *c, tc_range windows)
{
    const tc_target *target = &load->targets.items[c->number];
    uint64_t most = 0, marks = 0;
    int64_t last = 0;
    for (size_t i = 0; i < target->values / TC_VALUES_PER_MARK; i++) {
        int64_t window = tc_grid_cell(&c->grid, load->marks.items[target->first_mark + i]);
        if (tc_range_has(windows, window)) {
            marks = window == last ? marks + 1 : 1;
            most = TC_MAX(most, marks);
            last = window;
        }
    }
    return TC_MIN(target->values, (most + 1) * TC_VALUES_PER_MARK);
}

/* The points that the streams have in a range, all together. */
static tc_status count_stored(tc_client *client, const candidate *some, size_t count,
                              tc_range times, uint64_t *stored)
{
    tc_query *query;
    tc_result *result = NULL;
    TC_TRY(tc_query_new(client, &query));
    tc_query_set_skip_deleted(query, true);
    tc_status status = tc_query_add_stat(query, TC_STAT_COUNT);
    TC_THEN(status, tc_query_set_range(query, times.from, times.to));
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_query_add_stream(query, some[i].stream));
    }
    TC_THEN(status, tc_query_run(query, &result));
    *stored = 0;
    for (size_t row = 0; status == TC_OK && row < tc_result_row_count(result); row++) {
        tc_value points = tc_result_value(result, row, TC_STAT_COUNT);
        *stored += points.type == TC_TYPE_INT ? (uint64_t)points.as.i : 0;
        *stored += tc_result_left_out(result, row);
    }
    tc_result_free(result);
    tc_query_free(query);
    return status;
}

/* A range may cross too many epochs, or reach what has decayed in one of the streams. */
static bool needs_a_smaller_query(tc_status status)
{
    return status == TC_ERR_LIMIT || status == TC_ERR_INCOMPLETE;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves a range of 64 bits */
static tc_status bound_windows(tc_capacity *capacity, const candidate *c, tc_range windows)
{
    tc_range times = tc_grid_times(&c->grid, windows);
    uint64_t stored = 0;
    if (c->stream != NULL) {
        tc_status status = count_stored(capacity->load->client, c, 1, times, &stored);
        if (needs_a_smaller_query(status)) {
            stored = 0; /* the file alone is then checked, and the rest is left to the write */
        } else {
            TC_TRY(status);
        }
    }
    if (stored + most_in_a_window(capacity->load, c, windows) <= capacity->limit) {
        return TC_OK;
    }
    int64_t middle = windows.from + (windows.to - windows.from) / 2;
    if (middle > windows.from) {
        TC_TRY(bound_windows(capacity, c, (tc_range){windows.from, middle}));
        return bound_windows(capacity, c, (tc_range){middle, windows.to});
    }
    TC_TRY(TC_PUSH(&capacity->doubtful, (tc_doubtful_window){c->number, c->stream, times, stored}));
    if (c->stream != NULL) {
        tc_stream_retain(c->stream);
    }
    return TC_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves a batch of streams */
static tc_status bound_existing(tc_capacity *capacity, const candidate *some, size_t count)
{
    if (count < 2) {
        return count == 1 ? bound_windows(capacity, some, some->windows) : TC_OK;
    }
    tc_range times = {0};
    uint64_t most = 0, stored = 0;
    size_t columns = 0;
    for (size_t i = 0; i < count; i++) {
        times = tc_range_hull(times, tc_grid_times(&some[i].grid, some[i].windows));
        most = TC_MAX(most, most_in_a_window(capacity->load, &some[i], some[i].windows));
        columns += tc_stream_column_count(some[i].stream);
    }
    if (columns <= MAX_QUERY_COLUMNS) {
        tc_status status = count_stored(capacity->load->client, some, count, times, &stored);
        if (!needs_a_smaller_query(status) &&
            (status != TC_OK || stored + most <= capacity->limit)) {
            return status;
        }
    }
    TC_TRY(bound_existing(capacity, some, count / 2));
    return bound_existing(capacity, some + count / 2, count - count / 2);
}

static tc_status find_grid(const tc_load *load, candidate *c)
{
    const tc_target *target = &load->targets.items[c->number];
    const char *window = target->old_window;
    if (c->stream == NULL) {
        TC_TRY(tc_load_new_window(load, target, &window));
    }
    tc_period period;
    TC_TRY(tc_period_parse(window, &period));
    /* A new stream's windows count from the midnight before it is made. */
    int64_t now_ns = tc_clock_now_ns();
    c->grid = c->stream != NULL
                  ? (tc_grid){period, tc_stream_window_start(c->stream, now_ns), target->zone}
                  : tc_grid_near(period, load->zones.items[0], now_ns);
    c->windows = tc_grid_touched(&c->grid, (tc_range){target->first_ns, target->last_ns + 1});
    return TC_OK;
}

tc_status tc_capacity_bound(tc_capacity *capacity, size_t first, size_t count,
                            tc_stream *const *streams)
{
    TC_VEC(candidate) existing = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        const tc_target *target = &capacity->load->targets.items[first + i];
        candidate c = {(uint32_t)(first + i), .stream = streams[i]};
        if (target->has_points && (c.stream != NULL || target->values > capacity->limit)) {
            status = find_grid(capacity->load, &c);
            TC_THEN(status, c.stream != NULL ? TC_PUSH(&existing, c)
                                             : bound_windows(capacity, &c, c.windows));
        }
    }
    TC_THEN(status, bound_existing(capacity, existing.items, existing.count));
    TC_VEC_FREE(&existing);
    return status;
}

/* ---- Counting ---- */

typedef struct {
    tc_load *load;
    uint64_t limit;
    uint64_t *instant_of; /* by column: the last instant that had it */
    uint64_t instant;     /* counts the distinct times */

    /* The window being counted. */
    const tc_doubtful_window *window;
    uint32_t first_line; /* zero until it has a row */
    int64_t time_ns;
    uint64_t added, replaced, at_this_time, most_at_a_time;
    tc_scan *scan;
    TC_VEC(size_t) columns; /* the file's, by the scan's */
    int64_t stored_ns;
    const tc_value *stored; /* the scan's next row; NULL for none */
} counter;

static tc_status open_scan(counter *c)
{
    const tc_doubtful_window *window = c->window;
    TC_TRY(tc_scan_open(window->stream, NULL, 0, window->times.from, window->times.to, &c->scan));
    for (size_t i = 0; i < tc_scan_column_count(c->scan); i++) {
        TC_TRY(TC_PUSH(&c->columns, tc_map_find(&c->load->sink.columns,
                                                tc_bytes_text(tc_scan_column_name(c->scan, i)))));
    }
    return tc_scan_next(c->scan, &c->stored_ns, &c->stored);
}

/* Counts the stored points that the rows of the last instant replace. */
static tc_status end_instant(counter *c)
{
    while (c->stored != NULL && c->stored_ns <= c->time_ns) {
        for (size_t i = 0; c->stored_ns == c->time_ns && i < c->columns.count; i++) {
            size_t column = c->columns.items[i];
            c->replaced += c->stored[i].type != TC_TYPE_NONE && column != TC_MAP_MISSING &&
                           c->instant_of[column] == c->instant;
        }
        TC_TRY(tc_scan_next(c->scan, &c->stored_ns, &c->stored));
    }
    c->most_at_a_time = TC_MAX(c->most_at_a_time, c->at_this_time);
    c->at_this_time = 0;
    c->instant++;
    return TC_OK;
}

static tc_status count_row(counter *c, const tc_row_block *block, const tc_packed_row *row)
{
    if (c->first_line == 0) {
        c->first_line = TC_MAX(row->line, 1U);
        if (c->window->stored > 0) {
            TC_TRY(open_scan(c));
        }
    } else if (row->time_ns != c->time_ns) {
        TC_TRY(end_instant(c));
    }
    c->time_ns = row->time_ns;
    bool keeps_all = c->load->options->duplicates == TC_DUPLICATES_KEEP;
    for (size_t cell = 0; cell < block->head->cell_count; cell++) {
        uint32_t column = tc_row_block_column(block, cell);
        if (!c->load->is_left_out[column] && (keeps_all || c->instant_of[column] != c->instant)) {
            c->instant_of[column] = c->instant;
            c->at_this_time++;
            c->added++;
        }
    }
    return TC_OK;
}

static tc_status refuse(const counter *c, uint64_t points)
{
    const tc_load *load = c->load;
    const tc_target *target = &load->targets.items[c->window->target];
    const char *length = target->old_window;
    char start[TC_TEXT_BYTES];
    if (!target->exists) {
        TC_TRY(tc_load_new_window(load, target, &length));
    }
    tc_time_format(target->exists ? target->zone : load->zones.items[0], c->window->times.from,
                   start);
    const char *remedy =
        c->most_at_a_time > c->limit
            ? "they share one time, so use --duplicates last, or split the file with --tag"
        : target->exists
            ? "a stream's window cannot change, so import to a new one with a shorter --window"
            : "choose a shorter --window";
    tc_error_set("in %s, the window of %s at %s would hold %" PRIu64
                 " points over all columns%s, and the limit is %" PRIu64 " points; %s",

                 tc_map_text(&load->streams, c->window->target), length, start, points,
                 c->window->stored > c->replaced ? ", with those that it has" : "", c->limit,
                 remedy);
    tc_load_locate_error(load, c->first_line);
    tc_error_set_cause(TC_CAUSE_WINDOW_FULL);
    return TC_ERR_LIMIT;
}

static tc_status end_window(counter *c)
{
    TC_TRY(end_instant(c));
    uint64_t points = c->window->stored - TC_MIN(c->replaced, c->window->stored) + c->added;
    if (points > c->limit && c->added > 0) {
        return refuse(c, points);
    }
    tc_scan_close(c->scan);
    TC_VEC_FREE(&c->columns);
    *c = (counter){c->load, c->limit, c->instant_of, c->instant, .window = c->window + 1};
    return TC_OK;
}

static tc_status count_windows(counter *c, const tc_doubtful_window *end)
{
    TC_TRY(tc_staging_rewind(c->load->staging));
    for (uint64_t done = 0; c->window < end;) {
        tc_row_block block;
        TC_TRY(tc_staging_next(c->load->staging, &block));
        if (block.count == 0) {
            return end_window(c);
        }
        for (size_t i = 0; i < block.count && c->window < end;) {
            const tc_packed_row *row = tc_row_block_at(&block, i);
            tc_row_place place = {row->time_ns, block.head->stream};
            if (!tc_row_comes_before(place,
                                     (tc_row_place){c->window->times.to, c->window->target})) {
                TC_TRY(end_window(c));
                continue;
            }
            if (place.stream == c->window->target && place.time_ns >= c->window->times.from) {
                TC_TRY(count_row(c, &block, row));
            }
            i++;
        }
        tc_load_advance(c->load, "counting", block.count, &done);
    }
    return TC_OK;
}

static int compare_windows(const void *left, const void *right)
{
    const tc_doubtful_window *a = left, *b = right;
    return a->target != b->target ? TC_COMPARE(a->target, b->target)
                                  : TC_COMPARE(a->times.from, b->times.from);
}

tc_status tc_capacity_count(tc_capacity *capacity)
{
    if (capacity->doubtful.count == 0) {
        return TC_OK;
    }
    TC_SORT(&capacity->doubtful, compare_windows);
    counter c = {capacity->load, capacity->limit, .instant = 1, .window = capacity->doubtful.items};
    TC_TRY(TC_NEW(c.instant_of, capacity->load->sink.columns.keys.count));
    tc_status status = count_windows(&c, capacity->doubtful.items + capacity->doubtful.count);
    tc_scan_close(c.scan);
    TC_VEC_FREE(&c.columns);
    free(c.instant_of);
    return status;
}
