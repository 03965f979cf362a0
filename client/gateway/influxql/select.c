#include "client/gateway/influxql/select.h"

#include "base/field.h"
#include "client/gateway/influxql/groups.h"
#include "client/gateway/influxql/lookup.h"
#include "client/gateway/influxql/reach.h"
#include "client/gateway/influxql/reduce.h"
#include "client/gateway/influxql/rows.h"

/* Some groups that are answered together. There is just one wherever points are read. */
typedef struct {
    const tc_ql_plan *plan;
    const tc_ql_group *groups;
    size_t count;
    tc_ql_track *tracks; /* for each group and term */
    tc_ql_points points;
    tc_ql_buckets buckets;
} batch;

static bool index_serves(const tc_ql_plan *plan, tc_ql_group group)
{
    bool serves = plan->terms.count > 0 && (!plan->has_names || tc_ql_plan_selects_point(plan));
    TC_EACH (term, &plan->terms) {
        serves = serves && term->stats != 0;
    }
    for (size_t i = 0; i < group.count; i++) {
        serves = serves && !group.series[i].is_filtered;
    }
    return serves;
}

/* Whether the answer needs more of the selected point than the index has. */
static bool needs_point(const tc_ql_plan *plan)
{
    return tc_ql_plan_selects_point(plan) &&
           (plan->has_names || plan->terms.items->reduction.function == TC_QL_MIN ||
            plan->terms.items->reduction.function == TC_QL_MAX);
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

static tc_status finish_tracks(batch *b, size_t from, size_t to, int64_t lead)
{
    size_t terms = b->plan->terms.count;
    for (size_t i = from * terms; i < to * terms; i++) {
        const tc_ql_term *term = &b->plan->terms.items[i % terms];
        TC_TRY(term->lead == lead ? tc_ql_track_finish(b->plan, term, &b->buckets, &b->tracks[i])
                                  : TC_OK);
    }
    return TC_OK;
}

static tc_status check_tracks(const batch *b)
{
    size_t held = 0;
    for (size_t i = 0; i < b->plan->terms.count; i++) {
        held += b->tracks[i].count;
    }
    TC_TRY(tc_ql_check_time(b->plan->request));
    return tc_ql_check_held(held);
}

static tc_status from_points(batch *b, int64_t lead)
{
    const tc_ql_plan *plan = b->plan;
    tc_ql_group group = b->groups[0];
    tc_ql_reach reach;
    TC_TRY(tc_ql_reach_find(plan, group, range_with(plan, lead), true, &reach));
    TC_TRY(tc_ql_reach_cut(plan, group, &reach, &b->buckets));
    TC_TRY(index_serves(plan, group) ? tc_ql_locate(plan, group, &reach.range) : TC_OK);
    tc_ql_points_free(&b->points);
    for (size_t i = 0; i < group.count; i++) {
        TC_TRY(tc_ql_points_read(plan, &group.series[i], reach.range, 0, &b->points));
    }
    tc_ql_points_sort(&b->points);
    for (size_t i = 0; i < plan->terms.count; i++) {
        const tc_ql_term *term = &plan->terms.items[i];
        if (term->lead == lead) {
            TC_TRY(tc_ql_reduce(plan, term, &b->points, &b->buckets, &b->tracks[i]));
            TC_TRY(check_tracks(b));
        }
    }
    TC_TRY(finish_tracks(b, 0, 1, lead));
    /* Only a lone selector shows its point. Other rows go when the next lead is read. */
    for (size_t i = 0; i < plan->terms.count && !plan->has_names; i++) {
        TC_EACH (sample, &b->tracks[i]) {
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
    tc_ql_reach reach, next;
    TC_TRY(tc_ql_reach_find(plan, b->groups[0], asked, false, &next));
    if (needs_point(plan) && (plan->has_names || !tc_ql_reach_is_coarse(&next))) {
        return from_points(b, lead);
    }
    TC_TRY(needs_point(plan)
               ? tc_ql_reply_warn(&plan->request->reply,
                                  "%s: single points cannot be read, so the time is the range's",
                                  b->groups->series->name.measurement)
               : TC_OK);
    for (size_t from = 0, to = 0, held = 0; from < b->count; from = to) {
        for (reach = next; to < b->count && tc_ql_reach_equal(&reach, &next);) {
            TC_TRY(tc_ql_tick(plan->request));
            TC_TRY(++to < b->count ? tc_ql_reach_find(plan, b->groups[to], asked, false, &next)
                                   : TC_OK);
        }
        TC_TRY(tc_ql_reach_cut(plan, b->groups[from], &reach, &b->buckets));
        /* A grant's buckets can be many more than the batch was sized for. */
        held +=
            (to - from) * plan->terms.count * TC_MAX(tc_ql_bucket_count(&b->buckets), (size_t)1);
        TC_TRY(b->count > 1 ? tc_ql_check_held(held) : TC_OK);
        TC_TRY(tc_ql_look_up(plan, b->groups + from, to - from, lead, &b->buckets,
                             b->tracks + from * plan->terms.count));
        TC_TRY(finish_tracks(b, from, to, lead));
    }
    return TC_OK;
}

static tc_status read_terms(batch *b)
{
    TC_EACH (term, &b->plan->terms) {
        const tc_ql_term *same = b->plan->terms.items;
        while (same->lead != term->lead) {
            same++;
        }
        TC_TRY(same != term                          ? TC_OK
               : index_serves(b->plan, b->groups[0]) ? from_index(b, term->lead)
                                                     : from_points(b, term->lead));
    }
    return TC_OK;
}

/* Nothing is pooled here, so each series gives all that may be read of it. */
static tc_status read_raw(batch *b)
{
    const tc_ql_statement *statement = b->plan->statement;
    uint64_t enough = statement->limit > 0 ? statement->limit + statement->offset : 0;
    for (size_t i = 0; i < b->groups->count; i++) {
        const tc_ql_series *series = &b->groups->series[i];
        tc_ql_reach reach;
        TC_TRY(tc_ql_reach_find(b->plan, (tc_ql_group){series, 1}, b->plan->range, true, &reach));
        TC_TRY(tc_ql_points_read(b->plan, series, reach.range, enough, &b->points));
    }
    tc_ql_points_sort(&b->points);
    return TC_OK;
}

static tc_status answer(const tc_ql_plan *plan, const tc_ql_group *groups, size_t count)
{
    size_t terms = plan->terms.count;
    batch b = {plan, groups, .count = count};
    TC_TRY(TC_NEW(b.tracks, count * terms));
    tc_status status = terms > 0 ? read_terms(&b) : read_raw(&b);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_ql_write_rows(plan, groups[i], &b.points, b.tracks + i * terms));
    }
    for (size_t i = 0; i < count * terms; i++) {
        TC_VEC_FREE(&b.tracks[i]);
    }
    free(b.tracks);
    tc_ql_points_free(&b.points);
    TC_VEC_FREE(&b.buckets.borders);
    return status;
}

/* How many groups' tracks fit in one query. An open range has no known length, and gets 1. */
static size_t batch_size(const tc_ql_plan *plan)
{
    uint64_t samples = 1;
    TC_EACH (term, &plan->terms) {
        tc_range range = range_with(plan, term->lead);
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

tc_status tc_ql_select(tc_ql_request *request, tc_ql_statement *statement)
{
    tc_ql_plan plan = {request, .statement = statement};
    tc_ql_groups groups = {0};
    tc_status status = tc_ql_plan_make(&plan);
    TC_THEN(status, tc_ql_groups_make(&plan, &groups));
    size_t most = batch_size(&plan);
    for (size_t from = 0, count; status == TC_OK && from < groups.count; from += count) {
        const tc_ql_group *first = &groups.items[from];
        for (count = 0; count < most && from + count < groups.count &&
                        can_share(&plan, first, first + count);) {
            count++;
        }
        count = TC_MAX(count, (size_t)1);
        status = answer(&plan, first, count);
    }
    TC_VEC_FREE(&groups);
    tc_ql_plan_free(&plan);
    return status;
}
