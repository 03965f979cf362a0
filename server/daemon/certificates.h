/* certificates: a server's certificates, which it takes up again when their files change. */
#ifndef TC_SERVER_DAEMON_CERTIFICATES_H
#define TC_SERVER_DAEMON_CERTIFICATES_H

#include <stdatomic.h>

#include "server/daemon/credentials.h"

/* It must not move. */
typedef struct {
    tc_tls for_clients; /* zeroed without TLS, and on a storage node */
    tc_credentials for_cluster;
} tc_certificate_set;

/* Zero it first. */
typedef struct {
    const tc_server_settings *settings;
    tc_certificate_set *present;
    uint64_t files_seen; /* a checksum of their sizes and times */
    bool has_complained;
    _Atomic int64_t expiries_s[3]; /* for clients, for the cluster, and of its authority; or 0 */
} tc_certificates;

TC_MUST_CHECK tc_status tc_certificates_load(tc_certificates *certificates,
                                             const tc_server_settings *settings);
void tc_certificates_free(tc_certificates *certificates);

/* Checks a new set, and then has it used. It must not fail once the set is in use. */
typedef tc_status tc_certificate_user(void *context, const tc_certificate_set *set);

/* If the files have changed and are sound, it offers them and frees the former set. */
void tc_certificates_refresh(tc_certificates *certificates, tc_certificate_user *use,
                             void *context);

/* Any thread may call these two. */
TC_MUST_CHECK tc_status tc_certificates_check_valid(const tc_certificates *certificates);
void tc_certificates_collect(const tc_certificates *certificates, tc_buf *metrics);

#endif
