#include "server/frontend/frontend.h"

#include "base/address.h"
#include "proto/api.h"
#include "server/frontend/auth.h"
#include "server/frontend/health.h"
#include "server/frontend/traffic.h"

enum {
    RESPONSE_BYTES = 256 * 1024,
    LIST_STREAMS = 4096
};

struct tc_frontend {
    tc_backend *backend;
    tc_rpc_server *server;
    tc_buf address;
    tc_auth auth;
    tc_admission *admission;
};

typedef struct {
    tc_backend *backend;
    tc_admission *admission;
    tc_call *call;
    tc_public_key caller;
    tc_arena arena;
} request;

static tc_status serve_commit(request *r)
{
    tc_commit *commits;
    tc_outcome *outcomes;
    size_t count;
    TC_TRY(tc_api_receive_commits(r->call, &r->arena, &commits, &count));
    TC_TRY(TC_ARENA_NEW(&r->arena, outcomes, count));
    TC_TRY(r->backend->commit(r->backend, &r->caller, commits, count, &r->arena, outcomes));
    tc_traffic_count_commits(outcomes, count);
    return tc_api_send_outcomes(r->call, outcomes, count);
}

/* Gathers items into responses. Once it has failed it stays failed. */
typedef struct {
    tc_sink interface;
    tc_call *call;
    tc_buf response;
    tc_status status;
} responder;

static tc_status send_response(responder *out)
{
    if (out->response.len > 0) {
        TC_THEN(out->status, tc_message_send_packed(out->call, tc_buf_view(&out->response), false));
        out->response.len = 0;
    }
    return out->status;
}

static tc_status put_item(tc_sink *sink, const tc_item *item)
{
    responder *out = (responder *)sink;
    TC_THEN(out->status, tc_api_pack_item(item, &out->response));
    return out->response.len >= RESPONSE_BYTES ? send_response(out) : out->status;
}

static tc_status answer_reads(request *r, tc_session **session, responder *out)
{
    for (;;) {
        tc_read *reads;
        size_t count;
        TC_TRY(tc_api_receive_reads(r->call, &r->arena, &reads, &count));
        if (reads == NULL) {
            return TC_OK;
        }
        int64_t began_us = tc_metrics_now_us();
        /* A call that is kept open must not outlast its caller's admission. */
        TC_TRY(*session == NULL ? r->backend->open_session(r->backend, &r->caller, session)
                                : tc_admission_check(r->admission, &r->caller));
        for (size_t i = 0; i < count; i++) {
            TC_TRY((*session)->read(*session, &reads[i], &out->interface));
        }
        TC_TRY(send_response(out));
        tc_traffic_count_reads(count, began_us);
    }
}

static tc_status serve_read(request *r)
{
    tc_session *session = NULL;
    responder out = {.interface.put = put_item, .call = r->call};
    tc_status status = answer_reads(r, &session, &out);
    if (session != NULL) {
        session->close(session);
    }
    tc_buf_free(&out.response);
    return status;
}

static tc_status serve_list(request *r)
{
    tc_stream_id first;
    tc_stream_ids streams = {0};
    tc_status status = tc_api_receive_list(r->call, &first);
    TC_THEN(status, r->backend->list(r->backend, &r->caller, &first, LIST_STREAMS + 1, &streams));
    const tc_stream_id *next =
        streams.count > LIST_STREAMS ? &streams.items[--streams.count] : NULL;
    TC_THEN(status, tc_api_send_list(r->call, &streams, next));
    TC_VEC_FREE(&streams);
    return status;
}

static tc_status serve_status(tc_backend *backend, tc_call *call)
{
    bool strict;
    TC_TRY(tc_api_receive_status(call, &strict));
    tc_status status = backend->check(backend, strict);
    return tc_api_send_status(call, (tc_outcome){status, status == TC_OK ? "" : tc_last_error()});
}

static tc_status serve_caller(tc_frontend *frontend, tc_call *call, tc_status (*serve)(request *))
{
    request r = {.backend = frontend->backend, .admission = frontend->admission, .call = call};
    tc_status status = tc_auth_caller(&frontend->auth, tc_call_authorization(call), &r.caller);
    if (status != TC_OK) {
        tc_call_refuse(call, TC_REFUSE_UNAUTHENTICATED);
    }
    TC_THEN(status, tc_admission_check(r.admission, &r.caller));
    TC_THEN(status, serve(&r));
    tc_arena_free(&r.arena);
    return status;
}

static tc_status route(tc_frontend *frontend, tc_call *call, tc_traffic_method *counted_as)
{
    static const struct {
        const char *method;
        tc_traffic_method counted_as;
        tc_status (*for_caller)(request *);
        tc_status (*for_anyone)(tc_backend *, tc_call *);
    } routes[] = {
        {TC_METHOD_READ, TC_TRAFFIC_READ, serve_read, NULL},
        {TC_METHOD_COMMIT, TC_TRAFFIC_COMMIT, serve_commit, NULL},
        {TC_METHOD_LIST, TC_TRAFFIC_LIST, serve_list, NULL},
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
    pthread_mutex_init(&made->auth.lock, NULL);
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
    tc_frontend_guards none = {.max_request_bytes = TC_MAX_REQUEST_BYTES};
    return tc_frontend_start_guarded(address, &none, backend, frontend);
}

const char *tc_frontend_address(const tc_frontend *frontend)
{
    return (const char *)frontend->address.data;
}

void tc_frontend_stop(tc_frontend *frontend)
{
    if (frontend != NULL) {
        tc_rpc_server_stop(frontend->server);
        pthread_mutex_destroy(&frontend->auth.lock);
        tc_buf_free(&frontend->address);
        free(frontend);
    }
}
