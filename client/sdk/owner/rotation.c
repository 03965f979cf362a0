/* rotation: gives an identity a new key, and moves all that is its own there.
 *
 *   1. The key log names the new key, and the home takes it. Servers refuse the old ones.
 *   2. Once they all do, it lists what there is, for the review (review.h).
 *   3. Each group gets a new key. Each container gets a definition with a new generation.
 *   4. The key log retires the old keys, and the home may change its streams again.
 *
 * Nothing is kept between tries. Another one makes yet another key, which is right whatever became
 * of the last. */
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"
#include "base/file.h"
#include "client/sdk/change/change.h"
#include "client/sdk/home/key_log_store.h"
#include "client/sdk/owner/groups.h"
#include "client/sdk/owner/recovery.h"
#include "client/sdk/owner/recovery_key.h"
#include "client/sdk/owner/review.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/key_logs.h"
#include "client/sdk/session/listed_ids.h"

/* One own container, or until it has been read any that the server lists. */
typedef struct {
    tc_change change;
    tc_stream *stream;
    tc_review *review;
    bool was_broken;
    tc_refused_stream refusal;
    tc_buf why;
} container;

struct tc_rotation {
    tc_identity *identity;
    tc_client *client;
    tc_recovery_key key;
    tc_review review;
    bool home_is_new;
    tc_buf mark; /* the path of a file that says so, for the next try */
    TC_VEC(container) containers;
    tc_stream_ids logs;

    tc_status failure; /* the first */
    tc_cause cause;
    char failure_text[TC_ERROR_BYTES];
    bool may_pass; /* one failure is such that another try could do better */
};

static void free_container(container *c)
{
    tc_stream_close(c->stream);
    tc_buf_free(&c->refusal.name);
    tc_buf_free(&c->refusal.why);
    tc_buf_free(&c->why);
}

void tc_rotation_free(tc_rotation *rotation)
{
    if (rotation != NULL) {
        TC_EACH (c, &rotation->containers) {
            free_container(c);
        }
        TC_VEC_FREE(&rotation->containers);
        TC_VEC_FREE(&rotation->logs);
        tc_review_free(&rotation->review);
        tc_buf_free(&rotation->mark);
        TC_WIPE(*rotation);
        free(rotation);
    }
}

/* A thief can leave a stream that never moves, and must not keep the rotation from ending. */
static void note_failure(tc_rotation *r, const char *what, tc_status status)
{
    r->may_pass |= status == TC_ERR_UNAVAILABLE || status == TC_ERR_NO_SPACE ||
                   status == TC_ERR_MEMORY || status == TC_ERR_CONFLICT ||
                   (status == TC_ERR_IO && tc_last_cause() != TC_CAUSE_DATA_DAMAGED);
    tc_cause cause = tc_last_cause();
    tc_error_set("%s is still under an old key: %s", what, tc_last_error());
    if (r->failure == TC_OK) {
        r->failure = status;
        r->cause = cause;
        snprintf(r->failure_text, sizeof r->failure_text, "%s", tc_last_error());
    } else if (status != TC_ERR_UNAVAILABLE) {
        TC_WARN(tc_anchor_store_warnings(r->client->anchors), cause, "%s", tc_last_error());
    }
}

/* ---- Finding what there is ---- */

/* The first try leaves the home with anchors, so it also leaves a mark. */
static tc_status find_whether_new(tc_rotation *r, bool has_anchors)
{
    tc_buf_printf(&r->mark, "%s/new-at-rotation", tc_anchor_store_home(r->client->anchors));
    const char *path = tc_buf_text(&r->mark);
    TC_TRY(tc_buf_status(&r->mark));
    r->home_is_new = !has_anchors || access(path, F_OK) == 0;
    return has_anchors ? TC_OK : tc_file_write(path, tc_bytes_text(""), true);
}

/* So the server cannot leave out a group that the home knows. */
static tc_status add_remembered_logs(tc_rotation *r)
{
    TC_TRY(tc_key_log_store_list(tc_anchor_store_home(r->client->anchors), &r->logs));
    size_t count = tc_key_logs_drop_repeats(&r->logs);
    tc_status status = tc_key_logs_fetch(r->client, &r->logs);
    r->logs.count = count;
    return status;
}

