#include "client/gateway/routes.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/json.h"
#include "client/gateway/dashboard/dashboard.h"
#include "client/gateway/guard.h"
#include "client/gateway/influxql/route.h"
#include "client/gateway/ingest/influx.h"
#include "client/gateway/monitor.h"
#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/promql/promql.h"
#include "client/gateway/select/pattern.h"

#include <stdio.h>

enum {
    MAX_QUERIES = 4, /* at once, since each may hold a large reply */
    MAX_QUERY_WAIT_MS = 30000
};

enum {
    GET = 1, /* and HEAD */
    POST = 2,
    PUBLIC = 4, /* it needs no token, and so tells nothing of any stream */
    QUERY = 8,
    FORM = 16,
    SNAPPY = 32,
    FOLDER = 64,     /* every path that starts so */
    PROMQL = 128,    /* it fails as Prometheus does */
    WRITES = 256,    /* only for a token that may write */
    ANY_TOKEN = 512, /* it checks for itself what a restricted one may do */
    OWN_TOKEN = 1024 /* not for a restricted one */
};

typedef struct {
    const char *path;
    unsigned traits;
    tc_route_handler *handler;
} route;

static const route routes[] = {
    {"/ping", GET | PUBLIC, tc_influx_ping},
    {"/health", GET | PUBLIC, tc_influx_health},
    {"/write", POST | WRITES, tc_influx_write},
    {"/query", GET | POST | FORM | QUERY | ANY_TOKEN, tc_influxql_query},
    {"/api/v2/write", POST | WRITES, tc_influx_write_v2},
    {"/api/v2/query", GET | POST, tc_influx_flux},

    {"/api/v1/write", POST | WRITES | SNAPPY, tc_prometheus_write},
    {"/api/v1/read", POST | SNAPPY | QUERY, tc_prometheus_read},
    {"/api/v1/prom/write", POST | WRITES | SNAPPY, tc_prometheus_write},
    {"/api/v1/prom/read", POST | SNAPPY | QUERY, tc_prometheus_read},

    {"/api/v1/query", GET | POST | FORM | QUERY | PROMQL, tc_promql_query},
    {"/api/v1/query_range", GET | POST | FORM | QUERY | PROMQL, tc_promql_query_range},
    {"/api/v1/series", GET | POST | FORM | QUERY | PROMQL, tc_promql_series},
    {"/api/v1/labels", GET | POST | FORM | QUERY | PROMQL, tc_promql_labels},
    {TC_PROMQL_LABEL_PATH, GET | POST | FORM | QUERY | PROMQL | FOLDER, tc_promql_label_values},
    {"/api/v1/status/buildinfo", GET | PROMQL, tc_promql_build_information},
    {"/api/v1/metadata", GET | PROMQL, tc_promql_metadata},
    {"/api/v1/query_exemplars", GET | POST | PROMQL, tc_promql_exemplars},
    {"/api/v1/rules", GET | PROMQL, tc_promql_rules},

    {"/metrics", GET | PUBLIC, tc_gateway_metrics},
    {"/readyz", GET | PUBLIC, tc_gateway_readiness},

    {"/", GET | PUBLIC, tc_dashboard_page},
    {"/assets/", GET | PUBLIC | FOLDER, tc_dashboard_page},
    {"/dashboard/streams", GET | QUERY, tc_dashboard_streams},
    {"/dashboard/stream", GET | QUERY, tc_dashboard_stream},
    {"/dashboard/series", GET | QUERY, tc_dashboard_chart},
    {"/dashboard/people", GET | QUERY | OWN_TOKEN, tc_dashboard_people},
    {"/dashboard/grants", GET | QUERY | OWN_TOKEN, tc_dashboard_grants},
    {"/dashboard/grant", POST | FORM | OWN_TOKEN, tc_dashboard_grant},
    {"/dashboard/revoke", POST | FORM | OWN_TOKEN, tc_dashboard_revoke},
    {"/dashboard/contact", POST | FORM | OWN_TOKEN, tc_dashboard_contact},
    {"/dashboard/group", POST | FORM | OWN_TOKEN, tc_dashboard_group},
};

