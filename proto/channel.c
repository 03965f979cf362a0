/* channel: the client's end of the gRPC adapter. */
#include "base/vec.h"
#include "proto/call.h"

#include <grpc/grpc_security.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

struct tc_channel {
    grpc_channel *channel;
};

tc_status tc_channel_open(const char *address, bool tls, const char *roots, tc_channel **channel)
{
    tc_grpc_start();
    grpc_arg args[] = {
        tc_grpc_arg(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, TC_RPC_MAX_MESSAGE_BYTES),
        /* Find a restarted server quickly. */
        tc_grpc_arg(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
        tc_grpc_arg(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500),
        tc_grpc_arg(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
        /* The SDK retries, and talks only to the address that it was given. */
        tc_grpc_arg(GRPC_ARG_ENABLE_RETRIES, 0),
        tc_grpc_arg(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
        tc_grpc_arg(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
        tc_grpc_arg(GRPC_ARG_ENABLE_CHANNELZ, 0),
    };
    tc_buf target = {0};
    tc_buf_printf(&target, "dns:///%s", address);
    tc_status status = TC_NEW(*channel, 1);
    if (status == TC_OK) {
        grpc_channel_credentials *credentials =
            tls ? grpc_ssl_credentials_create(roots, NULL, NULL, NULL)
                : grpc_insecure_credentials_create();
        (*channel)->channel = grpc_channel_create(tc_buf_text(&target), credentials,
                                                  &(grpc_channel_args){TC_COUNT(args), args});
        grpc_channel_credentials_release(credentials);
    }
    tc_buf_free(&target);
    return status;
}

void tc_channel_close(tc_channel *channel)
{
    if (channel != NULL) {
        grpc_channel_destroy(channel->channel);
        free(channel);
    }
}

tc_status tc_call_start(tc_channel *channel, const char *method, const char *authorization,
                        int64_t timeout_ms, tc_call **call)
{
    TC_TRY(TC_NEW(*call, 1));
    tc_call *made = *call;
    made->timeout_ms = timeout_ms;
    made->queue = grpc_completion_queue_create_for_pluck(NULL);
    made->call = grpc_channel_create_call(channel->channel, NULL, GRPC_PROPAGATE_DEFAULTS,
                                          made->queue, grpc_slice_from_static_string(method), NULL,
                                          gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
    if (authorization != NULL) {
        made->has_authorization = true;
        made->authorization.key = grpc_slice_from_static_string("authorization");
        made->authorization.value = grpc_slice_from_copied_string(authorization);
    }
    return TC_OK;
}

void tc_call_free(tc_call *call)
{
    if (call == NULL) {
        return;
    }
    if (!call->ended) {
        grpc_call_cancel(call->call, NULL);
    }
    grpc_metadata_array_destroy(&call->trailers);
    tc_call_release(call);
    grpc_slice_unref(call->authorization.value);
    grpc_completion_queue_shutdown(call->queue);
    grpc_completion_queue_destroy(call->queue);
    free(call);
}
