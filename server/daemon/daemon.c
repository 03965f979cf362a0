#include "server/daemon/daemon.h"

#include "base/heap.h"
#include "server/backup/operator_socket.h"
#include "server/backup/restore.h"
#include "server/daemon/certificates.h"
#include "server/daemon/descriptors.h"
#include "server/daemon/scrubber.h"
#include "server/daemon/storage_role.h"
#include "server/daemon/store_metrics.h"
#include "server/frontend/frontend.h"
#include "server/frontend/traffic.h"
#include "server/observe/monitor.h"
#include "server/router/prober.h"
#include "server/router/router.h"
#include "server/storage_node/rebuild.h"
#include "storage/directory.h"

#include <signal.h>
#include <stdio.h>

enum {
    TICK_NS = 500 * 1000 * 1000
};

/* What lasts as long as the process. A storage node that rebuilds starts everything else again. */
typedef struct {
    const tc_server_settings *settings;
    sigset_t stop_signals;
    bool is_stopping;
    tc_admission *admission;
    tc_certificates certificates;
    tc_access_log *access_log;
    tc_witnesses witnesses;
    tc_counter rebuilds;
} process;

/* Each role has some of these, and the rest stay zeroed. */
typedef struct {
    process *process;
    const tc_server_settings *settings;
    tc_cluster *cluster;
    tc_node node;
    tc_scrubber scrubber;
    tc_operator_socket *operator_socket;
    tc_router router;
    tc_prober prober;
    tc_frontend *frontend;
    tc_storage_role storage;
    tc_monitor *monitor;
} server;

/* Whatever is wrong with the settings shows before a port or the data directory is touched. */
static tc_status prepare(process *p)
{
    const tc_server_settings *settings = p->settings;
    if (settings->role != TC_ROLE_STORAGE) {
        TC_TRY(tc_frontend_check_address(
            settings->listen, settings->frontend.tls.certificate != NULL, settings->admit != NULL));
    }
    TC_TRY(tc_certificates_load(&p->certificates, settings));
    if (settings->role == TC_ROLE_STORAGE) {
        TC_TRY(tc_storage_role_check(settings->listen, &settings->storage,
                                     &p->certificates.present->for_cluster));
    }
    TC_TRY(tc_admission_open(settings->admit, settings->limits, &p->admission));
    return settings->frontend.access_log != NULL
               ? tc_access_log_open(settings->frontend.access_log, &p->access_log)
               : TC_OK;
}

static tc_status open_cluster(server *s)
{
    const tc_cluster_settings *settings = &s->settings->cluster;
    return tc_cluster_open(&(tc_cluster_options){settings->etcd, settings->name,
                                                 s->process->certificates.present->for_cluster.tls},
                           &s->cluster);
}

static tc_status serve_clients(server *s, tc_backend *backend)
{
    const tc_server_settings *settings = s->settings;
    const process *p = s->process;
    tc_frontend_guards guards = {
        settings->frontend.tls.certificate != NULL ? &p->certificates.present->for_clients : NULL,
        settings->admit != NULL ? p->admission : NULL, settings->frontend.max_request_bytes,
        p->access_log, settings->frontend.inference_threads};
    return tc_frontend_start_guarded(settings->listen, &guards, backend, &s->frontend);
}

static tc_status open_node(server *s)
{
    const tc_storage_settings *settings = &s->settings->storage;
    tc_db *db;
    tc_cache *cache;
    TC_TRY(tc_restore_check_finished(settings->data));
    TC_TRY(tc_node_open(settings->data, settings->cache_bytes, &s->node));
    TC_TRY(tc_restore_check_finished(settings->data)); /* one may have begun meanwhile */
    s->node.admission = s->process->admission;
    TC_TRY(tc_store_enter(s->node.store, &db, &cache));
    if (tc_db_lacked_watermark(db)) {
        TC_LOG(TC_LOG_WARN, "the data directory had no sound WATERMARK file, so a loss of its last "
                            "writes would not show; this is usual after an upgrade from 0.1.0");
    }
    tc_store_leave(s->node.store);
    return tc_scrubber_start(&s->scrubber, s->node.store, settings->scrub_bytes_per_s);
}

static tc_status start_role(server *s)
{
    const tc_server_settings *settings = s->settings;
    if (settings->role != TC_ROLE_ALONE) {
        TC_TRY(open_cluster(s));
    }
    if (settings->role == TC_ROLE_FRONTEND) {
        s->router = tc_router_over(s->cluster);
        TC_TRY(tc_cluster_follow(s->cluster, 0, NULL, NULL));
        TC_TRY(tc_prober_start(&s->prober, s->cluster));
        return serve_clients(s, &s->router.backend);
    }
    TC_TRY(open_node(s));
    if (settings->role == TC_ROLE_STORAGE) {
        return tc_storage_role_start(settings->listen, &settings->storage,
                                     &s->process->certificates.present->for_cluster, s->cluster,
                                     &s->node, &s->storage);
    }
    TC_TRY(tc_node_identity_check_alone(s->node.store));
    s->operator_socket = tc_operator_socket_serve(settings->storage.data, &s->node);
    return serve_clients(s, &s->node.backend);
}

