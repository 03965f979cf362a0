/* show: answers the SHOW statements, from the names and columns of streams. It reads no data. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_SHOW_H
#define TC_CLIENT_GATEWAY_INFLUXQL_SHOW_H

#include "client/gateway/influxql/request.h"

TC_MUST_CHECK tc_status tc_ql_show(tc_ql_request *request, tc_ql_statement *statement);

#endif
