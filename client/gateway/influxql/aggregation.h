/* aggregation: a call in a SELECT. It reduces one field's points in each bucket, and may then
 * transform the results, as in derivative(mean("v"), 1s). */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_AGGREGATION_H
#define TC_CLIENT_GATEWAY_INFLUXQL_AGGREGATION_H

#include "client/gateway/influxql/syntax.h"
#include "timecrypt.h"

typedef enum {
    TC_QL_POINTS, /* no reduction, under a transformation of raw values */
    TC_QL_COUNT,
    TC_QL_SUM,
    TC_QL_MEAN,
    TC_QL_SPREAD,
    TC_QL_STDDEV,
    TC_QL_MEDIAN,
    TC_QL_MODE,
    TC_QL_DISTINCT,
    TC_QL_COUNT_DISTINCT,
    TC_QL_INTEGRAL,
    /* The selectors, whose results are points. */
    TC_QL_MIN,
    TC_QL_MAX,
    TC_QL_FIRST,
    TC_QL_LAST,
    TC_QL_PERCENTILE,
    TC_QL_TOP,
    TC_QL_BOTTOM,
    /* The transformations. */
    TC_QL_DERIVATIVE,
    TC_QL_NON_NEGATIVE_DERIVATIVE,
    TC_QL_DIFFERENCE,
    TC_QL_NON_NEGATIVE_DIFFERENCE,
    TC_QL_MOVING_AVERAGE,
    TC_QL_CUMULATIVE_SUM,
    TC_QL_ELAPSED
} tc_ql_function;

enum {
    TC_QL_MAX_STEPS = 8
};

typedef struct {
    tc_ql_function function;
    int64_t argument; /* a count, or a unit in nanoseconds */
} tc_ql_step;

typedef struct {
    tc_ql_step reduction, steps[TC_QL_MAX_STEPS]; /* innermost first */
    size_t step_count;
    tc_ql_expr *field;
    tc_ql_expr *keys; /* a list of `key_count`, as in top("v", "host", 3) */
    size_t key_count;
    double percent;
    uint32_t stats; /* a bit for each tc_stat that gives it; 0 if it needs points */
    int64_t lead;   /* how many intervals before the range it starts to read */
} tc_ql_aggregation;

/* Reads and checks a call. `interval_ns` is that of GROUP BY time(), or 0. */
TC_MUST_CHECK tc_status tc_ql_aggregation_read(const tc_ql_expr *call, int64_t interval_ns,
                                               tc_ql_aggregation *aggregation);

static inline bool tc_ql_is_selector(const tc_ql_aggregation *aggregation)
{
    return aggregation->step_count == 0 && aggregation->reduction.function >= TC_QL_MIN;
}

static inline bool tc_ql_takes_text(tc_ql_function function)
{
    return function == TC_QL_COUNT || function == TC_QL_FIRST || function == TC_QL_LAST ||
           function == TC_QL_ELAPSED ||
           (function >= TC_QL_MODE && function <= TC_QL_COUNT_DISTINCT);
}

/* The function that gets its points. */
static inline tc_ql_function tc_ql_innermost(const tc_ql_aggregation *aggregation)
{
    return aggregation->reduction.function == TC_QL_POINTS ? aggregation->steps[0].function
                                                           : aggregation->reduction.function;
}

/* TC_QL_POINTS if there is none with this name. */
tc_ql_function tc_ql_function_of(const tc_ql_expr *call);

static inline bool tc_ql_is_ranking(const tc_ql_aggregation *aggregation)
{
    return aggregation->reduction.function == TC_QL_TOP ||
           aggregation->reduction.function == TC_QL_BOTTOM;
}

#endif