static void stop(server *s)
{
    tc_monitor_stop(s->monitor);
    tc_frontend_stop(s->frontend);
    tc_prober_stop(&s->prober);
    tc_storage_role_stop(&s->storage);
    tc_operator_socket_close(s->operator_socket);
    tc_scrubber_stop(&s->scrubber);
    tc_node_close(&s->node);
    tc_cluster_close(s->cluster);
    *s = (server){s->process, .settings = s->settings};
}

/* ---- What the monitor reports ---- */

/* Such a node has only its cluster and its monitor. */
static bool awaits_rebuild(const server *s)
{
    return s->settings->role == TC_ROLE_STORAGE && s->node.store == NULL;
}

static void collect(void *context, tc_buf *out)
{
    server *s = context;
    tc_server_role role = s->settings->role;
    tc_certificates_collect(&s->process->certificates, out);
    tc_descriptors_collect(out);
    if (role != TC_ROLE_FRONTEND) {
        tc_metrics_single(out, "timecrypt_damaged", "gauge",
                          "Whether damage has been found in the data directory.",
                          awaits_rebuild(s) || tc_store_damage(s->node.store)->is_found);
    }
    if (role == TC_ROLE_STORAGE) {
        tc_metrics_single(out, "timecrypt_rebuilds_total", "counter",
                          "Times that it has given up damaged data, to be copied afresh.",
                          tc_counter_value(&s->process->rebuilds));
    } else {
        tc_access_log_collect(out);
    }
    if (awaits_rebuild(s)) {
        return;
    }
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
    if (role == TC_ROLE_FRONTEND) {
        tc_router_collect(out);
        tc_prober_collect(&s->prober, out);
    } else {
        tc_store_metrics_collect(&s->node, out);
        tc_scrubber_collect(&s->scrubber, out);
    }
    if (s->storage.host != NULL) {
        tc_host_collect(s->storage.host, out);
    }
}

/* A frontend stays ready while a shard is down, since it still serves the others. */
static tc_status check_ready(void *context)
{
    server *s = context;
    tc_node_id primaries[TC_SHARDS];
    TC_TRY(tc_certificates_check_valid(&s->process->certificates));
    switch (s->settings->role) {
    case TC_ROLE_FRONTEND:
        TC_TRY(tc_cluster_primaries(s->cluster, primaries));
        return tc_prober_check(&s->prober);
    case TC_ROLE_STORAGE:
        return s->storage.host != NULL
                   ? tc_host_check_ready(s->storage.host)
                   : TC_FAIL(TC_ERR_UNAVAILABLE,
                             awaits_rebuild(s)
                                 ? "its data is damaged, and it waits for the other copies"
                                 : "the node has not joined the cluster");
    default:
        return s->node.backend.check(&s->node.backend, true);
    }
}

static tc_status start_monitor(server *s)
{
    tc_monitor_options options = {s->settings->metrics, collect, check_ready, s};
    return options.address != NULL ? tc_monitor_start(&options, &s->monitor) : TC_OK;
}

/* ---- Running ---- */

/* The admission list is reread here, so that no call waits for a file. */
static void refresh_admission(server *s)
{
    bool changed;
    if (tc_admission_refresh(s->process->admission, &changed) != TC_OK) {
        TC_LOG(TC_LOG_WARN, "keeping the previous admission list",
               TC_LOG_TEXT("error", tc_last_error()));
    } else if (changed) {
        TC_LOG(TC_LOG_INFO, "reloaded the admission list", TC_LOG_TEXT("file", s->settings->admit));
    }
}

static tc_status use_certificates(void *context, const tc_certificate_set *set)
{
    server *s = context;
    const tc_rpc_credentials *inner = set->for_cluster.tls;
    if (s->settings->role == TC_ROLE_STORAGE) {
        TC_TRY(
            tc_storage_role_check(s->settings->listen, &s->settings->storage, &set->for_cluster));
    }
    if (s->frontend != NULL && set->for_clients.certificate.len > 0) {
        tc_frontend_renew(s->frontend, &set->for_clients);
    }
    if (s->storage.service != NULL && inner != NULL) {
        tc_rpc_server_renew(tc_service_server(s->storage.service), inner);
    }
    if (inner != NULL && tc_cluster_renew(s->cluster, inner) != TC_OK) {
        TC_LOG(TC_LOG_ERROR, "some calls still use the previous certificates",
               TC_LOG_TEXT("error", tc_last_error()));
    }
    return TC_OK;
}

/* Takes up changed files, and waits for the next tick. False once the server is to stop. */
static bool tick(server *s)
{
    process *p = s->process;
    refresh_admission(s);
    tc_certificates_refresh(&p->certificates, use_certificates, s);
    tc_access_log_follow(p->access_log);
    p->is_stopping |=
        sigtimedwait(&p->stop_signals, NULL, &(struct timespec){.tv_nsec = TICK_NS}) >= 0;
    return !p->is_stopping;
}

