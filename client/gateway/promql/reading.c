#include "client/gateway/promql/reading.h"

#include "base/civil.h"
#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/promql/summaries.h"

/* Sources in a row that one query of the index can serve. */
typedef struct {
    tc_client *client;
    tc_pq_reading *reading;
    tc_pq_sources sources;
    tc_stretches stretches;
} index_batch;

static tc_status read_batch(index_batch *batch)
{
    tc_pq_reading *r = batch->reading;
    tc_status status = batch->sources.count > 0
                           ? tc_pq_summaries_read(batch->client, &r->ranges, r->need,
                                                  &batch->stretches, &batch->sources, r->vector)
                           : TC_OK;
    batch->sources.count = 0;
    return status;
}

static bool are_alike(const tc_stretch *a, const tc_stretch *b)
{
    return a->times.from == b->times.from && a->times.to == b->times.to && a->stats == b->stats &&
           a->coarseness == b->coarseness &&
           (!tc_pq_is_coarse(a) ||
            (tc_period_equal(a->grid.period, b->grid.period) &&
             a->grid.origin_ns == b->grid.origin_ns &&
             strcmp(tc_zone_name(a->grid.zone), tc_zone_name(b->grid.zone)) == 0));
}

/* It may take the stretches. */
static tc_status add_to_batch(index_batch *batch, const tc_pq_source *source,
                              tc_stretches *stretches)
{
    bool fits = batch->sources.count > 0 &&
                strcmp(batch->sources.items[0].column, source->column) == 0 &&
                batch->stretches.count == stretches->count;
    for (size_t i = 0; fits && i < stretches->count; i++) {
        fits = are_alike(&batch->stretches.items[i], &stretches->items[i]);
    }
    if (!fits) {
        TC_TRY(read_batch(batch));
        tc_stretches former = batch->stretches;
        batch->stretches = *stretches;
        *stretches = former;
    }
    return TC_PUSH(&batch->sources, *source);
}

static tc_status add_points(tc_pq_reading *r, const tc_pq_source *source,
                            const tc_stretches *stretches, tc_bulk_read *points)
{
    tc_pq_read_series *series = &r->series.items[r->series.count++];
    tc_range span = tc_pq_ranges_span(&r->ranges);
    int64_t step_ns = tc_prometheus_ns(r->ranges.ends.step_ms),
            length_ns = tc_prometheus_ns(r->ranges.length_ms);
    *series = (tc_pq_read_series){r, .labels = source->labels};
    TC_EACH (stretch, stretches) {
        tc_range part = tc_range_clip(span, stretch->times);
        if (tc_pq_is_coarse(stretch)) {
            continue;
        }
        TC_TRY(
            tc_bulk_read_add(points, source->stream, source->column, part.from, part.to, series));
        if (step_ns > length_ns && step_ns < TC_TIME_MAX && part.from == span.from &&
            span.from > TC_TIME_MIN) {
            TC_TRY(tc_bulk_read_narrow(points, step_ns, length_ns));
        }
    }
    return TC_OK;
}

static tc_status add_source(index_batch *batch, const tc_pq_source *source, tc_stretches *stretches,
                            tc_bulk_read *points)
{
    tc_pq_reading *r = batch->reading;
    tc_pq_account *account = r->vector->account;
    bool needs_points = r->need == TC_PQ_NEEDS_POINTS,
         uses_index = !needs_points && tc_pq_summaries_pay(&r->ranges);
    TC_TRY(tc_pq_readable_find(source, tc_pq_summaries_stat(r->need), tc_pq_ranges_span(&r->ranges),
                               account, stretches));
    TC_EACH (stretch, stretches) {
        if (tc_pq_is_coarse(stretch)) {
            uses_index = !needs_points;
            TC_TRY(tc_pq_readable_warn(
                source, stretch,
                needs_points
                    ? "the answer leaves those out; avg_over_time and the like can read them"
                    : "each range has those that lie wholly inside it",
                account));
        }
    }
    TC_TRY(tc_pq_spend(account, 64));
    return uses_index ? add_to_batch(batch, source, stretches)
                      : add_points(r, source, stretches, points);
}

tc_status tc_pq_reading_start(tc_client *client, const tc_pq_sources *sources, tc_bulk_read *points,
                              tc_pq_reading *reading)
{
    index_batch batch = {client, .reading = reading};
    tc_stretches stretches = {0};
    tc_status status = TC_RESERVE(&reading->series, sources->count);
    TC_EACH (source, sources) {
        TC_THEN(status, add_source(&batch, source, &stretches, points));
    }
    TC_THEN(status, read_batch(&batch));
    TC_VEC_FREE(&stretches);
    TC_VEC_FREE(&batch.stretches);
    TC_VEC_FREE(&batch.sources);
    return status;
}

tc_status tc_pq_reading_take(void *context, const int64_t *times_ns, const double *values,
                             size_t count)
{
    tc_pq_read_series *series = context;
    const tc_pq_reading *r = series->reading;
    int64_t time_ms = 0;
    TC_TRY(tc_pq_samples_reserve(&series->samples, count, r->vector->account));
    for (size_t i = 0; i < count; i++) {
        time_ms = tc_floor_div(times_ns[i] - 1, TC_NS_PER_MS) + 1;
        if (r->keeps_stale || !tc_pq_is_absent(values[i])) {
            tc_pq_samples_add(&series->samples, time_ms, values[i], r->vector->account);
        }
    }
    return r->waits ? TC_OK
                    : tc_pq_samples_reduce(&series->samples, &r->ranges, time_ms, series->labels,
                                           r->vector);
}

tc_status tc_pq_reading_finish(tc_pq_reading *reading)
{
    tc_pq_vector *vector = reading->vector;
    TC_EACH (series, &reading->series) {
        TC_TRY(tc_pq_samples_reduce(&series->samples, &reading->ranges, INT64_MAX, series->labels,
                                    vector));
        tc_pq_samples_free(&series->samples, vector->account);
    }
    tc_pq_vector_prune(vector);
    tc_pq_vector_sort_by_labels(vector);
    /* A measurement's column can have the name of another measurement. */
    for (size_t i = 1; i < vector->count; i++) {
        if (tc_pq_labels_compare(vector->items[i - 1].labels, vector->items[i].labels) == 0) {
            return tc_pq_vector_settle(vector);
        }
    }
    return TC_OK;
}

void tc_pq_reading_free(tc_pq_reading *reading)
{
    TC_EACH (series, &reading->series) {
        tc_pq_samples_free(&series->samples, reading->vector->account);
    }
    TC_VEC_FREE(&reading->series);
}
