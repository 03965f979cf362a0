#include "proto/rpc/call.h"

#include "base/cancel.h"

#include <grpc/byte_buffer_reader.h>
#include <inttypes.h>
#include <stdlib.h>

/* A message up to this size shares one timeout with its reply. */
enum {
    QUICKLY_SENT_BYTES = 256 << 10
};

/* In each direction the first match wins. */
static const struct {
    tc_status status;
    grpc_status_code code;
} codes[] = {
    {TC_OK, GRPC_STATUS_OK},
    {TC_ERR_INVALID, GRPC_STATUS_INVALID_ARGUMENT},
    {TC_ERR_LIMIT, GRPC_STATUS_OUT_OF_RANGE},
    {TC_ERR_NOT_FOUND, GRPC_STATUS_NOT_FOUND},
    {TC_ERR_DENIED, GRPC_STATUS_PERMISSION_DENIED},
    {TC_ERR_DENIED, GRPC_STATUS_UNAUTHENTICATED},
    {TC_ERR_NO_SPACE, GRPC_STATUS_RESOURCE_EXHAUSTED},
    {TC_ERR_FORMAT, GRPC_STATUS_UNIMPLEMENTED},
    {TC_ERR_UNAVAILABLE, GRPC_STATUS_UNAVAILABLE},
    {TC_ERR_IO, GRPC_STATUS_DATA_LOSS},
};

grpc_status_code tc_grpc_code(tc_status status)
{
    for (size_t i = 0; i < TC_COUNT(codes); i++) {
        if (codes[i].status == status) {
            return codes[i].code;
        }
    }
    return GRPC_STATUS_INTERNAL;
}

static tc_status status_of(grpc_status_code code)
{
    for (size_t i = 0; i < TC_COUNT(codes); i++) {
        if (codes[i].code == code) {
            return codes[i].status;
        }
    }
    return TC_ERR_UNAVAILABLE;
}

gpr_timespec tc_grpc_deadline(int64_t duration_ms)
{
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                        gpr_time_from_millis(duration_ms, GPR_TIMESPAN));
}

void tc_call_cancel(tc_call *call)
{
    call->interrupted = true;
    grpc_call_cancel(call->call, NULL);
}

void tc_call_forget_heard(tc_call *call)
{
    call->heard = TC_HEARD_NOTHING;
}

int64_t tc_call_set_timeout(tc_call *call, int64_t timeout_ms)
{
    int64_t former_ms = call->timeout_ms;
    call->timeout_ms = timeout_ms;
    return former_ms;
}

/* Waits for a batch until the call's timeout, or until the thread's caller cancels. */
static grpc_event await_batch(tc_call *call, grpc_op *ops)
{
    gpr_timespec deadline = tc_grpc_deadline(call->timeout_ms);
    for (;;) {
        gpr_timespec until = tc_cancel_current() != NULL
                                 ? gpr_time_min(deadline, tc_grpc_deadline(TC_CANCEL_CHECK_MS))
                                 : deadline;
        grpc_event event = grpc_completion_queue_pluck(call->queue, ops, until, NULL);
        if (event.type != GRPC_QUEUE_TIMEOUT || gpr_time_cmp(until, deadline) == 0 ||
            tc_cancel_is_requested()) {
            return event;
        }
    }
}

tc_status tc_call_run(tc_call *call, grpc_op *ops, size_t count)
{
    TC_TRY(tc_grpc_check_process());
    if (tc_cancel_is_requested()) {
        grpc_call_cancel(call->call, NULL);
        call->interrupted = true;
    }
    if (grpc_call_start_batch(call->call, ops, count, ops, NULL) != GRPC_CALL_OK) {
        call->broken = true;
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the call has ended");
    }
    grpc_event event = await_batch(call, ops);
    if (event.type == GRPC_QUEUE_TIMEOUT) {
        grpc_call_cancel(call->call, NULL);
        grpc_completion_queue_pluck(call->queue, ops, gpr_inf_future(GPR_CLOCK_MONOTONIC), NULL);
        call->broken = call->ended = true;
        return TC_FAIL(TC_ERR_UNAVAILABLE, "no answer within %" PRId64 " ms", call->timeout_ms);
    }
    /* To gRPC, a cancelled receive can look like the peer's finishing. */
    if (call->interrupted) {
        call->broken = call->ended = true;
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the call was cancelled");
    }
    call->broken |= !event.success;
    return event.success ? TC_OK : TC_FAIL(TC_ERR_UNAVAILABLE, "the connection was lost");
}

