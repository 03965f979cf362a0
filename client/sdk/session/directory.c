#include "client/sdk/session/directory.h"

#include "base/name.h"
#include "client/sdk/session/declined.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/listing.h"

#include <stdio.h>

static bool is_declined(const tc_stream_list *list, const tc_public_key *owner)
{
    return tc_map_find(&list->declined, TC_BYTES_OF(*owner)) != TC_MAP_MISSING;
}

static bool is_own(const tc_stream_list *list, const tc_public_key *owner)
{
    return TC_SAME(*owner, list->client->keys.public_key);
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

/* A table, which only a detached list has, matches by its residents. */
static bool matches(const tc_stream_list *list, const tc_locator *where, tc_stream *stream)
{
    const char *name;
    tc_public_key owner = tc_stream_owner(stream, &name);
    if (!stream->is_table) {
        return matches_name(list, where, &owner, name);
    }
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    bool found = false;
    for (size_t i = 0; !found && state->annex != NULL && i < state->annex->residents.count; i++) {
        found = matches_name(list, where, &owner, state->annex->residents.items[i].name);
    }
    tc_state_release(state);
    return found;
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

static tc_status check_rejects(const tc_stream_list *list, const tc_locator *where,
                               bool allows_damage)
{
    TC_EACH (each, &list->rejects) {
        if (!(allows_damage && each->refusal.status == TC_ERR_IO) &&
            could_match(list, where, each) &&
            (where->has_owner || is_own(list, &each->refusal.owner))) {
            return refuse(each);
        }
    }
    return TC_OK;
}

tc_status tc_streams_check_rejects(const tc_stream_list *list, const tc_locator *where)
{
    return check_rejects(list, where, false);
}

/* Leaves in the list's rejects those that a caller should hear of. */
static void keep_rejects(tc_stream_list *list, const tc_locator *where)
{
    size_t kept = 0;
    TC_EACH (each, &list->rejects) {
        if (could_match(list, where, each)) {
            list->rejects.items[kept++] = *each;
        } else {
            tc_reject_free(each);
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
    return tc_name_is_reserved(name);
}

static tc_status finish_list(tc_status status, const tc_locator *where, tc_stream_list **list)
{
    if (status == TC_OK) {
        tc_map doubtful = (*list)->doubtful;
        (*list)->doubtful = (tc_map){0};
        TC_EACH (name, &doubtful.keys) {
            if (where == NULL || matches_name(*list, where, &(*list)->client->keys.public_key,
                                              (const char *)name->data)) {
                TC_THEN(status, tc_map_add(&(*list)->doubtful, *name, &(size_t){0}));
            }
        }
        tc_map_free(&doubtful);
    }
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

tc_status tc_streams_list_matching(tc_client *client, const char *pattern, bool needs_all,
                                   tc_stream_list **list)
{
    *list = NULL;
    tc_locator where = {0};
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_locator_read(client, pattern != NULL ? pattern : "*", true, &where));
    if (TC_THEN(status,
                tc_streams_open(client, TC_LIST_ALL,
                                TC_SAME(where.owner, client->keys.public_key) ? where.rest : NULL,
                                (tc_known_handles){0}, list)) == TC_OK) {
        keep_rejects(*list, &where);
        status = check_rejects(*list, &where, !needs_all);
    }
    if (needs_all) {
        TC_THEN(status, check_complete(*list));
    }
    status = finish_list(status, &where, list);
    tc_buf_free(&where.text);
    return status;
}

tc_status tc_streams_list_again(tc_client *client, tc_known_handles known, tc_stream_list **list)
{
    *list = NULL;
    TC_TRY(tc_client_need_identity(client));
    tc_status status = tc_streams_open(client, TC_LIST_ALL, "*", known, list);
    TC_THEN(status, tc_streams_check_rejects(*list, &(tc_locator){.rest = "*"}));
    return finish_list(status, NULL, list);
}

tc_status tc_directory_list_cohort_streams(tc_client *client, bool with_own, tc_stream_list **list)
{
    *list = NULL;
    TC_TRY(tc_client_need_identity(client));
    return finish_list(tc_streams_open(client, with_own ? TC_LIST_ALL : TC_LIST_OTHERS, NULL,
                                       (tc_known_handles){0}, list),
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
        tc_stream_refs_free(&list->streams);
        tc_map_free(&list->doubtful);
        tc_stream_refs_free(&list->moved);
        TC_EACH (reject, &list->rejects) {
            tc_reject_free(reject);
        }
        TC_VEC_FREE(&list->rejects);
        tc_map_free(&list->declined);
        tc_contacts_free(&list->contacts);
        free(list);
    }
}

tc_status tc_streams_find_shared(const tc_stream_list *list, const tc_locator *where,
                                 tc_stream **stream)
{
    *stream = NULL;
    TC_EACH (each, &list->streams) {
        if (*each != NULL && strcmp(tc_name_after_owner(tc_stream_name(*each)), where->rest) == 0 &&
            matches(list, where, *each)) {
            *stream = tc_stream_retain(*each);
            return TC_OK;
        }
    }
    return tc_streams_check_rejects(list, where);
}
