/* settings: what the command line tells an operator's command. It borrows from argv. */
#ifndef TC_SERVER_OPERATOR_SETTINGS_H
#define TC_SERVER_OPERATOR_SETTINGS_H

#include "server/daemon/settings.h"

typedef struct {
    const char *command, *operand; /* the second is NULL for a command that has none */
    const char *data;
    tc_cluster_settings cluster;
    bool json, each_shard; /* status */
    bool yes;              /* purge */
    uint64_t keep;         /* backup; 0 if not given */
    bool check;            /* backups */
    const char *backup;    /* restore; NULL for the newest */
    size_t part, parts;    /* restore; from 1, and 1 of 1 if not given */
} tc_operator_settings;

/* Without a command it only checks that no command's flag was given. */
TC_MUST_CHECK tc_status tc_operator_settings_read(const tc_arguments *given,
                                                  const tc_server_settings *server,
                                                  tc_operator_settings *settings);

#endif
