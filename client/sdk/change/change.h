/* change: runs planners that commit, many streams to a request.
 *
 * A change reads what it needs, builds a draft and commits it, until it has nothing left to do. If
 * it needs nothing it builds on the state that its handle has, so a plain append is one round trip.
 * One that loses a race reloads and builds again; one whose reply is lost resends the same bytes.
 */
#ifndef TC_CLIENT_SDK_CHANGE_CHANGE_H
#define TC_CLIENT_SDK_CHANGE_CHANGE_H

#include "client/core/write/draft.h"
#include "client/sdk/session/job.h"

enum {
    TC_CHANGES_PER_REQUEST = 2048
};

typedef struct tc_change tc_change;

typedef struct {
    /* Plans the next commit, or sets `idle`. It must not advance the change. */
    tc_status (*plan)(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle);
    tc_status (*build)(tc_change *change, tc_source *source, tc_draft *draft);
    /* What was built is now durable, or changed nothing; or else it is not known to be stored. */
    void (*settle)(tc_change *change, bool stored);
    bool accepts_missing;
    tc_if_broken if_broken;
} tc_change_type;

/* Embed it, and call tc_change_init before each run. */
struct tc_change {
    tc_job job;
    tc_job_type job_type;
    const tc_change_type *type;
    bool stale;        /* read the stream before building */
    bool finished;     /* a callback may set this */
    tc_status failure; /* if it has failed */
    tc_cause cause;
    tc_buf *why; /* may be set, to get the message of that */

    bool idle;
    bool is_rekeying;      /* the commit under way is not its own, but upkeep.h's */
    tc_state *base, *next; /* of the commit under way */
    struct tc_round *round;
};

void tc_change_init(tc_change *change, const tc_change_type *type, tc_stream *stream, bool stale);

/* The `settle` of a change that is a single commit. */
void tc_change_settle_once(tc_change *change, bool stored);

/* A stream that fails does not hold up the others. Returns the first failure. */
TC_MUST_CHECK tc_status tc_changes_run(tc_attempt *attempt, tc_change *const *changes,
                                       size_t count);

/* One change, with the client's timeout. */
TC_MUST_CHECK tc_status tc_change_run(tc_change *change);

/* The status of one that has run with `why` set. It sets the thread's message. */
TC_MUST_CHECK tc_status tc_change_outcome(tc_change *change);

#endif
