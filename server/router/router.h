/* router: the backend of a cluster's frontend. It splits a request by primary, has the nodes work
 * on their parts at once, and follows the cluster map where a node turns its part down. */
#ifndef TC_SERVER_ROUTER_ROUTER_H
#define TC_SERVER_ROUTER_ROUTER_H

#include "server/backend.h"
#include "server/cluster/cluster.h"

typedef struct {
    tc_backend backend;
    tc_cluster *cluster;
} tc_router;

tc_router tc_router_over(tc_cluster *cluster);
void tc_router_collect(tc_buf *metrics);

#endif
