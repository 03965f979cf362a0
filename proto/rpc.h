/* rpc: the one adapter over gRPC's C core, as blocking calls that carry byte strings.
 *
 * Every wait has a timeout, after which the call is cancelled. */
#ifndef TC_PROTO_RPC_H
#define TC_PROTO_RPC_H

#include "base/bytes.h"

#define TC_RPC_MAX_MESSAGE_BYTES ((size_t)4 << 20)

typedef struct tc_call tc_call;

/* Sends a message. With `last`, a client also says that it has no more; a server sends the
 * message with its status, in tc_call's last step. */
TC_MUST_CHECK tc_status tc_call_send(tc_call *call, tc_bytes message, bool last);

/* Waits for a message, which lasts until the next receive. Sets `ended` instead if the peer has
 * finished; a client fails with the call's status if that is not OK. */
TC_MUST_CHECK tc_status tc_call_receive(tc_call *call, tc_bytes *message, bool *ended);

/* TC_ERR_LIMIT if this is a server's call, and it takes no request that large. */
TC_MUST_CHECK tc_status tc_call_check_size(const tc_call *call, size_t request_bytes);

/* ---- Clients ---- */

typedef struct tc_channel tc_channel;

/* With `tls`, the server's certificate must name the address's host and chain to `roots`, which
 * is PEM, or NULL for the system's. */
TC_MUST_CHECK tc_status tc_channel_open(const char *address, bool tls, const char *roots,
                                        tc_channel **channel);
void tc_channel_close(tc_channel *channel);

/* `authorization` may be NULL. Nothing is sent before the first message. */
TC_MUST_CHECK tc_status tc_call_start(tc_channel *channel, const char *method,
                                      const char *authorization, int64_t timeout_ms,
                                      tc_call **call);

/* Cancels the call if it has not ended. */
void tc_call_free(tc_call *call);

/* ---- Servers ---- */

typedef struct tc_rpc_server tc_rpc_server;

/* Serves one call, on one of the server's threads. Its result and tc_last_error() become the
 * call's status. */
typedef tc_status tc_rpc_handler(void *context, tc_call *call);

typedef struct {
    const char *address;           /* HOST:PORT; port 0 picks a free one */
    const char *certificate, *key; /* PEM; NULL for plaintext */
    size_t max_request_bytes;
} tc_rpc_listener;

TC_MUST_CHECK tc_status tc_rpc_server_start(const tc_rpc_listener *listener,
                                            tc_rpc_handler *handler, void *context,
                                            tc_rpc_server **server, int *port);

/* Takes no new calls, lets running ones finish for a few seconds, cancels the rest, and frees. */
void tc_rpc_server_stop(tc_rpc_server *server);

tc_bytes tc_call_method(const tc_call *call);

/* Empty if the call has none. */
tc_bytes tc_call_authorization(const tc_call *call);

/* Waits; true if the client has gone or the server is stopping. */
bool tc_call_wait_for_end(tc_call *call, int64_t duration_ms);

/* For failures that gRPC has its own status for. */
typedef enum {
    TC_REFUSE_UNIMPLEMENTED = 1,
    TC_REFUSE_UNAUTHENTICATED
} tc_refusal;
void tc_call_refuse(tc_call *call, tc_refusal refusal);

#endif
