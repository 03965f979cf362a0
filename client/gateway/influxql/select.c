#include "client/gateway/influxql/select.h"

#include "base/field.h"
#include "client/gateway/influxql/groups.h"
#include "client/gateway/influxql/lookup.h"
#include "client/gateway/influxql/readable.h"
#include "client/gateway/influxql/reduce.h"
#include "client/gateway/influxql/rows.h"

/* Some groups that are answered together. There is just one wherever points are read. */
typedef struct {
    const tc_ql_plan *plan;
    const tc_ql_group *groups;
    size_t count;
    tc_ql_samples *results; /* for each group and aggregation */
    tc_ql_points points;
    tc_ql_buckets buckets;
} batch;

static bool index_serves(const tc_ql_plan *plan, tc_ql_group group)
{
    bool serves =
        plan->aggregations.count > 0 && (!plan->has_names || tc_ql_plan_selects_point(plan));
    TC_EACH (aggregation, &plan->aggregations) {
        serves = serves && aggregation->stats != 0;
    }
    for (size_t i = 0; i < group.count; i++) {
        const tc_ql_time_series *series = &group.series[i];
        serves = serves && !series->is_filtered && series->stream != NULL;
        TC_EACH (aggregation, &plan->aggregations) {
            serves =
                serves && !(tc_ql_takes_text(aggregation->reduction.function) &&
                            tc_stream_has_text_column(series->stream, aggregation->field->text));
        }
    }
    return serves;
}

/* Whether the answer needs more of the selected point than the index has. */
static bool needs_point(const tc_ql_plan *plan)
{
    return tc_ql_plan_selects_point(plan) &&
           (plan->has_names || plan->aggregations.items->reduction.function == TC_QL_MIN ||
            plan->aggregations.items->reduction.function == TC_QL_MAX);
}

/* A transformation starts early, so that the first bucket has one before it. */
static tc_range range_with(const tc_ql_plan *plan, int64_t lead)
{
    tc_i128 lead_ns = (tc_i128)lead * plan->interval.length_ns;
    tc_range range = plan->range, all = TC_QL_ALL_TIME;
    if (plan->statement->descending) {
        range.to = (int64_t)TC_MIN(range.to + lead_ns, all.to);
    } else {
        range.from = (int64_t)TC_MAX(range.from - lead_ns, all.from);
    }
    return range;
}

static tc_status finish_results(batch *b, size_t from, size_t to, int64_t lead)
{
    size_t aggregations = b->plan->aggregations.count;
    for (size_t i = from * aggregations; i < to * aggregations; i++) {
        const tc_ql_aggregation *aggregation = &b->plan->aggregations.items[i % aggregations];
        if (aggregation->lead == lead) {
            TC_TRY(tc_ql_samples_finish(b->plan, aggregation, &b->buckets, &b->results[i]));
        }
    }
    return TC_OK;
}

static tc_status check_results(const batch *b)
{
    size_t held = 0;
    for (size_t i = 0; i < b->plan->aggregations.count; i++) {
        held += b->results[i].count;
    }
    TC_TRY(tc_budget_check(&b->plan->request->budget));
    return tc_ql_check_held(held);
}

static tc_status from_points(batch *b, int64_t lead)
{
    const tc_ql_plan *plan = b->plan;
    tc_ql_group group = b->groups[0];
    tc_ql_readable readable;
    TC_TRY(tc_ql_readable_find(plan, group, range_with(plan, lead), true, &readable));
    TC_TRY(tc_ql_readable_cut(plan, group, &readable, &b->buckets));
    if (index_serves(plan, group)) {
        TC_TRY(tc_ql_locate(plan, group, &readable.range));
    }
    tc_ql_points_free(&b->points);
    for (size_t i = 0; i < group.count; i++) {
        TC_TRY(tc_ql_points_read(plan, &group.series[i], readable.range, 0, &b->points));
    }
    tc_ql_points_sort(&b->points);
    for (size_t i = 0; i < plan->aggregations.count; i++) {
        const tc_ql_aggregation *aggregation = &plan->aggregations.items[i];
        if (aggregation->lead == lead) {
            TC_TRY(tc_ql_reduce(plan, aggregation, &b->points, &b->buckets, &b->results[i]));
            TC_TRY(check_results(b));
        }
    }
    TC_TRY(finish_results(b, 0, 1, lead));
    /* Only a lone selector shows its point. Other rows go when the next lead is read. */
    for (size_t i = 0; i < plan->aggregations.count && !plan->has_names; i++) {
        TC_EACH (sample, &b->results[i]) {
            sample->row = NULL;
        }
    }
    return TC_OK;
}

/* Neighbours that can be read alike, as all of an owner's can, go into one query. */
static tc_status from_index(batch *b, int64_t lead)
{
    const tc_ql_plan *plan = b->plan;
    tc_range asked = range_with(plan, lead);
    tc_ql_readable readable, next;
    TC_TRY(tc_ql_readable_find(plan, b->groups[0], asked, false, &next));
    if (needs_point(plan) && (plan->has_names || !tc_ql_readable_is_coarse(&next))) {
        return from_points(b, lead);
    }
    if (needs_point(plan)) {
        TC_TRY(tc_ql_reply_warn(&plan->request->reply,
                                "%s: single points cannot be read, so the time is the range's",
                                b->groups->series->name.measurement));
    }
    for (size_t from = 0, to = 0, held = 0; from < b->count; from = to) {
        for (readable = next; to < b->count && tc_ql_readable_equal(&readable, &next);) {
            TC_TRY(tc_budget_tick(&plan->request->budget));
            if (++to < b->count) {
                TC_TRY(tc_ql_readable_find(plan, b->groups[to], asked, false, &next));
            }
        }
        TC_TRY(tc_ql_readable_cut(plan, b->groups[from], &readable, &b->buckets));
        /* A grant's buckets can be many more than the batch was sized for. */
        held += (to - from) * plan->aggregations.count *
                TC_MAX(tc_ql_bucket_count(&b->buckets), (size_t)1);
        if (b->count > 1) {
            TC_TRY(tc_ql_check_held(held));
        }
        TC_TRY(tc_ql_look_up(plan, b->groups + from, to - from, lead, &b->buckets,
                             b->results + from * plan->aggregations.count));
        TC_TRY(finish_results(b, from, to, lead));
    }
    return TC_OK;
}

