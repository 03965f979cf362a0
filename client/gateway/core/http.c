#include "client/gateway/core/http.h"

#include "base/clock.h"
#include "base/socket.h"
#include "base/vec.h"
#include "client/gateway/core/acceptor.h"
#include "client/gateway/core/body.h"

#include <microhttpd.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_FORM_FIELDS = 64,
    SMALL_REPLY_BYTES = 256 << 10
};

struct tc_http {
    tc_http_options options;
    int fd;
    atomic_size_t held_bytes, unsent_bytes;
    struct MHD_Daemon *daemon;
    tc_acceptor *acceptor;
};

/* What a connection has for as long as it lasts. */
typedef struct {
    tc_connection *watched;
    tc_gateway_key_pair *key_pair;
} attachment;

struct tc_http_request {
    struct MHD_Connection *connection;
    tc_connection *watched;
    const char *method, *path;
    bool takes_form, takes_snappy;
    tc_body body;
    uint64_t received_bytes;
    size_t unsent_bytes;
    tc_buf form; /* keys and values in turn, each ending in NUL */
    tc_status status;
    tc_http_reply reply;
};

const char *tc_http_method(const tc_http_request *request)
{
    return request->method;
}

const char *tc_http_path(const tc_http_request *request)
{
    return request->path;
}

const char *tc_http_header(const tc_http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

typedef struct {
    const char *name, *found;
    size_t left; /* to pass over */
} parameter_search;

static enum MHD_Result try_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    parameter_search *search = context;
    if (value != NULL && strcmp(key, search->name) == 0 && search->left-- == 0) {
        search->found = value;
    }
    return search->found == NULL ? MHD_YES : MHD_NO;
}

const char *tc_http_parameter_at(const tc_http_request *request, const char *name, size_t index)
{
    parameter_search search = {name, .left = index};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, try_parameter, &search);
    for (size_t at = 0; search.found == NULL && at < request->form.len;) {
        const char *key = (const char *)request->form.data + at, *value = key + strlen(key) + 1;
        try_parameter(&search, MHD_POSTDATA_KIND, key, value);
        at += (size_t)(value - key) + strlen(value) + 1;
    }
    return search.found;
}

const char *tc_http_parameter(const tc_http_request *request, const char *name)
{
    const char *found =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    return found != NULL ? found : tc_http_parameter_at(request, name, 0);
}

void tc_http_expect_form(const tc_http_request *request)
{
    ((tc_http_request *)request)->takes_form = true;
}

void tc_http_expect_snappy(const tc_http_request *request)
{
    ((tc_http_request *)request)->takes_snappy = true;
}

void tc_http_trust(const tc_http_request *request)
{
    tc_connection_trust(request->watched);
}

tc_bytes tc_http_body(const tc_http_request *request)
{
    return request->body.bytes.len > 0 ? tc_buf_view(&request->body.bytes) : tc_bytes_text("");
}

/* ---- Reading a request ---- */

/* NULL if there was no memory for it. */
static tc_connection *watched_of(struct MHD_Connection *connection)
{
    const attachment *attached =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    return attached != NULL ? attached->watched : NULL;
}

/* The result is the request's first state. */
static void *note_first_line(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context, (void)target;
    tc_connection *watched = watched_of(connection);
    if (watched != NULL) {
        tc_connection_note_first_line(watched, tc_clock_monotonic_ms());
    }
    return NULL;
}

/* A NUL would cut a parameter short without a word. */
static tc_status has_nul(void)
{
    return TC_FAIL(TC_ERR_INVALID, "a parameter has a NUL character");
}

static enum MHD_Result check_argument(void *status, enum MHD_ValueKind kind, const char *key,
                                      size_t key_len, const char *value, size_t value_len)
{
    (void)kind;
    if (strlen(key) != key_len || (value != NULL && strlen(value) != value_len)) {
        *(tc_status *)status = has_nul();
    }
    return MHD_YES;
}

