#include "client/gateway/promql/functions.h"

#include <math.h>
#include <strings.h>

#include "base/civil.h"
#include "client/gateway/promql/aggregate.h"
#include "client/gateway/promql/calls.h"
#include "client/gateway/promql/histogram.h"

static double degrees(double value)
{
    return value * 180 / M_PI;
}

static double radians(double value)
{
    return value * M_PI / 180;
}

static double sign(double value)
{
    return value < 0 ? -1 : value > 0 ? 1 : value;
}

/* ---- Dates, of seconds since 1970, in UTC ---- */

enum {
    DAY_S = 86400
};

/* What is no time counts as 0. */
static int64_t whole(double seconds)
{
    return fabs(seconds) < 0x1p55 ? (int64_t)seconds : 0;
}

static tc_date date_of(double seconds)
{
    return tc_civil_date(tc_floor_div(whole(seconds), DAY_S));
}

static double minute(double seconds)
{
    return (double)tc_floor_mod(tc_floor_div(whole(seconds), 60), 60);
}

static double hour(double seconds)
{
    return (double)tc_floor_mod(tc_floor_div(whole(seconds), 3600), 24);
}

/* From 0 on Sunday. 1970 began on a Thursday. */
static double day_of_week(double seconds)
{
    return (double)tc_floor_mod(tc_floor_div(whole(seconds), DAY_S) + 4, 7);
}

static double day_of_month(double seconds)
{
    return date_of(seconds).day;
}

static double day_of_year(double seconds)
{
    tc_date date = date_of(seconds);
    return (double)(tc_civil_days(date) - tc_civil_days((tc_date){date.year, 1, 1}) + 1);
}

static double days_in_month(double seconds)
{
    tc_date date = date_of(seconds);
    return tc_civil_month_days(date.year, date.month);
}

static double month(double seconds)
{
    return date_of(seconds).month;
}

static double year(double seconds)
{
    return (double)date_of(seconds).year;
}

/* ---- The table ---- */

static const char experimental[] = "it is experimental in Prometheus",
                  native[] = "it is for native histograms, which are not stored";