static tc_status read_aggregations(batch *b)
{
    TC_EACH (aggregation, &b->plan->aggregations) {
        const tc_ql_aggregation *same = b->plan->aggregations.items;
        while (same->lead != aggregation->lead) {
            same++;
        }
        TC_TRY(same != aggregation                   ? TC_OK
               : index_serves(b->plan, b->groups[0]) ? from_index(b, aggregation->lead)
                                                     : from_points(b, aggregation->lead));
    }
    return TC_OK;
}

/* Nothing is pooled here, so each series gives all that may be read of it. */
static tc_status read_raw(batch *b)
{
    const tc_ql_statement *statement = b->plan->statement;
    uint64_t enough = statement->limit > 0 ? statement->limit + statement->offset : 0;
    for (size_t i = 0; i < b->groups->count; i++) {
        const tc_ql_time_series *series = &b->groups->series[i];
        tc_ql_readable readable;
        TC_TRY(tc_ql_readable_find(b->plan, (tc_ql_group){series, 1}, b->plan->range, true,
                                   &readable));
        TC_TRY(tc_ql_points_read(b->plan, series, readable.range, enough, &b->points));
    }
    tc_ql_points_sort(&b->points);
    return TC_OK;
}

static tc_status answer(const tc_ql_plan *plan, const tc_ql_group *groups, size_t count)
{
    size_t aggregations = plan->aggregations.count;
    batch b = {plan, groups, .count = count};
    TC_TRY(TC_NEW(b.results, count * aggregations));
    tc_status status = aggregations > 0 ? read_aggregations(&b) : read_raw(&b);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_ql_write_rows(plan, groups[i], &b.points, b.results + i * aggregations));
    }
    for (size_t i = 0; i < count * aggregations; i++) {
        TC_VEC_FREE(&b.results[i]);
    }
    free(b.results);
    tc_ql_points_free(&b.points);
    TC_VEC_FREE(&b.buckets.borders);
    return status;
}

/* How many groups' results fit in one query. An open range has no known length, and gets 1. */
static size_t batch_size(const tc_ql_plan *plan)
{
    uint64_t samples = 1;
    TC_EACH (aggregation, &plan->aggregations) {
        tc_range range = range_with(plan, aggregation->lead);
        uint64_t width_ns = (uint64_t)range.to - (uint64_t)range.from;
        uint64_t buckets =
            plan->interval.length_ns > 0 ? width_ns / (uint64_t)plan->interval.length_ns : 0;
        samples += TC_MIN(buckets, (uint64_t)TC_QL_LOOKUP_ROWS) + 2;
    }
    return needs_point(plan) ? 1 : TC_MAX(TC_QL_LOOKUP_ROWS / samples, (size_t)1);
}

static bool can_share(const tc_ql_plan *plan, const tc_ql_group *first, const tc_ql_group *group)
{
    return group->count == 1 && index_serves(plan, *group) &&
           strcmp(first->series->name.measurement, group->series->name.measurement) == 0;
}

/* The widest that any aggregation reads. */
static tc_range widest_range(const tc_ql_plan *plan)
{
    int64_t lead = 0;
    TC_EACH (aggregation, &plan->aggregations) {
        lead = TC_MAX(lead, aggregation->lead);
    }
    return range_with(plan, lead);
}

static tc_status run_plan(tc_ql_plan *plan)
{
    tc_ql_groups groups = {0};
    for (tc_ql_plan *inner = plan->first_inner; inner != NULL; inner = inner->next) {
        inner->outer_range = widest_range(plan);
        inner->range = tc_range_clip(inner->range, inner->outer_range);
        TC_TRY(run_plan(inner));
    }
    tc_status status = tc_ql_filter(plan->request, &plan->sources.fields, &plan->fields,
                                    plan->statement->condition, &plan->sources);
    TC_THEN(status, tc_ql_groups_make(plan, &groups));
    size_t most = batch_size(plan);
    for (size_t from = 0, count; status == TC_OK && from < groups.count; from += count) {
        const tc_ql_group *first = &groups.items[from];
        for (count = 0; count < most && from + count < groups.count &&
                        can_share(plan, first, first + count);) {
            count++;
        }
        count = TC_MAX(count, (size_t)1);
        status = answer(plan, first, count);
    }
    TC_VEC_FREE(&groups);
    return status;
}

tc_status tc_ql_select(tc_ql_request *request, tc_ql_statement *statement)
{
    tc_ql_plan plan = {request, .statement = statement};
    tc_status status = tc_ql_plan_make(&plan);
    TC_THEN(status, run_plan(&plan));
    tc_ql_plan_free(&plan);
    return status;
}
