#include "client/sdk/session/job.h"

#include "base/hex.h"
#include "client/core/read/fetch.h"
#include "client/core/stream/verify.h"
#include "client/sdk/session/key_logs.h"

/* A request ends at whichever comes first. That is well inside what servers take, and large enough
 * that its round trip costs little beside verifying the answers. */
enum {
    REQUEST_STREAMS = 2048,
    REQUEST_BYTES = 1 << 20,
    MAX_EARLIER_HEADS = 2
};

/* Some ten million runs. */
#define MAX_PAGE_BYTES ((size_t)256 << 20)

typedef struct {
    tc_source source;
    tc_attempt *attempt;
    tc_call *call;
    tc_buf groups; /* through which others' streams are read */
    tc_arena arena;
    tc_item *items;
    size_t count, next;
    bool broken; /* the call itself has failed */
    bool stopped;
    bool resting; /* the server has dropped its snapshots */
} session;

/* For the parts of an answer that cannot be checked as they come, and so could go on for ever. */
static tc_attempt begin_unchecked(const session *s)
{
    return tc_attempt_begin(s->attempt->client, (uint32_t)s->attempt->timeout_ms);
}

static tc_status check_timeout(const tc_attempt *timeout)
{
    return tc_attempt_expired(timeout)
               ? TC_FAIL(TC_ERR_UNAVAILABLE, "the server's answer does not end")
               : TC_OK;
}

static tc_status receive_item(session *s, tc_item *item)
{
    if (s->next == s->count) {
        s->next = 0;
        tc_status status = tc_api_receive_items(s->call, &s->arena, &s->items, &s->count);
        s->broken = status != TC_OK && status != TC_ERR_VERIFY;
        TC_TRY(status);
        s->attempt->client->has_reached = true;
    }
    *item = s->items[s->next++];
    return TC_OK;
}

/* The server can find damage anywhere in a stream's answer, and ends the answer there. What came
 * before is then incomplete, which must not be taken for a lie. */
static tc_status next_item(tc_source *source, tc_item *item)
{
    TC_TRY(receive_item((session *)source, item));
    return item->kind == TC_ITEM_END && item->end.status == TC_ERR_IO
               ? TC_FAIL_FOR(TC_CAUSE_DATA_DAMAGED, TC_ERR_IO,
                             "its data on the server is damaged (%s)", item->end.message)
               : TC_OK;
}

static bool is_damage(const session *s, tc_status status)
{
    return status == TC_ERR_IO && !s->broken && tc_last_cause() == TC_CAUSE_DATA_DAMAGED;
}

static tc_status no_item(tc_source *source, tc_item *item)
{
    (void)source;
    *item = (tc_item){.kind = TC_ITEM_END};
    return TC_OK;
}

tc_source *tc_no_answers(void)
{
    static tc_source source = {no_item};
    return &source;
}

static void unread_item(session *s)
{
    s->next--;
}

/* Skips the answers to a plan that was out of date. */
static tc_status skip_answers(session *s)
{
    tc_attempt timeout = begin_unchecked(s);
    for (tc_item item = {0}; item.kind != TC_ITEM_END;) {
        TC_TRY(receive_item(s, &item));
        TC_TRY(check_timeout(&timeout));
    }
    return TC_OK;
}

/* A writer chooses the pages, so a fault in them breaks the stream, and not the call. */
static tc_status receive_pages(session *s, tc_pages *pages, const char **fault)
{
    tc_attempt timeout = begin_unchecked(s);
    for (size_t bytes = 0;;) {
        tc_item item;
        tc_hash hash;
        TC_TRY(next_item(&s->source, &item));
        TC_TRY(check_timeout(&timeout));
        if (item.kind != TC_ITEM_PAGE) {
            unread_item(s);
            return TC_OK;
        }
        size_t count = pages->contents.count;
        bytes += item.bytes.len + sizeof hash;
        if (bytes > MAX_PAGE_BYTES) {
            *fault = "the manifest's pages exceed 256 MiB";
        } else {
            TC_TRY(tc_pages_add(pages, item.bytes, &hash));
            *fault = pages->contents.count == count ? "the server sent a page twice" : *fault;
        }
    }
}

static tc_status keep_head(tc_arena *arena, tc_head *head)
{
    tc_bytes *parts[] = {&head->manifest, &head->definition, &head->peaks,
                         &head->proof,    &head->hash,       &head->written_proof};
    for (size_t i = 0; i < TC_COUNT(parts); i++) {
        TC_TRY(tc_arena_keep(arena, parts[i]));
    }
    return TC_OK;
}

