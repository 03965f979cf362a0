#include "client/gateway/promql/summaries.h"

#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/promql/summary.h"

enum {
    HOUR_MS = 3600000,
    LONG_MS = 6 * HOUR_MS,
    BATCH_ROWS = 100000
};

tc_stat tc_pq_summaries_stat(tc_pq_need need)
{
    static const tc_stat stats[] = {[TC_PQ_NEEDS_POINTS] = TC_STAT_COUNT,
                                    [TC_PQ_NEEDS_COUNT] = TC_STAT_COUNT,
                                    [TC_PQ_NEEDS_PRESENCE] = TC_STAT_COUNT,
                                    [TC_PQ_NEEDS_SUM] = TC_STAT_SUM,
                                    [TC_PQ_NEEDS_MEAN] = TC_STAT_MEAN,
                                    [TC_PQ_NEEDS_LEAST] = TC_STAT_MIN,
                                    [TC_PQ_NEEDS_GREATEST] = TC_STAT_MAX,
                                    [TC_PQ_NEEDS_LAST] = TC_STAT_LAST,
                                    [TC_PQ_NEEDS_VARIANCE] = TC_STAT_VARIANCE_POP,
                                    [TC_PQ_NEEDS_DEVIATION] = TC_STAT_VARIANCE_POP};
    return stats[need];
}

/* A border inside a window costs that window's points. Most windows are an hour. */
bool tc_pq_summaries_pay(const tc_pq_ranges *ranges)
{
    bool is_one = ranges->ends.count == 1 || ranges->ends.step_ms == 0;
    return (ranges->length_ms >= LONG_MS && (is_one || ranges->ends.step_ms >= LONG_MS)) ||
           (!is_one && ranges->ends.start_ms % HOUR_MS == 0 &&
            ranges->ends.step_ms % HOUR_MS == 0 && ranges->length_ms % HOUR_MS == 0);
}

/* ---- Borders ---- */

typedef TC_VEC(int64_t) times;

/* The segments of one stretch. */
typedef struct {
    const tc_stretch *stretch;
    times borders;
    size_t first; /* the place of its first segment among a series' */
} piece;

typedef struct {
    tc_client *client;
    const tc_pq_ranges *ranges;
    tc_pq_need need;
    tc_pq_vector *vector;
    TC_VEC(piece) pieces;
    size_t segment_count; /* of a series */

    /* The sources that are read together. */
    const tc_pq_source *sources;
    size_t source_count;
    tc_map names;
    size_t last_name;
    tc_pq_segment *segments;
    tc_bulk_read *points;
    tc_arena arena;
} reading;

static tc_range range_at(const tc_pq_ranges *ranges, size_t step)
{
    int64_t until_ms = tc_pq_time_at(ranges->ends, step);
    return (tc_range){tc_prometheus_ns(until_ms - ranges->length_ms), tc_prometheus_ns(until_ms)};
}

/* What of a range a stretch can give, within the times that a query can name. */
static tc_range part_in(const tc_stretch *stretch, tc_range range)
{
    const tc_range inner = {TC_TIME_MIN + 1, TC_TIME_MAX - 2};
    range = tc_range_clip(tc_range_clip(range, inner), stretch->times);
    if (tc_pq_is_coarse(stretch) && !tc_range_is_empty(range)) {
        range = tc_grid_times(&stretch->grid, tc_grid_inside(&stretch->grid, range));
        return tc_range_is_empty(range) ? (tc_range){1, 0} : range;
    }
    return range;
}

