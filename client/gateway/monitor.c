#include "client/gateway/monitor.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/worker.h"
#include "client/gateway/core/log.h"
#include "client/gateway/ingest/write_request.h"

enum {
    /* The server's answer is used for this long, however many strangers ask. */
    FRESH_MS = 1000,
    /* Within the time for which health checks usually wait. */
    ANSWER_MS = 2000
};

struct tc_gateway_monitor {
    tc_client *client;
    tc_spool *spool;
    tc_http *http;
    tc_metrics_collector *collect_requests;
    tc_worker worker; /* it asks the server, which can take as long as the client's timeout */

    pthread_mutex_t lock;
    pthread_cond_t answered;
    bool is_asking;
    int64_t asked_ms, fresh_until_ms;
    tc_status answer;
};

/* ---- Asking the server. Without writes, nothing else would show how it is. ---- */

static int64_t ask_server(void *context)
{
    tc_gateway_monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    if (monitor->is_asking) {
        pthread_mutex_unlock(&monitor->lock);
        tc_status answer = tc_client_check(monitor->client, false);
        pthread_mutex_lock(&monitor->lock);
        if (answer != TC_OK && answer != monitor->answer) {
            TC_GATEWAY_LOG("the server takes no writes: %s", tc_last_error());
        }
        monitor->answer = answer;
        monitor->fresh_until_ms = tc_clock_monotonic_ms() + FRESH_MS;
        monitor->is_asking = false;
        pthread_cond_broadcast(&monitor->answered);
    }
    pthread_mutex_unlock(&monitor->lock);
    return TC_UNTIL_WOKEN_MS;
}

static tc_status check_server(tc_gateway_monitor *monitor)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    pthread_mutex_lock(&monitor->lock);
    if (!monitor->is_asking && now_ms >= monitor->fresh_until_ms) {
        monitor->is_asking = true;
        monitor->asked_ms = now_ms;
        tc_worker_wake(&monitor->worker);
    }
    while (monitor->is_asking &&
           tc_condition_wait(&monitor->answered, &monitor->lock, monitor->asked_ms + ANSWER_MS)) {
    }
    tc_status answer = monitor->is_asking ? TC_ERR_UNAVAILABLE : monitor->answer;
    pthread_mutex_unlock(&monitor->lock);
    return answer;
}

tc_status tc_gateway_monitor_start(tc_client *client, tc_spool *spool, tc_http *http,
                                   tc_metrics_collector *collect_requests,
                                   tc_gateway_monitor **monitor)
{
    TC_TRY(TC_NEW(*monitor, 1));
    **monitor = (tc_gateway_monitor){client,
                                     spool,
                                     http,
                                     collect_requests,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .answered = PTHREAD_COND_INITIALIZER};
    return tc_worker_start(&(*monitor)->worker, ask_server, *monitor);
}

void tc_gateway_monitor_stop(tc_gateway_monitor *monitor)
{
    if (monitor != NULL) {
        tc_worker_stop(&monitor->worker);
        free(monitor);
    }
}

/* ---- Readiness ---- */

static const char *describe_failure(tc_status failure)
{
    switch (failure) {
    case TC_OK:
        return NULL;
    case TC_ERR_UNAVAILABLE:
        return "writes do not reach the server: it is unavailable";
    case TC_ERR_NO_SPACE:
        return "writes do not reach the server: its disk is full";
    case TC_ERR_DENIED:
        return "writes do not reach the server: it does not admit this identity";
    case TC_ERR_VERIFY:
        return "writes do not reach the server: its answers fail verification, as after a rollback";
    default:
        return "writes do not reach the server: the gateway's log says why";
    }
}

/* NULL if it is ready. */
static const char *find_obstacle(tc_gateway_monitor *monitor, const tc_spool_facts *spool,
                                 const tc_write_queue_facts *writes)
{
    if (spool->is_full) {
        return "the spool is full";
    }
    if (spool->is_failing) {
        return "the spool cannot be written";
    }
    if (writes->failure != TC_OK) {
        return describe_failure(writes->failure);
    }
    return writes->is_stuck ? "the spool is stuck: no write has left it for a minute"
                            : describe_failure(check_server(monitor));
}

tc_status tc_gateway_readiness(const tc_services *services, const tc_http_request *request,
                               tc_http_reply *reply)
{
    (void)request;
    tc_spool_facts spool = tc_spool_inspect(services->monitor->spool);
    tc_write_queue_facts writes = tc_write_queue_inspect(services->write_queue);
    const char *obstacle = find_obstacle(services->monitor, &spool, &writes);
    reply->code = obstacle == NULL ? 200 : 503;
    reply->type = "text/plain; charset=utf-8";
    tc_buf_printf(&reply->body, "%s\n", obstacle == NULL ? "ready" : obstacle);
    return TC_OK;
}

/* ---- Metrics ---- */

tc_status tc_gateway_metrics(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    (void)request;
    tc_gateway_monitor *monitor = services->monitor;
    tc_spool_facts spool = tc_spool_inspect(monitor->spool);
    tc_write_queue_facts writes = tc_write_queue_inspect(services->write_queue);
    const struct {
        const char *name, *type, *help;
        double value;
    } metrics[] = {
        {"timecrypt_gateway_ready", "gauge", "1 if /readyz is 200.",
         find_obstacle(monitor, &spool, &writes) == NULL},
        {"timecrypt_gateway_points_written_total", "counter", "Points that the server has stored.",
         (double)writes.written_points},
        {"timecrypt_gateway_points_refused_total", "counter",
         "Points that their streams have refused for good.", (double)writes.refused_points},
        {"timecrypt_gateway_lines_refused_total", "counter",
         "Lines and Prometheus's items that were invalid.", tc_write_request_skipped_items()},
        {"timecrypt_gateway_writes_set_aside_total", "counter",
         "Writes whose refused points are in a kept file.", (double)writes.writes_set_aside},
        {"timecrypt_gateway_spool_bytes", "gauge", "The spool's size, with its kept files.",
         (double)spool.bytes},
        {"timecrypt_gateway_spool_limit_bytes", "gauge", "The most that it holds; 0 without one.",
         (double)spool.max_bytes},
        {"timecrypt_gateway_spool_files", "gauge", "Files of writes that wait for the server.",
         (double)spool.files},
        {"timecrypt_gateway_spool_kept_files", "gauge", "Files with refused or lost writes.",
         (double)spool.kept_files},
        {"timecrypt_gateway_spool_lag_seconds", "gauge", "The age of the oldest write that waits.",
         (double)spool.lag_ns / TC_NS_PER_S},
        {"timecrypt_gateway_spool_losses_total", "counter",
         "Files that were damaged, cut short or missing.", (double)spool.losses},
        {"timecrypt_gateway_streams", "gauge", "Streams that the gateway has open.",
         (double)tc_stream_cache_count(services->cache)},
    };
    reply->type = "text/plain; version=0.0.4; charset=utf-8";
    for (size_t i = 0; i < TC_COUNT(metrics); i++) {
        tc_metrics_single(&reply->body, metrics[i].name, metrics[i].type, metrics[i].help,
                          metrics[i].value);
    }
    monitor->collect_requests(NULL, &reply->body);
    tc_http_collect(monitor->http, &reply->body);
    tc_metrics_process(&reply->body);
    return TC_OK;
}