static tc_status receive_earlier(session *s, tc_arena *arena, tc_head heads[MAX_EARLIER_HEADS],
                                 size_t *count)
{
    for (; *count < MAX_EARLIER_HEADS; ++*count) {
        tc_item item;
        TC_TRY(next_item(&s->source, &item));
        if (item.kind != TC_ITEM_HEAD) {
            unread_item(s);
            break;
        }
        heads[*count] = item.head;
        TC_TRY(keep_head(arena, &heads[*count]));
    }
    return TC_OK;
}

bool tc_job_note_refusal(tc_job *job, tc_bytes sent, tc_status status)
{
    tc_refused_stream *refusal = job->refusal;
    tc_definition_envelope claimed;
    tc_definition *definition;
    sent = sent.len == 0 && job->state != NULL ? tc_buf_view(&job->state->definition->signed_bytes)
                                               : sent;
    tc_buf_printf(&refusal->why, "%s", tc_last_error());
    refusal->cause = tc_last_cause();
    if (tc_envelope_read_definition(sent, &claimed) != TC_OK ||
        !TC_SAME(tc_envelope_stream_id(&claimed.owner, &claimed.name_tag), job->stream->id)) {
        tc_error_set("%s", tc_buf_text(&refusal->why));
        return false;
    }
    refusal->status = status;
    refusal->owner = claimed.owner;
    if (tc_definition_open(&job->stream->client->keys, &job->stream->id, sent, &definition) ==
        TC_OK) {
        if (definition->config.kind == TC_KIND_STREAM) {
            tc_buf_put(&refusal->name, definition->config.name);
        }
        tc_definition_release(definition);
    }
    return true;
}

/* The same for a stream whose head is damaged. `sent` is its definition, if that has arrived.
 * Without one it counts as the caller's own, so that no list can pass for whole without it. */
static void note_damage(tc_job *job, tc_bytes sent)
{
    tc_refused_stream *refusal = job->refusal;
    if (tc_job_note_refusal(job, sent, TC_ERR_IO) && refusal->name.len > 0) {
        return;
    }
    if (refusal->status == TC_OK) {
        refusal->status = TC_ERR_IO;
        refusal->owner = job->stream->client->keys.public_key;
    }
    tc_buf_printf(&refusal->why, "; its id is ");
    tc_hex_put(TC_BYTES_OF(job->stream->id), &refusal->why);
}

static tc_status verify_head(session *s, tc_job *job, tc_head head, tc_state **state)
{
    tc_pages pages = {0};
    tc_head earlier[MAX_EARLIER_HEADS];
    tc_verify_input evidence = {&job->stream->id,
                                &head,
                                &pages,
                                tc_state_is_broken(job->state) ? NULL : job->state,
                                &job->anchor,
                                .finds_sound = job->type->if_broken == TC_BROKEN_REPAIR,
                                .earlier = earlier};
    tc_status status = keep_head(&pages.hashes.arena, &head);
    if (evidence.finds_sound) {
        TC_THEN(status, receive_earlier(s, &pages.hashes.arena, earlier, &evidence.earlier_count));
    }
    TC_THEN(status, receive_pages(s, &pages, &evidence.pages_fault));
    if (status == TC_OK) {
        status = tc_state_verify(&job->stream->client->keys, &evidence, state);
        if (status == TC_OK && (status = tc_stream_check_key(job->stream, *state)) != TC_OK) {
            tc_state_release(*state);
            *state = NULL;
        }
        /* Anyone can grant us a stream of rubbish, which must not spoil a list of others. */
        bool refused = status == TC_ERR_VERIFY || status == TC_ERR_FORMAT;
        status =
            refused && job->refusal != NULL && tc_job_note_refusal(job, head.definition, status)
                ? TC_OK
                : status;
    } else if (job->refusal != NULL && is_damage(s, status)) {
        note_damage(job, head.definition);
        unread_item(s);
        status = TC_OK;
    }
    tc_pages_free(&pages);
    /* The owner's definition may show that a grant has ended, whatever the server says. */
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* Gives a reference to the state that the server is at, or NULL if it has no such stream. */
static tc_status receive_state(session *s, tc_job *job, tc_state **state)
{
    tc_item item;
    *state = NULL;
    tc_status status = next_item(&s->source, &item);
    if (job->refusal != NULL && is_damage(s, status)) {
        note_damage(job, (tc_bytes){0});
        unread_item(s);
        return TC_OK;
    }
    TC_TRY(status);
    unread_item(s);
    if (item.kind != TC_ITEM_END || item.end.status != TC_ERR_NOT_FOUND) {
        TC_TRY(tc_source_expect(&s->source, TC_ITEM_HEAD, &item));
        return verify_head(s, job, item.head, state);
    }
    if (job->stream->own && job->anchor.version > 0) {
        return TC_FAIL_FOR(TC_CAUSE_STREAM_LOST, TC_ERR_VERIFY,
                           "the server does not have this stream, which this client has seen");
    }
    return TC_OK;
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    job->plan = TC_JOB_PLANNED;
    asks->count = 0;
    if (tc_state_is_broken(job->state) && job->type->if_broken == TC_BROKEN_FAIL) {
        return tc_stream_refuse_broken(job->state->breakage->why);
    }
    if (!job->type->accepts_missing && !tc_state_exists(job->state)) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
    }
    if (!job->type->accepts_missing && job->stream->follows_name) {
        TC_TRY(tc_stream_check_stage(job->stream, job->state, 0, false));
    }
    return job->type->plan(job, asks);
}

