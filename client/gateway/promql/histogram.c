#include "client/gateway/promql/histogram.h"

#include <math.h>

#include "client/gateway/promql/calls.h"
#include "client/gateway/promql/lexer.h"

#define BOUND_LABEL "le"

/* Counts that differ by less than this share differ only by rounding. */
#define ROUNDING 1e-12

typedef struct {
    double bound, count;
    const double *values;
} bucket;

/* One histogram at one step, with rising bounds. */
typedef struct {
    bucket *items;
    size_t count;
    bool was_mended;
} buckets;

typedef double statistic(const tc_pq_call *call, size_t step, buckets *histogram);

/* Counts that fall, as when buckets were scraped at different moments, are raised. */
static void make_rising(buckets *histogram)
{
    for (bucket *at = histogram->items + 1; at < histogram->items + histogram->count; at++) {
        double before = at[-1].count;
        bool is_rounding = fabs(at->count - before) < ROUNDING * (fabs(at->count) + fabs(before));
        histogram->was_mended |= !is_rounding && at->count < before;
        at->count = is_rounding || at->count < before ? before : at->count;
    }
}

/* Observations are taken to be spread evenly in each bucket, and in the first from zero on. */
static double quantile(const tc_pq_call *call, size_t step, buckets *histogram)
{
    double fraction = call->arguments[0].items[0].values[step];
    if (!(fraction >= 0 && fraction <= 1)) {
        return fraction * INFINITY;
    }
    const bucket *first = histogram->items, *last = first + histogram->count - 1, *at = first;
    if (last->bound != INFINITY || histogram->count < 2) {
        return NAN;
    }
    make_rising(histogram);
    double rank = fraction * last->count;
    while (at < last && !(at->count >= rank)) {
        at++;
    }
    if (last->count == 0 || at == last || (at == first && at->bound <= 0)) {
        return last->count == 0 ? NAN : at == last ? last[-1].bound : at->bound;
    }
    bucket below = at > first ? at[-1] : (bucket){0};
    return below.bound +
           (at->bound - below.bound) * ((rank - below.count) / (at->count - below.count));
}

static double count_below(const buckets *histogram, double value)
{
    bucket below = {.bound = -INFINITY};
    TC_EACH (at, histogram) {
        if (below.bound >= value) {
            break;
        }
        if (at->bound > value) {
            return below.count +
                   (at->count - below.count) * (value - below.bound) / (at->bound - below.bound);
        }
        below = *at;
    }
    return below.count;
}

static double fraction(const tc_pq_call *call, size_t step, buckets *histogram)
{
    double low = call->arguments[0].items[0].values[step],
           high = call->arguments[1].items[0].values[step];
    const bucket *last = &histogram->items[histogram->count - 1];
    if (last->bound != INFINITY || last->count == 0 || isnan(low) || isnan(high)) {
        return NAN;
    }
    double from = count_below(histogram, low), to = count_below(histogram, high);
    return low >= high ? 0
                       : ((to > last->count ? last->count : to) -
                          (from > last->count ? last->count : from)) /
                             last->count;
}

static int by_bound(const void *a, const void *b)
{
    return TC_COMPARE(((const bucket *)a)->bound, ((const bucket *)b)->bound);
}

/* Those that have a value. Buckets whose bounds are spelt differently and are equal add up. */
static void gather(const buckets *all, size_t step, buckets *present)
{
    present->count = 0;
    TC_EACH (each, all) {
        if (tc_pq_is_absent(each->values[step])) {
            continue;
        }
        if (present->count == 0 || present->items[present->count - 1].bound != each->bound) {
            present->items[present->count++] = (bucket){.bound = each->bound};
        }
        present->items[present->count - 1].count += each->values[step];
    }
}

typedef struct {
    const tc_pq_call *call;
    statistic *compute;
    tc_pq_vector *input, *result;
    double *bounds; /* of each series of the input */
    buckets all, present;
} work;

/* Takes each series' bound off its labels. It is NaN for one that has none. */
static tc_status read_bounds(work *w)
{
    tc_pq_account *account = w->result->account;
    for (size_t i = 0; i < w->input->count; i++) {
        tc_pq_labels *labels = &w->input->items[i].labels;
        const char *text = tc_pq_labels_get(*labels, BOUND_LABEL);
        if (!tc_pq_read_float(text, &w->bounds[i]) || isnan(w->bounds[i])) {
            w->bounds[i] = NAN;
            TC_TRY(tc_pq_note(&account->warnings,
                              "PromQL warning: bucket label \"le\" is missing or has a malformed "
                              "value of \"%.40s\" for metric name \"%.200s\"",
                              text, tc_pq_labels_get(*labels, TC_METRIC_LABEL)));
        }
        TC_TRY(tc_pq_labels_set(&account->arena, BOUND_LABEL, "", labels));
    }
    return TC_OK;
}

static tc_status compute_group(work *w, tc_pq_members members)
{
    TC_ASSERT(members.items != NULL);
    tc_pq_labels labels = w->input->items[members.items[0]].labels;
    double *values;
    w->all.count = 0;
    w->present.was_mended = false;
    TC_EACH (member, &members) {
        w->all.items[w->all.count] =
            (bucket){w->bounds[*member], .values = w->input->items[*member].values};
        w->all.count += !isnan(w->bounds[*member]);
    }
    TC_SORT(&w->all, by_bound);
    TC_TRY(tc_pq_vector_add(w->result, labels, &values));
    TC_TRY(tc_pq_spend(w->result->account, members.count * w->result->steps.count));
    for (size_t step = 0; step < w->result->steps.count; step++) {
        gather(&w->all, step, &w->present);
        values[step] = w->present.count > 0 ? w->compute(w->call, step, &w->present) : values[step];
    }
    return w->present.was_mended
               ? tc_pq_note(&w->result->account->infos,
                            "PromQL info: input to histogram_quantile needed to be fixed for "
                            "monotonicity for metric name \"%.200s\"",
                            tc_pq_labels_get(labels, TC_METRIC_LABEL))
               : TC_OK;
}

static tc_status compute_all(const tc_pq_call *call, statistic *compute, tc_pq_vector *result)
{
    work w = {call, compute, &call->arguments[call->node->operand_count - 1], .result = result};
    tc_map keys = {0};
    tc_pq_groups groups = {0};
    tc_status status = TC_NEW(w.bounds, w.input->count);
    TC_THEN(status, TC_NEW(w.all.items, w.input->count));
    TC_THEN(status, TC_NEW(w.present.items, w.input->count));
    TC_THEN(status, read_bounds(&w));
    TC_THEN(status, tc_pq_groups_find(w.input, NULL, &keys, &groups));
    for (size_t group = 0; group < groups.count; group++) {
        TC_THEN(status, compute_group(&w, tc_pq_members_of(&groups, group)));
    }
    tc_pq_groups_free(&groups);
    tc_map_free(&keys);
    free(w.bounds);
    free(w.all.items);
    free(w.present.items);
    return TC_THEN(status, tc_pq_vector_drop_names(result));
}

tc_status tc_pq_call_histogram_quantile(const tc_pq_call *call, tc_pq_vector *result)
{
    TC_TRY(tc_pq_check_quantile(&call->arguments[0]));
    return compute_all(call, quantile, result);
}

tc_status tc_pq_call_histogram_fraction(const tc_pq_call *call, tc_pq_vector *result)
{
    return compute_all(call, fraction, result);
}