static tc_status add_form_text(const uint8_t *from, const uint8_t *to, tc_buf *form)
{
    size_t start = form->len;
    for (; from < to; from++) {
        if (*from == 0) {
            TC_TRY(has_nul());
        }
        tc_buf_u8(form, *from == '+' ? ' ' : *from);
    }
    tc_buf_u8(form, 0);
    TC_TRY(tc_buf_status(form));
    char *text = (char *)form->data + start;
    size_t len = MHD_http_unescape(text);
    form->len = start + len + 1;
    return strlen(text) == len ? TC_OK : has_nul();
}

static tc_status read_form(tc_bytes body, tc_buf *form)
{
    const uint8_t *at = body.data, *end = at + body.len;
    for (size_t count = 0; at < end; count++) {
        if (count == MAX_FORM_FIELDS) {
            return TC_FAIL(TC_ERR_INVALID, "a form has at most %d fields", MAX_FORM_FIELDS);
        }
        const uint8_t *stop = memchr(at, '&', (size_t)(end - at));
        stop = stop != NULL ? stop : end;
        const uint8_t *equals = memchr(at, '=', (size_t)(stop - at));
        TC_TRY(add_form_text(at, equals != NULL ? equals : stop, form));
        TC_TRY(add_form_text(equals != NULL ? equals + 1 : stop, stop, form));
        at = stop + (stop < end);
    }
    return TC_OK;
}

static tc_status sized(tc_http_request *request, tc_status status)
{
    request->reply.code = status == TC_ERR_LIMIT ? MHD_HTTP_CONTENT_TOO_LARGE : request->reply.code;
    return status;
}

static tc_status decode_body(tc_http_request *request)
{
    static const char form_type[] = "application/x-www-form-urlencoded";
    const char *encoding = tc_http_header(request, "Content-Encoding");
    const char *type = tc_http_header(request, "Content-Type");
    encoding = encoding != NULL ? encoding : request->takes_snappy ? "snappy" : "";
    if (strcasecmp(encoding, "gzip") == 0) {
        TC_TRY(sized(request, tc_body_gunzip(&request->body)));
    } else if (strcasecmp(encoding, "snappy") == 0) {
        TC_TRY(sized(request, tc_body_unsnappy(&request->body)));
    } else if (encoding[0] != '\0' && strcasecmp(encoding, "identity") != 0) {
        request->reply.code = MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
        return TC_FAIL(TC_ERR_INVALID, "a body can be in gzip or snappy, but not in %.40s",
                       encoding);
    }
    return request->takes_form && type != NULL &&
                   strncasecmp(type, form_type, strlen(form_type)) == 0
               ? read_form(tc_http_body(request), &request->form)
               : TC_OK;
}

/* ---- Answering ---- */

static enum MHD_Result respond(const tc_http *http, tc_http_request *request)
{
    tc_http_reply *reply = &request->reply;
    unsigned code = reply->code != 0 ? reply->code : MHD_HTTP_OK;
    http->options.count(http->options.context, request, code);
    tc_connection_enter(request->watched, TC_CONNECTION_SENDING, tc_clock_monotonic_ms());
    const char *const headers[][2] = {
        {"Content-Type", reply->type != NULL ? reply->type : "application/json"},
        {"Content-Encoding", reply->encoding},
        {"Content-Security-Policy",
         reply->policy != NULL ? reply->policy : "default-src 'none'; frame-ancestors 'none'"},
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
        /* Clients choose their dialect by it. */
        {"X-Influxdb-Version", "1.8.0-timecrypt-" TC_VERSION},
        {"Retry-After", reply->code == MHD_HTTP_SERVICE_UNAVAILABLE ? "1" : NULL},
        /* Not Basic, which a browser would remember and send by itself. */
        {"WWW-Authenticate", reply->code == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
    };
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->body.len, reply->body.data, MHD_RESPMEM_MUST_FREE);
    if (response == NULL) {
        return MHD_NO;
    }
    reply->body = (tc_buf){0};
    bool sound = true;
    for (size_t i = 0; i < TC_COUNT(headers); i++) {
        sound &= headers[i][1] == NULL ||
                 MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    }
    sound = sound && MHD_queue_response(request->connection, code, response) == MHD_YES;
    MHD_destroy_response(response);
    return sound ? MHD_YES : MHD_NO;
}

