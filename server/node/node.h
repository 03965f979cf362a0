/* node: a storage node, the backend that keeps streams in one data directory. */
#ifndef TC_SERVER_NODE_NODE_H
#define TC_SERVER_NODE_NODE_H

#include "server/admission.h"
#include "server/backend.h"
#include "server/node/gate.h"
#include <stdatomic.h>

/* Set `admission` and `gate`, which it does not own, before any call runs. */
typedef struct {
    tc_backend backend;
    tc_store *store;
    tc_admission *admission; /* for the owners' limits; NULL for none */
    tc_gate *gate;           /* NULL outside a cluster */
    atomic_uint running_backups;
} tc_node;

TC_MUST_CHECK tc_status tc_node_open(const char *path, size_t cache_bytes, tc_node *node);

/* Once no call is running. Also after a failed open, or on a zeroed node. */
void tc_node_close(tc_node *node);

/* As the backend's list, but only for those of `shards` that it serves, to which it narrows them.
 */
TC_MUST_CHECK tc_status tc_node_list_streams(tc_node *node, const tc_public_key *caller,
                                             const tc_list_request *asked, tc_shard_set *shards,
                                             tc_stream_ids *streams);

#endif
