#include "server/daemon/daemon.h"

#include "server/backup/backup_socket.h"
#include "server/backup/restore.h"
#include "server/daemon/storage_role.h"
#include "server/frontend/frontend.h"
#include "server/frontend/traffic.h"
#include "server/observe/monitor.h"
#include "server/router/router.h"

#include <signal.h>
#include <stdio.h>

enum {
    TICK_NS = 500 * 1000 * 1000
};

/* Each role has some of these, and the rest stay zeroed. */
typedef struct {
    const tc_server_settings *settings;
    tc_admission *admission;
    tc_tls tls;
    tc_credentials credentials;
    tc_cluster *cluster;
    tc_node node;
    tc_backup_socket *backup_socket;
    tc_router router;
    tc_frontend *frontend;
    tc_storage_role storage;
    tc_monitor *monitor;
} server;

/* Whatever is wrong with the settings shows before a port or the data directory is touched. */
static tc_status prepare(server *s)
{
    const tc_server_settings *settings = s->settings;
    bool has_tls = settings->frontend.tls.certificate != NULL;
    if (settings->role != TC_ROLE_STORAGE) {
        TC_TRY(tc_frontend_check_address(settings->listen, has_tls, settings->admit != NULL));
        if (has_tls) {
            TC_TRY(tc_tls_load("--tls", settings->frontend.tls.certificate,
                               settings->frontend.tls.key, &s->tls));
        }
    }
    if (settings->role != TC_ROLE_ALONE) {
        TC_TRY(tc_credentials_open_cluster(&settings->cluster, &s->credentials, &s->cluster));
    }
    if (settings->role == TC_ROLE_STORAGE) {
        TC_TRY(tc_storage_role_check(settings->listen, &settings->storage, &s->credentials));
    }
    return tc_admission_open(settings->admit, settings->limits, &s->admission);
}

static tc_status serve_clients(server *s, tc_backend *backend)
{
    const tc_server_settings *settings = s->settings;
    tc_frontend_guards guards = {settings->frontend.tls.certificate != NULL ? &s->tls : NULL,
                                 settings->admit != NULL ? s->admission : NULL,
                                 settings->frontend.max_request_bytes};
    return tc_frontend_start_guarded(settings->listen, &guards, backend, &s->frontend);
}

static tc_status start_role(server *s)
{
    const tc_server_settings *settings = s->settings;
    if (settings->role == TC_ROLE_FRONTEND) {
        s->router = tc_router_over(s->cluster);
        TC_TRY(tc_cluster_follow(s->cluster, 0, NULL, NULL));
        return serve_clients(s, &s->router.backend);
    }
    TC_TRY(tc_restore_check_finished(settings->storage.data));
    TC_TRY(tc_node_open(settings->storage.data, settings->storage.cache_bytes, &s->node));
    TC_TRY(tc_restore_check_finished(settings->storage.data)); /* one may have begun meanwhile */
    s->node.admission = s->admission;
    if (settings->role == TC_ROLE_STORAGE) {
        return tc_storage_role_start(settings->listen, &settings->storage, &s->credentials,
                                     s->cluster, &s->node, &s->storage);
    }
    TC_TRY(tc_node_identity_check_alone(s->node.store));
    s->backup_socket = tc_backup_socket_serve(settings->storage.data, &s->node);
    return serve_clients(s, &s->node.backend);
}

static void collect(void *context, tc_buf *out)
{
    server *s = context;
    tc_traffic_collect(out);
    tc_traffic_collect_load(s->frontend != NULL ? tc_frontend_server(s->frontend)
                                                : tc_service_server(s->storage.service),
                            out);
    if (s->cluster != NULL) {
        bool reaches =
            tc_cluster_reaches_etcd(s->cluster) && (s->frontend != NULL || s->storage.host != NULL);
        tc_metrics_single(out, "timecrypt_etcd_up", "gauge", "Whether etcd answers this process.",
                          reaches);
    }
    if (s->settings->role == TC_ROLE_FRONTEND) {
        tc_router_collect(out);
    } else if (s->storage.host != NULL) {
        tc_host_collect(s->storage.host, out);
    }
}

/* A frontend stays ready while a shard is down, since it still serves the others. */
static tc_status check_ready(void *context)
{
    server *s = context;
    tc_node_id primaries[TC_SHARDS];
    switch (s->settings->role) {
    case TC_ROLE_FRONTEND:
        return tc_cluster_primaries(s->cluster, primaries);
    case TC_ROLE_STORAGE:
        return s->storage.host != NULL
                   ? tc_host_check_ready(s->storage.host)
                   : TC_FAIL(TC_ERR_UNAVAILABLE, "the node has not joined the cluster");
    default:
        return tc_store_check_writable(s->node.store);
    }
}

/* The admission list is reread here, so that no call waits for a file. */
static void refresh_admission(server *s)
{
    bool changed;
    if (tc_admission_refresh(s->admission, &changed) != TC_OK) {
        TC_LOG(TC_LOG_WARN, "keeping the previous admission list",
               TC_LOG_TEXT("error", tc_last_error()));
    } else if (changed) {
        TC_LOG(TC_LOG_INFO, "reloaded the admission list", TC_LOG_TEXT("file", s->settings->admit));
    }
}

static tc_status run(server *s, const sigset_t *stop)
{
    const tc_server_settings *settings = s->settings;
    TC_TRY(prepare(s));
    TC_TRY(start_role(s));
    tc_monitor_options options = {settings->metrics, collect, check_ready, s};
    if (settings->metrics != NULL) {
        TC_TRY(tc_monitor_start(&options, &s->monitor));
    }
    TC_LOG(TC_LOG_INFO, "listening",
           TC_LOG_TEXT("address", s->frontend != NULL ? tc_frontend_address(s->frontend)
                                                      : tc_buf_text(&s->storage.listening)));
    do {
        refresh_admission(s);
        if (settings->role == TC_ROLE_STORAGE) {
            TC_TRY(tc_storage_role_tick(&s->storage));
        }
    } while (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = TICK_NS}) < 0);
    return TC_OK;
}

tc_status tc_daemon_run(const tc_server_settings *settings)
{
    /* Threads inherit the mask, so only sigtimedwait sees these. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);

    server s = {.settings = settings};
    tc_status status = run(&s, &stop);
    if (status == TC_ERR_INVALID) {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    } else if (status != TC_OK) {
        TC_LOG(TC_LOG_ERROR, "cannot run", TC_LOG_TEXT("error", tc_last_error()));
    }
    tc_monitor_stop(s.monitor);
    tc_frontend_stop(s.frontend);
    tc_storage_role_stop(&s.storage);
    tc_backup_socket_close(s.backup_socket);
    tc_node_close(&s.node);
    tc_cluster_close(s.cluster);
    tc_credentials_free(&s.credentials);
    tc_admission_close(s.admission);
    tc_tls_free(&s.tls);
    return status;
}
