#include "server/operator/operator.h"

#include "server/daemon/credentials.h"
#include "server/observe/monitor.h"
#include "server/operator/commands.h"

#include <stdio.h>

enum {
    ETCD_TRIES = 5
};

tc_status tc_operator_refresh(tc_cluster *cluster)
{
    tc_status status = TC_ERR_UNAVAILABLE;
    for (int tries = 0; tries < ETCD_TRIES && status == TC_ERR_UNAVAILABLE; tries++) {
        status = tc_cluster_refresh(cluster);
    }
    return status;
}

static tc_status probe(const tc_operator_settings *settings, tc_cluster *cluster)
{
    (void)cluster;
    /* Container runtimes know only 0 and 1. */
    tc_status status = tc_monitor_probe(settings->operand);
    return status == TC_ERR_UNAVAILABLE ? TC_ERR_IO : status;
}

static tc_status run(const tc_operator_settings *settings, tc_operator_command *command,
                     bool on_cluster)
{
    tc_credentials credentials = {0};
    tc_cluster *cluster = NULL;
    tc_status status = TC_OK;
    if (on_cluster) {
        status = tc_credentials_open_cluster(&settings->cluster, &credentials, &cluster);
        TC_THEN(status, tc_operator_refresh(cluster));
    }
    TC_THEN(status, command(settings, cluster));
    if (status == TC_OK && fflush(stdout) != 0) {
        status = TC_FAIL(TC_ERR_IO, "cannot write the output");
    }
    tc_cluster_close(cluster);
    tc_credentials_free(&credentials);
    return status;
}

tc_status tc_operator_run(const tc_operator_settings *settings)
{
    static const struct {
        const char *name;
        tc_operator_command *run;
        bool needs_cluster;
    } commands[] = {
        {"status", tc_operator_status, true},    {"drain", tc_operator_drain, true},
        {"resume", tc_operator_resume, true},    {"remove", tc_operator_remove, true},
        {"verify", tc_operator_verify, true},    {"probe", probe, false},
        {"backup", tc_operator_backup, false},   {"backups", tc_operator_backups, false},
        {"restore", tc_operator_restore, false}, {"salvage", tc_operator_salvage, false},
        {"usage", tc_operator_usage, false},     {"purge", tc_operator_purge, false},
    };
    size_t at = 0;
    while (strcmp(commands[at].name, settings->command) != 0) {
        at++;
        TC_ASSERT(at < TC_COUNT(commands));
    }
    return run(settings, commands[at].run,
               commands[at].needs_cluster || settings->cluster.etcd != NULL);
}
