#include "client/gateway/promql/summary.h"

#include <math.h>

void tc_pq_summary_add(tc_pq_summary *summary, const tc_pq_summary *later)
{
    if (summary->count == 0 || later->count == 0) {
        *summary = later->count == 0 ? *summary : *later;
        return;
    }
    double count = summary->count + later->count,
           distance = later->sum / later->count - summary->sum / summary->count;
    *summary = (tc_pq_summary){count,
                               summary->sum + later->sum,
                               summary->squares + later->squares +
                                   distance * distance * summary->count * later->count / count,
                               fmin(summary->least, later->least),
                               fmax(summary->greatest, later->greatest),
                               later->last};
}

double tc_pq_summary_answer(const tc_pq_summary *summary, tc_pq_need need)
{
    bool is_constant = summary->least == summary->greatest && isfinite(summary->sum);
    double variance = is_constant ? 0 : summary->squares / summary->count;
    const double answers[] = {[TC_PQ_NEEDS_COUNT] = summary->count,
                              [TC_PQ_NEEDS_PRESENCE] = 1,
                              [TC_PQ_NEEDS_SUM] = summary->sum,
                              [TC_PQ_NEEDS_MEAN] =
                                  is_constant ? summary->least : summary->sum / summary->count,
                              [TC_PQ_NEEDS_LEAST] = summary->least,
                              [TC_PQ_NEEDS_GREATEST] = summary->greatest,
                              [TC_PQ_NEEDS_LAST] = summary->last,
                              [TC_PQ_NEEDS_VARIANCE] = variance,
                              [TC_PQ_NEEDS_DEVIATION] = sqrt(variance)};
    return summary->count > 0 ? answers[need] : tc_pq_absent();
}

tc_pq_segment tc_pq_segment_of_bucket(const tc_result *result, size_t row)
{
    double count = tc_result_double(result, row, TC_STAT_COUNT);
    tc_pq_summary all = {count,
                         tc_result_double(result, row, TC_STAT_SUM),
                         count * tc_result_double(result, row, TC_STAT_VARIANCE_POP),
                         tc_result_double(result, row, TC_STAT_MIN),
                         tc_result_double(result, row, TC_STAT_MAX),
                         tc_result_double(result, row, TC_STAT_LAST)};
    /* A grant may have extremes without counts. */
    all.count =
        !isnan(count) ? count : !isnan(all.least) || !isnan(all.greatest) || !isnan(all.last);
    return (tc_pq_segment){.inside = all, .is_unpublished = tc_result_is_unpublished(result, row)};
}

/* Sums have 18 decimals, which are 12 digits of this. */
#define LEAST_EXACT 1e-6

/* Taking one sample away must leave this part of a total, or too few of its digits hold. */
#define LEAST_REMAINDER 1e-3

static bool take_first(double first, tc_pq_need need, tc_pq_summary *all)
{
    tc_pq_summary whole = *all;
    double distance = first - whole.sum / whole.count;
    all->count--;
    all->sum -= first;
    if (all->count == 0 || whole.least == whole.greatest) {
        return true;
    }
    all->squares -= distance * distance * whole.count / all->count;
    /* The first may have been an extreme, and the others all alike. */
    bool keeps_sum = fabs(all->sum) >= LEAST_REMAINDER * fabs(first);
    return need == TC_PQ_NEEDS_LEAST      ? first > whole.least
           : need == TC_PQ_NEEDS_GREATEST ? first < whole.greatest
           : need >= TC_PQ_NEEDS_VARIANCE
               ? keeps_sum && all->squares >= LEAST_REMAINDER * whole.squares
               : keeps_sum || (need != TC_PQ_NEEDS_SUM && need != TC_PQ_NEEDS_MEAN);
}

bool tc_pq_segment_of_row(const tc_result *result, size_t row, tc_pq_need need,
                          tc_pq_segment *segment)
{
    *segment = tc_pq_segment_of_bucket(result, row);
    double size = fmax(fabs(segment->inside.least), fabs(segment->inside.greatest));
    bool adds = need == TC_PQ_NEEDS_SUM || need == TC_PQ_NEEDS_MEAN || need >= TC_PQ_NEEDS_VARIANCE;
    if (tc_result_left_out(result, row) > 0 || (adds && size > 0 && size < LEAST_EXACT)) {
        return false;
    }
    if (tc_result_time(result, row, TC_STAT_FIRST) != tc_result_start(result, row)) {
        return true;
    }
    segment->border = tc_pq_summary_of(tc_result_double(result, row, TC_STAT_FIRST));
    return take_first(segment->border.sum, need, &segment->inside);
}
