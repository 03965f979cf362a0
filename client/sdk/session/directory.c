#include "client/sdk/session/directory.h"

#include "base/name.h"
#include "client/sdk/session/declined.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/listing.h"

#include <stdio.h>

enum {
    MAX_LISTED_STREAMS = 1 << 22
};

void tc_streams_close(tc_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
        streams[i] = NULL;
    }
}

/* ---- Reading heads ---- */

typedef struct {
    tc_job job;
    bool exists;
    tc_refused_stream refusal;
} opening;

static void free_reject(tc_reject *reject)
{
    tc_buf_free(&reject->refusal.name);
    tc_buf_free(&reject->refusal.why);
    tc_buf_free(&reject->text);
}

static tc_status note_existence(tc_job *job, tc_source *source)
{
    ((opening *)job)->exists = tc_state_exists(job->state);
    return tc_job_finish(job, source);
}

/* Reads each stream that has not been read, or for a list all, and closes those that do not exist.
 */
static tc_status read_all(tc_client *client, tc_stream **streams, size_t count,
                          tc_stream_list *list)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, note_existence, true,
                                     TC_BROKEN_ACCEPT};
    opening *jobs;
    TC_TRY(TC_NEW(jobs, count));
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        bool known = streams[i] == NULL || (list == NULL && streams[i]->state != NULL);
        jobs[i] = (opening){{.type = &type,
                             .stream = streams[i],
                             .stage = known ? TC_JOB_DONE : TC_JOB_UNVERIFIED,
                             .refusal = list != NULL ? &jobs[i].refusal : NULL},
                            .exists = known};
        any |= !known;
    }
    tc_status status = any ? tc_jobs_run_array(client, jobs, count, sizeof *jobs) : TC_OK;
    for (size_t i = 0; i < count; i++) {
        tc_reject reject = {.refusal = jobs[i].refusal,
                            .seen_before = jobs[i].job.anchor.version > 0};
        if (list != NULL && streams[i] != NULL && reject.refusal.status != TC_OK &&
            TC_THEN(status, TC_RESERVE(&list->rejects, 1)) == TC_OK) {
            reject.id = streams[i]->id;
            list->rejects.items[list->rejects.count++] = reject;
        } else {
            free_reject(&reject);
        }
        tc_streams_close(&streams[i], !jobs[i].exists);
    }
    free(jobs);
    return status;
}

/* ---- Listing ---- */

static tc_status list_ids(tc_client *client, tc_stream_ids *ids)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_list_request asked = {.format = TC_STREAM_FORMAT};
    tc_status status = TC_OK;
    for (bool more = true; more && status == TC_OK;) {
        do {
            tc_call *call;
            status = tc_attempt_call(&attempt, TC_METHOD_LIST, &call);
            TC_THEN(status, tc_api_call_list(call, &asked, ids, &more));
            tc_attempt_end_call(&attempt, call);
        } while (tc_attempt_again(&attempt, &status));
        if (status == TC_OK && more &&
            (ids->count > MAX_LISTED_STREAMS || tc_attempt_expired(&attempt))) {
            status = TC_FAIL(TC_ERR_LIMIT, "the server's list of streams does not end");
        }
    }
    return status;
}

/* Handles to use again. */
typedef struct {
    tc_stream *const *items;
    size_t count;
} known_handles;

static tc_status reuse_handles(known_handles known, tc_stream_list *list)
{
    tc_map places = {0};
    size_t place;
    tc_status status = TC_OK;
    for (size_t i = 0; known.count > 0 && i < list->streams.count; i++) {
        TC_THEN(status, tc_map_add(&places, TC_BYTES_OF(list->streams.items[i]->id), &place));
    }
    for (size_t i = 0; i < known.count && status == TC_OK; i++) {
        place = tc_map_find(&places, TC_BYTES_OF(known.items[i]->id));
        if (place != TC_MAP_MISSING &&
            known.items[i]->client == list->streams.items[place]->client) {
            tc_stream_close(list->streams.items[place]);
            list->streams.items[place] = tc_stream_retain(known.items[i]);
        }
    }
    tc_map_free(&places);
    return status;
}

