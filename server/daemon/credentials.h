/* credentials: what a process shows, and whom it trusts, inside a cluster. */
#ifndef TC_SERVER_DAEMON_CREDENTIALS_H
#define TC_SERVER_DAEMON_CREDENTIALS_H

#include "server/cluster/cluster.h"
#include "server/daemon/settings.h"
#include "server/frontend/tls.h"

/* It must not move. */
typedef struct {
    tc_tls own;
    tc_buf roots;
    tc_rpc_credentials pem;
    const tc_rpc_credentials *tls; /* NULL without --cluster-ca */
} tc_credentials;

/* Into a zeroed struct, which is to be freed whatever this returns. */
TC_MUST_CHECK tc_status tc_credentials_load(const tc_cluster_settings *settings, tc_credentials *c);

/* The same, and opens the cluster that the settings name. */
TC_MUST_CHECK tc_status tc_credentials_open_cluster(const tc_cluster_settings *settings,
                                                    tc_credentials *credentials,
                                                    tc_cluster **cluster);
void tc_credentials_free(tc_credentials *credentials);

#endif
