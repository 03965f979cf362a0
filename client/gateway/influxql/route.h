/* route: InfluxDB's /query. docs/influxql.md says what it accepts. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_ROUTE_H
#define TC_CLIENT_GATEWAY_INFLUXQL_ROUTE_H

#include "client/gateway/core/services.h"

tc_route_handler tc_influxql_query;

#endif