/* The own streams that the home remembers are read too, so the server cannot leave one out. */
static tc_status gather_handles(tc_client *client, bool with_own, tc_stream_list *list)
{
    tc_stream_ids ids = {0};
    tc_map seen = {0};
    tc_status status = tc_anchor_store_refresh(client->anchors);
    TC_THEN(status, tc_anchor_store_own_streams(client->anchors, &ids));
    size_t own_count = ids.count;
    TC_THEN(status, list_ids(client, &ids));
    TC_THEN(status, TC_RESERVE(&list->streams, ids.count));
    for (size_t i = 0; i < ids.count && status == TC_OK; i++) {
        size_t known = seen.keys.count, number;
        status = tc_map_add(&seen, TC_BYTES_OF(ids.items[i]), &number);
        if (seen.keys.count > known && (with_own || i >= own_count)) {
            status = tc_stream_by_id(client, &ids.items[i], i < own_count,
                                     &list->streams.items[list->streams.count]);
            list->streams.count += status == TC_OK;
        }
    }
    tc_map_free(&seen);
    TC_VEC_FREE(&ids);
    return status;
}

static bool is_declined(const tc_stream_list *list, const tc_public_key *owner)
{
    return tc_map_find(&list->declined, TC_BYTES_OF(*owner)) != TC_MAP_MISSING;
}

static bool is_own(const tc_stream_list *list, const tc_public_key *owner)
{
    return TC_SAME(*owner, list->client->keys.public_key);
}

/* Calls shared streams OWNER/NAME, and closes those whose owner is declined. */
static tc_status name_owners(tc_stream_list *list)
{
    TC_EACH (stream, &list->streams) {
        if (*stream != NULL && tc_stream_access(*stream) != TC_ACCESS_OWNER) {
            char id[TC_PUBLIC_ID_BYTES];
            tc_public_key owner = tc_stream_owner(*stream, NULL);
            const char *label = tc_contacts_label(&list->contacts, &owner, id);
            TC_TRY(tc_stream_name_owner(*stream, label, label == id));
            tc_streams_close(stream, is_declined(list, &owner));
        }
    }
    return TC_OK;
}

static tc_status describe_reject(const tc_stream_list *list, tc_reject *reject)
{
    char id[TC_PUBLIC_ID_BYTES];
    tc_refused_stream *refusal = &reject->refusal;
    const char *owner = tc_contacts_label(&list->contacts, &refusal->owner, id),
               *name = tc_buf_text(&refusal->name);
    tc_buf_printf(&reject->text, "%s",
                  refusal->status == TC_ERR_VERIFY ? "verification failed: " : "");
    if (is_own(list, &refusal->owner)) {
        tc_buf_printf(&reject->text, "%s: %s", name[0] != '\0' ? name : "a stream of yours",
                      tc_buf_text(&refusal->why));
    } else if (refusal->status == TC_ERR_FORMAT) {
        tc_buf_printf(&reject->text,
                      "a stream shared by %s needs a newer release than this one, " TC_VERSION,
                      owner);
    } else {
        tc_buf_printf(&reject->text, "a stream shared by %s%s%s%s was altered or rolled back",
                      owner, name[0] != '\0' ? ", " : "", name, name[0] != '\0' ? "," : "");
        refusal->cause = TC_CAUSE_ROLLED_BACK;
    }
    tc_buf_text(&reject->text);
    return tc_buf_status(&reject->text);
}

static tc_status list_reusing(tc_client *client, tc_list_scope scope, known_handles known,
                              tc_stream_list **list)
{
    TC_TRY(TC_NEW(*list, 1));
    (*list)->client = client;
    tc_status status = tc_contacts_load(client, &(*list)->contacts);
    TC_THEN(status, tc_declined_load(client, &(*list)->declined));
    TC_THEN(status, gather_handles(client, scope == TC_LIST_ALL, *list));
    TC_THEN(status, reuse_handles(known, *list));
    for (size_t i = 0; scope == TC_LIST_OTHERS_DETACHED && i < (*list)->streams.count; i++) {
        tc_stream_detach((*list)->streams.items[i], &(tc_anchor){0});
    }
    TC_THEN(status, read_all(client, (*list)->streams.items, (*list)->streams.count, *list));
    TC_EACH (reject, &(*list)->rejects) {
        TC_THEN(status, describe_reject(*list, reject));
    }
    TC_THEN(status, name_owners(*list));
    return status;
}

