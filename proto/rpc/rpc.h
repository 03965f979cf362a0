/* rpc: the one adapter over gRPC's C core, as blocking calls that carry byte strings.
 *
 * Every wait has a timeout, after which the call is cancelled. Any number of threads may share a
 * channel; one at a time may use a call. */
#ifndef TC_PROTO_RPC_RPC_H
#define TC_PROTO_RPC_RPC_H

#include "base/bytes.h"

#define TC_RPC_MAX_MESSAGE_BYTES ((size_t)4 << 20)
#define TC_RPC_DEFAULT_MAX_CALLS 256
#define TC_RPC_DEFAULT_BUDGET_BYTES ((size_t)512 << 20)

typedef struct tc_call tc_call;

/* Takes gRPC's own messages, which would otherwise go to standard error. Before any other call. */
typedef void tc_rpc_logger(const char *message);
void tc_rpc_set_logger(tc_rpc_logger *logger);

/* Sends a message. With `last`, a client also says that it has no more; a server sends the
 * message with its status, in tc_call's last step. */
TC_MUST_CHECK tc_status tc_call_send(tc_call *call, tc_bytes message, bool last);

/* Waits for a message, which lasts until the next receive. Sets `ended` instead if the peer has
 * finished; a client fails with the call's status if that is not OK. */
TC_MUST_CHECK tc_status tc_call_receive(tc_call *call, tc_bytes *message, bool *ended);

/* Makes running and later sends and receives fail with TC_ERR_UNAVAILABLE. Any thread may call it,
 * until the call is freed or its handler returns. */
void tc_call_cancel(tc_call *call);

/* For each later send and receive. A server's calls start with 30 s. Returns the former one. */
int64_t tc_call_set_timeout(tc_call *call, int64_t timeout_ms);

/* TC_ERR_LIMIT if this is a server's call, and it takes no request that large. */
TC_MUST_CHECK tc_status tc_call_check_size(const tc_call *call, size_t request_bytes);

/* Says how much memory a server's call holds for its request, besides the last message received.
 * TC_ERR_UNAVAILABLE if that is past the listener's budget; the call then counts as holding none.
 */
TC_MUST_CHECK tc_status tc_call_hold(tc_call *call, size_t bytes);

/* Frees the last message received. */
void tc_call_drop_message(tc_call *call);

/* ---- Clients ---- */

typedef struct tc_channel tc_channel;

/* With `tls`, the server's certificate must name the address's host and chain to `roots`, which
 * is PEM, or NULL for the system's. */
TC_MUST_CHECK tc_status tc_channel_open(const char *address, bool tls, const char *roots,
                                        tc_channel **channel);

typedef struct {
    const char *roots, *certificate, *key; /* PEM */
} tc_rpc_credentials;

/* A lasting channel to another member of a cluster, at HOST:PORT or unix:PATH, with mutual TLS, or
 * in plaintext if `tls` is NULL. Its listener must be `inner`.
 *
 * Calls fail with TC_ERR_UNAVAILABLE about 3 s after the peer falls silent, and at once while it
 * is known to be away. The channel reconnects within about 0.5 s of its return. */
TC_MUST_CHECK tc_status tc_channel_open_inner(const char *address, const tc_rpc_credentials *tls,
                                              tc_channel **channel);

/* The same for etcd, which drops clients that ping often: only timeouts notice a silent peer. */
TC_MUST_CHECK tc_status tc_channel_open_etcd(const char *address, const tc_rpc_credentials *tls,
                                             tc_channel **channel);

/* Later calls use a new connection, with these credentials. */
TC_MUST_CHECK tc_status tc_channel_renew(tc_channel *channel, const tc_rpc_credentials *tls);

/* Whether it is still looking up its name, or has yet to get an answer from the address. */
bool tc_channel_is_connecting(tc_channel *channel);

/* Calls that have started go on. */
void tc_channel_close(tc_channel *channel);

/* `authorization` may be NULL. Nothing is sent before the first message. */
TC_MUST_CHECK tc_status tc_call_start(tc_channel *channel, const char *method,
                                      const char *authorization, int64_t timeout_ms,
                                      tc_call **call);

/* Gives a call without authorization one other header, before its first message. `key` must
 * outlast the call. */
void tc_call_set_header(tc_call *call, const char *key, const char *value);

/* For a method that answers with one message. A small last request then also waits for the reply
 * and the status, which costs far less than three steps. */
void tc_call_expect_one_reply(tc_call *call);

/* What has come from the server itself, as opposed to gRPC or a proxy. `call` may be NULL. */
typedef enum {
    TC_HEARD_NOTHING,
    TC_HEARD_STATUS,
    TC_HEARD_MESSAGE
} tc_heard;
tc_heard tc_call_heard(const tc_call *call);
void tc_call_forget_heard(tc_call *call);

/* Cancels the call if it has not ended. */
void tc_call_free(tc_call *call);

/* ---- Servers ---- */

typedef struct tc_rpc_server tc_rpc_server;

/* Serves one call, on one of the server's threads. Its result and tc_last_error() become the
 * call's status. */
typedef tc_status tc_rpc_handler(void *context, tc_call *call);

typedef struct {
    const char *address;           /* HOST:PORT, where port 0 picks a free one, or unix:PATH */
    const char *certificate, *key; /* PEM; NULL for plaintext */
    size_t max_request_bytes;
    const char *client_roots; /* PEM; if set, clients need a certificate that chains to these */
    bool inner;               /* permits the pings of inner channels, and pings them in turn */

    /* Past either of these, calls fail at once with TC_ERR_UNAVAILABLE; 0 means the default. Health
     * checks have slots of their own, small requests are never refused for their size, and the
     * budget is raised if a request of max_request_bytes would not fit. */
    size_t max_calls, budget_bytes;

    /* NULL, or a list that ends with NULL and outlasts the server. Calls of these methods, such as
     * replication's streams, have max_calls slots and a quarter of the budget kept for them. */
    const char *const *reserved_methods;
} tc_rpc_listener;

TC_MUST_CHECK tc_status tc_rpc_server_start(const tc_rpc_listener *listener,
                                            tc_rpc_handler *handler, void *context,
                                            tc_rpc_server **server, int *port);

/* For later connections to a server with TLS. `roots` are the client roots, if it has any. */
void tc_rpc_server_renew(tc_rpc_server *server, const tc_rpc_credentials *tls);

/* Takes no new calls, lets running ones finish for a few seconds, cancels the rest, and frees. */
void tc_rpc_server_stop(tc_rpc_server *server);

typedef struct {
    uint64_t calls_running, request_bytes, refused_total;
} tc_rpc_load;
tc_rpc_load tc_rpc_server_load(tc_rpc_server *server);

tc_bytes tc_call_method(const tc_call *call);

/* Empty if the call has none. */
tc_bytes tc_call_authorization(const tc_call *call);

/* Marks a call as kept open only for later use, until its next message. A server that stops cancels
 * such calls at once. TC_ERR_UNAVAILABLE if they would take more than half its slots. */
TC_MUST_CHECK tc_status tc_call_rest(tc_call *call);
void tc_call_wake(tc_call *call);

/* Waits; true if the client has gone or the server is stopping. */
bool tc_call_wait_for_end(tc_call *call, int64_t duration_ms);

/* For failures that gRPC has its own status for. */
typedef enum {
    TC_REFUSE_UNIMPLEMENTED = 1,
    TC_REFUSE_UNAUTHENTICATED
} tc_refusal;
void tc_call_refuse(tc_call *call, tc_refusal refusal);

#endif
