/* gather: makes a list of streams (listing.h) from the server's ids, the home's and the catalog. */
#include "base/name.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/declined.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/key_logs.h"
#include "client/sdk/session/listed_ids.h"
#include "client/sdk/session/listing.h"

/* ---- Reading heads ---- */

typedef struct {
    tc_job job;
    bool exists;
    tc_refused_stream refusal;
} opening;

void tc_reject_free(tc_reject *reject)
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

/* Only a stream's head tells whose key log it must agree with. */
static tc_status check_owners_keys(tc_client *client, opening *jobs, size_t count)
{
    tc_stream_ids wanted = {0};
    int64_t since_ms = tc_key_logs_fresh_since();
    tc_status status = TC_OK;
    for (opening *each = jobs; each < jobs + count; each++) {
        if (each->exists && tc_stream_access(each->job.stream) != TC_ACCESS_OWNER) {
            tc_public_key owner = tc_stream_owner(each->job.stream, NULL);
            TC_THEN(status, tc_key_logs_want(client, &owner, since_ms, &wanted));
        }
    }
    bool has_fetched = wanted.count > 0;
    TC_THEN(status, tc_key_logs_fetch(client, &wanted));
    TC_VEC_FREE(&wanted);
    for (opening *each = jobs; each < jobs + count && has_fetched && status == TC_OK; each++) {
        tc_state *state = each->exists ? tc_container_state(each->job.stream) : NULL;
        if (state != NULL && tc_stream_check_key(each->job.stream, state) != TC_OK) {
            tc_job_note_refusal(&each->job, tc_buf_view(&state->definition->signed_bytes),
                                TC_ERR_VERIFY);
            each->exists = false;
        }
        tc_state_release(state);
    }
    return status;
}

/* Reads each stream, and closes those that do not exist. */
static tc_status read_all(const tc_catalog_view *view, tc_stream **streams, size_t count,
                          tc_stream_list *list)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, note_existence, true,
                                     TC_BROKEN_ACCEPT};
    opening *jobs;
    TC_TRY(TC_NEW(jobs, count));
    for (size_t i = 0; i < count; i++) {
        jobs[i] =
            (opening){.job = {.type = &type, .stream = streams[i], .refusal = &jobs[i].refusal}};
    }
    tc_status status = tc_jobs_run_array(list->client, jobs, count, sizeof *jobs);
    TC_THEN(status, check_owners_keys(list->client, jobs, count));
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].refusal.status == TC_OK) {
            TC_THEN(status, tc_catalog_view_check(view, streams[i]));
        }
        tc_reject reject = {.refusal = jobs[i].refusal,
                            .seen_before = jobs[i].job.anchor.version > 0};
        if (reject.refusal.status != TC_OK &&
            TC_THEN(status, TC_RESERVE(&list->rejects, 1)) == TC_OK) {
            reject.id = streams[i]->id;
            list->rejects.items[list->rejects.count++] = reject;
        } else {
            tc_reject_free(&reject);
        }
        tc_streams_close(&streams[i], !jobs[i].exists);
    }
    free(jobs);
    return status;
}

/* ---- Listing ---- */

typedef struct {
    tc_stream *container;  /* NULL for an own table */
    tc_stream **residents; /* of a table, by their numbers */
} known_container;

typedef struct {
    tc_stream_list *list;
    const char *own_pattern;
    tc_map seen; /* the ids that need no further read */
    /* Handles to use again, by their container's id. */
    tc_map known_ids;
    TC_VEC(known_container) known;
    size_t last_known;
    tc_arena arena;
    tc_stream_refs known_tables;
    const tc_catalog_view *view; /* once it has been read */
} gathering;

/* NULL if there is none. */
static known_container *find_known(gathering *g, const tc_stream_id *id)
{
    g->last_known = tc_map_find_after(&g->known_ids, TC_BYTES_OF(*id), g->last_known);
    return g->known.items != NULL && g->last_known != TC_MAP_MISSING
               ? &g->known.items[g->last_known]
               : NULL;
}

/* The first handle of each stream counts. */
static tc_status add_known(gathering *g, tc_stream *stream, tc_location at)
{
    known_container *known = find_known(g, &at.container->id);
    if (known == NULL) {
        TC_TRY(TC_PUSH(&g->known, (known_container){0}));
        TC_TRY(tc_map_add(&g->known_ids, TC_BYTES_OF(at.container->id), &g->last_known));
        known = &g->known.items[g->known.count - 1];
    }
    if (known->container == NULL && (at.container == stream || !stream->own)) {
        known->container = at.container;
        TC_TRY(at.container != stream ? tc_stream_refs_add(&g->known_tables, at.container) : TC_OK);
    }
    if (at.container != stream) {
        TC_TRY(known->residents == NULL
                   ? TC_ARENA_NEW(&g->arena, known->residents, TC_MAX_RESIDENTS)
                   : TC_OK);
        known->residents[at.resident] =
            known->residents[at.resident] != NULL ? known->residents[at.resident] : stream;
    }
    return TC_OK;
}

