#include "client/gateway/dashboard/totals.h"

#include "base/number.h"
#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/steps.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_PIECES = 2000 /* rows in which a stretch with unpublished buckets is read */
};

typedef struct {
    const tc_parts *parts;
    size_t rows;
    tc_range times;
    uint64_t covered_ns;
    bool has_values, has_unpublished, lacks_increase;
    uint32_t lacking; /* a bit for each statistic that some row was not granted */
    uint64_t count, left_out;
    long double sum, increase;
    tc_value min, max;
    char texts[TC_STAT_INCREASE + 1][TC_TEXT_BYTES]; /* of the last row */
} totals;

static bool is_shown(const totals *t, tc_stat stat)
{
    return stat <= TC_STAT_MAX || stat == t->parts->line;
}

static void keep_extreme(tc_value value, int sign, tc_value *kept)
{
    if (value.type != TC_TYPE_NONE &&
        (kept->type == TC_TYPE_NONE || tc_number_compare(value, *kept) * sign > 0)) {
        *kept = value;
    }
}

static void add_row(totals *t, const tc_result *result, size_t row)
{
    tc_range times = {tc_result_start(result, row), tc_result_end(result, row)};
    for (tc_stat stat = 0; stat < TC_COUNT(t->texts); stat++) {
        t->lacking |= (uint32_t)!tc_result_has_stat(result, stat) << stat;
        tc_result_text(result, row, stat, t->texts[stat]);
    }
    t->rows++;
    t->times = tc_range_hull(t->times, times);
    t->covered_ns += tc_steps_span(times);
    tc_value count = tc_result_value(result, row, TC_STAT_COUNT);
    double sum = tc_result_double(result, row, TC_STAT_SUM),
           increase = tc_result_double(result, row, TC_STAT_INCREASE);
    t->has_values |= count.type == TC_TYPE_INT
                         ? count.as.i > 0
                         : tc_result_value(result, row, t->parts->line).type != TC_TYPE_NONE;
    t->count += count.type == TC_TYPE_INT ? (uint64_t)count.as.i : 0;
    t->left_out += tc_result_left_out(result, row);
    t->sum += isnan(sum) ? 0 : sum;
    t->increase += isnan(increase) ? 0 : increase;
    t->lacks_increase |= tc_result_lacks_increase(result, row);
    keep_extreme(tc_result_value(result, row, TC_STAT_MIN), -1, &t->min);
    keep_extreme(tc_result_value(result, row, TC_STAT_MAX), 1, &t->max);
}

static bool is_unreadable(tc_status status)
{
    return status == TC_ERR_INCOMPLETE || status == TC_ERR_DENIED;
}

/* With a zeroed `step`, as one row. */
static tc_status add_rows(totals *t, const tc_stretch *stretch, tc_period step)
{
    tc_result *result;
    TC_TRY(tc_parts_ask(t->parts, stretch, step, &result));
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        if (tc_result_is_unpublished(result, row)) {
            t->has_unpublished = true;
        } else {
            add_row(t, result, row);
        }
    }
    tc_result_free(result);
    return TC_OK;
}

/* Adds all of a stretch but its unpublished buckets, or else nothing. */
static tc_status add_published(totals *t, const tc_stretch *stretch)
{
    tc_status status = add_rows(t, stretch, (tc_period){0});
    if (status == TC_ERR_INCOMPLETE && stretch->coarseness == TC_COARSE_BY_GRANT) {
        status = add_rows(t, stretch,
                          tc_steps_above(tc_steps_round(stretch->times, MOST_PIECES),
                                         &stretch->grid, stretch->times));
    }
    t->has_unpublished |= status == TC_ERR_INCOMPLETE;
    return is_unreadable(status) ? TC_OK : status;
}

static int coarsest_first(const void *a, const void *b)
{
    return TC_COMPARE(tc_period_nominal_ns(((const tc_stretch *)b)->grid.period),
                      tc_period_nominal_ns(((const tc_stretch *)a)->grid.period));
}

/* Each part gives the whole buckets that no coarser one has given. */
static tc_status add_by_parts(totals *t, const tc_stretch *first, const tc_stretch *end)
{
    tc_stretches wanted = {0}, shares = {0};
    tc_status status = TC_OK;
    for (const tc_stretch *part = first; part < end; part++) {
        TC_THEN(status, TC_PUSH(&wanted, tc_parts_whole(part)));
    }
    TC_SORT(&wanted, coarsest_first);
    TC_EACH (part, &wanted) {
        TC_THEN(status, tc_select_claim(part, false, &shares));
    }
    TC_EACH (share, &shares) {
        TC_THEN(status, add_published(t, share));
    }
    TC_VEC_FREE(&wanted);
    TC_VEC_FREE(&shares);
    return status;
}

static tc_status add_all(totals *t)
{
    const tc_stretch *first = t->parts->list.items;
    for (size_t left = t->parts->list.count, count; left > 0; left -= count, first += count) {
        tc_stretch joined = tc_parts_whole(first);
        for (count = 1; count < left && tc_parts_whole(first + count).times.from <= joined.times.to;
             count++) {
            joined.times = tc_range_hull(joined.times, tc_parts_whole(first + count).times);
            joined.stats &= first[count].stats;
        }
        tc_status status = add_rows(t, &joined, (tc_period){0});
        TC_TRY(is_unreadable(status) ? add_by_parts(t, first, first + count) : status);
    }
    return TC_OK;
}

/* What does not add up, such as a mean over time, is left without a value. */
static void combine_rows(totals *t)
{
    memset(t->texts, 0, sizeof t->texts);
    snprintf(t->texts[TC_STAT_COUNT], TC_TEXT_BYTES, "%" PRIu64, t->count);
    tc_value_format_plain(tc_value_double((double)t->sum), t->texts[TC_STAT_SUM]);
    tc_value_format_plain(t->min, t->texts[TC_STAT_MIN]);
    tc_value_format_plain(t->max, t->texts[TC_STAT_MAX]);
    if (t->count > 0) {
        tc_value_format_plain(tc_value_double((double)(t->sum / t->count)), t->texts[TC_STAT_MEAN]);
    }
    if (t->has_values && !t->lacks_increase) {
        tc_value_format_plain(tc_value_double((double)t->increase), t->texts[TC_STAT_INCREASE]);
    }
}

tc_status tc_chart_totals_put(const tc_parts *parts, tc_json *json)
{
    totals t = {.parts = parts};
    TC_TRY(add_all(&t));
    if (t.rows > 1) {
        combine_rows(&t);
    }
    tc_json_begin_object(json, "totals");
    for (tc_stat stat = 0; stat < TC_COUNT(t.texts); stat++) {
        if (is_shown(&t, stat) && (t.lacking & TC_STAT_BIT(stat)) == 0) {
            /* If all the data is unpublished, a sum of 0 would be false. */
            tc_member_text(json, tc_stat_name(stat),
                           t.has_unpublished && !t.has_values ? "" : t.texts[stat]);
        }
    }
    tc_member_moment(json, "from", tc_stream_zone(parts->stream), t.times.from);
    tc_member_moment(json, "to", tc_stream_zone(parts->stream), t.times.to);
    tc_json_flag(json, "hasGaps", t.covered_ns < tc_steps_span(t.times));
    tc_json_count(json, "leftOut", t.left_out);
    tc_json_end(json);
    return TC_OK;
}