tc_status tc_streams_open(tc_client *client, tc_list_scope scope, tc_stream_list **list)
{
    return list_reusing(client, scope, (known_handles){0}, list);
}

tc_status tc_locator_read(tc_client *client, const char *name, bool pattern, tc_locator *where)
{
    where->text.len = 0;
    TC_TRY(tc_name_canonical(name, pattern, &where->text));
    const char *text = tc_buf_text(&where->text), *stem = tc_name_after_owner(text);
    where->has_owner = stem > text && tc_name_find(text, "*") >= stem;
    where->rest = where->has_owner ? stem : text;
    where->owner = client->keys.public_key;
    return where->has_owner
               ? tc_contacts_resolve(client, tc_bytes_at(text, (size_t)(stem - text - 1)),
                                     &where->owner)
               : TC_OK;
}

/* A pattern's text can match a contact's name, but only a wildcard can match an id. */
static bool matches_name(const tc_stream_list *list, const tc_locator *where,
                         const tc_public_key *owner, const char *name)
{
    if (where->has_owner || is_own(list, owner)) {
        return (!where->has_owner || TC_SAME(*owner, where->owner)) &&
               tc_name_matches(where->rest, name);
    }
    char id[TC_PUBLIC_ID_BYTES], whole[TC_PUBLIC_ID_BYTES + TC_MAX_NAME_BYTES + 16];
    const char *label = tc_contacts_label(&list->contacts, owner, id);
    /* No pattern has a control character. */
    snprintf(whole, sizeof whole, "%s/%s", label == id ? "\x01" : label, name);
    return tc_name_matches(where->rest, whole);
}

static bool matches(const tc_stream_list *list, const tc_locator *where, tc_stream *stream)
{
    const char *name;
    tc_public_key owner = tc_stream_owner(stream, &name);
    return matches_name(list, where, &owner, name);
}

/* One with no name could be any of its owner's. */
static bool could_match(const tc_stream_list *list, const tc_locator *where,
                        const tc_reject *reject)
{
    const tc_refused_stream *refusal = &reject->refusal;
    if (is_declined(list, &refusal->owner)) {
        return false;
    }
    if (refusal->name.len > 0 && where->rest[0] != '\0') {
        return matches_name(list, where, &refusal->owner, (const char *)refusal->name.data);
    }
    if (where->has_owner || is_own(list, &refusal->owner)) {
        return !where->has_owner || TC_SAME(refusal->owner, where->owner);
    }
    char id[TC_PUBLIC_ID_BYTES];
    const char *label = tc_contacts_label(&list->contacts, &refusal->owner, id);
    size_t literal = strcspn(where->rest, "*");
    return where->rest[literal] == '*' &&
           (literal == 0 || (label != id && strncmp(where->rest, label, literal) == 0));
}

static tc_status refuse(const tc_reject *reject)
{
    return TC_FAIL_FOR(reject->refusal.cause, reject->refusal.status, "%s",
                       (const char *)reject->text.data);
}

tc_status tc_streams_check_rejects(const tc_stream_list *list, const tc_locator *where)
{
    TC_EACH (each, &list->rejects) {
        if (could_match(list, where, each) &&
            (where->has_owner || is_own(list, &each->refusal.owner))) {
            return refuse(each);
        }
    }
    return TC_OK;
}

/* Leaves in the list's rejects those that a caller should hear of. */
static void keep_rejects(tc_stream_list *list, const tc_locator *where)
{
    size_t kept = 0;
    TC_EACH (each, &list->rejects) {
        if (could_match(list, where, each)) {
            list->rejects.items[kept++] = *each;
        } else {
            free_reject(each);
        }
    }
    list->rejects.count = kept;
}

