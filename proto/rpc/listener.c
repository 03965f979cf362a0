/* listener: the server's end of the gRPC adapter.
 *
 * Each of a fixed number of slots asks gRPC for one call at a time. Threads are added while calls
 * outnumber them, since a call blocks on the disk and on its client. There are more slots than
 * the call limiter lets calls run, so that the rest are refused at once and do not pile up inside
 * gRPC. */
#include "base/vec.h"
#include "proto/rpc/call.h"

#include <grpc/grpc_security.h>
#include <pthread.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

enum {
    REFUSING_SLOTS = 32,
    REFUSAL_TIMEOUT_MS = 1000,
    /* What a client may send on a call that is not being read. */
    STREAM_WINDOW_BYTES = 256 << 10,
    /* For messages that are still arriving. Past it, gRPC resets calls. */
    GRPC_BUFFER_BYTES = 256 << 20,
    IDLE_TIMEOUT_MS = 30000,
    /* gRPC would let a connection that says nothing keep its descriptor for two minutes. */
    HANDSHAKE_TIMEOUT_MS = 20000,
    /* Calls under way may finish, within the ten seconds that container runtimes allow. */
    STOP_GRACE_MS = 3000,
    MAX_ARGS = 16
};

struct tc_rpc_server {
    grpc_server *server;
    grpc_completion_queue *arrivals, *control;
    tc_rpc_handler *handler;
    void *context;
    size_t max_request_bytes;
    tc_call_limiter limiter;
    tc_call *slots;
    size_t slot_count;
    atomic_bool stopping;
    grpc_ssl_server_certificate_config *new_certificate; /* until gRPC takes it */

    pthread_mutex_t lock;
    pthread_t *threads; /* room for one a slot */
    size_t thread_count, busy_count, resting_count;
};

tc_bytes tc_call_method(const tc_call *call)
{
    return tc_grpc_view(&call->details.method);
}

tc_bytes tc_call_authorization(const tc_call *call)
{
    const grpc_slice *value = tc_grpc_find(&call->peer_metadata, "authorization");
    return value != NULL ? tc_grpc_view(value) : tc_bytes_text("");
}

void tc_call_refuse(tc_call *call, tc_refusal refusal)
{
    call->refusal = refusal;
}

static bool await_close(tc_call *call, int64_t duration_ms)
{
    call->closed = call->closed || grpc_completion_queue_pluck(call->queue, &call->closed,
                                                               tc_grpc_deadline(duration_ms), NULL)
                                           .type == GRPC_OP_COMPLETE;
    return call->closed;
}

bool tc_call_wait_for_end(tc_call *call, int64_t duration_ms)
{
    return await_close(call, duration_ms) || call->server->stopping;
}

tc_status tc_call_rest(tc_call *call)
{
    tc_rpc_server *server = call->server;
    pthread_mutex_lock(&server->lock);
    bool may = !server->stopping &&
               server->resting_count < server->limiter.max_calls[TC_POOL_ORDINARY] / 2;
    server->resting_count += may;
    call->resting = may;
    pthread_mutex_unlock(&server->lock);
    return may ? TC_OK : TC_FAIL(TC_ERR_UNAVAILABLE, "the server keeps no more idle calls");
}

void tc_call_wake(tc_call *call)
{
    tc_rpc_server *server = call->server;
    pthread_mutex_lock(&server->lock);
    server->resting_count -= call->resting;
    call->resting = false;
    pthread_mutex_unlock(&server->lock);
}

