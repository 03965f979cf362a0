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

static tc_status probe(const tc_settings *settings, tc_cluster *cluster)
{
    (void)cluster;
    /* Container runtimes know only 0 and 1. */
    tc_status status = tc_monitor_probe(settings->operands[0]);
    return status == TC_ERR_UNAVAILABLE ? TC_ERR_IO : status;
}

static tc_status run(const tc_settings *settings, tc_operator_command *command, bool on_cluster)
{
    tc_credentials credentials = {0};
    tc_cluster *cluster = NULL;
    tc_status status = TC_OK;
    if (on_cluster) {
        status = tc_credentials_open_cluster(settings, &credentials, &cluster);
        TC_THEN(status, tc_operator_refresh(cluster));
    }
    TC_THEN(status, command(settings, cluster));
    TC_THEN(status, fflush(stdout) == 0 ? TC_OK : TC_FAIL(TC_ERR_IO, "cannot write the output"));
    tc_cluster_close(cluster);
    tc_credentials_free(&credentials);
    return status;
}

tc_status tc_operator_run(const tc_settings *settings)
{
    static const struct {
        const char *name, *operand;
        tc_operator_command *run;
        bool needs_cluster;
    } commands[] = {
        {"status", NULL, tc_operator_status, true},
        {"drain", "NODE", tc_operator_drain, true},
        {"resume", "NODE", tc_operator_resume, true},
        {"remove", "NODE", tc_operator_remove, true},
        {"verify", NULL, tc_operator_verify, true},
        {"probe", "HOST:PORT", probe, false},
        {"backup", "DIR", tc_operator_backup, false},
        {"backups", "DIR", tc_operator_backups, false},
        {"restore", "DIR", tc_operator_restore, false},
    };
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        const char *operand = commands[i].operand;
        if (strcmp(commands[i].name, settings->command) != 0) {
            continue;
        }
        if (settings->operand_count != (operand != NULL)) {
            return TC_FAIL(TC_ERR_INVALID, "%s takes %s%s; see timecryptd --help",
                           settings->command, operand != NULL ? "one " : "only flags",
                           operand != NULL ? operand : "");
        }
        return run(settings, commands[i].run, commands[i].needs_cluster || settings->etcd != NULL);
    }
    return TC_FAIL(TC_ERR_INVALID, "unexpected argument '%s'; see timecryptd --help",
                   settings->command);
}