/* A stranger can make its own stream fail at will, so only a contact's is missed. */
static bool is_missed(const tc_stream_list *list, const tc_reject *reject)
{
    char id[TC_PUBLIC_ID_BYTES];
    return is_own(list, &reject->refusal.owner) ||
           (reject->seen_before &&
            tc_contacts_label(&list->contacts, &reject->refusal.owner, id) != id);
}

static tc_status check_complete(const tc_stream_list *list)
{
    TC_EACH (each, &list->rejects) {
        if (is_missed(list, each)) {
            return refuse(each);
        }
    }
    return TC_OK;
}

size_t tc_stream_list_refusal_count(const tc_stream_list *list)
{
    return list->rejects.count;
}

const char *tc_stream_list_refusal(const tc_stream_list *list, size_t index)
{
    return index < list->rejects.count ? (const char *)list->rejects.items[index].text.data : "";
}

void tc_streams_keep(tc_stream_list *list, const tc_locator *where)
{
    size_t kept = 0;
    TC_EACH (stream, &list->streams) {
        if (*stream != NULL && (where == NULL || matches(list, where, *stream))) {
            list->streams.items[kept++] = *stream;
        } else {
            tc_stream_close(*stream);
        }
    }
    list->streams.count = kept;
    TC_SORT(&list->streams, tc_stream_compare);
}

static bool is_reserved(tc_stream *stream)
{
    const char *name = tc_name_after_owner(tc_stream_name(stream));
    return strncmp(name, TC_RESERVED_PREFIX, strlen(TC_RESERVED_PREFIX)) == 0;
}

static tc_status finish_list(tc_status status, const tc_locator *where, tc_stream_list **list)
{
    if (status == TC_OK) {
        bool hides = where == NULL || strstr(where->rest, TC_RESERVED_PREFIX) == NULL;
        TC_EACH (stream, &(*list)->streams) {
            tc_streams_close(stream, hides && *stream != NULL && is_reserved(*stream));
        }
        tc_streams_keep(*list, where);
    } else {
        tc_stream_list_close(*list);
        *list = NULL;
    }
    return status;
}

static tc_status open_matching(tc_client *client, const char *pattern, bool needs_all,
                               tc_stream_list **list)
{
    *list = NULL;
    tc_locator where = {0};
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_locator_read(client, pattern != NULL ? pattern : "*", true, &where));
    if (TC_THEN(status, tc_streams_open(client, TC_LIST_ALL, list)) == TC_OK) {
        keep_rejects(*list, &where);
        status = tc_streams_check_rejects(*list, &where);
    }
    if (needs_all) {
        TC_THEN(status, check_complete(*list));
    }
    status = finish_list(status, &where, list);
    tc_buf_free(&where.text);
    return status;
}

tc_status tc_stream_list_open(tc_client *client, const char *pattern, tc_stream_list **list)
{
    return open_matching(client, pattern, true, list);
}

tc_status tc_stream_list_open_available(tc_client *client, const char *pattern,
                                        tc_stream_list **list)
{
    return open_matching(client, pattern, false, list);
}

tc_status tc_stream_list_reopen(tc_client *client, tc_stream *const *known, size_t known_count,
                                tc_stream_list **list)
{
    *list = NULL;
    TC_TRY(tc_client_need_identity(client));
    tc_status status = list_reusing(client, TC_LIST_ALL, (known_handles){known, known_count}, list);
    TC_THEN(status, tc_streams_check_rejects(*list, &(tc_locator){.rest = "*"}));
    return finish_list(status, NULL, list);
}

tc_status tc_directory_list_cohort_streams(tc_client *client, bool with_own, tc_stream_list **list)
{
    *list = NULL;
    TC_TRY(tc_client_need_identity(client));
    return finish_list(tc_streams_open(client, with_own ? TC_LIST_ALL : TC_LIST_OTHERS, list),
                       &(tc_locator){.rest = "*" TC_COHORT_STREAM_PREFIX ",*"}, list);
}

