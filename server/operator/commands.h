/* commands: each of the operator's commands. */
#ifndef TC_SERVER_OPERATOR_COMMANDS_H
#define TC_SERVER_OPERATOR_COMMANDS_H

#include "server/cluster/cluster.h"
#include "server/operator/settings.h"

/* For a command that works on one, `cluster` has just been read from etcd. */
typedef tc_status tc_operator_command(const tc_operator_settings *settings, tc_cluster *cluster);

tc_operator_command tc_operator_status, tc_operator_verify;
tc_operator_command tc_operator_drain, tc_operator_resume, tc_operator_remove;
tc_operator_command tc_operator_backup, tc_operator_backups, tc_operator_restore,
    tc_operator_salvage;
tc_operator_command tc_operator_usage, tc_operator_purge;

/* Reads etcd again, trying each endpoint. */
TC_MUST_CHECK tc_status tc_operator_refresh(tc_cluster *cluster);

#endif