static int by_time(const void *a, const void *b)
{
    return TC_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static tc_status cut(const tc_pq_ranges *ranges, const tc_stretch *stretch, times *borders)
{
    size_t kept = 0;
    for (size_t step = 0; step < ranges->ends.count; step++) {
        tc_range part = part_in(stretch, range_at(ranges, step));
        if (part.from <= part.to) {
            TC_TRY(TC_PUSH(borders, part.from));
            TC_TRY(TC_PUSH(borders, part.to));
        }
    }
    TC_SORT(borders, by_time);
    TC_EACH (border, borders) {
        borders->items[kept] = *border;
        kept += kept == 0 || *border > borders->items[kept - 1];
    }
    borders->count = kept;
    /* One more segment finds the point on the last border. */
    if (kept > 0 && !tc_pq_is_coarse(stretch) && borders->items[kept - 1] < stretch->times.to) {
        int64_t after_ns = borders->items[kept - 1] + 1;
        return TC_PUSH(borders, after_ns);
    }
    return TC_OK;
}

static tc_status cut_all(reading *r, const tc_stretches *stretches)
{
    TC_EACH (stretch, stretches) {
        TC_TRY(TC_PUSH(&r->pieces, (piece){stretch, .first = r->segment_count}));
        times *borders = &r->pieces.items[r->pieces.count - 1].borders;
        TC_TRY(cut(r->ranges, stretch, borders));
        r->segment_count += borders->count - (borders->count > 0);
    }
    return TC_OK;
}

/* How many borders lie before a time. */
static size_t place_of(const times *borders, int64_t time_ns)
{
    size_t low = 0, high = borders->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool is_before = borders->items[middle] < time_ns;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return low;
}

/* ---- Reading the segments ---- */

typedef struct {
    tc_pq_segment *segment;
    int64_t border_ns;
    tc_pq_account *account;
} recount;

static tc_status add_points(void *context, const int64_t *times_ns, const double *values,
                            size_t count)
{
    const recount *r = context;
    for (size_t i = 0; i < count; i++) {
        tc_pq_summary one = tc_pq_summary_of(values[i]);
        if (!tc_pq_is_absent(values[i])) {
            tc_pq_summary_add(
                times_ns[i] == r->border_ns ? &r->segment->border : &r->segment->inside, &one);
        }
    }
    return tc_pq_spend(r->account, 8 * count);
}

static tc_status take_row(reading *r, const piece *p, const tc_result *result, size_t row)
{
    size_t number = r->last_name =
        tc_map_find_after(&r->names, tc_bytes_text(tc_result_stream(result, row)), r->last_name);
    if (number == TC_MAP_MISSING) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "a stream was renamed while it was read; try again");
    }
    const tc_pq_source *source = &r->sources[number];
    tc_range bucket = {tc_result_start(result, row), tc_result_end(result, row)};
    tc_pq_segment *segment =
        &r->segments[number * r->segment_count + p->first + row % (p->borders.count - 1)];
    if (tc_pq_is_coarse(p->stretch)) {
        *segment = tc_pq_segment_of_bucket(result, row);
        const char *fault = segment->is_unpublished ? "some are not yet published"
                            : tc_result_left_out(result, row) > 0
                                ? "they leave out NaN, infinities and magnitudes above 2^63"
                                : NULL;
        return fault != NULL ? tc_pq_readable_warn(source, p->stretch, fault, r->vector->account)
                             : TC_OK;
    }
    if (tc_pq_segment_of_row(result, row, r->need, segment)) {
        return TC_OK;
    }
    recount *again;
    TC_TRY(TC_ARENA_NEW(&r->arena, again, 1));
    *segment = (tc_pq_segment){0};
    *again = (recount){segment, bucket.from, r->vector->account};
    return tc_bulk_read_add(r->points, source->stream, source->column, bucket.from, bucket.to,
                            again);
}

static tc_status describe_query(const reading *r, const piece *p, tc_query *query)
{
    uint32_t stats = TC_STAT_BIT(TC_STAT_COUNT) | TC_STAT_BIT(TC_STAT_SUM) |
                     TC_STAT_BIT(tc_pq_summaries_stat(r->need));
    stats |= tc_pq_is_coarse(p->stretch)
                 ? 0
                 : TC_STAT_BIT(TC_STAT_MIN) | TC_STAT_BIT(TC_STAT_MAX) | TC_STAT_BIT(TC_STAT_FIRST);
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        TC_TRY((stats & p->stretch->stats & TC_STAT_BIT(stat)) != 0 ? tc_query_add_stat(query, stat)
                                                                    : TC_OK);
    }
    for (size_t i = 0; i < r->source_count; i++) {
        TC_TRY(tc_query_add_stream(query, r->sources[i].stream));
    }
    tc_query_set_skip_deleted(query, true);
    tc_query_set_optional_columns(query, true);
    TC_TRY(tc_query_add_column(query, r->sources[0].column));
    return tc_query_set_borders(query, p->borders.items, p->borders.count);
}

