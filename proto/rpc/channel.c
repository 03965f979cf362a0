/* channel: the client's end of the gRPC adapter. */
#include "base/clock.h"
#include "base/vec.h"
#include "proto/rpc/call.h"

#include <grpc/grpc_security.h>
#include <pthread.h>
#include <signal.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

enum {
    /* gRPC's own backoff grows to minutes, which would outlast a restart by far. */
    FIRST_RECONNECT_MS = 100,
    RECONNECT_MS = 400,
    CONNECT_TIMEOUT_MS = 2000,
    MAX_ETCD_MESSAGE_BYTES = 64 << 20,
    MAX_ARGS = 20
};

typedef enum {
    TO_FRONTEND,
    TO_MEMBER,
    TO_ETCD
} channel_kind;

/* gRPC's channel, for as long as a tc_channel or a call uses it. If it were destroyed while a call
 * waits for its name to resolve, that call would never end. */
struct tc_line {
    grpc_channel *channel;
    atomic_size_t users;
};

struct tc_channel {
    channel_kind kind;
    tc_buf target;
    grpc_channel_credentials *credentials;

    pthread_mutex_t lock;
    tc_line *line, *spare;
    int64_t spare_since_ms;
};

/* NULL without memory. */
static tc_line *create(tc_channel *channel)
{
    tc_line *line;
    if (TC_NEW(line, 1) != TC_OK) {
        return NULL;
    }
    grpc_arg args[MAX_ARGS];
    size_t n = tc_grpc_refuse_compression(args);
    args[n++] = tc_grpc_arg(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH,
                            channel->kind == TO_ETCD ? MAX_ETCD_MESSAGE_BYTES
                                                     : (int)TC_RPC_MAX_MESSAGE_BYTES);
    /* Find a restarted server quickly. */
    args[n++] = tc_grpc_arg(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, FIRST_RECONNECT_MS);
    args[n++] = tc_grpc_arg(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, RECONNECT_MS);
    args[n++] = tc_grpc_arg(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    /* Callers retry, and talk only to the address that they were given. */
    args[n++] = tc_grpc_arg(GRPC_ARG_ENABLE_RETRIES, 0);
    args[n++] = tc_grpc_arg(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    args[n++] = tc_grpc_arg(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
    args[n++] = tc_grpc_arg(GRPC_ARG_ENABLE_CHANNELZ, 0);
    if (channel->kind != TO_FRONTEND) {
        /* Despite its name, this is how long an attempt to connect may take. */
        args[n++] = tc_grpc_arg(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, CONNECT_TIMEOUT_MS);

        args[n++] = tc_grpc_arg(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, RECONNECT_MS);
    }
    if (channel->kind == TO_MEMBER) {
        args[n++] = tc_grpc_arg(GRPC_ARG_KEEPALIVE_TIME_MS, TC_PING_INTERVAL_MS);
        args[n++] = tc_grpc_arg(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, TC_PING_TIMEOUT_MS);
        args[n++] = tc_grpc_arg(TC_ARG_PING_TIMEOUT_MS, TC_PING_TIMEOUT_MS);
        args[n++] = tc_grpc_arg(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
        args[n++] = tc_grpc_arg(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
    }
    line->channel = grpc_channel_create(tc_buf_text(&channel->target), channel->credentials,
                                        &(grpc_channel_args){n, args});
    line->users = 1;
    return line;
}

static grpc_channel_credentials *credentials_of(const tc_rpc_credentials *tls)
{
    if (tls == NULL) {
        return grpc_insecure_credentials_create();
    }
    grpc_ssl_pem_key_cert_pair pair = {tls->key, tls->certificate};
    bool has_pair = tls->key != NULL && tls->certificate != NULL;
    return grpc_ssl_credentials_create(tls->roots, has_pair ? &pair : NULL, NULL, NULL);
}

static tc_status open_channel(channel_kind kind, const char *address, const tc_rpc_credentials *tls,
                              tc_channel **channel)
{
    *channel = NULL;
    TC_TRY(tc_grpc_check_process());
    tc_grpc_start();
    TC_TRY(TC_NEW(*channel, 1));
    tc_channel *made = *channel;
    made->kind = kind;
    pthread_mutex_init(&made->lock, NULL);
    made->credentials = credentials_of(tls);
    bool is_path = kind == TO_MEMBER && strncmp(address, "unix:", strlen("unix:")) == 0;
    tc_buf_printf(&made->target, "%s%s", is_path ? "" : "dns:///", address);
    made->line = create(made);
    tc_status status = made->line != NULL ? tc_buf_status(&made->target) : TC_NO_MEMORY();
    if (status != TC_OK) {
        tc_channel_close(made);
        *channel = NULL;
    }
    return status;
}

tc_status tc_channel_open(const char *address, bool tls, const char *roots, tc_channel **channel)
{
    tc_rpc_credentials credentials = {.roots = roots};
    return open_channel(TO_FRONTEND, address, tls ? &credentials : NULL, channel);
}

static void *poll_forever(void *unused)
{
    (void)unused;
    grpc_completion_queue_next(grpc_completion_queue_create_for_next(NULL),
                               gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    return NULL;
}

/* gRPC reads its sockets only while some thread waits in it. Without one, answers to pings would
 * lie unread and healthy connections would be dropped. */
static void start_polling(void)
{
    sigset_t all, before;
    pthread_t thread;
    tc_grpc_start();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, poll_forever, NULL) == 0) {
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

tc_status tc_channel_open_inner(const char *address, const tc_rpc_credentials *tls,
                                tc_channel **channel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_polling);
    return open_channel(TO_MEMBER, address, tls, channel);
}

tc_status tc_channel_open_etcd(const char *address, const tc_rpc_credentials *tls,
                               tc_channel **channel)
{
    return open_channel(TO_ETCD, address, tls, channel);
}

static void replace(tc_line **place, tc_line *with)
{
    if (*place != NULL && --(*place)->users == 0) {
        grpc_channel_destroy((*place)->channel);
        free(*place);
    }
    *place = with;
}

void tc_channel_close(tc_channel *channel)
{
    if (channel != NULL && !tc_grpc_is_forked()) {
        replace(&channel->line, NULL);
        replace(&channel->spare, NULL);
        grpc_channel_credentials_release(channel->credentials);
        tc_buf_free(&channel->target);
        pthread_mutex_destroy(&channel->lock);
        free(channel);
    }
}

static grpc_connectivity_state state_of(const tc_line *line, bool connect)
{
    return line != NULL ? grpc_channel_check_connectivity_state(line->channel, connect)
                        : GRPC_CHANNEL_TRANSIENT_FAILURE;
}

tc_status tc_channel_renew(tc_channel *channel, const tc_rpc_credentials *tls)
{
    pthread_mutex_lock(&channel->lock);
    grpc_channel_credentials_release(channel->credentials);
    channel->credentials = credentials_of(tls);
    tc_line *line = create(channel);
    if (line != NULL) {
        replace(&channel->line, line);
        replace(&channel->spare, NULL);
    }
    pthread_mutex_unlock(&channel->lock);
    return line != NULL ? TC_OK : TC_NO_MEMORY();
}

bool tc_channel_is_connecting(tc_channel *channel)
{
    pthread_mutex_lock(&channel->lock);
    bool is_connecting = state_of(channel->line, false) == GRPC_CHANNEL_CONNECTING;
    pthread_mutex_unlock(&channel->lock);
    return is_connecting;
}

/* Needs the lock. A name that stops resolving, as a stopped container's does, makes gRPC wait up to
 * two minutes before it asks again, and no option shortens that. So while the channel is failing,
 * fresh ones try beside it, and the first to connect takes its place. */
static void try_a_spare(tc_channel *channel)
{
    if (state_of(channel->line, false) != GRPC_CHANNEL_TRANSIENT_FAILURE) {
        replace(&channel->spare, NULL);
        return;
    }
    grpc_connectivity_state state = state_of(channel->spare, true);
    int64_t now_ms = tc_clock_monotonic_ms();
    if (state == GRPC_CHANNEL_READY) {
        replace(&channel->line, channel->spare);
        channel->spare = NULL;
    } else if (state == GRPC_CHANNEL_TRANSIENT_FAILURE &&
               now_ms - channel->spare_since_ms >= RECONNECT_MS) {
        replace(&channel->spare, create(channel));
        channel->spare_since_ms = now_ms;
        state_of(channel->spare, true);
    }
}

void tc_call_set_header(tc_call *call, const char *key, const char *value)
{
    TC_ASSERT(!call->has_header && !call->sent_metadata);
    call->has_header = true;
    call->header.key = grpc_slice_from_static_string(key);
    call->header.value = grpc_slice_from_copied_string(value);
}

tc_status tc_call_start(tc_channel *channel, const char *method, const char *authorization,
                        int64_t timeout_ms, tc_call **call)
{
    *call = NULL;
    TC_TRY(tc_grpc_check_process());
    TC_TRY(TC_NEW(*call, 1));
    tc_call *made = *call;
    made->timeout_ms = timeout_ms;
    made->queue = grpc_completion_queue_create_for_pluck(NULL);
    pthread_mutex_lock(&channel->lock);
    if (channel->kind == TO_MEMBER) {
        try_a_spare(channel);
    }
    made->line = channel->line;
    made->line->users++;
    made->call = grpc_channel_create_call(made->line->channel, NULL, GRPC_PROPAGATE_DEFAULTS,
                                          made->queue, grpc_slice_from_static_string(method), NULL,
                                          gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    pthread_mutex_unlock(&channel->lock);
    if (authorization != NULL) {
        tc_call_set_header(made, "authorization", authorization);
    }
    return TC_OK;
}

tc_heard tc_call_heard(const tc_call *call)
{
    return call != NULL ? call->heard : TC_HEARD_NOTHING;
}

void tc_call_free(tc_call *call)
{
    if (call == NULL || tc_grpc_is_forked()) {
        return;
    }
    if (!call->ended) {
        grpc_call_cancel(call->call, NULL);
    }
    grpc_metadata_array_destroy(&call->trailers);
    grpc_byte_buffer_destroy(call->last_message);
    tc_call_release(call);
    grpc_slice_unref(call->header.value);
    grpc_completion_queue_shutdown(call->queue);
    grpc_completion_queue_destroy(call->queue);
    replace(&call->line, NULL);
    free(call);
}