const grpc_slice *tc_grpc_find(const grpc_metadata_array *metadata, const char *key)
{
    for (size_t i = 0; i < metadata->count; i++) {
        if (tc_bytes_equal(tc_grpc_view(&metadata->metadata[i].key), tc_bytes_text(key))) {
            return &metadata->metadata[i].value;
        }
    }
    return NULL;
}

/* A server's gRPC resets streams when its buffers are full, which is reported with the same code
 * as a full disk. */
static bool was_shed(grpc_status_code code, tc_bytes text)
{
    static const char *const signs[] = {"RST_STREAM", "Buffers full"};
    for (size_t i = 0; i < TC_COUNT(signs) && code == GRPC_STATUS_RESOURCE_EXHAUSTED; i++) {
        if (memmem(text.data, text.len, signs[i], strlen(signs[i])) != NULL) {
            return true;
        }
    }
    return false;
}

/* Runs a client's batch to which it adds the wait for the call's status. `ops` has room for that.
 */
static tc_status run_to_status(tc_call *call, grpc_op *ops, size_t count)
{
    grpc_status_code code = GRPC_STATUS_UNKNOWN;
    grpc_slice details = grpc_empty_slice();
    ops[count++] =
        (grpc_op){.op = GRPC_OP_RECV_STATUS_ON_CLIENT,
                  .data.recv_status_on_client = {&call->trailers, &code, &details, NULL}};
    /* gRPC holds the status back until the headers have been asked for. */
    if (!call->received_metadata) {
        ops[count++] = (grpc_op){.op = GRPC_OP_RECV_INITIAL_METADATA,
                                 .data.recv_initial_metadata = {&call->peer_metadata}};
    }
    call->ended = call->received_metadata = true;
    tc_status status = tc_call_run(call, ops, count);
    if (status == TC_OK && code != GRPC_STATUS_OK) {
        tc_bytes text = tc_grpc_view(&details);
        bool answered = tc_grpc_find(&call->trailers, TC_ANSWERED_KEY) != NULL;
        bool shed = !answered && was_shed(code, text);
        if (call->heard == TC_HEARD_NOTHING && (answered || shed)) {
            call->heard = TC_HEARD_STATUS;
        }
        status = shed ? tc_call_limiter_overloaded()
                      : TC_FAIL(status_of(code), "%.*s", (int)text.len, (const char *)text.data);
    }
    grpc_slice_unref(details);
    return status;
}

/* Fetches the status with which the server ended a client's call. */
static tc_status receive_status(tc_call *call)
{
    grpc_op ops[2];
    return run_to_status(call, ops, 0);
}

void tc_call_expect_one_reply(tc_call *call)
{
    call->has_one_reply = true;
}

static grpc_byte_buffer *buffer_of(tc_bytes message)
{
    grpc_slice slice = grpc_slice_from_copied_buffer((const char *)message.data, message.len);
    grpc_byte_buffer *buffer = grpc_raw_byte_buffer_create(&slice, 1);
    grpc_slice_unref(slice);
    return buffer;
}

