/* store_metrics: the metrics of a data directory's disk, quotas and backups. */
#ifndef TC_SERVER_DAEMON_STORE_METRICS_H
#define TC_SERVER_DAEMON_STORE_METRICS_H

#include "server/node/node.h"

void tc_store_metrics_collect(tc_node *node, tc_buf *metrics);

#endif
