#include "client/sdk/change/change.h"

#include "client/core/stream/disclosure.h"
#include "client/sdk/change/upkeep.h"

#include <stdio.h>

/* One request to commit, and the reads that lead up to it. */
typedef struct tc_round {
    tc_attempt *attempt;
    tc_upkeep upkeep;
    tc_buf request;
    tc_change *sent[TC_CHANGES_PER_REQUEST];
    tc_job *reading[TC_CHANGES_PER_REQUEST];
    size_t sent_count, reading_count;
    bool progressed;

    /* Built, and waiting to share a signature. Their changes are next in `sent`. */
    tc_draft *drafts[TC_BATCH_SIGNATURE_LEAVES];
    size_t draft_count, draft_bytes;

    tc_status failure; /* the run's first */
    tc_cause cause;
    char failure_text[TC_ERROR_BYTES];
} tc_round;

static bool is_full(const tc_round *r)
{
    return r->request.len + r->draft_bytes >= TC_COMMIT_TARGET_BYTES;
}

static void note_failure(tc_change *change, tc_status status)
{
    change->finished = true;
    change->failure = status;
    change->cause = tc_last_cause();
    if (change->why != NULL) {
        change->why->len = 0;
        tc_buf_put(change->why, tc_bytes_text(tc_last_error()));
    }
}

static void give_up(tc_round *r, tc_change *change, tc_status status)
{
    note_failure(change, status);
    if (r->failure == TC_OK) {
        r->failure = status;
        r->cause = tc_last_cause();
        snprintf(r->failure_text, sizeof r->failure_text, "%s", tc_last_error());
    }
}

static tc_status pack(tc_round *r, const tc_draft *draft)
{
    size_t before = r->request.len;
    TC_TRY(tc_api_pack_commit(&draft->commit, &r->request));
    if (r->request.len > TC_MAX_REQUEST_BYTES) {
        r->request.len = before;
        return TC_FAIL_FOR(TC_CAUSE_WINDOW_FULL, TC_ERR_LIMIT,
                           "a commit would exceed %zu bytes; use shorter windows",
                           TC_MAX_REQUEST_BYTES);
    }
    return TC_OK;
}

static void drop_draft(tc_draft *draft)
{
    tc_state_release((tc_state *)draft->base);
    tc_draft_free(draft);
    free(draft);
}

static void settle_type(tc_change *change, bool stored)
{
    if (!change->is_rekeying) {
        change->type->settle(change, stored);
    }
}

/* Signs the waiting drafts, and adds them to the request. */
static void add_commits(tc_round *r)
{
    tc_status finished = r->draft_count > 0 ? tc_drafts_finish(r->drafts, r->draft_count) : TC_OK;
    tc_change **waiting = r->sent + r->sent_count;
    for (size_t i = 0; i < r->draft_count; i++) {
        tc_change *change = waiting[i];
        tc_status status = finished == TC_OK ? pack(r, r->drafts[i]) : finished;
        if (status == TC_OK) {
            change->base = tc_state_retain(r->drafts[i]->base);
            change->next = tc_state_retain(r->drafts[i]->next);
            r->sent[r->sent_count++] = change;
        } else {
            settle_type(change, false);
            give_up(r, change, tc_stream_annotate_error(change->job.stream, status));
        }
        drop_draft(r->drafts[i]);
    }
    r->draft_count = r->draft_bytes = 0;
}

static tc_status build(tc_change *change, const tc_state *state, tc_source *source)
{
    tc_round *r = change->round;
    change->stale = false;
    if (change->idle) {
        change->finished = true;
        return TC_OK;
    }
    tc_draft *draft;
    TC_TRY(TC_NEW(draft, 1));
    tc_status status = tc_draft_begin(&r->attempt->client->keys, tc_state_retain(state), draft);
    draft->proof_signer = &r->attempt->client->proof_signer;
    TC_THEN(status, change->type->build(change, source, draft));
    TC_THEN(status, tc_draft_sign_windows(draft));
    tc_upkeep_need need = TC_UPKEEP_NONE;
    if (status == TC_OK && draft->changed) {
        status = tc_upkeep_judge(&r->upkeep, change->job.stream, draft, &need);
    }
    change->is_rekeying = need == TC_UPKEEP_REKEY;
    if (change->is_rekeying) {
        change->type->settle(change, false);
        tc_draft_free(draft);
        status = tc_draft_begin(&r->attempt->client->keys, state, draft);
        TC_THEN(status, tc_upkeep_rekey(draft));
    }
    if (status != TC_OK || !draft->changed || need == TC_UPKEEP_FETCH) {
        settle_type(change, status == TC_OK && need == TC_UPKEEP_NONE);
        r->progressed |= status == TC_OK;
        drop_draft(draft);
        return status;
    }
    r->sent[r->sent_count + r->draft_count] = change;
    r->drafts[r->draft_count++] = draft;
    r->draft_bytes += draft->bytes + draft->commit.definition.len;
    if (r->draft_count == TC_BATCH_SIGNATURE_LEAVES) {
        add_commits(r);
    }
    return TC_OK;
}

