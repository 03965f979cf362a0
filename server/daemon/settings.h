/* settings: timecryptd's command line. */
#ifndef TC_SERVER_DAEMON_SETTINGS_H
#define TC_SERVER_DAEMON_SETTINGS_H

#include "server/admission.h"
#include "server/observe/log.h"

typedef enum {
    TC_ROLE_ALONE,
    TC_ROLE_FRONTEND,
    TC_ROLE_STORAGE
} tc_role;

/* A text that has no default is NULL if it was not given. */
typedef struct {
    const char *command; /* an operator's; NULL to run the server */
    char **operands;
    size_t operand_count;
    bool json, each_shard, check;
    const char *backup;
    size_t keep;        /* 0 if not given */
    size_t part, parts; /* from 1; 1 of 1 if not given */

    tc_role role;
    const char *data, *listen;
    const char *tls_cert, *tls_key, *admit, *metrics;
    size_t cache_bytes, max_request_bytes;
    tc_limits limits;
    tc_log_format log_format;

    const char *etcd, *cluster, *advertise;
    const char *cluster_ca, *cluster_cert, *cluster_key;
    size_t copies; /* 0 if not given */
    int64_t repair_after_ms;
} tc_settings;

/* Exits after --help and --version. */
TC_MUST_CHECK tc_status tc_settings_parse(int argc, char **argv, tc_settings *settings);

#endif
