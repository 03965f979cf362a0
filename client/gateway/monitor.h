/* monitor: the gateway's /metrics and /readyz.
 *
 * Neither needs the token, which would give a monitoring system all the data. So they hold only
 * numbers and fixed words: the message of a failure can name a stream, and goes to the log. */
#ifndef TC_CLIENT_GATEWAY_MONITOR_H
#define TC_CLIENT_GATEWAY_MONITOR_H

#include "base/metrics.h"
#include "client/gateway/core/services.h"
#include "client/gateway/ingest/spool.h"

typedef struct tc_gateway_monitor tc_gateway_monitor;

/* `spool` may be NULL. Call tc_gateway_monitor_stop whatever this returns. */
TC_MUST_CHECK tc_status tc_gateway_monitor_start(tc_client *client, tc_spool *spool, tc_http *http,
                                                 tc_metrics_collector *collect_requests,
                                                 tc_gateway_monitor **monitor);
void tc_gateway_monitor_stop(tc_gateway_monitor *monitor);

tc_route_handler tc_gateway_metrics, tc_gateway_readiness;

#endif