static const tc_pq_function functions[] = {
    {"abs", "v", .run = tc_pq_call_map, .map = fabs},
    {"acos", "v", .run = tc_pq_call_map, .map = acos},
    {"acosh", "v", .run = tc_pq_call_map, .map = acosh},
    {"asin", "v", .run = tc_pq_call_map, .map = asin},
    {"asinh", "v", .run = tc_pq_call_map, .map = asinh},
    {"atan", "v", .run = tc_pq_call_map, .map = atan},
    {"atanh", "v", .run = tc_pq_call_map, .map = atanh},
    {"ceil", "v", .run = tc_pq_call_map, .map = ceil},
    {"cos", "v", .run = tc_pq_call_map, .map = cos},
    {"cosh", "v", .run = tc_pq_call_map, .map = cosh},
    {"deg", "v", .run = tc_pq_call_map, .map = degrees},
    {"exp", "v", .run = tc_pq_call_map, .map = exp},
    {"floor", "v", .run = tc_pq_call_map, .map = floor},
    {"ln", "v", .run = tc_pq_call_map, .map = log},
    {"log10", "v", .run = tc_pq_call_map, .map = log10},
    {"log2", "v", .run = tc_pq_call_map, .map = log2},
    {"rad", "v", .run = tc_pq_call_map, .map = radians},
    {"sgn", "v", .run = tc_pq_call_map, .map = sign},
    {"sin", "v", .run = tc_pq_call_map, .map = sin},
    {"sinh", "v", .run = tc_pq_call_map, .map = sinh},
    {"sqrt", "v", .run = tc_pq_call_map, .map = sqrt},
    {"tan", "v", .run = tc_pq_call_map, .map = tan},
    {"tanh", "v", .run = tc_pq_call_map, .map = tanh},
    {"day_of_month", "v?", .run = tc_pq_call_map, .map = day_of_month},
    {"day_of_week", "v?", .run = tc_pq_call_map, .map = day_of_week},
    {"day_of_year", "v?", .run = tc_pq_call_map, .map = day_of_year},
    {"days_in_month", "v?", .run = tc_pq_call_map, .map = days_in_month},
    {"hour", "v?", .run = tc_pq_call_map, .map = hour},
    {"minute", "v?", .run = tc_pq_call_map, .map = minute},
    {"month", "v?", .run = tc_pq_call_map, .map = month},
    {"year", "v?", .run = tc_pq_call_map, .map = year},
    {"absent", "v", .run = tc_pq_call_absent},
    {"clamp", "vss", .run = tc_pq_call_clamp},
    {"clamp_max", "vs", .run = tc_pq_call_clamp_max},
    {"clamp_min", "vs", .run = tc_pq_call_clamp_min},
    {"histogram_fraction", "ssv", .run = tc_pq_call_histogram_fraction},
    {"histogram_quantile", "sv", .run = tc_pq_call_histogram_quantile},
    {"label_join", "vttt*", .run = tc_pq_call_label_join},
    {"label_replace", "vtttt", .run = tc_pq_call_label_replace},
    {"round", "vs?", .run = tc_pq_call_round},
    {"sort", "v", .run = tc_pq_call_sort},
    {"sort_desc", "v", .run = tc_pq_call_sort_falling},
    {"timestamp", "v", .run = tc_pq_call_timestamp},
    {"vector", "s", .run = tc_pq_call_vector},
    {"pi", "", .run = tc_pq_call_pi, .gives_scalar = true},
    {"scalar", "v", .run = tc_pq_call_scalar, .gives_scalar = true},
    {"time", "", .run = tc_pq_call_time, .gives_scalar = true},
    {"absent_over_time", "m", .run = tc_pq_call_absent, .reduce = tc_pq_one,
     .need = TC_PQ_NEEDS_PRESENCE},
    {"avg_over_time", "m", .reduce = tc_pq_mean, .need = TC_PQ_NEEDS_MEAN},
    {"count_over_time", "m", .reduce = tc_pq_count, .need = TC_PQ_NEEDS_COUNT},
    {"last_over_time", "m", .reduce = tc_pq_last, .need = TC_PQ_NEEDS_LAST},
    {"max_over_time", "m", .reduce = tc_pq_greatest, .need = TC_PQ_NEEDS_GREATEST},
    {"min_over_time", "m", .reduce = tc_pq_least, .need = TC_PQ_NEEDS_LEAST},
    {"present_over_time", "m", .reduce = tc_pq_one, .need = TC_PQ_NEEDS_PRESENCE},
    {"stddev_over_time", "m", .reduce = tc_pq_deviation, .need = TC_PQ_NEEDS_DEVIATION},
    {"stdvar_over_time", "m", .reduce = tc_pq_variance, .need = TC_PQ_NEEDS_VARIANCE},
    {"sum_over_time", "m", .reduce = tc_pq_sum, .need = TC_PQ_NEEDS_SUM},
    {"changes", "m", .reduce = tc_pq_changes},
    {"delta", "m", .reduce = tc_pq_delta},
    {"deriv", "m", .reduce = tc_pq_derivative},
    {"idelta", "m", .reduce = tc_pq_instant_delta},
    {"increase", "m", .reduce = tc_pq_increase},
    {"irate", "m", .reduce = tc_pq_instant_rate},
    {"predict_linear", "ms", .reduce = tc_pq_prediction},
    {"quantile_over_time", "sm", .reduce = tc_pq_quantile},
    {"rate", "m", .reduce = tc_pq_rate},
    {"resets", "m", .reduce = tc_pq_resets},
    {"avg", "v", .run = tc_pq_aggregate, .reduce = tc_pq_mean, .aggregates = true},
    {"count", "v", .run = tc_pq_aggregate, .reduce = tc_pq_count, .aggregates = true},
    {"group", "v", .run = tc_pq_aggregate, .reduce = tc_pq_one, .aggregates = true},
    {"max", "v", .run = tc_pq_aggregate, .reduce = tc_pq_greatest, .aggregates = true},
    {"min", "v", .run = tc_pq_aggregate, .reduce = tc_pq_least, .aggregates = true},
    {"quantile", "sv", .run = tc_pq_aggregate, .reduce = tc_pq_quantile, .aggregates = true},
    {"stddev", "v", .run = tc_pq_aggregate, .reduce = tc_pq_deviation, .aggregates = true},
    {"stdvar", "v", .run = tc_pq_aggregate, .reduce = tc_pq_variance, .aggregates = true},
    {"sum", "v", .run = tc_pq_aggregate, .reduce = tc_pq_sum, .aggregates = true},
    {"bottomk", "sv", .run = tc_pq_aggregate_bottom, .aggregates = true},
    {"count_values", "tv", .run = tc_pq_aggregate_count_values, .aggregates = true},
    {"topk", "sv", .run = tc_pq_aggregate_top, .aggregates = true},
    {"limit_ratio", "", .aggregates = true, .refusal = experimental},
    {"limitk", "", .aggregates = true, .refusal = experimental},
    {"double_exponential_smoothing", "", .refusal = experimental},
    {"info", "", .refusal = experimental},
    {"mad_over_time", "", .refusal = experimental},
    {"sort_by_label", "", .refusal = experimental},
    {"sort_by_label_desc", "", .refusal = experimental},
    {"ts_of_last_over_time", "", .refusal = experimental},
    {"ts_of_max_over_time", "", .refusal = experimental},
    {"ts_of_min_over_time", "", .refusal = experimental},
    {"histogram_avg", "", .refusal = native},
    {"histogram_count", "", .refusal = native},
    {"histogram_stddev", "", .refusal = native},
    {"histogram_stdvar", "", .refusal = native},
    {"histogram_sum", "", .refusal = native},
};

const tc_pq_function *tc_pq_function_find(const char *name)
{
    for (size_t i = 0; i < TC_COUNT(functions); i++) {
        if ((functions[i].aggregates ? strcasecmp : strcmp)(functions[i].name, name) == 0) {
            return &functions[i];
        }
    }
    return NULL;
}
