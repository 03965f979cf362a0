/* node: a storage node, the backend that keeps streams in one data directory. */
#ifndef TC_SERVER_NODE_NODE_H
#define TC_SERVER_NODE_NODE_H

#include "server/admission.h"
#include "server/backend.h"

TC_MUST_CHECK tc_status tc_node_open(const char *path, size_t cache_bytes, tc_backend **node);

/* Holds owners to their limits, of which there are otherwise none. Before any call runs. */
void tc_node_set_limits(tc_backend *node, tc_admission *admission);

/* Once no call is running. */
void tc_node_close(tc_backend *node);

#endif