static void send_status(tc_call *call, tc_status status)
{
    grpc_slice details = grpc_slice_from_copied_string(status == TC_OK ? "" : tc_last_error());
    grpc_status_code code = call->refusal == TC_REFUSE_UNIMPLEMENTED ? GRPC_STATUS_UNIMPLEMENTED
                            : call->refusal == TC_REFUSE_UNAUTHENTICATED
                                ? GRPC_STATUS_UNAUTHENTICATED
                                : tc_grpc_code(status);
    grpc_metadata mark = {.key = grpc_slice_from_static_string(TC_ANSWERED_KEY),
                          .value = grpc_slice_from_static_string("1")};
    grpc_op ops[3] = {{.op = GRPC_OP_SEND_STATUS_FROM_SERVER,
                       .data.send_status_from_server = {.trailing_metadata_count = status != TC_OK,
                                                        .trailing_metadata = &mark,
                                                        .status = code,
                                                        .status_details = &details}}};
    size_t count = 1;
    if (!call->sent_metadata) {
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_INITIAL_METADATA};
    }
    if (call->last_message != NULL && status == TC_OK) {
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_MESSAGE,
                                 .data.send_message.send_message = call->last_message};
    }
    if (call->broken || tc_call_run(call, ops, count) != TC_OK) {
        grpc_call_cancel(call->call, NULL);
    }
    grpc_slice_unref(details);
}

static void serve(tc_rpc_server *server, tc_call *call)
{
    grpc_op close = {.op = GRPC_OP_RECV_CLOSE_ON_SERVER,
                     .data.recv_close_on_server.cancelled = &call->cancelled};
    if (grpc_call_start_batch(call->call, &close, 1, &call->closed, NULL) != GRPC_CALL_OK) {
        return;
    }
    tc_status status = tc_call_limiter_enter(&server->limiter, tc_call_method(call), &call->slot);
    if (status != TC_OK) {
        call->timeout_ms = REFUSAL_TIMEOUT_MS;
    }
    TC_THEN(status, server->handler(server->context, call));
    call->held_bytes = 0;
    tc_call_drop_message(call);
    send_status(call, status);
    while (!await_close(call, call->timeout_ms)) {
        grpc_call_cancel(call->call, NULL);
    }
    tc_call_limiter_leave(&call->slot);
}

static void release_slot(tc_call *slot)
{
    if (slot->last_message != NULL) {
        grpc_byte_buffer_destroy(slot->last_message);
    }
    grpc_call_details_destroy(&slot->details);
    tc_call_release(slot);
}

/* Needs the lock, which keeps requests from racing the shutdown of their queue. */
static void request_call(tc_rpc_server *server, tc_call *slot)
{
    if (!server->stopping) {
        slot->is_server = true;
        slot->timeout_ms = IDLE_TIMEOUT_MS;
        slot->max_request_bytes = server->max_request_bytes;
        slot->server = server;
        TC_ASSERT(grpc_server_request_call(server->server, &slot->call, &slot->details,
                                           &slot->peer_metadata, slot->queue, server->arrivals,
                                           slot) == GRPC_CALL_OK);
    }
}

static void *work(void *argument);

/* Needs the lock. If no thread can be made, calls wait for those that there are. */
static void keep_a_thread_idle(tc_rpc_server *server)
{
    if (server->busy_count == server->thread_count && server->thread_count < server->slot_count &&
        !server->stopping &&
        pthread_create(&server->threads[server->thread_count], NULL, work, server) == 0) {
        server->thread_count++;
    }
}

static void *work(void *argument)
{
    tc_rpc_server *server = argument;
    for (;;) {
        grpc_event event =
            grpc_completion_queue_next(server->arrivals, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
        if (event.type == GRPC_QUEUE_SHUTDOWN) {
            return NULL;
        }
        pthread_mutex_lock(&server->lock);
        server->busy_count++;
        keep_a_thread_idle(server);
        pthread_mutex_unlock(&server->lock);

        if (event.success) {
            serve(server, event.tag);
        }
        release_slot(event.tag);

        pthread_mutex_lock(&server->lock);
        *(tc_call *)event.tag = (tc_call){.queue = ((tc_call *)event.tag)->queue};
        server->busy_count--;
        request_call(server, event.tag);
        pthread_mutex_unlock(&server->lock);
    }
}

static void destroy_queue(grpc_completion_queue *queue)
{
    grpc_completion_queue_shutdown(queue);
    grpc_completion_queue_destroy(queue);
}

/* The server's own lock will not do: gRPC may ask during a call that is made with it held. */
static grpc_ssl_server_certificate_config *
swap_certificate(tc_rpc_server *server, grpc_ssl_server_certificate_config *next)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    grpc_ssl_server_certificate_config *last = server->new_certificate;
    server->new_certificate = next;
    pthread_mutex_unlock(&lock);
    return last;
}

