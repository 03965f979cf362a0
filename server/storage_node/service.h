/* service: a storage node's end of protocol.h. */
#ifndef TC_SERVER_STORAGE_NODE_SERVICE_H
#define TC_SERVER_STORAGE_NODE_SERVICE_H

#include "server/node/node.h"
#include "server/storage_node/host.h"

typedef struct tc_service tc_service;

/* `tls` is NULL on loopback. It refuses every call until it is opened. */
TC_MUST_CHECK tc_status tc_service_start(const char *address, const tc_rpc_credentials *tls,
                                         tc_node *node, tc_service **service, int *port);
void tc_service_open(tc_service *service, tc_node_id self, tc_host *host);
tc_rpc_server *tc_service_server(tc_service *service);

/* Afterwards neither the node nor the host is in use. */
void tc_service_stop(tc_service *service);

#endif
