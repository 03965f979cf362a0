/* select: runs a SELECT.
 *
 * Its series are sorted into groups, and each group is answered from the index if it can be, and
 * otherwise from its points. Groups of one series share round trips. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_SELECT_H
#define TC_CLIENT_GATEWAY_INFLUXQL_SELECT_H

#include "client/gateway/influxql/request.h"

TC_MUST_CHECK tc_status tc_ql_select(tc_ql_request *request, tc_ql_statement *statement);

#endif
