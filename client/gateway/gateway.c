#include "client/gateway/gateway.h"

#include "base/heap.h"
#include "client/gateway/core/log.h"
#include "client/gateway/ingest/series_pool.h"
#include "client/gateway/ingest/write_queue.h"
#include "client/gateway/monitor.h"
#include "client/gateway/retention_worker.h"
#include "client/gateway/routes.h"

struct tc_gateway {
    tc_routes routing;
    tc_spool *spool;
    tc_retention_worker *retention_worker;
    tc_gateway_tls *tls;
    tc_http *http;
    tc_worker trimmer;
};

static tc_status open_spool(const tc_gateway_options *options, tc_spool **spool)
{
    tc_status status =
        tc_spool_open(options->client, options->spool_directory, options->spool_bytes, spool);
    if (status == TC_ERR_EXISTS) {
        TC_GATEWAY_LOG("%s, so this one has no spool; give it one with --spool", tc_last_error());
        return TC_OK;
    }
    return status;
}

tc_status tc_gateway_start(tc_gateway_options *options, tc_gateway **gateway)
{
    TC_TRY(TC_NEW(*gateway, 1));
    if (options->certificate == NULL && !tc_address_is_loopback(&options->address)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "beyond loopback the gateway needs --tls-cert and --tls-key, since it "
                       "sends and takes plaintext; timecrypt certs makes them");
    }
    tc_gateway *made = *gateway;
    tc_services *services = &made->routing.services;
    if (options->certificate != NULL) {
        TC_TRY(tc_gateway_tls_open(options->certificate, options->key, &made->tls));
    }
    tc_http_options http = {.tls = made->tls};
    made->routing = (tc_routes){
        {options->client, .id = options->id},
        tc_credential_of(tc_bytes_text(options->token)),
        {options->client, .path = options->tokens_path, .lock = PTHREAD_MUTEX_INITIALIZER},
        .tls = options->certificate != NULL};
    tc_routes_attach(&made->routing, &http);
    TC_TRY(tc_http_listen(&options->address, &made->http));
    TC_TRY(open_spool(options, &made->spool));
    TC_TRY(tc_stream_cache_new(options->client, options->new_streams, options->max_streams,
                               &services->cache));
    TC_TRY(tc_write_queue_start(options->client, services->cache, made->spool,
                                &services->write_queue));
    TC_TRY(tc_series_pool_new(&services->series_pool));
    TC_TRY(tc_gateway_monitor_start(options->client, made->spool, made->http, tc_routes_collect,
                                    &services->monitor));
    TC_TRY(tc_http_start(made->http, &http));
    TC_TRY(tc_heap_start_trimming(&made->trimmer));
    return tc_retention_worker_start(services, &made->retention_worker);
}

void tc_gateway_stop(tc_gateway *gateway)
{
    if (gateway == NULL) {
        return;
    }
    /* The port is freed last, so that a successor finds the spool free too. */
    tc_http_stop(gateway->http);
    tc_worker_stop(&gateway->trimmer);
    /* What is still under way is in the spool or was never acknowledged, so do not wait for it. */
    if (gateway->routing.services.client != NULL) {
        tc_client_set_timeout(gateway->routing.services.client, 1);
    }
    tc_gateway_monitor_stop(gateway->routing.services.monitor);
    tc_retention_worker_stop(gateway->retention_worker);
    tc_write_queue_stop(gateway->routing.services.write_queue);
    tc_stream_cache_free(gateway->routing.services.cache);
    tc_series_pool_free(gateway->routing.services.series_pool);
    tc_spool_close(gateway->spool);
    tc_tokens_free(&gateway->routing.restricted.tokens);
    tc_http_free(gateway->http);
    tc_gateway_tls_close(gateway->tls);
    free(gateway);
}
