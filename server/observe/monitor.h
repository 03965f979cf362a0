/* monitor: plain HTTP for whatever watches a server.
 *
 *   GET /metrics  the process's metrics, then the collector's
 *   GET /healthz  200 while the process runs
 *   GET /readyz   200, or 503 with the reason
 *
 * It has no authentication, so nothing that it serves may name an identity or a stream. */
#ifndef TC_SERVER_OBSERVE_MONITOR_H
#define TC_SERVER_OBSERVE_MONITOR_H

#include "base/metrics.h"

typedef struct tc_monitor tc_monitor;

/* The callbacks run one at a time on the monitor's thread, so they must be quick. */
typedef struct {
    const char *address;               /* port 0 picks one */
    tc_metrics_collector *collect;     /* may be NULL */
    tc_status (*ready)(void *context); /* may be NULL; a failure's message is the reason */
    void *context;
} tc_monitor_options;

/* Logs msg=monitoring with the address. */
TC_MUST_CHECK tc_status tc_monitor_start(const tc_monitor_options *options, tc_monitor **monitor);

/* With the port that was picked. */
const char *tc_monitor_address(const tc_monitor *monitor);

/* No callback runs after this. Accepts NULL. */
void tc_monitor_stop(tc_monitor *monitor);

/* Asks a monitor for /readyz. TC_ERR_UNAVAILABLE, with the reason, unless it answers 200 within
 * three seconds of the name's lookup. */
TC_MUST_CHECK tc_status tc_monitor_probe(const char *address);

#endif