static void destroy(tc_rpc_server *server)
{
    grpc_server_destroy(server->server);
    grpc_ssl_server_certificate_config_destroy(swap_certificate(server, NULL));
    for (size_t i = 0; i < server->slot_count; i++) {
        destroy_queue(server->slots[i].queue);
    }
    destroy_queue(server->arrivals);
    destroy_queue(server->control);
    pthread_mutex_destroy(&server->lock);
    tc_call_limiter_destroy(&server->limiter);
    free(server->slots);
    free(server->threads);
    free(server);
}

void tc_rpc_server_renew(tc_rpc_server *server, const tc_rpc_credentials *tls)
{
    grpc_ssl_pem_key_cert_pair pair = {tls->key, tls->certificate};
    /* gRPC 1.51 aborts without roots, even where it asks clients for no certificate. */
    const char *roots = tls->roots != NULL ? tls->roots : tls->certificate;
    grpc_ssl_server_certificate_config_destroy(
        swap_certificate(server, grpc_ssl_server_certificate_config_create(roots, &pair, 1)));
}

/* gRPC asks as it starts to listen, and then for each connection. */
static grpc_ssl_certificate_config_reload_status
take_certificate(void *context, grpc_ssl_server_certificate_config **config)
{
    *config = swap_certificate(context, NULL);
    return *config != NULL ? GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW
                           : GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
}

static grpc_server_credentials *credentials_of(tc_rpc_server *server,
                                               const tc_rpc_listener *listener)
{
    if (listener->certificate == NULL) {
        return grpc_insecure_server_credentials_create();
    }
    tc_rpc_server_renew(server, &(tc_rpc_credentials){listener->client_roots, listener->certificate,
                                                      listener->key});
    /* Without client roots, callers prove who they are with tokens. */
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            listener->client_roots != NULL
                ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
            take_certificate, server));
}

