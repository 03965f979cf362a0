#include "server/frontend/requests.h"

#include "proto/api/api.h"
#include "server/frontend/traffic.h"

enum {
    /* Answers leave in pieces of this size, so the client verifies while the server reads. */
    RESPONSE_BYTES = 64 * 1024,
    /* How long an idle Read call is kept. Clients reuse one for half as long. */
    REST_MS = 2000
};

static tc_status note_refusal(tc_request *request, tc_status status)
{
    if (status == TC_ERR_DENIED) {
        tc_accesses_add(&request->accesses, "call", NULL, status);
        tc_accesses_write(&request->accesses);
    }
    return status;
}

tc_status tc_request_commit(tc_request *request)
{
    tc_commit *commits;
    tc_outcome *outcomes;
    size_t count;
    TC_TRY(tc_api_receive_commits(request->call, &request->arena, &commits, &count));
    TC_TRY(TC_ARENA_NEW(&request->arena, outcomes, count));
    if (request->auth != NULL) {
        TC_TRY(note_refusal(
            request, tc_auth_check_commits(request->auth, request->signed_token, commits, count)));
    }
    tc_status status = request->backend->commit(request->backend, &request->caller, commits, count,
                                                &request->arena, outcomes);
    for (size_t i = 0; i < count; i++) {
        if (request->auth != NULL && tc_key_log_is_place(&commits[i].stream)) {
            tc_key_cache_note_change(&request->auth->keys);
        }
        tc_accesses_add(&request->accesses, commits[i].definition.len > 0 ? "define" : "write",
                        &commits[i].stream, status != TC_OK ? status : outcomes[i].status);
    }
    tc_accesses_write(&request->accesses);
    TC_TRY(status);
    tc_traffic_count_commits(outcomes, count);
    return tc_api_send_outcomes(request->call, outcomes, count);
}

/* Gathers items into responses. Once it has failed it stays failed. */
typedef struct {
    tc_sink interface;
    tc_call *call;
    tc_buf response;
    bool has_news; /* of a stream that is not at its cached version, or of a failure */
    tc_status status;
    tc_accesses *accesses;
    const tc_read *read, *reads_end; /* the one being answered, and the end of its batch */
} responder;

/* A read that fails may have given some of its answer all the same. */
static void note_read(responder *out, tc_status outcome)
{
    if (out->read < out->reads_end) {
        tc_accesses_add(out->accesses, out->read->asks.count > 0 ? "read" : "open",
                        &out->read->stream, outcome);
        out->read++;
    }
}

static tc_status send_response(responder *out)
{
    tc_accesses_write(out->accesses);
    if (out->response.len > 0) {
        TC_THEN(out->status, tc_message_send_packed(out->call, tc_buf_view(&out->response), false));
        out->response.len = 0;
    }
    return out->status;
}

static tc_status put_item(tc_sink *sink, const tc_item *item)
{
    responder *out = (responder *)sink;
    out->has_news |= item->kind == TC_ITEM_HEAD
                         ? item->head.hash.len == 0
                         : item->kind == TC_ITEM_END && item->end.status != TC_OK;
    if (item->kind == TC_ITEM_END) {
        note_read(out, item->end.status);
    }
    TC_THEN(out->status, tc_api_pack_item(item, &out->response));
    return out->response.len >= RESPONSE_BYTES ? send_response(out) : out->status;
}

/* A call that is kept open must not outlast its caller's admission, nor take new snapshots after
 * its token has expired. */
static tc_status open_session(tc_request *request, tc_session **session)
{
    if (request->signed_token != NULL) {
        const tc_token *token = &request->signed_token->token;
        TC_TRY(tc_token_check(token, &token->audience, tc_clock_now_ns() / TC_NS_PER_S));
    }
    return request->backend->open_session(request->backend, &request->caller, session);
}

static void close_session(tc_session **session)
{
    if (*session != NULL) {
        (*session)->close(*session);
        *session = NULL;
    }
}

static tc_status rest(tc_request *request, tc_reads *next)
{
    tc_call *call = request->call;
    TC_TRY(tc_call_rest(call));
    int64_t timeout_ms = tc_call_set_timeout(call, REST_MS);
    tc_status status = tc_api_receive_reads(call, &request->arena, next);
    tc_call_set_timeout(call, timeout_ms);
    tc_call_wake(call);
    return status;
}

static tc_status answer(tc_request *request, const tc_reads *asked, tc_session **session,
                        responder *out)
{
    int64_t began_us = tc_metrics_now_us();
    TC_TRY(tc_admission_check(request->admission, &request->caller));
    if (request->auth != NULL) {
        TC_TRY(note_refusal(request,
                            tc_auth_check_reads(request->auth, request->signed_token, asked->reads,
                                                asked->count, &request->arena)));
    }
    if (*session == NULL) {
        TC_TRY(open_session(request, session));
    }
    out->has_news = false;
    out->read = asked->reads;
    out->reads_end = asked->reads + asked->count;
    tc_status status = (*session)->read(*session, asked->reads, asked->count, &out->interface);
    if (status != TC_OK) {
        note_read(out, status);
        tc_accesses_write(out->accesses);
        return status;
    }
    TC_TRY(send_response(out));
    tc_traffic_count_reads(asked->count, began_us);
    return TC_OK;
}

static tc_status answer_reads(tc_request *request, tc_session **session, responder *out)
{
    tc_reads asked;
    TC_TRY(tc_api_receive_reads(request->call, &request->arena, &asked));
    while (asked.reads != NULL) {
        if (asked.count > 0) {
            TC_TRY(answer(request, &asked, session, out));
        }
        if (asked.count == 0 || (asked.last && !out->has_news)) {
            close_session(session);
            TC_TRY(rest(request, &asked));
        } else {
            TC_TRY(tc_api_receive_reads(request->call, &request->arena, &asked));
        }
    }
    return TC_OK;
}

tc_status tc_request_read(tc_request *request)
{
    tc_session *session = NULL;
    responder out = {
        .interface.put = put_item, .call = request->call, .accesses = &request->accesses};
    tc_status status = answer_reads(request, &session, &out);
    close_session(&session);
    tc_buf_free(&out.response);
    return status;
}

tc_status tc_request_list(tc_request *request)
{
    tc_list_request asked;
    tc_stream_ids streams = {0};
    tc_status status = tc_api_receive_list(request->call, &asked);
    asked.limit = TC_LIST_STREAMS + 1;
    tc_public_key list_as = request->caller;
    if (request->auth != NULL) {
        TC_THEN(status, tc_auth_check_list(request->auth, request->signed_token, &asked, &list_as));
    }
    TC_THEN(status, request->backend->list(request->backend, &list_as, &asked, &streams));
    tc_accesses_add(&request->accesses, "list", NULL, status);
    tc_accesses_write(&request->accesses);
    const tc_stream_id *next =
        streams.count > TC_LIST_STREAMS ? &streams.items[--streams.count] : NULL;
    TC_THEN(status, tc_api_send_list(request->call, &streams, next));
    TC_VEC_FREE(&streams);
    return status;
}

tc_status tc_request_infer(tc_request *request)
{
    TC_TRY(note_refusal(request, tc_auth_check_key(request->auth, request->signed_token)));
    tc_status status = tc_inference_serve(request->inference, &request->caller, request->call);
    tc_accesses_add(&request->accesses, "infer", NULL, status);
    tc_accesses_write(&request->accesses);
    return status;
}