static void settle(const tc_http *http, tc_http_request *request, tc_status status)
{
    request->status = status;
    if (status != TC_OK) {
        tc_body_free(&request->body);
        tc_buf_free(&request->reply.body);
        request->reply =
            (tc_http_reply){.code = request->reply.code >= 400 ? request->reply.code : 0};
        http->options.explain(request, status, &request->reply);
    }
}

/* A refused body is still read and dropped, or the client might see a reset and not the reason.
 * One that is declared too large, or that waits for leave, is refused at once. */
static enum MHD_Result begin(const tc_http *http, tc_http_request *request)
{
    const char *length = tc_http_header(request, "Content-Length");
    uint64_t declared = length != NULL ? strtoull(length, NULL, 10) : 0;
    tc_status status = TC_OK;
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, check_argument,
                                &status);
    TC_THEN(status, http->options.admit(http->options.context, request, &request->reply));
    TC_THEN(status, sized(request, tc_body_check_length(declared)));
    settle(http, request, status);
    return status != TC_OK &&
                   (declared > TC_BODY_MAX_BYTES || tc_http_header(request, "Expect") != NULL)
               ? respond(http, request)
               : MHD_YES;
}

/* A reply is held for as long as its reader takes. */
static tc_status hold_reply(tc_http *http, tc_http_request *request)
{
    size_t len = request->reply.body.len;
    TC_TRY(tc_buf_status(&request->reply.body));
    if (len > SMALL_REPLY_BYTES && http->unsent_bytes > TC_HTTP_MAX_UNSENT_BYTES) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the gateway holds too many unread replies; try again");
    }
    http->unsent_bytes += request->unsent_bytes = len;
    return TC_OK;
}

static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *upload,
                               size_t *upload_bytes, void **state)
{
    (void)version;
    tc_http *http = context;
    tc_http_request *request = *state;
    if (request == NULL) {
        tc_connection *watched = watched_of(connection);
        if (watched == NULL || TC_NEW(request, 1) != TC_OK) {
            return MHD_NO;
        }
        *request = (tc_http_request){connection, watched, method, path,
                                     .body = {.held_bytes = &http->held_bytes}};
        *state = request;
        tc_connection_enter(watched, TC_CONNECTION_BODY, tc_clock_monotonic_ms());
        return begin(http, request);
    }
    if (*upload_bytes > 0) {
        if (request->status == TC_OK) {
            settle(http, request,
                   sized(request, tc_body_add(&request->body, tc_bytes_at(upload, *upload_bytes))));
        }
        tc_connection_note_body(request->watched, *upload_bytes, tc_clock_monotonic_ms());
        request->received_bytes += *upload_bytes;
        *upload_bytes = 0;
        return request->received_bytes <= 8 * TC_BODY_MAX_BYTES ? MHD_YES : MHD_NO;
    }
    if (request->status == TC_OK) {
        tc_connection_enter(request->watched, TC_CONNECTION_ANSWERING, 0);
        tc_status status = decode_body(request);
        TC_THEN(status, http->options.answer(http->options.context, request, &request->reply));
        settle(http, request, TC_THEN(status, hold_reply(http, request)));
    }
    tc_body_free(&request->body);
    return respond(http, request);
}