static tc_status index_known(gathering *g, tc_known_handles known)
{
    tc_status status = TC_OK;
    for (size_t i = 0; i < known.count && status == TC_OK; i++) {
        tc_stream *stream = known.items[i];
        tc_location at = tc_stream_locate(stream);
        if (stream->client == g->list->client &&
            (at.container == stream || at.container->is_table)) {
            status = add_known(g, stream, at);
        }
        tc_stream_close(at.container);
    }
    return status;
}

static tc_status add_resident(gathering *g, tc_location at, const char *name)
{
    tc_stream_refs *streams = &g->list->streams;
    const known_container *table = find_known(g, &at.container->id);
    tc_stream *known =
        table != NULL && table->residents != NULL ? table->residents[at.resident] : NULL;
    if (known != NULL &&
        strcmp(known->own ? tc_stream_name(known) : tc_name_after_owner(tc_stream_name(known)),
               name) == 0) {
        tc_stream_set_location(known, at);
        return tc_stream_refs_add(streams, known);
    }
    TC_TRY(TC_RESERVE(streams, 1));
    TC_TRY(tc_stream_at(at, name, &streams->items[streams->count]));
    streams->count++;
    return TC_OK;
}

static tc_status add_residents(gathering *g, tc_stream *table, const char *pattern)
{
    TC_TRY(tc_stream_check(table));
    tc_state *state = tc_stream_state(table);
    tc_status status = TC_OK;
    for (uint32_t i = 0; status == TC_OK && tc_state_exists(state) && state->annex != NULL &&
                         i < state->annex->residents.count;
         i++) {
        const tc_resident *resident = &state->annex->residents.items[i];
        tc_move_stage stage = tc_resident_stage(resident);
        if (stage == TC_DELETED || !tc_name_matches(pattern, resident->name)) {
            continue;
        }
        if (tc_stage_is_readable(stage)) {
            status = add_resident(g, (tc_location){table, i}, resident->name);
        } else if (table->own) {
            status = tc_map_add(&g->list->doubtful, tc_bytes_text(resident->name), &(size_t){0});
        }
    }
    tc_state_release(state);
    return status;
}

/* Adds from the tables that it has not seen yet. */
static tc_status add_own_tables(gathering *g, tc_catalog_view *view)
{
    tc_client *client = g->list->client;
    tc_stream_refs tables = {0}, unseen = {0};
    tc_status status = tc_catalog_cache_refresh(client, view);
    if (g->own_pattern != NULL) {
        TC_THEN(status, tc_catalog_cache_tables(client, g->own_pattern, &tables));
    }
    TC_EACH (table, &tables) {
        if (tc_map_find(&g->seen, TC_BYTES_OF((*table)->id)) == TC_MAP_MISSING) {
            TC_THEN(status, tc_stream_refs_add(&unseen, *table));
        }
    }
    if (TC_THEN(status, tc_jobs_read_heads(client, unseen.items, unseen.count)) == TC_ERR_VERIFY) {
        tc_catalog_cache_reset(client); /* the next try may come after a recovery */
    }
    TC_EACH (table, &unseen) {
        TC_THEN(status, tc_catalog_view_check(view, *table));
        TC_THEN(status, add_residents(g, *table, g->own_pattern));
    }
    tc_stream_refs_free(&tables);
    tc_stream_refs_free(&unseen);
    return TC_THEN(status, tc_catalog_cache_ids(client, &g->seen));
}

/* Goes on while streams may have moved to tables that were not listed yet. */
static tc_status follow_own_tables(gathering *g, tc_catalog_view *view)
{
    for (tc_attempt attempt = tc_attempt_begin(g->list->client, 0);
         !tc_attempt_expired(&attempt);) {
        TC_TRY(add_own_tables(g, view));
        if (view->state == NULL) {
            return TC_OK;
        }
        uint64_t moves = view->catalog.moves;
        TC_TRY(tc_catalog_cache_read(g->list->client, view));
        if (view->catalog.moves == moves) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_UNAVAILABLE, "your streams keep moving; try again");
}

/* The own streams that the home remembers are read too, so the server cannot leave one out. */
static tc_status read_unseen(gathering *g, tc_list_scope scope, tc_stream_refs *found)
{
    tc_client *client = g->list->client;
    tc_stream_ids ids = {0};
    tc_status status = tc_anchor_store_refresh(client->anchors);
    TC_THEN(status, tc_anchor_store_own_streams(client->anchors, &ids));
    TC_EACH (floor, &g->view->catalog.floors) {
        TC_THEN(status, TC_PUSH(&ids, floor->container));
    }
    size_t own_count = ids.count;
    TC_THEN(status, tc_listed_ids_all(client, &g->list->contacts, &g->list->declined, &ids));
    TC_THEN(status, TC_RESERVE(found, ids.count));
    for (size_t i = 0; i < ids.count && status == TC_OK; i++) {
        size_t seen = g->seen.keys.count, number = 0;
        status = tc_map_add(&g->seen, TC_BYTES_OF(ids.items[i]), &number);
        if (status != TC_OK || number < seen || (scope != TC_LIST_ALL && i < own_count)) {
            continue;
        }
        const known_container *found_before = find_known(g, &ids.items[i]);
        tc_stream **stream = &found->items[found->count],
                  *known = found_before != NULL ? found_before->container : NULL;
        *stream = known != NULL ? tc_stream_retain(known) : NULL;
        status =
            known != NULL ? TC_OK : tc_stream_by_id(client, &ids.items[i], i < own_count, stream);
        found->count += status == TC_OK;
        if (scope == TC_LIST_OTHERS_DETACHED) {
            TC_THEN(status, tc_stream_detach(*stream, &(tc_anchor){0}));
        }
    }
    TC_VEC_FREE(&ids);
    return TC_THEN(status, read_all(g->view, found->items, found->count, g->list));
}