static tc_status job_plan(tc_job *job, tc_asks *asks)
{
    tc_change *change = (tc_change *)job;
    change->idle = false;
    if (!change->type->accepts_missing && !tc_state_is_writer(job->state)) {
        return tc_disclosure_deny(job->state, "changing the stream");
    }
    if (!change->type->accepts_missing && job->stream->follows_name) {
        TC_TRY(tc_stream_check_stage(job->stream, job->state, 0, true));
    }
    return change->type->plan(change, job->state, asks, &change->idle);
}

static tc_status job_consume(tc_job *job, tc_source *source)
{
    tc_change *change = (tc_change *)job;
    job->stage = TC_JOB_DONE;
    TC_TRY(build(change, job->state, source));
    if (is_full(change->round)) {
        job->stage = TC_JOB_CUT_SHORT;
    }
    return TC_OK;
}

void tc_change_init(tc_change *change, const tc_change_type *type, tc_stream *stream, bool stale)
{
    *change = (tc_change){
        .job = {&change->job_type, stream},
        .job_type = {NULL, job_plan, job_consume, type->accepts_missing, type->if_broken},
        .type = type,
        .stale = stale};
}

void tc_change_settle_once(tc_change *change, bool stored)
{
    change->finished = change->finished || stored;
}

/* Builds on the handle's state if that needs no read, and otherwise queues the read. */
static void prepare(tc_round *r, tc_change *change)
{
    tc_job *job = &change->job;
    change->round = r;
    *job = (tc_job){job->type, job->stream, .state = tc_stream_sound_state(job->stream)};
    bool ready = !change->stale && tc_state_exists(job->state) &&
                 tc_stream_is_remembered(job->stream, job->state) &&
                 job_plan(job, &job->asks) == TC_OK && job->asks.count == 0;
    tc_status status = ready ? build(change, job->state, tc_no_answers()) : TC_OK;
    if (status != TC_OK) {
        give_up(r, change, tc_stream_annotate_error(job->stream, status));
    } else if (!ready) {
        r->reading[r->reading_count++] = job;
    }
    tc_state_release(job->state);
    job->state = NULL;
    TC_VEC_FREE(&job->asks);
}

static tc_status read_and_build(tc_round *r)
{
    tc_status status = tc_jobs_run(r->attempt, r->reading, is_full(r) ? 0 : r->reading_count);
    for (size_t i = 0; i < r->reading_count && status != TC_OK; i++) {
        if (r->reading[i]->stage == TC_JOB_FAILED) {
            give_up(r, (tc_change *)r->reading[i], status);
            r->progressed = true;
            status = TC_OK;
        }
    }
    return status;
}

static void settle(tc_round *r, tc_change *change, tc_outcome outcome)
{
    tc_stream *stream = change->job.stream;
    tc_status status = outcome.status;
    if (status == TC_OK) {
        status = tc_job_advance(stream, change->next, change->next->version - 1);
        r->progressed = true;
        tc_upkeep_warn(stream->client, change->base, change->next, change->is_rekeying);
    } else if (status == TC_ERR_CONFLICT || status == TC_ERR_UNAVAILABLE ||
               status == TC_ERR_NOT_FOUND || status == TC_ERR_DENIED) {
        /* The next read shows what has happened to the stream. */
        change->stale = true;
        status = TC_OK;
    } else if (status == TC_ERR_IO) {
        status = TC_FAIL_FOR(TC_CAUSE_DATA_DAMAGED, status,
                             "its data on the server is damaged (%s)", outcome.message);
    } else {
        tc_error_set("%s", outcome.message);
    }
    settle_type(change, outcome.status == TC_OK);
    if (status != TC_OK) {
        give_up(r, change, tc_stream_annotate_error(stream, status));
    }
}

