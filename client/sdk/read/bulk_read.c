/* bulk_read: reads the points of many streams, with one job for each container. */
#include "client/core/read/fetch.h"
#include "client/core/read/readable.h"
#include "client/sdk/read/open_read.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/relocate.h"

enum {
    BATCH_WINDOWS = 512
};

/* One range of one column. */
typedef struct {
    tc_stream *stream;
    const char *column;
    void *context;
    tc_range unread;
    int64_t first_ns, every_ns, length_ns; /* the last two are zero unless it was narrowed */
    uint32_t resident;
    size_t number; /* of the column in the job's state, or TC_MAP_MISSING */
} part;

struct tc_bulk_read {
    tc_client *client;
    TC_VEC(part) parts;
    tc_arena names;
    tc_points_visitor *visit;
    TC_VEC(double) doubles;
};

/* The parts that lie in one container. */
typedef struct {
    tc_job job;
    tc_bulk_read *read;
    TC_VEC(part *) parts;
    TC_VEC(int64_t) windows;
    tc_open_read open;
} container_read;

tc_status tc_bulk_read_new(tc_client *client, tc_bulk_read **read)
{
    TC_TRY(TC_NEW(*read, 1));
    (*read)->client = client;
    return TC_OK;
}

static void drop_parts(tc_bulk_read *read)
{
    TC_EACH (each, &read->parts) {
        tc_stream_close(each->stream);
    }
    TC_VEC_FREE(&read->parts);
    tc_arena_free(&read->names);
}

void tc_bulk_read_free(tc_bulk_read *read)
{
    if (read != NULL) {
        drop_parts(read);
        TC_VEC_FREE(&read->doubles);
        free(read);
    }
}

tc_status tc_bulk_read_add(tc_bulk_read *read, tc_stream *stream, const char *column,
                           int64_t from_ns, int64_t to_ns, void *context)
{
    tc_bytes name = tc_bytes_text(column);
    if (stream->client != read->client || from_ns > to_ns) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the stream is another client's, or the range ends before it starts");
    }
    TC_TRY(tc_arena_keep(&read->names, &name));
    return TC_PUSH(&read->parts, (part){tc_stream_retain(stream),
                                        (const char *)name.data,
                                        context,
                                        {from_ns, to_ns},
                                        .first_ns = from_ns});
}

tc_status tc_bulk_read_narrow(tc_bulk_read *read, int64_t every_ns, int64_t length_ns)
{
    if (read->parts.count == 0 || length_ns <= 0 || every_ns < length_ns) {
        return TC_FAIL(TC_ERR_INVALID, "only a range that was added can be narrowed, to a length "
                                       "above 0 and up to its period");
    }
    read->parts.items[read->parts.count - 1].every_ns = every_ns;
    read->parts.items[read->parts.count - 1].length_ns = length_ns;
    return TC_OK;
}

/* The first stretch of these times that a part still wants. */
static tc_range next_wanted(const part *p, tc_range times)
{
    times = tc_range_clip(times, p->unread);
    if (p->every_ns == 0 || tc_range_is_empty(times)) {
        return times;
    }
    __int128 into = ((__int128)times.from - p->first_ns) % p->every_ns,
             start = times.from - into + (into >= p->length_ns ? p->every_ns : 0);
    return start < times.to ? (tc_range){(int64_t)TC_MAX(start, (__int128)times.from),
                                         (int64_t)TC_MIN(start + p->length_ns, (__int128)times.to)}
                            : (tc_range){0};
}

static tc_range times_of(const tc_state *state, int64_t window)
{
    return tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), (tc_range){window, window + 1});
}

/* False if no part wants anything of this window. */
static bool select_window(const container_read *c, int64_t window, tc_selection *selection)
{
    tc_range times = times_of(c->job.state, window);
    *selection = (tc_selection){.state = c->job.state};
    TC_EACH (each, &c->parts) {
        tc_range wanted = next_wanted(*each, times);
        if ((*each)->number != TC_MAP_MISSING && !tc_range_is_empty(wanted)) {
            wanted.to = TC_MIN(times.to, (*each)->unread.to);
            selection->times = tc_range_hull(selection->times, wanted);
            tc_column_set_add(&selection->columns, (*each)->number);
        }
    }
    return !tc_range_is_empty(selection->times) &&
           tc_state_window_has(c->job.state, window, &selection->columns);
}