/* The own streams that the home remembers are read too, so the server cannot leave one out. */
static tc_status list_containers(tc_rotation *r)
{
    tc_stream_ids ids = {0};
    tc_map listed = {0};
    tc_status status = tc_anchor_store_refresh(r->client->anchors);
    TC_THEN(status, tc_anchor_store_own_streams(r->client->anchors, &ids));
    size_t own_count = ids.count;
    TC_THEN(status, find_whether_new(r, own_count > 0));
    TC_THEN(status, tc_listed_ids_own(r->client, &ids, &r->logs));
    TC_THEN(status, add_remembered_logs(r));
    TC_THEN(status, TC_RESERVE(&r->containers, ids.count));
    for (size_t i = 0, number = 0; i < ids.count && status == TC_OK; i++) {
        container c = {.review = &r->review};
        status = tc_map_add(&listed, TC_BYTES_OF(ids.items[i]), &number);
        if (number == r->containers.count &&
            TC_THEN(status, tc_stream_by_id(r->client, &ids.items[i], i < own_count, &c.stream)) ==
                TC_OK) {
            c.stream->is_rotating = true;
            r->containers.items[r->containers.count++] = c;
        }
    }
    TC_VEC_FREE(&ids);
    tc_map_free(&listed);
    return status;
}

/* A stream that the server has lost fails by itself, and the others go on. */
static tc_status read_containers(tc_rotation *r)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, tc_job_finish, true,
                                     TC_BROKEN_ACCEPT};
    TC_EACH (c, &r->containers) {
        c->change.job = (tc_job){&type, c->stream, .refusal = &c->refusal};
    }
    for (;;) {
        tc_status status = tc_jobs_run_array(r->client, r->containers.items, r->containers.count,
                                             sizeof(container));
        container *failed = NULL;
        TC_EACH (c, &r->containers) {
            failed = c->change.job.stage == TC_JOB_FAILED ? c : failed;
        }
        if (failed == NULL) {
            return status;
        }
        note_failure(r, "a stream", status);
        failed->change.job.stage = TC_JOB_DONE;
    }
}

/* Keeps those that are the identity's own and exist, and lists what the home has not seen. */
static tc_status survey_containers(tc_rotation *r)
{
    size_t kept = 0;
    tc_status status = TC_OK;
    TC_EACH (c, &r->containers) {
        if (c->refusal.status != TC_OK && TC_SAME(c->refusal.owner, r->client->keys.public_key)) {
            note_failure(r, c->refusal.name.len > 0 ? tc_buf_text(&c->refusal.name) : "a stream",
                         TC_FAIL_FOR(c->refusal.cause, c->refusal.status, "%s",
                                     tc_buf_text(&c->refusal.why)));
        }
        tc_state *state = tc_container_state(c->stream);
        if (tc_state_exists(state) && state->definition->access == TC_ACCESS_OWNER) {
            tc_stream_config config;
            tc_arena arena = {0};
            tc_status copied = tc_stream_config_copy(&state->definition->config, &config);
            TC_THEN(status, copied);
            TC_THEN(status, tc_review_container(&r->review, state, &arena, &config));
            tc_stream_config_free(&config);
            tc_arena_free(&arena);
            c->stream->own = true;
            r->containers.items[kept++] = *c;
        } else {
            free_container(c);
        }
        tc_state_release(state);
    }
    r->containers.count = kept;
    return status;
}

/* Before the review's list is closed, it only adds to that. */
static tc_status rotate_groups(tc_rotation *r)
{
    tc_held_log held = {0};
    tc_public_keys members = {0};
    tc_status status = TC_OK;
    TC_EACH (place, &r->logs) {
        members.count = 0;
        if (TC_THEN(status, tc_key_directory_get(r->client->keys.directory, place, &held)) !=
                TC_OK ||
            !held.log.is_group || !TC_SAME(held.log.administrator, r->client->keys.public_key)) {
            continue;
        }
        status = tc_review_group(&r->review, &held.log, &members);
        tc_status written = status == TC_OK && r->review.is_closed
                                ? tc_group_write(r->client, &held.log, &members, true)
                                : TC_OK;
        if (written != TC_OK) {
            note_failure(r, "a group", written);
        }
    }
    tc_buf_free(&held.bytes);
    TC_VEC_FREE(&members);
    return status;
}

static tc_status begin(tc_rotation *r, const char *path, const char *passphrase)
{
    tc_client *client = r->client;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_identity_need_keys(r->identity));
    if (!TC_SAME(r->identity->keys.public_key, client->keys.public_key)) {
        return TC_FAIL(TC_ERR_INVALID, "the client has another identity");
    }
    TC_TRY(tc_recovery_key_read(client, path, &r->key));
    TC_TRY(tc_review_begin(&r->review));
    TC_TRY(tc_recovery_key_rotate(&r->key, r->identity, client, passphrase));
    tc_catalog_cache_reset(client);
    /* After this nothing that a thief sends is stored, so one list has all. */
    TC_TRY(tc_cancel_sleep_ms(client->old_key_grace_ms));
    TC_TRY(list_containers(r));
    TC_TRY(read_containers(r));
    TC_TRY(survey_containers(r));
    TC_TRY(rotate_groups(r));
    return tc_review_close_list(&r->review);
}

