#include "tests/fuzz/wire.h"

#include "crypto/public/token.h"
#include "proto/api/api.h"
#include "server/frontend/requests.h"

struct tc_call {
    bool is_client;
    wire_method method;
    tc_public_key caller;
    buf_list sent, received;
    size_t next;
    uint8_t *message; /* of just its size, and freed as early as gRPC's */
};

wire_state wire;

STAND_IN(void, tc_call_drop_message, tc_call *call)
{
    free(call->message);
    call->message = NULL;
}

static void empty(tc_call *call)
{
    stand_in_tc_call_drop_message(call);
    buf_list_free(&call->sent);
    buf_list_free(&call->received);
}

static tc_status serve_status(tc_request *request)
{
    bool strict;
    TC_TRY(tc_api_receive_status(request->call, &strict));
    return tc_api_send_status(request->call, (tc_outcome){TC_OK, ""});
}

tc_status wire_serve(tc_backend *backend, const tc_public_key *caller, wire_method method,
                     buf_list *messages, buf_list *replies)
{
    static tc_status (*const handlers[])(tc_request *) = {tc_request_commit, tc_request_read,
                                                          tc_request_list, serve_status};
    tc_call call = {.received = *messages};
    *messages = (buf_list){0};
    tc_request request = {backend, .call = &call, .caller = *caller};
    tc_status status = handlers[method](&request);
    tc_arena_free(&request.arena);
    for (size_t i = 0; replies != NULL && i < call.sent.count; i++) {
        buf_list_add(replies, tc_buf_view(&call.sent.items[i]));
    }
    empty(&call);
    return status;
}

STAND_IN(tc_status, tc_channel_open, const char *address, bool tls, const char *roots,
         tc_channel **channel)
{
    (void)address, (void)tls, (void)roots;
    *channel = (tc_channel *)&wire;
    return TC_OK;
}

STAND_IN(void, tc_channel_close, tc_channel *channel)
{
    (void)channel;
}

static tc_public_key caller_of(const char *authorization)
{
    static char last[TC_TOKEN_TEXT_BYTES];
    static tc_token token;
    if (authorization != NULL && strcmp(last, authorization) != 0) {
        MUST(tc_token_read(tc_bytes_text(authorization), &token));
        memcpy(last, authorization, sizeof last);
    }
    return token.caller;
}

STAND_IN(tc_status, tc_call_start, tc_channel *channel, const char *method,
         const char *authorization, int64_t timeout_ms, tc_call **call)
{
    (void)channel, (void)timeout_ms;
    TC_TRY(TC_NEW(*call, 1));
    **call = (tc_call){true,
                       strcmp(method, TC_METHOD_COMMIT) == 0 ? WIRE_COMMIT
                       : strcmp(method, TC_METHOD_READ) == 0 ? WIRE_READ
                       : strcmp(method, TC_METHOD_LIST) == 0 ? WIRE_LIST
                                                             : WIRE_STATUS,
                       .caller = caller_of(authorization)};
    return TC_OK;
}

STAND_IN(void, tc_call_free, tc_call *call)
{
    if (call != NULL) {
        empty(call);
        free(call);
    }
}

STAND_IN(tc_status, tc_call_send, tc_call *call, tc_bytes message, bool last)
{
    (void)last;
    if (call->is_client && wire.requests != NULL && message.len > 0) {
        tc_buf_u8(wire.requests, (uint8_t)call->method);
        tc_buf_blob(wire.requests, message);
    }
    if (!call->is_client || (wire.script == NULL && message.len > 0)) {
        buf_list_add(&call->sent, message);
    }
    return TC_OK;
}

STAND_IN(tc_status, tc_call_receive, tc_call *call, tc_bytes *message, bool *ended)
{
    stand_in_tc_call_drop_message(call);
    if (call->next == call->received.count) {
        buf_list_free(&call->received);
        call->next = 0;
        if (call->is_client && wire.script != NULL && wire.script->rest.len > 0) {
            buf_list_add(&call->received, tc_cursor_blob(wire.script));
        } else if (call->is_client && call->sent.count > 0) {
            TC_TRY(wire_serve(&wire.node.backend, &call->caller, call->method, &call->sent,
                              &call->received));
        }
    }
    *message = (tc_bytes){0};
    *ended = call->next == call->received.count;
    if (!*ended) {
        const tc_buf *next = &call->received.items[call->next++];
        TC_TRY(TC_NEW(call->message, next->len));
        *message = tc_bytes_at(memcpy(call->message, next->data, next->len), next->len);
        if (call->is_client && wire.replies != NULL) {
            tc_buf_blob(wire.replies, *message);
        }
    }
    return TC_OK;
}

/* ---- There are no timeouts, budgets or slots ---- */

STAND_IN(int64_t, tc_call_set_timeout, tc_call *call, int64_t timeout_ms)
{
    (void)call;
    return timeout_ms;
}

STAND_IN(tc_status, tc_call_check_size, const tc_call *call, size_t request_bytes)
{
    (void)call, (void)request_bytes;
    return TC_OK;
}

STAND_IN(tc_status, tc_call_hold, tc_call *call, size_t bytes)
{
    return stand_in_tc_call_check_size(call, bytes);
}

STAND_IN(tc_status, tc_call_rest, tc_call *call)
{
    return stand_in_tc_call_check_size(call, 0);
}

STAND_IN(void, tc_call_wake, tc_call *call)
{
    (void)call;
}

STAND_IN(tc_heard, tc_call_heard, const tc_call *call)
{
    return call != NULL ? TC_HEARD_MESSAGE : TC_HEARD_NOTHING;
}

STAND_IN(void, tc_call_expect_one_reply, tc_call *call)
{
    (void)call;
}

STAND_IN(void, tc_call_forget_heard, tc_call *call)
{
    (void)call;
}