static tc_status resolve_part(const tc_state *state, part *p, tc_range *all)
{
    TC_TRY(tc_stream_check_stage(p->stream, state, p->resident, false));
    p->number = tc_resident_find_column(state, p->resident, p->column);
    if (state->decay.chunks_before > -TC_MAX_WINDOW) {
        p->unread.from = TC_MAX(p->unread.from, tc_state_points_from(state));
    }
    if (p->number == TC_MAP_MISSING || tc_range_is_empty(p->unread)) {
        return TC_OK;
    }
    TC_TRY(tc_readable_check_points(state, p->unread, "reading these points", &p->unread));
    *all = tc_range_hull(*all, p->unread);
    return TC_OK;
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    container_read *c = (container_read *)job;
    tc_range all = {0};
    TC_EACH (each, &c->parts) {
        TC_TRY(resolve_part(job->state, *each, &all));
    }
    tc_range windows = tc_range_is_empty(all)
                           ? all
                           : tc_grid_touched(tc_state_grid(job->state, TC_BASE_SERIES), all);
    c->windows.count = 0;
    for (int64_t window = tc_fetch_next_window(job->state, windows.from);
         window < windows.to && c->windows.count < BATCH_WINDOWS;
         window = tc_fetch_next_window(job->state, window + 1)) {
        tc_selection selection;
        if (select_window(c, window, &selection)) {
            TC_TRY(TC_PUSH(&c->windows, window));
            const tc_open_window *open = tc_state_open_window(job->state, window);
            TC_TRY(open != NULL ? tc_open_read_ask(&c->open, &selection, open, asks)
                                : tc_fetch_ask_window(&selection, window, asks));
        }
    }
    job->plan = c->windows.count < BATCH_WINDOWS ? TC_JOB_PLANNED_LAST : job->plan;
    return TC_OK;
}

static tc_status hand_over(tc_bulk_read *read, const part *p, const tc_points *points)
{
    read->doubles.count = 0;
    TC_TRY(TC_RESERVE(&read->doubles, points->count));
    for (size_t i = 0; i < points->count; i++) {
        read->doubles.items[i] = tc_value_to_double(tc_points_value(points, i));
    }
    return points->count > 0
               ? read->visit(p->context, points->times, read->doubles.items, points->count)
               : TC_OK;
}

/* It goes from point to point, since a window can hold any number of narrow stretches. */
static tc_status visit_part(tc_bulk_read *read, const part *p, tc_points left)
{
    while (left.count > 0) {
        tc_range wanted = next_wanted(p, tc_points_span(&left));
        if (tc_range_is_empty(wanted)) {
            break;
        }
        tc_points within = tc_points_within(&left, wanted);
        TC_TRY(hand_over(read, p, &within));
        left = tc_points_slice(&left, tc_points_before(&left, wanted.to), left.count);
    }
    return TC_OK;
}

static tc_status read_window(container_read *c, int64_t window, tc_cipher *cipher,
                             tc_source *source, tc_columnar *table)
{
    tc_selection selection;
    select_window(c, window, &selection);
    tc_columnar_clear(table);
    TC_TRY(tc_columnar_widen(table, tc_state_column_count(c->job.state)));
    const tc_open_window *open = tc_state_open_window(c->job.state, window);
    TC_TRY(open != NULL ? tc_open_read_take(&c->open, &selection, open, cipher, source, table)
                        : tc_fetch_read_window(&selection, window, cipher, source, table));
    int64_t end_ns = times_of(c->job.state, window).to;
    TC_EACH (each, &c->parts) {
        part *p = *each;
        TC_TRY(p->number != TC_MAP_MISSING ? visit_part(c->read, p, table->columns[p->number])
                                           : TC_OK);
        p->unread.from = TC_MAX(p->unread.from, end_ns);
    }
    return TC_OK;
}

static tc_status consume(tc_job *job, tc_source *source)
{
    container_read *c = (container_read *)job;
    tc_cipher cipher = {.state = job->state};
    tc_columnar table = {0};
    tc_status status = TC_OK;
    TC_EACH (window, &c->windows) {
        TC_THEN(status, read_window(c, *window, &cipher, source, &table));
    }
    tc_columnar_free(&table);
    tc_cipher_free(&cipher);
    if (status == TC_OK && c->windows.count < BATCH_WINDOWS) {
        job->stage = TC_JOB_DONE;
        TC_EACH (each, &c->parts) {
            (*each)->unread = (tc_range){0};
        }
    }
    return status;
}

typedef TC_VEC(container_read) container_reads;

