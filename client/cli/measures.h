/* measures: the statistics that --stats names, quantiles among them. */
#ifndef TC_CLIENT_CLI_MEASURES_H
#define TC_CLIENT_CLI_MEASURES_H

#include "client/cli/command.h"

typedef enum {
    TC_MEASURE_STAT,
    TC_MEASURE_TIME, /* of the statistic, which is the first or the last */
    TC_MEASURE_QUANTILE,
    TC_MEASURE_LOW,
    TC_MEASURE_HIGH
} tc_measure_kind;

typedef struct {
    char name[32];
    tc_measure_kind kind;
    tc_stat stat;
    double fraction; /* of a quantile, or of the one that it bounds */
    size_t quantile; /* its number in the query */
} tc_measure;

typedef TC_VEC(tc_measure) tc_measures;

/* Appends those of every --stats flag. With `with_bounds`, a quantile is followed by its two. */
TC_MUST_CHECK tc_status tc_measures_parse(const tc_invocation *call, bool with_bounds,
                                          tc_measures *measures);
TC_MUST_CHECK tc_status tc_measures_ask(tc_measures *measures, tc_query *query);

/* Appends the statistics that a result has by default. */
TC_MUST_CHECK tc_status tc_measures_of(const tc_result *result, tc_measures *measures);

/* NaN, or the empty string, where it is undefined. */
double tc_measure_value(const tc_measure *measure, const tc_result *result, size_t row);
size_t tc_measure_text(const tc_measure *measure, const tc_result *result, size_t row,
                       char text[TC_TEXT_BYTES]);

#endif
