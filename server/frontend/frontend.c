#include "server/frontend/frontend.h"

#include "base/address.h"
#include "proto/api/infer.h"
#include "server/frontend/auth.h"
#include "server/frontend/health.h"
#include "server/frontend/requests.h"
#include "server/frontend/traffic.h"

struct tc_frontend {
    tc_backend *backend;
    tc_rpc_server *server;
    tc_buf address;
    tc_auth auth;
    tc_admission *admission;
    tc_access_log *access_log;
    tc_inference_service inference;
};

static tc_status serve_status(tc_backend *backend, tc_call *call)
{
    bool strict;
    TC_TRY(tc_api_receive_status(call, &strict));
    tc_status status = backend->check(backend, strict);
    return tc_api_send_status(call, (tc_outcome){status, status == TC_OK ? "" : tc_last_error()});
}

static tc_status serve_caller(tc_frontend *frontend, tc_call *call,
                              tc_status (*serve)(tc_request *))
{
    tc_signed_token signed_token = {0};
    tc_request r = {.backend = frontend->backend,
                    .admission = frontend->admission,
                    .auth = &frontend->auth,
                    .signed_token = &signed_token,
                    .inference = &frontend->inference,
                    .call = call};
    tc_status status = tc_auth_caller(&frontend->auth, tc_call_authorization(call), &signed_token);
    r.caller = signed_token.token.caller;
    if (status == TC_ERR_DENIED) {
        tc_call_refuse(call, TC_REFUSE_UNAUTHENTICATED);
    }
    r.accesses = (tc_accesses){frontend->access_log, .caller = &r.caller};
    if (status == TC_OK && (status = tc_admission_check(r.admission, &r.caller)) != TC_OK) {
        tc_accesses_add(&r.accesses, "call", NULL, status);
        tc_accesses_write(&r.accesses);
    }
    TC_THEN(status, serve(&r));
    tc_arena_free(&r.arena);
    return status;
}

static tc_status route(tc_frontend *frontend, tc_call *call, tc_traffic_method *counted_as)
{
    static const struct {
        const char *method;
        tc_traffic_method counted_as;
        tc_status (*for_caller)(tc_request *);
        tc_status (*for_anyone)(tc_backend *, tc_call *);
    } routes[] = {
        {TC_METHOD_READ, TC_TRAFFIC_READ, tc_request_read, NULL},
        {TC_METHOD_COMMIT, TC_TRAFFIC_COMMIT, tc_request_commit, NULL},
        {TC_METHOD_LIST, TC_TRAFFIC_LIST, tc_request_list, NULL},
        {TC_METHOD_INFER, TC_TRAFFIC_INFER, tc_request_infer, NULL},
        {TC_METHOD_STATUS, TC_TRAFFIC_STATUS, NULL, serve_status},
        {TC_METHOD_HEALTH_CHECK, TC_TRAFFIC_HEALTH_CHECK, NULL, tc_health_check},
        {TC_METHOD_HEALTH_WATCH, TC_TRAFFIC_HEALTH_WATCH, NULL, tc_health_watch},
    };
    for (size_t i = 0; i < TC_COUNT(routes); i++) {
        if (tc_bytes_equal(tc_call_method(call), tc_bytes_text(routes[i].method))) {
            *counted_as = routes[i].counted_as;
            return routes[i].for_caller != NULL ? serve_caller(frontend, call, routes[i].for_caller)
                                                : routes[i].for_anyone(frontend->backend, call);
        }
    }
    tc_call_refuse(call, TC_REFUSE_UNIMPLEMENTED);
    return TC_FAIL(TC_ERR_INVALID, "this server has no such method");
}

static tc_status dispatch(void *context, tc_call *call)
{
    int64_t began_us = tc_metrics_now_us();
    tc_traffic_method method = TC_TRAFFIC_UNKNOWN;
    tc_status status = route(context, call, &method);
    tc_traffic_count_call(method, status, began_us);
    return status;
}

tc_status tc_frontend_check_address(const char *address, bool has_tls, bool has_admission)
{
    tc_address parsed;
    TC_TRY(tc_address_parse(tc_bytes_text(address), &parsed));
    if (tc_address_is_loopback(&parsed) || (has_tls && has_admission)) {
        return TC_OK;
    }
    return TC_FAIL(TC_ERR_INVALID, "refusing to listen on %s: beyond loopback it needs %s%s%s",
                   address, has_tls ? "" : "TLS (--tls-cert and --tls-key; see timecrypt certs)",
                   has_tls || has_admission ? "" : " and ",
                   has_admission ? "" : "an admission list (--admit)");
}

tc_status tc_frontend_start_guarded(const char *address, const tc_frontend_guards *guards,
                                    tc_backend *backend, tc_frontend **frontend)
{
    tc_address parsed;
    TC_TRY(tc_frontend_check_address(address, guards->tls != NULL, guards->admission != NULL));
    TC_TRY(tc_address_parse(tc_bytes_text(address), &parsed));
    TC_TRY(TC_NEW(*frontend, 1));
    tc_frontend *made = *frontend;
    made->backend = backend;
    made->admission = guards->admission;
    made->access_log = guards->access_log;
    made->auth.admission = guards->admission;
    made->auth.keys.backend = backend;
    tc_inference_service_init(&made->inference, guards->inference_threads);
    pthread_mutex_init(&made->auth.lock, NULL);
    pthread_mutex_init(&made->auth.keys.lock, NULL);
    tc_rpc_listener listener = {.address = address, .max_request_bytes = guards->max_request_bytes};
    if (guards->tls != NULL) {
        listener.certificate = (const char *)guards->tls->certificate.data;
        listener.key = (const char *)guards->tls->key.data;
        made->auth.audiences = &guards->tls->audiences;
    }
    tc_status status = tc_rpc_server_start(&listener, dispatch, made, &made->server, &parsed.port);
    tc_address_format(&parsed, &made->address);
    TC_THEN(status, tc_buf_status(&made->address));
    if (status != TC_OK) {
        tc_frontend_stop(made);
        *frontend = NULL;
    }
    return status;
}

tc_status tc_frontend_start(const char *address, tc_backend *backend, tc_frontend **frontend)
{
    tc_frontend_guards none = {.max_request_bytes = TC_MAX_REQUEST_BYTES, .inference_threads = 1};
    return tc_frontend_start_guarded(address, &none, backend, frontend);
}

void tc_frontend_renew(tc_frontend *frontend, const tc_tls *tls)
{
    pthread_mutex_lock(&frontend->auth.lock);
    frontend->auth.audiences = &tls->audiences;
    pthread_mutex_unlock(&frontend->auth.lock);
    tc_rpc_server_renew(frontend->server,
                        &(tc_rpc_credentials){NULL, (const char *)tls->certificate.data,
                                              (const char *)tls->key.data});
}

const char *tc_frontend_address(const tc_frontend *frontend)
{
    return (const char *)frontend->address.data;
}

tc_rpc_server *tc_frontend_server(tc_frontend *frontend)
{
    return frontend->server;
}

void tc_frontend_stop(tc_frontend *frontend)
{
    if (frontend != NULL) {
        tc_rpc_server_stop(frontend->server);
        tc_inference_service_free(&frontend->inference);
        pthread_mutex_destroy(&frontend->auth.lock);
        pthread_mutex_destroy(&frontend->auth.keys.lock);
        tc_buf_free(&frontend->address);
        free(frontend);
    }
}
