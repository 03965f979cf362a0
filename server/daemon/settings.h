/* settings: what the command line tells a server, for each of its roles.
 *
 * A text that has no default is NULL if it was not given. All of them borrow from argv. */
#ifndef TC_SERVER_DAEMON_SETTINGS_H
#define TC_SERVER_DAEMON_SETTINGS_H

#include "base/flags.h"
#include "server/admission.h"
#include "server/observe/log.h"

#define TC_DEFAULT_DATA "timecrypt-data"

typedef enum {
    TC_ROLE_ALONE, /* a frontend and a store in one process */
    TC_ROLE_FRONTEND,
    TC_ROLE_STORAGE
} tc_server_role;

/* Both are NULL, or neither. */
typedef struct {
    const char *certificate, *key;
} tc_tls_files;

/* For whatever talks to a cluster, an operator's commands included. */
typedef struct {
    const char *etcd, *name, *ca;
    tc_tls_files own;
    tc_tls_files otherwise; /* --tls-cert and --tls-key */
    bool serves_clients;    /* so those may be meant only for them */
} tc_cluster_settings;

typedef struct {
    tc_tls_files tls;
    size_t max_request_bytes;
    unsigned inference_threads;
    const char *access_log;
} tc_frontend_settings;

typedef struct {
    const char *data;
    size_t cache_bytes, scrub_bytes_per_s;
    /* In a cluster. */
    const char *advertise, *zone; /* the second is empty if not given */
    size_t copies;                /* 0 if not given */
    int64_t repair_after_ms;
} tc_storage_settings;

typedef struct {
    tc_server_role role;
    const char *listen, *metrics, *admit;
    tc_limits limits;
    tc_log_format log_format;
    tc_frontend_settings frontend;
    tc_storage_settings storage;
    tc_cluster_settings cluster;
} tc_server_settings;

/* It checks the flags of every role, so that a mistake never goes unnoticed. */
TC_MUST_CHECK tc_status tc_server_settings_read(const tc_arguments *given,
                                                tc_server_settings *settings);

#endif