/* The last one stands for any other. */
static const unsigned counted_codes[] = {200, 204, 400, 401, 403, 404, 405,
                                         413, 415, 422, 502, 503, 0};

/* Likewise, the last row is for paths that do not exist. */
static tc_counter requests[TC_COUNT(routes) + 1][TC_COUNT(counted_codes)];

static const route *find_route(const tc_http_request *request)
{
    for (size_t i = 0; i < TC_COUNT(routes); i++) {
        size_t len = strlen(routes[i].path) + !(routes[i].traits & FOLDER);
        if (strncmp(routes[i].path, tc_http_path(request), len) == 0) {
            return &routes[i];
        }
    }
    return NULL;
}

static tc_status authorize(tc_routes *routing, const route *found, const tc_http_request *request,
                           tc_token_scope *scope, tc_http_reply *reply)
{
    scope->is_restricted = scope->writes = false;
    if (found->traits & PUBLIC) {
        return TC_OK;
    }
    if (tc_guard_check_token(request, &routing->token, &routing->restricted, scope) != TC_OK) {
        reply->code = 401;
        return TC_ERR_DENIED;
    }
    if (scope->is_restricted && found->traits & OWN_TOKEN) {
        return TC_FAIL(TC_ERR_DENIED, "a restricted token cannot see or change what is shared");
    }
    return !scope->is_restricted || found->traits & ANY_TOKEN ||
                   scope->writes == ((found->traits & WRITES) != 0)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "this token can only %s", scope->writes ? "write" : "read");
}

static tc_status admit(void *context, const tc_http_request *request, tc_http_reply *reply)
{
    const tc_routes *routing = context;
    const route *found = find_route(request);
    const char *method = tc_http_method(request);
    unsigned asked = strcmp(method, "POST") == 0                                 ? POST
                     : strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 ? GET
                                                                                 : 0;
    TC_TRY(tc_guard_check_origin(request, routing->tls, found != NULL && found->traits & PUBLIC));
    if (found == NULL) {
        return TC_FAIL(
            TC_ERR_NOT_FOUND,
            "there is no such path; the gateway has /write, /api/v2/write, /query, /ping, "
            "/api/v1/write, /api/v1/read, /api/v1/query, /metrics, /readyz and a dashboard at /");
    }
    if ((found->traits & asked) == 0) {
        reply->code = 405;
        return TC_FAIL(TC_ERR_INVALID, "use %s for %s", found->traits & POST ? "POST" : "GET",
                       found->path);
    }
    tc_token_scope scope;
    TC_TRY(authorize(context, found, request, &scope, reply));
    if (!(found->traits & PUBLIC)) {
        tc_http_trust(request);
    }
    if (found->traits & FORM) {
        tc_http_expect_form(request);
    }
    if (found->traits & SNAPPY) {
        tc_http_expect_snappy(request);
    }
    return TC_OK;
}

static tc_status take_turn(tc_routes *routing)
{
    int64_t deadline_ms = tc_clock_monotonic_ms() + MAX_QUERY_WAIT_MS;
    pthread_mutex_lock(&routing->lock);
    while (routing->queries == MAX_QUERIES &&
           tc_condition_wait(&routing->freed, &routing->lock, deadline_ms)) {
    }
    bool has_turn = routing->queries < MAX_QUERIES;
    routing->queries += has_turn;
    pthread_mutex_unlock(&routing->lock);
    return has_turn
               ? TC_OK
               : TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway is busy with other queries; try again");
}