tc_status tc_call_send(tc_call *call, tc_bytes message, bool last)
{
    grpc_byte_buffer *buffer = buffer_of(message);
    if (call->is_server && last) {
        TC_ASSERT(call->last_message == NULL);
        call->last_message = buffer;
        return TC_OK;
    }
    grpc_op ops[6] = {{.op = GRPC_OP_SEND_MESSAGE, .data.send_message.send_message = buffer}};
    size_t count = 1;
    if (!call->sent_metadata) {
        call->sent_metadata = true;
        ops[count++] = (grpc_op){
            .op = GRPC_OP_SEND_INITIAL_METADATA,
            .data.send_initial_metadata = {.count = call->has_header, .metadata = &call->header}};
    }
    if (last) {
        ops[count++] = (grpc_op){.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT};
    }
    bool awaits_reply = last && call->has_one_reply && message.len <= QUICKLY_SENT_BYTES;
    if (awaits_reply) {
        ops[count++] = (grpc_op){.op = GRPC_OP_RECV_MESSAGE,
                                 .data.recv_message.recv_message = &call->last_message};
    }
    tc_status status =
        awaits_reply ? run_to_status(call, ops, count) : tc_call_run(call, ops, count);
    grpc_byte_buffer_destroy(buffer);
    if (status != TC_OK && !call->is_server && !call->ended) {
        TC_TRY(receive_status(call));
    }
    return status;
}

static tc_status flatten(grpc_byte_buffer *buffer, grpc_slice *flat)
{
    grpc_byte_buffer_reader reader;
    if (!grpc_byte_buffer_reader_init(&reader, buffer)) {
        return TC_FAIL(TC_ERR_INVALID, "a message cannot be decompressed");
    }
    *flat = grpc_byte_buffer_reader_readall(&reader);
    grpc_byte_buffer_reader_destroy(&reader);
    return TC_OK;
}

static tc_status charge(tc_call *call, size_t message_bytes)
{
    return call->is_server ? tc_call_slot_hold(&call->slot, call->held_bytes + message_bytes)
                           : TC_OK;
}

tc_status tc_call_hold(tc_call *call, size_t bytes)
{
    call->held_bytes = bytes;
    return charge(call, GRPC_SLICE_LENGTH(call->received));
}

void tc_call_drop_message(tc_call *call)
{
    grpc_slice_unref(call->received);
    call->received = grpc_empty_slice();
    if (call->is_server) {
        tc_call_slot_shrink(&call->slot, call->held_bytes);
    }
}

tc_status tc_call_receive(tc_call *call, tc_bytes *message, bool *ended)
{
    tc_call_drop_message(call);
    bool has_come = !call->is_server && call->last_message != NULL;
    grpc_byte_buffer *buffer = has_come ? call->last_message : NULL;
    grpc_op ops[2] = {{.op = GRPC_OP_RECV_MESSAGE, .data.recv_message.recv_message = &buffer}};
    size_t count = 1;
    if (!call->is_server && !call->received_metadata) {
        call->received_metadata = true;
        ops[count++] = (grpc_op){.op = GRPC_OP_RECV_INITIAL_METADATA,
                                 .data.recv_initial_metadata = {&call->peer_metadata}};
    }
    call->last_message = has_come ? NULL : call->last_message;
    tc_status status = has_come ? TC_OK : tc_call_run(call, ops, count);
    *ended = buffer == NULL;
    if (buffer != NULL) {
        call->heard = TC_HEARD_MESSAGE;
        TC_THEN(status, charge(call, grpc_byte_buffer_length(buffer)));
        TC_THEN(status, flatten(buffer, &call->received));
        grpc_byte_buffer_destroy(buffer);
    } else if (!call->is_server && !call->ended) {
        TC_TRY(receive_status(call));
    }
    *message = tc_grpc_view(&call->received);
    return status;
}

tc_status tc_call_check_size(const tc_call *call, size_t request_bytes)
{
    if (call->is_server && request_bytes > call->max_request_bytes) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a request is past the server's limit of %zu bytes (--max-request)",
                       call->max_request_bytes);
    }
    return TC_OK;
}

void tc_call_release(tc_call *call)
{
    grpc_slice_unref(call->received);
    grpc_metadata_array_destroy(&call->peer_metadata);
    if (call->call != NULL) {
        grpc_call_unref(call->call);
    }
}