static void start_over(tc_job *job)
{
    job->plan = TC_JOB_NO_PLAN;
    if (job->type->restart != NULL) {
        job->type->restart(job);
    }
}

static bool same_ask(const tc_ask *a, const tc_ask *b)
{
    return a->kind == b->kind && tc_span_compare(&a->span, &b->span) == 0 &&
           a->span.windows.to == b->span.windows.to && a->column_mask == b->column_mask &&
           a->column_elements == b->column_elements && a->with_digest == b->with_digest &&
           a->with_chunk == b->with_chunk && a->block == b->block && a->pieces == b->pieces;
}

/* Plans on the state just received, and says whether that repeats what was asked. */
static tc_status plan_afresh(tc_job *job, bool *same)
{
    tc_asks asks = {0};
    start_over(job);
    tc_status status = plan(job, &asks);
    *same = asks.count == job->asks.count;
    for (size_t i = 0; *same && i < asks.count; i++) {
        *same = same_ask(&asks.items[i], &job->asks.items[i]);
    }
    TC_VEC_FREE(&job->asks);
    job->asks = asks;
    return status;
}

/* A job that only has the server prove one anchor. */
typedef struct {
    tc_job job;
    tc_anchor head;
} anchor_check;

tc_status tc_job_plan_nothing(tc_job *job, tc_asks *asks)
{
    (void)job;
    (void)asks;
    return TC_OK;
}

tc_status tc_job_finish(tc_job *job, tc_source *source)
{
    (void)source;
    job->stage = TC_JOB_DONE;
    return TC_OK;
}

static tc_status note_head(tc_job *job, tc_source *source)
{
    ((anchor_check *)job)->head = job->state != NULL ? tc_state_anchor(job->state) : (tc_anchor){0};
    return tc_job_finish(job, source);
}

static const tc_job_type anchor_check_type = {NULL, tc_job_plan_nothing, note_head, true,
                                              TC_BROKEN_FAIL};

tc_status tc_job_prove_related(tc_stream *stream, const tc_anchor *a, const tc_anchor *b)
{
    enum {
        TRIES = 3
    }; /* a broken call can leave the two with different heads */
    for (int tries = 0; tries < TRIES; tries++) {
        anchor_check both[] = {{.job = {&anchor_check_type, stream, .anchor = *a}},
                               {.job = {&anchor_check_type, stream, .anchor = *b}}};
        TC_TRY(tc_jobs_run_array(stream->client, both, TC_COUNT(both), sizeof *both));
        if (both[0].head.version > 0 && TC_SAME(both[0].head.manifest, both[1].head.manifest)) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_VERIFY, "the server has shown two different histories");
}

tc_status tc_job_advance(tc_stream *stream, const tc_state *state, uint64_t proven_version)
{
    tc_anchor anchor = tc_state_anchor(state), known;
    TC_TRY(tc_stream_advance(stream, state, &known));
    bool unrelated = known.version > proven_version && known.version != anchor.version;
    return unrelated ? tc_job_prove_related(stream, &known, &anchor) : TC_OK;
}