static tc_status add_own_container(gathering *g, tc_stream *stream, const tc_definition *definition)
{
    tc_stream_refs *streams = &g->list->streams;
    if (definition->config.move.stage == TC_MOVED) {
        TC_TRY(tc_stream_refs_add(&g->list->moved, stream));
        return tc_map_add(&g->list->doubtful, tc_bytes_text(definition->name), &(size_t){0});
    }
    if (definition->config.kind != TC_KIND_STREAM ||
        !tc_stage_is_readable(definition->config.move.stage)) {
        return TC_OK;
    }
    if (strcmp(tc_stream_name(stream), definition->name) == 0) {
        if (!stream->follows_name) {
            stream->follows_name = true; /* it is new, so no other thread has it */
        }
        return tc_stream_refs_add(streams, stream);
    }
    TC_TRY(TC_RESERVE(streams, 1));
    TC_TRY(tc_stream_twin(stream, &streams->items[streams->count]));
    streams->count++;
    return TC_OK;
}

/* Sets `has_table` if another owner shares one. A broken one has no residents to show. */
static tc_status add_containers(gathering *g, tc_list_scope scope, bool *has_table)
{
    tc_stream_refs found = {0};
    tc_status status = read_unseen(g, scope, &found);
    TC_EACH (stream, &found) {
        tc_state *state =
            status == TC_OK && *stream != NULL ? tc_stream_look(*stream, &(uint32_t){0}) : NULL;
        if (state == NULL) {
            continue;
        }
        const tc_definition *definition = state->definition;
        if (scope == TC_LIST_OTHERS_DETACHED ||
            (definition->access != TC_ACCESS_OWNER && definition->config.kind == TC_KIND_STREAM)) {
            (*stream)->is_gone = false;
            status = tc_stream_refs_add(&g->list->streams, *stream);
        } else if (definition->access == TC_ACCESS_OWNER) {
            status = add_own_container(g, *stream, definition);
        } else if (tc_state_is_table(state) && tc_stream_check(*stream) == TC_OK) {
            *has_table = true;
            status = add_residents(g, *stream, "*");
        }
        tc_state_release(state);
    }
    tc_stream_refs_free(&found);
    return status;
}

/* The order finds a stream that moves meanwhile: out of a table, it is listed afterwards; into one,
 * the tables are looked at again. */
static tc_status gather(gathering *g, tc_list_scope scope)
{
    tc_catalog_view view = {0};
    bool has_table = false;
    g->view = &view;
    tc_status status = scope == TC_LIST_ALL ? follow_own_tables(g, &view) : TC_OK;
    TC_THEN(status, add_containers(g, scope, &has_table));
    if (has_table) {
        TC_THEN(status, add_containers(g, scope, &has_table));
    }
    if (scope == TC_LIST_ALL && g->own_pattern != NULL) {
        uint64_t moves = view.catalog.moves;
        TC_THEN(status, tc_catalog_cache_read(g->list->client, &view));
        if (status == TC_OK && view.catalog.moves != moves) {
            tc_map_free(&g->seen);
            status = follow_own_tables(g, &view);
        }
    }
    g->view = NULL;
    tc_catalog_view_free(&view);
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
    } else if (refusal->cause == TC_CAUSE_HOME_DAMAGED || refusal->status == TC_ERR_IO) {
        tc_buf_printf(&reject->text, "a stream shared by %s%s%s: %s", owner,
                      name[0] != '\0' ? ", " : "", name, tc_buf_text(&refusal->why));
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

tc_status tc_streams_open(tc_client *client, tc_list_scope scope, const char *own_pattern,
                          tc_known_handles known, tc_stream_list **list)
{
    TC_TRY(TC_NEW(*list, 1));
    (*list)->client = client;
    gathering g = {*list, .own_pattern = own_pattern};
    tc_status status = tc_contacts_load(client, &(*list)->contacts);
    TC_THEN(status, tc_declined_load(client, &(*list)->declined));
    TC_THEN(status, index_known(&g, known));
    TC_THEN(status, gather(&g, scope));
    TC_EACH (reject, &(*list)->rejects) {
        TC_THEN(status, describe_reject(*list, reject));
    }
    tc_map_free(&g.seen);
    tc_map_free(&g.known_ids);
    tc_arena_free(&g.arena);
    TC_VEC_FREE(&g.known);
    tc_stream_refs_free(&g.known_tables);
    return TC_THEN(status, name_owners(*list));
}