static tc_status send_commits(tc_round *r, tc_arena *arena, tc_outcome **outcomes)
{
    tc_status status;
    do {
        tc_call *call;
        status = tc_attempt_call(r->attempt, TC_METHOD_COMMIT, &call);
        if (status == TC_OK) {
            tc_call_expect_one_reply(call);
            status = tc_message_send_packed(call, tc_buf_view(&r->request), true);
        }
        TC_THEN(status, tc_api_receive_outcomes(call, r->sent_count, arena, outcomes));
        tc_attempt_end_call(r->attempt, call);
    } while (tc_attempt_again(r->attempt, &status));
    return status;
}

/* Fetching now saves building a draft twice. */
static tc_status fetch_key_logs(tc_round *r, tc_change *const *changes, size_t count)
{
    tc_status status = TC_OK;
    for (size_t i = 0; i < TC_MIN(count, (size_t)TC_CHANGES_PER_REQUEST) && status == TC_OK; i++) {
        tc_state *state = changes[i]->finished ? NULL : tc_container_state(changes[i]->job.stream);
        status = tc_upkeep_foresee(&r->upkeep, state);
        tc_state_release(state);
    }
    return TC_THEN(status, tc_upkeep_fetch(&r->upkeep));
}

static tc_status run_round(tc_round *r, tc_change *const *changes, size_t count)
{
    r->request.len = r->sent_count = r->reading_count = r->draft_count = r->draft_bytes = 0;
    r->progressed = false;
    TC_TRY(fetch_key_logs(r, changes, count));
    TC_TRY(tc_anchor_store_refresh(r->attempt->client->anchors));
    for (size_t i = 0;
         i < count && r->sent_count + r->draft_count + r->reading_count < TC_CHANGES_PER_REQUEST &&
         !is_full(r);
         i++) {
        if (!changes[i]->finished) {
            prepare(r, changes[i]);
        }
    }
    tc_arena arena = {0};
    tc_outcome *outcomes = NULL;
    tc_status status = read_and_build(r);
    add_commits(r);
    if (status == TC_OK && r->sent_count > 0) {
        status = send_commits(r, &arena, &outcomes);
    }
    bool answered = status == TC_OK && outcomes != NULL;
    for (size_t i = 0; i < r->sent_count; i++) {
        tc_change *change = r->sent[i];
        settle(r, change, answered ? outcomes[i] : (tc_outcome){.status = TC_ERR_UNAVAILABLE});
        tc_state_release(change->base);
        tc_state_release(change->next);
        change->base = change->next = NULL;
    }
    if (answered && !r->progressed && r->failure == TC_OK) {
        tc_error_set("no commit was accepted in time: %s", outcomes[0].message);
    }
    tc_arena_free(&arena);
    return status;
}

tc_status tc_changes_run(tc_attempt *attempt, tc_change *const *changes, size_t count)
{
    tc_round *r = malloc(sizeof *r);
    if (r == NULL) {
        tc_status status = TC_NO_MEMORY();
        for (size_t i = 0; i < count; i++) {
            note_failure(changes[i], status);
        }
        return status;
    }
    r->attempt = attempt;
    r->request = (tc_buf){0};
    r->upkeep = (tc_upkeep){0};
    tc_upkeep_restart(&r->upkeep, attempt->client);
    r->failure = TC_OK;
    tc_status status = TC_OK;
    for (size_t first = 0; first < count && status == TC_OK;) {
        if (changes[first]->finished) {
            first++;
            continue;
        }
        status = run_round(r, changes + first, count - first);
        if (r->sent_count > 0) {
            tc_upkeep_restart(&r->upkeep, attempt->client);
        }
        if (r->progressed) {
            tc_attempt_progress(attempt);
        } else if (status == TC_OK && !changes[first]->finished) {
            tc_attempt_pause(attempt);
            status = tc_attempt_expired(attempt) ? TC_ERR_UNAVAILABLE : TC_OK;
        }
    }
    for (size_t i = 0; i < count && status != TC_OK; i++) {
        if (!changes[i]->finished) {
            give_up(r, changes[i], status);
        }
    }
    status =
        r->failure != TC_OK ? TC_FAIL_FOR(r->cause, r->failure, "%s", r->failure_text) : status;
    tc_upkeep_free(&r->upkeep);
    tc_buf_free(&r->request);
    free(r);
    return status;
}

tc_status tc_change_run(tc_change *change)
{
    tc_attempt attempt = tc_attempt_begin(change->job.stream->client, 0);
    return tc_changes_run(&attempt, &change, 1);
}

tc_status tc_change_outcome(tc_change *change)
{
    return change->failure == TC_OK
               ? TC_OK
               : TC_FAIL_FOR(change->cause, change->failure, "%s", tc_buf_text(change->why));
}
