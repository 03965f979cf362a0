/* source: the data that a command works on: a cluster, a running single node or a stopped one. */
#ifndef TC_SERVER_OPERATOR_SOURCE_H
#define TC_SERVER_OPERATOR_SOURCE_H

#include "server/backup/operator_socket.h"
#include "server/cluster/cluster.h"

/* It has one of these. */
typedef struct {
    tc_cluster *cluster;
    tc_operator_socket *socket;
    tc_node stopped;
} tc_data_source;

/* Without a cluster it is the node of the directory. Close it also after a failure. */
TC_MUST_CHECK tc_status tc_data_source_open(tc_cluster *cluster, const char *data,
                                            tc_data_source *source);
void tc_data_source_close(tc_data_source *source);

/* Calls the node that serves a shard, which must be running. */
TC_MUST_CHECK tc_status tc_data_source_call(tc_data_source *source, unsigned shard,
                                            const char *method, tc_call **call);

typedef tc_status tc_shard_step(void *context, unsigned shard, bool again);

/* Repeats a step for about 30 seconds while it fails with TC_ERR_UNAVAILABLE. */
TC_MUST_CHECK tc_status tc_data_source_try(tc_data_source *source, unsigned shard,
                                           tc_shard_step *step, void *context);

#endif