static tc_status answer(void *context, const tc_http_request *request, tc_http_reply *reply)
{
    tc_routes *routing = context;
    const route *found = find_route(request);
    tc_token_scope scope;
    TC_TRY(authorize(routing, found, request, &scope, reply));
    tc_services services = routing->services;
    services.pattern = scope.is_restricted ? scope.pattern : NULL;
    services.only_writes = scope.writes;
    if (found->traits & QUERY) {
        TC_TRY(take_turn(routing));
    }
    tc_pattern_begin_request();
    tc_status status = found->handler(&services, request, reply);
    /* The cause of an outage is shared among requests, and may name another stream. */
    if (scope.is_restricted && (status == TC_ERR_UNAVAILABLE || status == TC_ERR_VERIFY)) {
        tc_error_set("%s; the gateway's /readyz and its own token give the details",
                     status == TC_ERR_VERIFY
                         ? "an answer of the server failed verification"
                         : "the request timed out, or the server is unavailable");
    }
    if (found->traits & QUERY) {
        pthread_mutex_lock(&routing->lock);
        routing->queries--;
        pthread_cond_signal(&routing->freed);
        pthread_mutex_unlock(&routing->lock);
    }
    return status;
}

/* Never 429, for which collectors drop their batch. */
static unsigned code_of(tc_status status)
{
    switch (status) {
    case TC_ERR_INVALID:
    case TC_ERR_LIMIT:
    case TC_ERR_INCOMPLETE:
        return 400;
    case TC_ERR_DENIED:
        return 403;
    case TC_ERR_NOT_FOUND:
        return 404;
    case TC_ERR_VERIFY:
    case TC_ERR_FORMAT:
        return 502;
    default:
        /* Trying again does not mend damage. */
        return tc_is_data_damage(status) ? 502 : 503;
    }
}

static void explain(const tc_http_request *request, tc_status status, tc_http_reply *reply)
{
    reply->code = reply->code != 0 ? reply->code : code_of(status);
    tc_json json;
    tc_json_open(&reply->body, &json);
    tc_json_begin_object(&json, NULL);
    if (strncmp(tc_http_path(request), "/api/v2/", 8) == 0) {
        tc_json_text(&json, "code",
                     reply->code == 401   ? "unauthorized"
                     : reply->code == 403 ? "forbidden"
                     : reply->code == 404 ? "not found"
                     : reply->code == 413 ? "request too large"
                     : reply->code >= 500 ? "unavailable"
                                          : "invalid");
        tc_json_text(&json, "message", tc_last_error());
    } else {
        const route *found = find_route(request);
        if (found != NULL && found->traits & PROMQL) {
            tc_json_text(&json, "status", "error");
            tc_json_text(&json, "errorType",
                         reply->code == 422   ? "execution"
                         : reply->code == 404 ? "not_found"
                         : reply->code == 503 ? "unavailable"
                         : reply->code >= 500 ? "internal"
                                              : "bad_data");
        }
        tc_json_text(&json, "error", tc_last_error());
    }
    tc_json_end(&json);
    tc_json_close(&json);
    tc_buf_u8(&reply->body, '\n');
}

static void count(void *context, const tc_http_request *request, unsigned code)
{
    (void)context;
    const route *found = find_route(request);
    size_t column = 0;
    while (counted_codes[column] != code && counted_codes[column] != 0) {
        column++;
    }
    tc_counter_add(&requests[found != NULL ? (size_t)(found - routes) : TC_COUNT(routes)][column],
                   1);
}

void tc_routes_collect(void *unused, tc_buf *out)
{
    (void)unused;
    static const char name[] = "timecrypt_gateway_requests_total";
    tc_metrics_describe(out, name, "counter", "Requests that have been answered.");
    for (size_t row = 0; row < TC_COUNT(requests); row++) {
        for (size_t column = 0; column < TC_COUNT(counted_codes); column++) {
            char labels[96], code[16] = "other";
            double value = tc_counter_value(&requests[row][column]);
            if (value == 0) {
                continue;
            }
            if (counted_codes[column] != 0) {
                snprintf(code, sizeof code, "%u", counted_codes[column]);
            }
            snprintf(labels, sizeof labels, "route=\"%s\",code=\"%s\"",
                     row < TC_COUNT(routes) ? routes[row].path : "other", code);
            tc_metrics_sample(out, name, labels, value);
        }
    }
}

void tc_routes_attach(tc_routes *routing, tc_http_options *options)
{
    pthread_mutex_init(&routing->lock, NULL);
    pthread_cond_init(&routing->freed, NULL);
    options->admit = admit;
    options->answer = answer;
    options->explain = explain;
    options->count = count;
    options->context = routing;
}