static tc_status confirm_state(session *s, tc_job *job, bool *changed)
{
    tc_state *state;
    TC_TRY(receive_state(s, job, &state));
    *changed = state != job->state;
    tc_state_release(job->state);
    job->state = state;
    bool was_verified = job->stage == TC_JOB_VERIFIED;
    if (*changed && was_verified) {
        return TC_FAIL(TC_ERR_VERIFY, "the server changed versions within one read");
    }
    bool is_known =
        was_verified || (!*changed && state != NULL && tc_stream_is_remembered(job->stream, state));
    job->stage = TC_JOB_VERIFIED;
    if (is_known || state == NULL || job->type == &anchor_check_type) {
        return TC_OK;
    }
    uint64_t proven_version = job->anchor.version;
    job->anchor = tc_state_is_broken(state) ? job->anchor : tc_state_anchor(state);
    tc_status status = tc_job_advance(job->stream, state, proven_version);
    /* The home may know more against it than the anchor did. */
    if (status == TC_ERR_VERIFY && job->refusal != NULL &&
        tc_job_note_refusal(job, (tc_bytes){0}, status)) {
        tc_state_release(state);
        job->state = NULL;
        *changed = true;
        return TC_OK;
    }
    return status;
}

static tc_status receive_answer(session *s, tc_job *job)
{
    bool changed, same = true;
    TC_TRY(confirm_state(s, job, &changed));
    s->resting = s->resting && !changed;
    if (changed || job->plan == TC_JOB_NO_PLAN) {
        TC_TRY(plan_afresh(job, &same));
    }
    bool usable = same && job->state != NULL;
    if (!usable) {
        TC_TRY(skip_answers(s));
        if (job->asks.count > 0) {
            return TC_OK;
        }
    }
    job->plan = TC_JOB_NO_PLAN;
    tc_status status = job->type->consume(job, usable ? &s->source : tc_no_answers());
    if (status != TC_OK) {
        job->stage = TC_JOB_VERIFIED;
        return status;
    }
    s->stopped = job->stage == TC_JOB_CUT_SHORT;
    tc_item end;
    return usable && !s->stopped ? tc_source_expect(&s->source, TC_ITEM_END, &end) : TC_OK;
}

static tc_status job_result(const session *s, tc_job *job, tc_status status)
{
    if (status == TC_OK || s->broken) {
        return status;
    }
    job->stage = status != TC_ERR_UNAVAILABLE ? TC_JOB_FAILED : job->stage;
    return tc_stream_annotate_error(job->stream, status);
}

static tc_status add_request(const session *s, tc_job *job, tc_buf *request)
{
    if (job->plan == TC_JOB_NO_PLAN && job->state != NULL) {
        /* A plan that fails on an unverified state may do better on the next. */
        tc_status status = plan(job, &job->asks);
        if (status != TC_OK && job->stage == TC_JOB_VERIFIED) {
            return status;
        }
        job->plan = status == TC_OK ? job->plan : TC_JOB_NO_PLAN;
    }
    job->asks.count = job->plan != TC_JOB_NO_PLAN ? job->asks.count : 0;
    tc_read read = {job->stream->id,
                    job->state != NULL ? job->state->version : 0,
                    job->anchor.version,
                    job->asks,
                    job->type->if_broken == TC_BROKEN_REPAIR,
                    job->anchor.version > 0
                        ? job->anchor.version - 1 - tc_anchor_place(&job->anchor).leaves
                        : 0,
                    job->stream->own ? (tc_bytes){0} : tc_buf_view(&s->groups)};
    return tc_api_pack_read(&read, request);
}

/* One request and its answers, for the first jobs that are not done. */
static tc_status run_round(session *s, tc_job *const *jobs, size_t count, tc_buf *request)
{
    TC_ASSERT(!s->resting);
    size_t end = 0;
    request->len = 0;
    bool last = true;
    for (size_t sent = 0; end < count && sent < REQUEST_STREAMS && request->len < REQUEST_BYTES;
         end++) {
        if (!tc_job_is_done(jobs[end])) {
            TC_TRY(job_result(s, jobs[end], add_request(s, jobs[end], request)));
            last = last && jobs[end]->plan == TC_JOB_PLANNED_LAST;
            sent++;
        }
    }
    s->resting = last && end == count;
    if (s->resting) {
        TC_TRY(tc_api_pack_last(request));
    }
    TC_TRY(tc_message_send_packed(s->call, tc_buf_view(request), false));
    for (size_t i = 0; i < end && !s->stopped; i++) {
        if (!tc_job_is_done(jobs[i])) {
            TC_TRY(job_result(s, jobs[i], receive_answer(s, jobs[i])));
        }
    }
    if (!s->stopped && s->next < s->count) {
        return TC_FAIL(TC_ERR_VERIFY, "verification failed: the server sent more than was asked");
    }
    return TC_OK;
}

