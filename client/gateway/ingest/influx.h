/* influx: InfluxDB's routes, apart from /query. */
#ifndef TC_CLIENT_GATEWAY_INGEST_INFLUX_H
#define TC_CLIENT_GATEWAY_INGEST_INFLUX_H

#include "client/gateway/core/services.h"

tc_route_handler tc_influx_ping, tc_influx_health, tc_influx_write, tc_influx_write_v2,
    tc_influx_flux;

#endif
