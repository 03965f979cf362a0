/* http: the gateway's one adapter over libmicrohttpd. Each connection has a thread.
 *
 * A request is shown to `admit` once its headers are in, so a stranger's body is never held.
 * connections.h says when a connection is closed. */
#ifndef TC_CLIENT_GATEWAY_CORE_HTTP_H
#define TC_CLIENT_GATEWAY_CORE_HTTP_H

#include "base/address.h"
#include "client/gateway/core/tls.h"

enum {
    TC_HTTP_MAX_CONNECTIONS = 512,
    TC_HTTP_MAX_HEAD_BYTES = 128 << 10,
    TC_HTTP_MAX_UNSENT_BYTES = 512 << 20 /* of all replies; past it, large ones become a 503 */
};

typedef struct tc_http tc_http;
typedef struct tc_http_request tc_http_request;

/* Zeroed, it is a 200 of JSON. */
typedef struct {
    unsigned code;
    const char *type;
    const char *encoding; /* that the body already has */
    const char *policy;   /* a Content-Security-Policy, in place of one that allows nothing */
    tc_buf body;
} tc_http_reply;

/* After a failure `explain` fills in the reply, whose code may already be set. */
typedef struct {
    tc_status (*admit)(void *context, const tc_http_request *request, tc_http_reply *reply);
    tc_status (*answer)(void *context, const tc_http_request *request, tc_http_reply *reply);
    void (*explain)(const tc_http_request *request, tc_status status, tc_http_reply *reply);
    void (*count)(void *context, const tc_http_request *request, unsigned code);
    void *context;
    tc_gateway_tls *tls; /* it outlives the server; NULL for none */
} tc_http_options;

/* Takes the port, and fills in one of 0. Call tc_http_free whatever this returns. */
TC_MUST_CHECK tc_status tc_http_listen(tc_address *address, tc_http **http);
TC_MUST_CHECK tc_status tc_http_start(tc_http *http, const tc_http_options *options);

/* Stopping waits for the answers under way, and keeps the port. Both accept NULL. */
void tc_http_stop(tc_http *http);
void tc_http_free(tc_http *http);

/* The metrics of its connections and its certificate. */
void tc_http_collect(tc_http *http, tc_buf *out);

const char *tc_http_method(const tc_http_request *request);
const char *tc_http_path(const tc_http_request *request);

/* Both are NULL if there is none. A parameter comes from the URL, or else from a form. */
const char *tc_http_header(const tc_http_request *request, const char *name);
const char *tc_http_parameter(const tc_http_request *request, const char *name);

/* The value number `index` of a parameter that may be repeated; NULL past the last. */
const char *tc_http_parameter_at(const tc_http_request *request, const char *name, size_t index);

/* Has the body read as a form if it says that it is one. Only `admit` may. curl says so of any
 * body, so this is not the default. */
void tc_http_expect_form(const tc_http_request *request);

/* Has a body that names no encoding read as Snappy's block format. Only `admit` may. */
void tc_http_expect_snappy(const tc_http_request *request);

/* Says that the client has shown the token, so that strangers give way before it does. */
void tc_http_trust(const tc_http_request *request);

/* After gzip or Snappy. Its data is never NULL. */
tc_bytes tc_http_body(const tc_http_request *request);

#endif