static void release(tc_job *job)
{
    tc_state_release(job->state);
    job->state = NULL;
    TC_VEC_FREE(&job->asks);
}

static tc_status run_session(tc_attempt *attempt, tc_job *const *jobs, size_t count)
{
    /* Invariant 1. */
    TC_TRY(tc_anchor_store_refresh(attempt->client->anchors));
    for (size_t i = 0; i < count; i++) {
        tc_job *job = jobs[i];
        if (!tc_job_is_done(job)) {
            TC_ASSERT(!job->stream->is_resident);
            if (job->type != &anchor_check_type) {
                job->state = tc_stream_sound_state(job->stream);
                job->anchor = tc_stream_anchor(job->stream, job->state);
            }
            if (job->type->if_broken == TC_BROKEN_REPAIR) {
                release(job);
            }
            job->stage = TC_JOB_UNVERIFIED;
            start_over(job);
        }
    }
    session s = {.source.next = next_item, .attempt = attempt};
    tc_buf request = {0};
    tc_key_directory_put_groups(attempt->client->keys.directory, &s.groups);
    tc_status status = tc_attempt_call(attempt, TC_METHOD_READ, &s.call);
    TC_THEN(status, tc_buf_status(&s.groups));
    for (size_t first = 0; status == TC_OK && first < count && !s.stopped;) {
        if (tc_job_is_done(jobs[first])) {
            first++;
        } else {
            status = run_round(&s, jobs + first, count - first, &request);
        }
    }
    /* An empty request has the server drop its snapshots, so that the call can be used again. */
    if (status == TC_OK && !s.stopped && request.len > 0 &&
        (s.resting || tc_call_send(s.call, tc_bytes_text(""), false) == TC_OK)) {
        tc_attempt_keep_call(attempt, s.call);
    } else {
        tc_attempt_end_call(attempt, s.call);
    }
    tc_arena_free(&s.arena);
    tc_buf_free(&s.groups);
    tc_buf_free(&request);
    for (size_t i = 0; i < count; i++) {
        release(jobs[i]);
    }
    return status;
}

static tc_status run_sessions(tc_attempt *attempt, tc_job *const *jobs, size_t count)
{
    tc_status status = TC_OK;
    for (bool again = count > 0; again; again = tc_attempt_again(attempt, &status)) {
        status = run_session(attempt, jobs, count);
    }
    return status;
}

/* A stream seems to be gone if it is granted to a newer key of a group than the client has seen. */
tc_status tc_jobs_run(tc_attempt *attempt, tc_job *const *jobs, size_t count)
{
    tc_status status = run_sessions(attempt, jobs, count);
    if (status != TC_ERR_NOT_FOUND ||
        !tc_key_directory_is_behind(attempt->client->keys.directory)) {
        return status;
    }
    TC_TRY(tc_key_logs_fetch_groups(attempt->client));
    return run_sessions(attempt, jobs, count);
}

tc_status tc_jobs_run_array(tc_client *client, void *array, size_t count, size_t item_bytes)
{
    tc_job **jobs;
    TC_TRY(TC_NEW(jobs, count));
    for (size_t i = 0; i < count; i++) {
        jobs[i] = (tc_job *)(void *)((char *)array + i * item_bytes);
    }
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status = tc_jobs_run(&attempt, jobs, count);
    free((void *)jobs);
    return status;
}

tc_status tc_jobs_read_heads(tc_client *client, tc_stream *const *containers, size_t count)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, tc_job_finish, true,
                                     TC_BROKEN_ACCEPT};
    tc_job *jobs;
    TC_TRY(TC_NEW(jobs, TC_MIN(count, (size_t)REQUEST_STREAMS)));
    tc_status status = TC_OK;
    for (size_t first = 0; first < count && status == TC_OK; first += REQUEST_STREAMS) {
        size_t some = TC_MIN(count - first, (size_t)REQUEST_STREAMS);
        for (size_t i = 0; i < some; i++) {
            jobs[i] = (tc_job){&type, .stream = containers[first + i]};
        }
        status = tc_jobs_run_array(client, jobs, some, sizeof *jobs);
        for (size_t i = 0; i < some && (status == TC_ERR_VERIFY || status == TC_ERR_IO); i++) {
            if (jobs[i].stage == TC_JOB_FAILED && jobs[i].stream->is_table) {
                tc_error_set("%sa table of your streams: %s",
                             status == TC_ERR_VERIFY ? "verification failed: " : "",
                             tc_last_error());
            }
        }
    }
    free(jobs);
    return status;
}
