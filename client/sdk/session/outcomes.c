#include "client/sdk/session/outcomes.h"

tc_status tc_outcomes_begin(tc_stream *const *streams, size_t count, tc_outcomes *outcomes)
{
    *outcomes = (tc_outcomes){streams, .count = count};
    for (size_t i = 0; i < count; i++) {
        if (streams[i]->client != streams[0]->client) {
            return TC_FAIL(TC_ERR_INVALID, "the streams of one call need the same client");
        }
    }
    return TC_NEW(outcomes->each, count);
}

void tc_outcomes_set(tc_outcomes *outcomes, size_t index, tc_status status)
{
    tc_stream_outcome *outcome = &outcomes->each[index];
    size_t number;
    *outcome = (tc_stream_outcome){true, status, tc_last_cause(), .message = "out of memory"};
    if (status != TC_OK &&
        tc_map_add(&outcomes->messages, tc_bytes_text(tc_last_error()), &number) == TC_OK) {
        outcome->message = tc_map_text(&outcomes->messages, number);
    }
}

tc_status tc_outcomes_get(const tc_outcomes *outcomes, size_t index)
{
    const tc_stream_outcome *outcome = &outcomes->each[index];
    return outcome->status == TC_OK
               ? TC_OK
               : TC_FAIL_FOR(outcome->cause, outcome->status, "%s", outcome->message);
}

tc_status tc_outcomes_end(tc_outcomes *outcomes, tc_status status, tc_outcome_visitor *visit,
                          void *context)
{
    if (outcomes->each == NULL) {
        return status;
    }
    for (size_t i = 0; i < outcomes->count; i++) {
        if (!outcomes->each[i].is_known) {
            tc_outcomes_set(outcomes, i, status);
        }
    }
    status = TC_OK;
    for (size_t i = 0; i < outcomes->count && status == TC_OK; i++) {
        status = tc_outcomes_get(outcomes, i);
        status = visit != NULL ? visit(context, outcomes->streams[i], status) : status;
    }
    free(outcomes->each);
    tc_map_free(&outcomes->messages);
    return status;
}
