/* cohort_stream: a stream that holds a cohort's messages, so the server needs to know nothing of
 * them.
 *
 *   .timecrypt-cohort,roster=DIGEST   the analyst's, which members read; the roster is in slot 0
 *   .timecrypt-cohort,joined=ID       the analyst's, which members write; a slot for each member
 *   .timecrypt-cohort,totals=ID       a member's, which the analyst reads; a slot for each bucket
 *
 * Slot n is the window of 1 ms that starts n ms after 1970. Its points, 1 ns apart in the column
 * "bytes", are integers: a message's length, and then its bytes by eights. Messages are signed, so
 * nothing rests on who could write a slot. Cohort streams have stream format 1, which every release
 * reads. */
#ifndef TC_CLIENT_SDK_COHORT_COHORT_STREAM_H
#define TC_CLIENT_SDK_COHORT_COHORT_STREAM_H

#include "client/core/cohort/roster.h"
#include "client/sdk/session/directory.h"

typedef enum {
    TC_COHORT_STREAM_ROSTER,
    TC_COHORT_STREAM_JOINED,
    TC_COHORT_STREAM_TOTALS
} tc_cohort_stream_kind;

/* Opens the caller's own, creating it if need be, and shares it as its kind says. */
TC_MUST_CHECK tc_status tc_cohort_stream_create(tc_client *client, tc_cohort_stream_kind kind,
                                                const tc_roster *roster, tc_stream **stream);

/* Opens an analyst's. TC_ERR_NOT_FOUND if there is none. */
TC_MUST_CHECK tc_status tc_cohort_stream_open(tc_client *client, tc_cohort_stream_kind kind,
                                              const tc_roster *roster, tc_stream **stream);

/* Whether a stream is a cohort stream of this kind, and if so its owner and the hash in its name.
 */
bool tc_cohort_stream_is(tc_stream *stream, tc_cohort_stream_kind kind, tc_public_key *owner,
                         tc_hash *hash);

/* Durably and atomically replaces a slot's message. */
TC_MUST_CHECK tc_status tc_cohort_stream_put(tc_stream *stream, int64_t slot, tc_bytes message);

typedef tc_status tc_cohort_stream_visit(void *context, int64_t slot, tc_bytes message);

/* Visits the messages in some slots, in order. It skips whatever is not one, or is too long. */
TC_MUST_CHECK tc_status tc_cohort_stream_read(tc_stream *stream, tc_range slots, size_t max_bytes,
                                              tc_cohort_stream_visit *visit, void *context);

/* Appends one slot's message, if it has one. */
TC_MUST_CHECK tc_status tc_cohort_stream_get(tc_stream *stream, int64_t slot, size_t max_bytes,
                                             tc_buf *message);

/* The last slot that is in use, or -1. */
TC_MUST_CHECK tc_status tc_cohort_stream_last(tc_stream *stream, int64_t *slot);

#endif
