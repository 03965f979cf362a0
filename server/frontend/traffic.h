/* traffic: the metrics of what this process's frontends have served. */
#ifndef TC_SERVER_FRONTEND_TRAFFIC_H
#define TC_SERVER_FRONTEND_TRAFFIC_H

#include "base/metrics.h"
#include "proto/api/structs.h"
#include "proto/rpc/rpc.h"

typedef enum {
    TC_TRAFFIC_READ,
    TC_TRAFFIC_COMMIT,
    TC_TRAFFIC_LIST,
    TC_TRAFFIC_INFER,
    TC_TRAFFIC_STATUS,
    TC_TRAFFIC_HEALTH_CHECK,
    TC_TRAFFIC_HEALTH_WATCH,
    TC_TRAFFIC_UNKNOWN,
    TC_TRAFFIC_METHODS
} tc_traffic_method;

const char *tc_traffic_status_name(tc_status status);

/* Each counts something that has just ended. Times come from tc_metrics_now_us. */
void tc_traffic_count_call(tc_traffic_method method, tc_status status, int64_t began_us);
void tc_traffic_count_commits(const tc_outcome *outcomes, size_t count);
void tc_traffic_count_reads(size_t count, int64_t began_us);

void tc_traffic_collect(tc_buf *out);
void tc_traffic_collect_load(tc_rpc_server *server, tc_buf *out);

#endif
