#include "server/operator/source.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/backup/restore.h"
#include "server/backup/transfer.h"
#include "server/cluster/node_identity.h"
#include "storage/directory.h"

enum {
    TIMEOUT_MS = 30000, /* for one shard's failed tries */
    MAX_TRY_MS = 3000,  /* a try counts for no more, since a long one was at work */
    PAUSE_MS = 200,
    CACHE_BYTES = 16 << 20
};

static tc_status open_stopped(const char *data, tc_node *node)
{
    struct stat file;
    tc_status status = tc_directory_check_used(data);
    if (status != TC_OK) {
        return status == TC_ERR_INVALID
                   ? TC_FAIL(status, "%s; name one with --data, or a cluster with --etcd",
                             tc_last_error())
                   : status;
    }
    /* Opening writes files, which the server must be able to read afterwards. */
    tc_path current = tc_path_in(data, "CURRENT");
    if (stat(current.text, &file) == 0 && file.st_uid != geteuid()) {
        return TC_FAIL(TC_ERR_INVALID, "no server answers in %s, so run this as the data's owner",
                       data);
    }
    status = tc_node_open(data, CACHE_BYTES, node);
    if (status != TC_OK) {
        return TC_FAIL(
            status,
            "no server answers in %s (for a storage node, use --etcd), and it cannot be opened: %s",
            data, tc_last_error());
    }
    status = tc_node_identity_check_alone(node->store);
    return status == TC_ERR_INVALID
               ? TC_FAIL(status, "%s belongs to a cluster; name that with --etcd", data)
               : status;
}

tc_status tc_data_source_open(tc_cluster *cluster, const char *data, tc_data_source *source)
{
    *source = (tc_data_source){.cluster = cluster};
    if (cluster != NULL) {
        tc_node_id primaries[TC_SHARDS];
        return tc_cluster_primaries(cluster, primaries);
    }
    TC_TRY(tc_restore_check_finished(data));
    tc_status status = tc_operator_socket_connect(data, &source->socket);
    return status == TC_ERR_NOT_FOUND ? open_stopped(data, &source->stopped) : status;
}

void tc_data_source_close(tc_data_source *source)
{
    tc_operator_socket_close(source->socket);
    tc_node_close(&source->stopped);
}

tc_status tc_data_source_call(tc_data_source *source, unsigned shard, const char *method,
                              tc_call **call)
{
    tc_node_id primaries[TC_SHARDS];
    *call = NULL;
    if (source->socket != NULL) {
        return tc_operator_socket_call(source->socket, method, call);
    }
    TC_TRY(tc_cluster_primaries(source->cluster, primaries));
    return tc_cluster_call(source->cluster, primaries[shard], method, NULL, TC_TRANSFER_TIMEOUT_MS,
                           call);
}

tc_status tc_data_source_try(tc_data_source *source, unsigned shard, tc_shard_step *step,
                             void *context)
{
    for (int64_t waited_ms = 0;;) {
        int64_t began_ms = tc_clock_monotonic_ms();
        tc_status status =
            waited_ms > 0 && source->cluster != NULL ? tc_cluster_refresh(source->cluster) : TC_OK;
        /* While etcd is away, the last map may still be right. */
        if (status == TC_OK || status == TC_ERR_UNAVAILABLE) {
            status = step(context, shard, waited_ms > 0);
        }
        if (status != TC_ERR_UNAVAILABLE || waited_ms >= TIMEOUT_MS) {
            return status;
        }
        if (waited_ms == 0) {
            fprintf(stderr, "timecryptd: trying shard %u again: %s\n", shard, tc_last_error());
        }
        int64_t took_ms = tc_clock_monotonic_ms() - began_ms;
        waited_ms += TC_MIN(took_ms, MAX_TRY_MS) + PAUSE_MS;
        tc_clock_sleep_ms(PAUSE_MS);
    }
}
