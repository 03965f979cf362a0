/* api_list: the messages of List and Status. */
#include "proto/api/parts.h"

static tc_status list_from_pb(const PB(ListResponse) * response, tc_stream_id *first,
                              tc_stream_ids *streams, bool *more)
{
    size_t count = response->streams.len / sizeof *first;
    *more = response->next.len > 0;
    if (response->streams.len % sizeof *first != 0 ||
        (*more && (count == 0 || stream_from_pb(response->next, first) != TC_OK))) {
        return TC_FAIL(TC_ERR_VERIFY, "the server's list of streams is malformed");
    }
    TC_TRY(TC_RESERVE(streams, count));
    for (size_t i = 0; i < count; i++) {
        memcpy(&streams->items[streams->count++], response->streams.data + i * sizeof *first,
               sizeof *first);
    }
    return TC_OK;
}

tc_status tc_api_call_list(tc_call *call, tc_list_request *asked, tc_stream_ids *streams,
                           bool *more)
{
    PB(ListRequest) request = TIMECRYPT__V1__LIST_REQUEST__INIT;
    request.first = tc_message_bytes(TC_BYTES_OF(asked->first));
    request.format = asked->format;
    if (!TC_SAME(asked->group, (tc_public_key){0})) {
        request.group = tc_message_bytes(TC_BYTES_OF(asked->group));
    }
    tc_arena arena = {0};
    void *response;
    tc_status status = tc_message_send(call, &request.base, true);
    TC_THEN(status, tc_message_expect(call, TYPE(list_response), TC_ERR_VERIFY, &arena, &response));
    TC_THEN(status, list_from_pb(response, &asked->first, streams, more));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_receive_list(tc_call *call, tc_list_request *asked)
{
    tc_arena arena = {0};
    void *message = NULL;
    tc_status status =
        tc_message_expect(call, TYPE(list_request), TC_ERR_INVALID, &arena, &message);
    const PB(ListRequest) *request = message;
    *asked = (tc_list_request){.format = status == TC_OK ? TC_MAX(request->format, 1U) : 1};
    if (status == TC_OK && request->first.len > 0) {
        status = stream_from_pb(request->first, &asked->first);
    }
    if (status == TC_OK && request->group.len == sizeof asked->group) {
        memcpy(&asked->group, request->group.data, sizeof asked->group);
    } else if (status == TC_OK && request->group.len > 0) {
        status = TC_FAIL(TC_ERR_INVALID, "a group's id has 32 bytes");
    }
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_send_list(tc_call *call, const tc_stream_ids *streams, const tc_stream_id *next)
{
    PB(ListResponse) response = TIMECRYPT__V1__LIST_RESPONSE__INIT;
    response.streams = tc_message_bytes(tc_bytes_at(streams->items, streams->count * sizeof *next));
    response.next = tc_message_bytes(tc_bytes_at(next, next != NULL ? sizeof *next : 0));
    return tc_message_send(call, &response.base, true);
}

static tc_status status_from_pb(const PB(StatusResponse) * response)
{
    if (response->outcome == NULL) {
        return TC_FAIL(TC_ERR_VERIFY, "the server's status is malformed");
    }
    tc_outcome outcome = outcome_from_pb(response->outcome);
    return outcome.status == TC_OK ? TC_OK : TC_FAIL(outcome.status, "%s", outcome.message);
}

tc_status tc_api_call_status(tc_call *call, bool strict)
{
    PB(StatusRequest) request = TIMECRYPT__V1__STATUS_REQUEST__INIT;
    request.strict = strict;
    tc_arena arena = {0};
    void *response;
    tc_status status = tc_message_send(call, &request.base, true);
    TC_THEN(status,
            tc_message_expect(call, TYPE(status_response), TC_ERR_VERIFY, &arena, &response));
    TC_THEN(status, status_from_pb(response));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_receive_status(tc_call *call, bool *strict)
{
    tc_arena arena = {0};
    void *request;
    tc_status status =
        tc_message_expect(call, TYPE(status_request), TC_ERR_INVALID, &arena, &request);
    *strict = status == TC_OK && ((const PB(StatusRequest) *)request)->strict;
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_send_status(tc_call *call, tc_outcome outcome)
{
    PB(Outcome) pb = outcome_to_pb(outcome);
    PB(StatusResponse) response = TIMECRYPT__V1__STATUS_RESPONSE__INIT;
    response.outcome = &pb;
    response.release = TC_VERSION;
    return tc_message_send(call, &response.base, true);
}
