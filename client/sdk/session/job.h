/* job: runs planners against a server, many streams to a request.
 *
 * A job plans on the state that its handle has, and the plan travels with the request for the
 * stream's head. If the head turns out newer and the plan would differ, the job asks again within
 * the same call, and so on the same snapshot. It never races a writer.
 *
 * This is where a rollback is refused. Its invariants:
 *
 *   1. The anchor is read before the server takes its snapshot, so an honest answer continues it.
 *   2. No answer is consumed before this call has verified the head against that anchor.
 *   3. The home remembers a verified head before any answer under it is consumed.
 *   4. After that, the head may not change within the call.
 *   5. Answers are consumed only for a plan that was made on the verified state. */
#ifndef TC_CLIENT_SDK_SESSION_JOB_H
#define TC_CLIENT_SDK_SESSION_JOB_H

#include "client/sdk/session/stream.h"

typedef struct tc_job tc_job;

/* What a job does about a stream that is broken (client/core/stream/verify.h). */
typedef enum {
    TC_BROKEN_FAIL,
    TC_BROKEN_ACCEPT,
    TC_BROKEN_REPAIR, /* it is taken, with its last sound state; no cache is used */
} tc_if_broken;

typedef struct {
    /* Drops any progress: the job starts over on `job->state`. May be NULL. */
    void (*restart)(tc_job *job);
    /* Appends asks. It is called again before each consume, and must not advance the job. */
    tc_status (*plan)(tc_job *job, tc_asks *asks);
    /* Takes the answers, and moves the stage on unless there is more to ask. */
    tc_status (*consume)(tc_job *job, tc_source *source);
    /* Otherwise a missing or deleted stream is TC_ERR_NOT_FOUND. */
    bool accepts_missing;
    tc_if_broken if_broken;
} tc_job_type;

/* Zeroed, it is none. */
typedef struct {
    tc_status status;
    tc_cause cause;
    tc_public_key owner; /* whom the definition names, if that fits the stream's id */
    tc_buf name;         /* empty unless the definition opens, and is no table's */
    tc_buf why;
} tc_refused_stream;

/*              a head that continues the anchor               consume
 *   UNVERIFIED --------------------------------> VERIFIED -------------> DONE or CUT_SHORT
 *      ^  |                                       |  |  ^      |
 *      |  +----------------> FAILED <-------------+  |  +------+ there is more to ask
 *      +---------------------------------------------+
 *               the call breaks, and another starts */
typedef enum {
    TC_JOB_UNVERIFIED, /* its state, if it has one, is only what the handle had */
    TC_JOB_VERIFIED,
    TC_JOB_FAILED, /* for a reason of its own, and not the call's */
    TC_JOB_DONE,
    TC_JOB_CUT_SHORT, /* it is done and has left answers unread, which ends the run */
} tc_job_stage;

typedef enum {
    TC_JOB_NO_PLAN,
    TC_JOB_PLANNED,      /* `asks` are those for `state` */
    TC_JOB_PLANNED_LAST, /* and consume is sure to finish. A planner may say so, to save a message
                          */
} tc_job_plan;

/* Embed it, zeroed apart from the first two members. */
struct tc_job {
    const tc_job_type *type;
    tc_stream *stream;
    tc_job_stage stage;

    /* If this is set, a stream whose answer is refused, or is of a newer format, counts as missing,
     * and this says why. */
    tc_refused_stream *refusal;

    tc_state *state; /* for the callbacks; NULL for a missing stream */

    tc_anchor anchor;
    tc_asks asks;
    tc_job_plan plan;
};

static inline bool tc_job_is_done(const tc_job *job)
{
    return job->stage == TC_JOB_DONE || job->stage == TC_JOB_CUT_SHORT;
}

/* Runs jobs until all are done, one is cut short, or one fails. A failure that is a job's own
 * marks it as failed. */
TC_MUST_CHECK tc_status tc_jobs_run(tc_attempt *attempt, tc_job *const *jobs, size_t count);

/* The same for an array of structs that begin with a job, with the client's timeout. */
TC_MUST_CHECK tc_status tc_jobs_run_array(tc_client *client, void *array, size_t count,
                                          size_t item_bytes);

/* Brings the handles of own containers up to date. One that has never existed keeps no state. */
TC_MUST_CHECK tc_status tc_jobs_read_heads(tc_client *client, tc_stream *const *containers,
                                           size_t count);

/* Takes in a state whose history is known to contain `proven_version`. If another process has
 * meanwhile had the home remember a later one, the server must prove that the two are related. */
TC_MUST_CHECK tc_status tc_job_advance(tc_stream *stream, const tc_state *state,
                                       uint64_t proven_version);

/* TC_ERR_VERIFY unless the server shows one head that continues both anchors. */
TC_MUST_CHECK tc_status tc_job_prove_related(tc_stream *stream, const tc_anchor *a,
                                             const tc_anchor *b);

/* Fills the job's refusal with the thread's error, and with whose stream the definition that was
 * sent is, and which. False if it does not even show that. */
bool tc_job_note_refusal(tc_job *job, tc_bytes sent, tc_status status);

/* The plan of a job that needs only the state. */
tc_status tc_job_plan_nothing(tc_job *job, tc_asks *asks);

/* The consume of such a job. */
tc_status tc_job_finish(tc_job *job, tc_source *source);

/* A source for a job that asked nothing. */
tc_source *tc_no_answers(void);

#endif
