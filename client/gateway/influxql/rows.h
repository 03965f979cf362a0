/* rows: writes one group's series of the result, with its LIMIT and OFFSET. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_ROWS_H
#define TC_CLIENT_GATEWAY_INFLUXQL_ROWS_H

#include "client/gateway/influxql/samples.h"

/* From the sorted points, or if the plan has aggregations, from their finished results joined by
 * time. */
TC_MUST_CHECK tc_status tc_ql_write_rows(const tc_ql_plan *plan, tc_ql_group group,
                                         const tc_ql_points *points, const tc_ql_samples *results);

#endif