tc_status tc_rotation_begin(tc_identity *identity, tc_client *client, const char *recovery_key_path,
                            const char *passphrase, tc_rotation **rotation)
{
    TC_TRY(TC_NEW(*rotation, 1));
    (*rotation)->identity = identity;
    (*rotation)->client = (*rotation)->review.client = client;
    tc_status status = begin(*rotation, recovery_key_path, passphrase);
    if (status != TC_OK) {
        tc_rotation_free(*rotation);
        *rotation = NULL;
    }
    return status;
}

size_t tc_rotation_unseen_count(const tc_rotation *rotation)
{
    return rotation->review.unseen.count;
}

const char *tc_rotation_unseen(const tc_rotation *rotation, size_t index)
{
    TC_ASSERT(index < rotation->review.unseen.count);
    return (const char *)rotation->review.unseen.items[index].line.data;
}

void tc_rotation_keep(tc_rotation *rotation, size_t index)
{
    TC_ASSERT(index < rotation->review.unseen.count);
    rotation->review.unseen.items[index].is_kept = true;
}

bool tc_rotation_home_is_new(const tc_rotation *rotation)
{
    return rotation->home_is_new;
}

/* ---- Moving it to the new key ---- */

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    *idle = !tc_state_exists(state) ||
            state->definition->key_number == change->job.stream->client->keys.key_number;
    return TC_OK;
}

/* Signing a definition adds the generation. */
static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const tc_definition *found = draft->base->definition;
    ((container *)change)->was_broken |= tc_state_is_broken(draft->base);
    tc_stream_config config;
    tc_status status = tc_stream_config_copy(&found->config, &config);
    TC_THEN(status, tc_review_container(((container *)change)->review, draft->base, &draft->arena,
                                        &config));
    TC_THEN(status, tc_draft_define(draft, found->name, &config));
    tc_stream_config_free(&config);
    return status;
}

static void tell_of(tc_rotation *r, container *c)
{
    tc_warnings *warnings = tc_anchor_store_warnings(r->client->anchors);
    const char *name = c->stream->is_table ? "a table" : tc_stream_name(c->stream);
    tc_state *state = tc_container_state(c->stream);
    bool has_device = false;
    TC_EACH (grant, &state->definition->config.grants) {
        has_device |= !grant->revoked && (grant->kind == TC_GRANT_RELAY || grant->is_device);
    }
    tc_state_release(state);
    if (c->change.failure != TC_OK) {
        note_failure(r, name, tc_change_outcome(&c->change));
    } else if (c->was_broken) {
        TC_WARN(warnings, TC_CAUSE_STREAM_BROKEN,
                "%s was broken, and has gone back to the last sound version that the server "
                "showed, if any",
                name);
    } else if (has_device) {
        TC_WARN(warnings, TC_CAUSE_NONE,
                "the frames of %s's devices are held until they are provisioned again", name);
    }
}

static tc_status rotate_containers(tc_rotation *r)
{
    /* A thief's writer can break a stream at any moment. */
    static const tc_change_type type = {plan, build, tc_change_settle_once, true, TC_BROKEN_REPAIR};
    TC_VEC(tc_change *) changes = {0};
    TC_TRY(TC_RESERVE(&changes, r->containers.count));
    TC_EACH (c, &r->containers) {
        c->was_broken = tc_stream_check(c->stream) != TC_OK;
        tc_change_init(&c->change, &type, c->stream, c->was_broken);
        c->change.why = &c->why;
        changes.items[changes.count++] = &c->change;
    }
    tc_attempt attempt = tc_attempt_begin(r->client, 0);
    (void)!tc_changes_run(&attempt, changes.items, changes.count); /* each keeps its own failure */
    TC_VEC_FREE(&changes);
    TC_EACH (c, &r->containers) {
        tell_of(r, c);
    }
    return TC_OK;
}

tc_status tc_rotation_finish(tc_rotation *rotation)
{
    TC_TRY(rotate_groups(rotation));
    TC_TRY(rotate_containers(rotation));
    tc_catalog_cache_reset(rotation->client);
    if (!rotation->may_pass) {
        TC_TRY(tc_recovery_key_retire(&rotation->key, rotation->identity, rotation->client));
        unlink(tc_buf_text(&rotation->mark));
    }
    return rotation->failure == TC_OK
               ? TC_OK
               : TC_FAIL_FOR(rotation->may_pass ? TC_CAUSE_ROTATION_UNFINISHED : rotation->cause,
                             rotation->failure, "%s", rotation->failure_text);
}
