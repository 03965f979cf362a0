/* outcomes: what became of each of the streams of one call. */
#ifndef TC_CLIENT_SDK_SESSION_OUTCOMES_H
#define TC_CLIENT_SDK_SESSION_OUTCOMES_H

#include "client/sdk/session/stream.h"

typedef struct {
    bool is_known;
    tc_status status;
    tc_cause cause;
    const char *message;
    bool is_final; /* the stream has been looked for everywhere */
} tc_stream_outcome;

typedef struct {
    tc_stream *const *streams;
    size_t count;
    tc_stream_outcome *each;
    tc_map messages;
} tc_outcomes;

/* TC_ERR_INVALID unless the streams have one client. Call tc_outcomes_end whatever this returns. */
TC_MUST_CHECK tc_status tc_outcomes_begin(tc_stream *const *streams, size_t count,
                                          tc_outcomes *outcomes);

/* A failure takes the thread's message. */
void tc_outcomes_set(tc_outcomes *outcomes, size_t index, tc_status status);

/* Gives a stream's status, and sets the thread's message. */
tc_status tc_outcomes_get(const tc_outcomes *outcomes, size_t index);

/* Visits each stream, and frees. `status` is the outcome of those that have none. */
TC_MUST_CHECK tc_status tc_outcomes_end(tc_outcomes *outcomes, tc_status status,
                                        tc_outcome_visitor *visit, void *context);

#endif