static void finish(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why)
{
    (void)connection, (void)why;
    tc_http_request *request = *state;
    if (request != NULL) {
        tc_connection_enter(request->watched, TC_CONNECTION_IDLE, tc_clock_monotonic_ms());
        ((tc_http *)context)->unsent_bytes -= request->unsent_bytes;
        tc_body_free(&request->body);
        tc_buf_free(&request->form);
        tc_buf_free(&request->reply.body);
        free(request);
    }
    *state = NULL;
}

/* ---- Connections ---- */

static bool take_socket(void *context, int fd, const struct sockaddr *peer, socklen_t len)
{
    return MHD_add_connection(((tc_http *)context)->daemon, fd, peer, len) == MHD_YES;
}

static attachment *attach(tc_http *http, struct MHD_Connection *connection)
{
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    attachment *attached;
    if (TC_NEW(attached, 1) != TC_OK ||
        (attached->watched = tc_acceptor_enter(http->acceptor, fd)) == NULL) {
        free(attached);
        shutdown(fd, SHUT_RDWR);
        return NULL;
    }
    if (http->options.tls != NULL) {
        attached->key_pair = tc_gateway_tls_attach(
            http->options.tls,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    }
    return attached;
}

/* The library calls it before a connection's thread starts, and after that has ended but before the
 * socket is closed. */
static void follow_connection(void *context, struct MHD_Connection *connection, void **state,
                              enum MHD_ConnectionNotificationCode event)
{
    tc_http *http = context;
    attachment *attached = *state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = attach(http, connection);
    } else if (attached != NULL) {
        tc_acceptor_leave(http->acceptor, attached->watched);
        tc_gateway_key_pair_release(attached->key_pair);
        free(attached);
    }
}

/* The library wants a certificate or a callback for one. Each connection gets its own instead. */
static int find_no_certificate(void)
{
    return -1;
}

tc_status tc_http_listen(tc_address *address, tc_http **http)
{
    TC_TRY(TC_NEW(*http, 1));
    tc_status status = tc_socket_listen("listen", address, &(*http)->fd);
    (*http)->fd = status == TC_OK ? (*http)->fd : -1;
    return status;
}

tc_status tc_http_start(tc_http *http, const tc_http_options *options)
{
    http->options = *options;
    TC_TRY(tc_acceptor_new(TC_HTTP_MAX_CONNECTIONS, &http->acceptor));
    bool tls = options->tls != NULL;
    struct MHD_OptionItem settings[] = {
        /* The acceptor keeps the real limit. */
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)2 * TC_HTTP_MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, TC_CONNECTION_IDLE_MS / 1000, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, 2 * TC_HTTP_MAX_HEAD_BYTES, NULL},
        {tls ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TC_GATEWAY_TLS_PRIORITIES},
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)find_no_certificate},
        {MHD_OPTION_END, 0, NULL},
    };
    http->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
            MHD_USE_NO_LISTEN_SOCKET | (tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, advance, http, MHD_OPTION_NOTIFY_COMPLETED, finish, http,
        MHD_OPTION_NOTIFY_CONNECTION, follow_connection, http, MHD_OPTION_URI_LOG_CALLBACK,
        note_first_line, NULL, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
    return http->daemon != NULL ? tc_acceptor_start(http->acceptor, http->fd, take_socket, http)
                                : TC_FAIL(TC_ERR_IO, "cannot start serving HTTP");
}

void tc_http_stop(tc_http *http)
{
    if (http != NULL && http->daemon != NULL) {
        tc_acceptor_stop(http->acceptor);
        MHD_stop_daemon(http->daemon);
        http->daemon = NULL;
    }
}

void tc_http_free(tc_http *http)
{
    tc_http_stop(http);
    if (http != NULL) {
        tc_acceptor_free(http->acceptor);
        if (http->fd >= 0) {
            close(http->fd);
        }
        free(http);
    }
}

void tc_http_collect(tc_http *http, tc_buf *out)
{
    tc_acceptor_collect(http->acceptor, out);
    if (http->options.tls != NULL) {
        tc_gateway_tls_collect(http->options.tls, out);
    }
}