static tc_status add_to_container(tc_bulk_read *read, part *p, tc_map *containers,
                                  container_reads *reads)
{
    static const tc_job_type type = {NULL, plan, consume, false, TC_BROKEN_FAIL};
    tc_location at = tc_stream_locate(p->stream);
    uintptr_t key = (uintptr_t)at.container;
    size_t number = 0;
    p->resident = at.resident;
    tc_status status = tc_map_add(containers, TC_BYTES_OF(key), &number);
    if (number >= reads->count) {
        TC_THEN(status,
                TC_PUSH(reads, (container_read){{&type, .stream = tc_stream_retain(at.container)},
                                                .read = read,
                                                .open.cache = &read->client->pieces}));
    }
    TC_THEN(status, TC_PUSH(&reads->items[number].parts, p));
    return tc_location_leave(&at, p->stream, status);
}

/* Reads what is left of the parts. */
static tc_status run_parts(tc_bulk_read *read)
{
    container_reads reads = {0};
    tc_map containers = {0};
    tc_status status = TC_OK;
    TC_EACH (p, &read->parts) {
        if (!tc_range_is_empty(p->unread)) {
            TC_THEN(status, add_to_container(read, p, &containers, &reads));
        }
    }
    TC_THEN(status, tc_jobs_run_array(read->client, reads.items, reads.count, sizeof *reads.items));
    TC_EACH (c, &reads) {
        tc_stream_close(c->job.stream);
        TC_VEC_FREE(&c->parts);
        TC_VEC_FREE(&c->windows);
        tc_open_read_free(&c->open);
    }
    TC_VEC_FREE(&reads);
    tc_map_free(&containers);
    return status;
}

/* Finds again the streams that have moved, and ends the parts of those that are gone. */
static tc_status follow(tc_bulk_read *read)
{
    tc_stream_refs streams = {0};
    tc_status status = TC_OK;
    TC_EACH (p, &read->parts) {
        if (!tc_range_is_empty(p->unread) && tc_stream_may_move(p->stream)) {
            TC_THEN(status, TC_PUSH(&streams, p->stream));
        }
    }
    TC_THEN(status, tc_streams_relocate(streams.items, streams.count));
    TC_VEC_FREE(&streams);
    TC_EACH (p, &read->parts) {
        p->unread = tc_stream_is_deleted(p->stream) ? (tc_range){0} : p->unread;
    }
    return status;
}

static size_t count_unread(const tc_bulk_read *read)
{
    size_t count = 0;
    TC_EACH (p, &read->parts) {
        count += !tc_range_is_empty(p->unread);
    }
    return count;
}

tc_status tc_bulk_read_run(tc_bulk_read *read, tc_points_visitor *visit)
{
    read->visit = visit;
    tc_status status = run_parts(read);
    for (unsigned idle = 0; status == TC_ERR_NOT_FOUND && idle < TC_MAX_RELOCATIONS;) {
        size_t before = count_unread(read);
        status = follow(read);
        TC_THEN(status, run_parts(read));
        idle += count_unread(read) == before;
    }
    drop_parts(read);
    return status;
}

static bool has_open(const tc_state *state, tc_range windows, const tc_column_set *columns)
{
    int64_t window = tc_state_next_open(state, windows.from);
    while (window < windows.to && !tc_state_window_has(state, window, columns)) {
        window = tc_state_next_open(state, window + 1);
    }
    return window < windows.to;
}

static bool has_runs(const tc_state *state, uint32_t series, tc_range times,
                     const tc_column_set *columns)
{
    return !tc_range_is_empty(times) &&
           !tc_range_is_empty(tc_state_windows_with(
               state, series, tc_grid_touched(tc_state_grid(state, series), times), columns));
}

bool tc_stream_may_have_points(tc_stream *stream, const char *column, int64_t from_ns,
                               int64_t to_ns)
{
    uint32_t resident;
    tc_state *state = tc_stream_present_state(stream, &resident);
    size_t number =
        state != NULL ? tc_resident_find_column(state, resident, column) : TC_MAP_MISSING;
    bool has = false;
    if (number != TC_MAP_MISSING && from_ns < to_ns) {
        tc_range times = {from_ns, to_ns};
        tc_column_set columns = {0};
        tc_column_set_add(&columns, number);
        has = has_open(state, tc_grid_touched(tc_state_grid(state, TC_BASE_SERIES), times),
                       &columns) ||
              has_runs(state, TC_BASE_SERIES, times, &columns) ||
              has_runs(state, TC_DAY_VIEW,
                       (tc_range){from_ns, TC_MIN(to_ns, tc_state_windows_from(state))}, &columns);
    }
    tc_state_release(state);
    return has;
}