tc_status tc_directory_check_owner(const tc_stream_list *list, const tc_public_key *owner)
{
    return tc_streams_check_rejects(list,
                                    &(tc_locator){.rest = "", .has_owner = true, .owner = *owner});
}

tc_status tc_stream_list_check(const tc_stream_list *list, const char *owner)
{
    char id[TC_PUBLIC_ID_BYTES];
    tc_locator where = {.rest = "", .has_owner = true};
    TC_TRY(tc_contacts_resolve(list->client, tc_bytes_text(owner), &where.owner));
    const char *label = tc_contacts_label(&list->contacts, &where.owner, id);
    if (TC_SAME(where.owner, list->client->keys.public_key)) {
        return TC_FAIL(TC_ERR_INVALID, "your own streams are named without an owner");
    }
    return strcmp(label, owner) == 0
               ? tc_streams_check_rejects(list, &where)
               : TC_FAIL(TC_ERR_INVALID, "that owner's streams are named %s/NAME", label);
}

size_t tc_stream_list_count(const tc_stream_list *list)
{
    return list->streams.count;
}

tc_stream *tc_stream_list_get(const tc_stream_list *list, size_t index)
{
    return index < list->streams.count ? list->streams.items[index] : NULL;
}

void tc_stream_list_close(tc_stream_list *list)
{
    if (list != NULL) {
        tc_streams_close(list->streams.items, list->streams.count);
        TC_VEC_FREE(&list->streams);
        TC_EACH (reject, &list->rejects) {
            free_reject(reject);
        }
        TC_VEC_FREE(&list->rejects);
        tc_map_free(&list->declined);
        tc_contacts_free(&list->contacts);
        free(list);
    }
}

/* ---- Opening by name ---- */

static tc_status resolve(tc_client *client, const tc_locator *where, tc_stream_list **shared,
                         tc_stream **stream)
{
    if (TC_SAME(where->owner, client->keys.public_key)) {
        return tc_stream_by_name(client, where->rest, stream);
    }
    if (*shared == NULL) {
        TC_TRY(tc_streams_open(client, TC_LIST_OTHERS, shared));
    }
    TC_EACH (each, &(*shared)->streams) {
        if (*each != NULL && *stream == NULL && matches(*shared, where, *each)) {
            *stream = tc_stream_retain(*each);
        }
    }
    return *stream != NULL ? TC_OK : tc_streams_check_rejects(*shared, where);
}

tc_status tc_directory_resolve(tc_client *client, const char *const *names, size_t count,
                               tc_stream **streams)
{
    tc_stream_list *shared = NULL;
    tc_locator where = {0};
    tc_status status = tc_client_need_identity(client);
    for (size_t i = 0; i < count; i++) {
        streams[i] = NULL;
        TC_THEN(status, tc_locator_read(client, names[i], false, &where));
        TC_THEN(status, resolve(client, &where, &shared, &streams[i]));
    }
    tc_stream_list_close(shared);
    tc_buf_free(&where.text);
    return status;
}

tc_status tc_stream_open_many(tc_client *client, const char *const *names, size_t count,
                              tc_stream **streams)
{
    tc_status status = tc_directory_resolve(client, names, count, streams);
    TC_THEN(status, read_all(client, streams, count, NULL));
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        status = streams[i] != NULL ? tc_stream_check(streams[i]) : TC_OK;
    }
    tc_streams_close(streams, status == TC_OK ? 0 : count);
    return status;
}

tc_status tc_stream_open(tc_client *client, const char *name, tc_stream **stream)
{
    TC_TRY(tc_stream_open_many(client, &name, 1, stream));
    return *stream != NULL ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
}

tc_status tc_stream_open_even_broken(tc_client *client, const char *name, tc_stream **stream)
{
    tc_status status = tc_directory_resolve(client, &name, 1, stream);
    TC_THEN(status, read_all(client, stream, 1, NULL));
    tc_streams_close(stream, status != TC_OK);
    TC_TRY(status);
    return *stream != NULL ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
}
