/* job: runs planners against a server, many streams to a request.
 *
 * A job plans on the state that its handle has, and the plan travels with the request for the
 * stream's head. If the head turns out newer and the plan would differ, the job asks again within
 * the same call, and so on the same snapshot. It never races a writer. */
#ifndef TC_CLIENT_SDK_SESSION_JOB_H
#define TC_CLIENT_SDK_SESSION_JOB_H

#include "client/sdk/session/stream.h"

typedef struct tc_job tc_job;

/* What a job does about a stream that is broken (client/core/stream/verify.h). */
typedef enum {
    TC_BROKEN_FAILS,
    TC_BROKEN_IS_TAKEN,
    TC_BROKEN_IS_MENDED, /* it is taken, with its last sound state; no cache is used */
} tc_if_broken;

typedef struct {
    /* Drops any progress: the job starts over on `job->state`. May be NULL. */
    void (*restart)(tc_job *job);
    /* Appends asks. It is called again before each consume, and must not advance the job. */
    tc_status (*plan)(tc_job *job, tc_asks *asks);
    /* Takes the answers, and sets `done` unless there is more to ask. */
    tc_status (*consume)(tc_job *job, tc_source *source);
    /* Otherwise a missing or deleted stream is TC_ERR_NOT_FOUND. */
    bool accepts_missing;
    tc_if_broken if_broken;
} tc_job_type;

/* Zeroed, it is none. */
typedef struct {
    tc_status status;
    tc_public_key owner; /* whom the definition names, if that fits the stream's id */
    tc_buf name;         /* empty unless the definition opens */
    tc_buf why;
} tc_refused_stream;

/* Embed it, zeroed apart from the first two members. */
struct tc_job {
    const tc_job_type *type;
    tc_stream *stream;
    bool done;
    bool cut_short; /* set by consume if it leaves answers unread, which ends the run */
    bool ends;      /* plan may set it if consume is sure to set `done`, which saves a message */
    bool failed;

    /* If this is set, a stream whose answer is refused, or is of a newer format, counts as missing,
     * and this says why. */
    tc_refused_stream *refusal;

    tc_state *state; /* for the callbacks; NULL for a missing stream */

    tc_anchor anchor;
    tc_asks asks;
    bool planned, confirmed;
};

/* Runs jobs until all are done, one is cut short, or one fails. A failure that is a job's own
 * marks it as failed. */
TC_MUST_CHECK tc_status tc_jobs_run(tc_attempt *attempt, tc_job *const *jobs, size_t count);

/* The same for an array of structs that begin with a job, with the client's timeout. */
TC_MUST_CHECK tc_status tc_jobs_run_array(tc_client *client, void *array, size_t count,
                                          size_t item_bytes);

/* Takes in a state whose history is known to contain `proven_version`. If another process has
 * meanwhile had the home remember a later one, the server must prove that the two are related. */
TC_MUST_CHECK tc_status tc_job_advance(tc_stream *stream, const tc_state *state,
                                       uint64_t proven_version);

/* TC_ERR_VERIFY unless the server shows one head that continues both anchors. */
TC_MUST_CHECK tc_status tc_job_prove_related(tc_stream *stream, const tc_anchor *a,
                                             const tc_anchor *b);

/* The plan of a job that needs only the state. */
tc_status tc_job_plan_nothing(tc_job *job, tc_asks *asks);

/* A source for a job that asked nothing. */
tc_source *tc_no_answers(void);

#endif
