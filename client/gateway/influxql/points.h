/* points: reads a group's points, for what the index cannot answer. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_POINTS_H
#define TC_CLIENT_GATEWAY_INFLUXQL_POINTS_H

#include "client/gateway/influxql/plan.h"

typedef struct {
    int64_t time_ns;
    const tc_ql_time_series *series;
    size_t first_value;
} tc_ql_row;

/* Zeroed, it is empty. */
typedef struct {
    TC_VEC(tc_ql_row) rows;
    TC_VEC(tc_value) values; /* for each row, those of the plan's selected fields */
} tc_ql_points;

static inline const tc_value *tc_ql_row_values(const tc_ql_points *points, const tc_ql_row *row)
{
    return points->values.items + row->first_value;
}

/* Adds a series' rows that meet the condition and have a selected field. NaN and infinities count
 * as no value. If `enough` is not 0, it may stop at that many, in the statement's order. */
TC_MUST_CHECK tc_status tc_ql_points_read(const tc_ql_plan *plan, const tc_ql_time_series *series,
                                          tc_range range, uint64_t enough, tc_ql_points *points);

/* By time, and then by series. */
void tc_ql_points_sort(tc_ql_points *points);
void tc_ql_points_free(tc_ql_points *points);

#endif