static grpc_server *create(const tc_rpc_listener *listener)
{
    grpc_arg args[MAX_ARGS];
    size_t n = tc_grpc_refuse_compression(args);
    args[n++] = tc_grpc_arg(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, TC_RPC_MAX_MESSAGE_BYTES);
    /* Two servers on one port would each get some of the calls. */
    args[n++] = tc_grpc_arg(GRPC_ARG_ALLOW_REUSEPORT, 0);
    args[n++] = tc_grpc_arg(GRPC_ARG_ENABLE_CHANNELZ, 0);
    args[n++] = tc_grpc_arg(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, HANDSHAKE_TIMEOUT_MS);
    /* Probing would widen the window of every call, read or not. */
    args[n++] = tc_grpc_arg(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    args[n++] = tc_grpc_arg(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, STREAM_WINDOW_BYTES);
    grpc_resource_quota *quota = grpc_resource_quota_create("listener");
    grpc_resource_quota_resize(quota, GRPC_BUFFER_BYTES);
    args[n++] = (grpc_arg){GRPC_ARG_POINTER,
                           GRPC_ARG_RESOURCE_QUOTA,
                           {.pointer = {quota, grpc_resource_quota_arg_vtable()}}};
    if (listener->inner) {
        args[n++] = tc_grpc_arg(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0); /* no limit */
        /* A silent member must not keep its calls' slots. */
        args[n++] = tc_grpc_arg(GRPC_ARG_KEEPALIVE_TIME_MS, TC_PING_INTERVAL_MS);
        args[n++] = tc_grpc_arg(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, TC_PING_TIMEOUT_MS);
        args[n++] = tc_grpc_arg(TC_ARG_PING_TIMEOUT_MS, TC_PING_TIMEOUT_MS);
        args[n++] = tc_grpc_arg(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    }
    grpc_server *server = grpc_server_create(&(grpc_channel_args){n, args}, NULL);
    grpc_resource_quota_unref(quota);
    return server;
}

static tc_status make_slots(tc_rpc_server *server)
{
    size_t count = tc_call_limiter_capacity(&server->limiter) + REFUSING_SLOTS;
    TC_TRY(TC_NEW(server->threads, count));
    TC_TRY(TC_NEW(server->slots, count));
    server->slot_count = count;
    for (size_t i = 0; i < count; i++) {
        server->slots[i].queue = grpc_completion_queue_create_for_pluck(NULL);
    }
    return TC_OK;
}

static tc_status bind_to(tc_rpc_server *server, const tc_rpc_listener *listener, int *port)
{
    grpc_server_credentials *credentials = credentials_of(server, listener);
    *port = grpc_server_add_http2_port(server->server, listener->address, credentials);
    grpc_server_credentials_release(credentials);
    return *port != 0 ? TC_OK
                      : TC_FAIL(TC_ERR_IO, "cannot listen on %s; is it in use?", listener->address);
}

tc_status tc_rpc_server_start(const tc_rpc_listener *listener, tc_rpc_handler *handler,
                              void *context, tc_rpc_server **server, int *port)
{
    if (listener->client_roots != NULL && listener->certificate == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "checking clients' certificates needs one for the server");
    }
    TC_TRY(tc_grpc_check_process());
    tc_grpc_start();
    TC_TRY(TC_NEW(*server, 1));
    tc_rpc_server *made = *server;
    made->handler = handler;
    made->context = context;
    made->max_request_bytes = listener->max_request_bytes;
    pthread_mutex_init(&made->lock, NULL);
    made->server = create(listener);
    made->arrivals = grpc_completion_queue_create_for_next(NULL);
    made->control = grpc_completion_queue_create_for_pluck(NULL);
    grpc_server_register_completion_queue(made->server, made->arrivals, NULL);
    tc_call_limiter_init(&made->limiter, listener);
    tc_status status = make_slots(made);
    TC_THEN(status, bind_to(made, listener, port));
    if (status != TC_OK) {
        destroy(made);
        *server = NULL;
        return status;
    }
    grpc_server_start(made->server);

    pthread_mutex_lock(&made->lock);
    for (size_t i = 0; i < made->slot_count; i++) {
        request_call(made, &made->slots[i]);
    }
    keep_a_thread_idle(made);
    TC_ASSERT(made->thread_count > 0);
    pthread_mutex_unlock(&made->lock);
    return TC_OK;
}

tc_rpc_load tc_rpc_server_load(tc_rpc_server *server)
{
    return tc_call_limiter_load(&server->limiter);
}

void tc_rpc_server_stop(tc_rpc_server *server)
{
    if (server == NULL) {
        return;
    }
    pthread_mutex_lock(&server->lock);
    server->stopping = true;
    for (size_t i = 0; i < server->slot_count; i++) {
        if (server->slots[i].resting) {
            tc_call_cancel(&server->slots[i]);
        }
    }
    pthread_mutex_unlock(&server->lock);

    grpc_server_shutdown_and_notify(server->server, server->control, server);
    while (
        grpc_completion_queue_pluck(server->control, server, tc_grpc_deadline(STOP_GRACE_MS), NULL)
            .type != GRPC_OP_COMPLETE) {
        grpc_server_cancel_all_calls(server->server);
    }
    grpc_completion_queue_shutdown(server->arrivals);
    for (size_t i = 0; i < server->thread_count; i++) {
        pthread_join(server->threads[i], NULL);
    }
    destroy(server);
}
