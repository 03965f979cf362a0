/* totals: the figures for the range in view. They are exact when one row holds them all. Where
 * grants or unpublished buckets split the range, its sums are added in long doubles. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_TOTALS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_TOTALS_H

#include "base/grid.h"
#include "base/json.h"
#include "timecrypt.h"

/* The statistics up to TC_STAT_MAX. Zeroed, it is empty. */
typedef struct {
    size_t rows;
    tc_range times;
    uint32_t lacking; /* a bit for each statistic that some row was not granted */
    uint64_t count, left_out;
    long double sum;
    tc_value min, max;
    char exact_sum[TC_TEXT_BYTES], exact_mean[TC_TEXT_BYTES];
} tc_chart_totals;

/* Adds every published row. */
void tc_chart_totals_add(tc_chart_totals *totals, const tc_result *result);

/* Adds the member "totals". */
void tc_chart_totals_put(const tc_chart_totals *totals, const tc_zone *zone, tc_json *json);

#endif