static tc_status read_piece(reading *r, const piece *p)
{
    tc_query *query;
    tc_result *result = NULL;
    TC_TRY(tc_query_new(r->client, &query));
    tc_status status = describe_query(r, p, query);
    TC_THEN(status, tc_query_run(query, &result));
    for (size_t row = 0; status == TC_OK && row < tc_result_row_count(result); row++) {
        status = take_row(r, p, result, row);
    }
    tc_result_free(result);
    tc_query_free(query);
    return TC_THEN(status, tc_budget_check(&r->vector->account->budget));
}

/* ---- Putting them together ---- */

static tc_status answer_step(const reading *r, const tc_pq_segment *segments, size_t step,
                             double *value)
{
    tc_range range = range_at(r->ranges, step);
    tc_pq_summary all = {0};
    bool is_unpublished = false;
    TC_EACH (p, &r->pieces) {
        tc_range part = part_in(p->stretch, range);
        size_t first = place_of(&p->borders, part.from), i = first;
        for (; part.from <= part.to && i + 1 < p->borders.count && p->borders.items[i] <= part.to;
             i++) {
            const tc_pq_segment *segment = &segments[p->first + i];
            if (p->borders.items[i] > range.from) {
                tc_pq_summary_add(&all, &segment->border);
            }
            if (p->borders.items[i] < part.to) {
                tc_pq_summary_add(&all, &segment->inside);
                is_unpublished |= segment->is_unpublished;
            }
        }
        TC_TRY(tc_pq_spend(r->vector->account, 8 * (i - first)));
    }
    *value = is_unpublished ? tc_pq_absent() : tc_pq_summary_answer(&all, r->need);
    return TC_OK;
}

static tc_status read_batch(reading *r)
{
    for (size_t i = 0; i < r->source_count; i++) {
        TC_TRY(tc_map_add(&r->names, tc_bytes_text(tc_stream_name(r->sources[i].stream)),
                          &(size_t){0}));
    }
    TC_TRY(TC_ARENA_NEW(&r->arena, r->segments, r->source_count * r->segment_count + 1));
    TC_EACH (p, &r->pieces) {
        TC_TRY(p->borders.count > 1 ? read_piece(r, p) : TC_OK);
    }
    TC_TRY(tc_bulk_read_run(r->points, add_points));
    for (size_t i = 0; i < r->source_count; i++) {
        double *values;
        TC_TRY(tc_pq_vector_add(r->vector, r->sources[i].labels, &values));
        for (size_t step = 0; step < r->ranges->ends.count; step++) {
            TC_TRY(answer_step(r, r->segments + i * r->segment_count, step, &values[step]));
        }
    }
    return TC_OK;
}

tc_status tc_pq_summaries_read(tc_client *client, const tc_pq_ranges *ranges, tc_pq_need need,
                               const tc_stretches *stretches, const tc_pq_sources *sources,
                               tc_pq_vector *vector)
{
    reading r = {client, ranges, need, .vector = vector};
    tc_status status = cut_all(&r, stretches);
    TC_THEN(status, tc_bulk_read_new(client, &r.points));
    for (size_t done = 0; done < sources->count && status == TC_OK; done += r.source_count) {
        r.sources = sources->items + done;
        r.source_count = TC_MIN(sources->count - done, 1 + BATCH_ROWS / (r.segment_count + 1));
        status = read_batch(&r);
        tc_map_free(&r.names);
        tc_arena_free(&r.arena);
    }
    TC_EACH (p, &r.pieces) {
        TC_VEC_FREE(&p->borders);
    }
    TC_VEC_FREE(&r.pieces);
    tc_bulk_read_free(r.points);
    return status;
}