/* Until it is told to stop, or it should rebuild. Then `address` is where the cluster knows it. */
static tc_status serve(server *s, tc_buf *address)
{
    TC_TRY(start_role(s));
    TC_TRY(start_monitor(s));
    TC_LOG(TC_LOG_INFO, "listening",
           TC_LOG_TEXT("address", s->frontend != NULL ? tc_frontend_address(s->frontend)
                                                      : tc_buf_text(&s->storage.listening)));
    address->len = 0;
    tc_buf_put(address, tc_buf_view(&s->storage.advertised));
    do {
        if (s->settings->role == TC_ROLE_STORAGE) {
            TC_TRY(tc_storage_role_tick(&s->storage));
            tc_storage_role_drop_set_aside(&s->storage);
        }
    } while (!tc_storage_role_should_rebuild(&s->storage, &s->process->witnesses) && tick(s));
    return TC_OK;
}

/* For a node that cannot open its data. TC_ERR_UNAVAILABLE if it is told to stop first. */
static tc_status await_turn(server *s, const char *address)
{
    tc_status status = tc_cluster_follow(s->cluster, 0, NULL, NULL);
    TC_THEN(status, tc_witness_search_start(&s->storage.search, s->cluster, address));
    TC_THEN(status, start_monitor(s));
    TC_TRY(status);
    for (bool is_first = true;; is_first = false) {
        tc_witnesses witnesses = tc_witness_search_result(&s->storage.search);
        status = tc_rebuild_claim(s->cluster, address, &witnesses);
        if (status != TC_ERR_UNAVAILABLE && status != TC_ERR_CONFLICT) {
            return status;
        }
        if (is_first) {
            TC_LOG(TC_LOG_WARN, "cannot replace the damaged data yet",
                   TC_LOG_TEXT("error", tc_last_error()));
        }
        if (!tick(s)) {
            return TC_ERR_UNAVAILABLE;
        }
    }
}

/* A node that still works goes back to that if its turn has passed. */
static tc_status rebuild(server *s, const char *address, bool still_works)
{
    TC_TRY(open_cluster(s));
    tc_status status = still_works ? tc_rebuild_claim(s->cluster, address, &s->process->witnesses)
                                   : await_turn(s, address);
    if (status != TC_OK) {
        return still_works || s->process->is_stopping
                   ? TC_OK
                   : TC_FAIL(TC_ERR_IO,
                             "its data is damaged, and %s; timecryptd salvage copies what is sound",
                             tc_last_error());
    }
    TC_TRY(tc_directory_set_aside(s->settings->storage.data));
    tc_counter_add(&s->process->rebuilds, 1);
    TC_LOG(TC_LOG_WARN, "set the damaged data aside, to be copied afresh from the other nodes");
    return TC_OK;
}

static tc_status run_once(server *s, tc_buf *address)
{
    tc_status status = serve(s, address);
    bool is_damaged = tc_is_damage(status);
    char failure[TC_ERROR_BYTES];
    snprintf(failure, sizeof failure, "%s", tc_last_error());
    stop(s);
    if (status != TC_OK && !(is_damaged && s->settings->role == TC_ROLE_STORAGE)) {
        return TC_FAIL(
            status, "%s%s", failure,
            is_damaged ? "; restore a backup, or copy what is sound with timecryptd salvage" : "");
    }
    if (is_damaged) {
        TC_LOG(TC_LOG_ERROR, "found damage in the data directory", TC_LOG_TEXT("error", failure));
    }
    status = s->process->is_stopping ? TC_OK : rebuild(s, tc_buf_text(address), !is_damaged);
    snprintf(failure, sizeof failure, "%s", tc_last_error());
    stop(s);
    return status == TC_OK ? TC_OK : TC_FAIL(status, "%s", failure);
}

static void log_for_grpc(const char *message)
{
    TC_LOG(TC_LOG_WARN, "from gRPC", TC_LOG_TEXT("text", message));
}

tc_status tc_daemon_run(const tc_server_settings *settings)
{
    /* Threads inherit the mask, so only sigtimedwait sees these. */
    process p = {.settings = settings};
    sigemptyset(&p.stop_signals);
    sigaddset(&p.stop_signals, SIGTERM);
    sigaddset(&p.stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &p.stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    tc_rpc_set_logger(log_for_grpc);

    tc_buf address = {0};
    tc_worker trimmer = {0};
    tc_status status = prepare(&p);
    TC_THEN(status, tc_heap_start_trimming(&trimmer));
    if (settings->role == TC_ROLE_STORAGE) {
        TC_THEN(status, tc_storage_role_address(settings->listen, &settings->storage, &address));
    }
    while (status == TC_OK && !p.is_stopping) {
        status = run_once(&(server){&p, .settings = settings}, &address);
    }
    if (status == TC_ERR_INVALID) {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    } else if (status != TC_OK) {
        TC_LOG(TC_LOG_ERROR, "cannot run", TC_LOG_TEXT("error", tc_last_error()));
    }
    tc_worker_stop(&trimmer);
    tc_buf_free(&address);
    tc_access_log_close(p.access_log);
    tc_certificates_free(&p.certificates);
    tc_admission_close(p.admission);
    return status;
}
