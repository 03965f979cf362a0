/* rollback: opens streams without the home's anchors for them, or drops those. */
#include "client/sdk/home/definition_store.h"
#include "client/sdk/home/key_log_store.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/listing.h"

/* Takes the handle. */
static tc_status add_own_detached(tc_stream *stream, tc_stream_list *list)
{
    tc_status status = tc_stream_detach(stream, &(tc_anchor){0});
    TC_THEN(status, TC_PUSH(&list->streams, stream));
    tc_streams_close(&stream, status != TC_OK);
    return status;
}

static tc_status add_remembered(tc_client *client, tc_stream_list *list)
{
    tc_stream_ids ids = {0};
    tc_status status = tc_anchor_store_own_streams(client->anchors, &ids);
    for (size_t i = 0; i < ids.count && status == TC_OK; i++) {
        tc_stream *stream;
        status = tc_stream_by_id(client, &ids.items[i], true, &stream);
        TC_THEN(status, add_own_detached(stream, list));
    }
    TC_VEC_FREE(&ids);
    return status;
}

/* A NULL `where` matches all. */
static tc_status list_others_detached(tc_client *client, const tc_locator *where,
                                      tc_stream_list **list)
{
    TC_TRY(tc_streams_open(client, TC_LIST_OTHERS_DETACHED, NULL, (tc_known_handles){0}, list));
    tc_streams_keep(*list, where);
    TC_EACH (stream, &(*list)->streams) {
        (*stream)->own = tc_stream_access(*stream) == TC_ACCESS_OWNER;
    }
    return TC_OK;
}

static bool holds_name(tc_stream *container, const char *name)
{
    tc_state *state = tc_stream_state(container);
    bool holds = tc_state_exists(state) && (state->definition->config.kind == TC_KIND_CATALOG ||
                                            strcmp(state->definition->name, name) == 0);
    for (size_t i = 0; !holds && tc_state_exists(state) && state->annex != NULL &&
                       i < state->annex->residents.count;
         i++) {
        holds = strcmp(state->annex->residents.items[i].name, name) == 0;
    }
    tc_state_release(state);
    return holds && container->own;
}

static bool is_remembered(tc_client *client, const tc_stream *container)
{
    return tc_anchor_store_get(client->anchors, &container->id).version > 0;
}

/* The name's own container; and where this home knows a catalog, that and whatever has the name. */
static tc_status find_own_detached(tc_client *client, const char *name, tc_stream *named,
                                   tc_stream *catalog, tc_stream_list **list)
{
    TC_TRY(tc_anchor_store_refresh(client->anchors));
    if (!is_remembered(client, catalog)) {
        TC_TRY(TC_NEW(*list, 1));
        return add_own_detached(tc_stream_retain(named), *list);
    }
    TC_TRY(tc_directory_list_detached(client, NULL, list));
    tc_stream_refs *streams = &(*list)->streams;
    TC_TRY(tc_jobs_read_heads(client, streams->items, streams->count));
    size_t kept = 0;
    TC_EACH (each, streams) {
        if (TC_SAME((*each)->id, named->id) || TC_SAME((*each)->id, catalog->id) ||
            holds_name(*each, name)) {
            streams->items[kept++] = *each;
        } else {
            tc_stream_close(*each);
        }
    }
    streams->count = kept;
    return kept > 1 ? TC_OK : add_own_detached(tc_stream_retain(named), *list);
}

static tc_status find_detached(tc_client *client, const tc_locator *where, tc_stream_list **list)
{
    if (TC_SAME(where->owner, client->keys.public_key)) {
        tc_stream *named = NULL, *catalog = NULL;
        tc_status status = tc_stream_by_name(client, where->rest, &named);
        TC_THEN(status, tc_catalog_cache_catalog(client, &catalog));
        TC_THEN(status, find_own_detached(client, where->rest, named, catalog, list));
        tc_stream_close(named);
        tc_stream_close(catalog);
        return status;
    }
    TC_TRY(list_others_detached(client, where, list));
    if ((*list)->streams.count > 0) {
        return TC_OK;
    }
    tc_status status = tc_streams_check_rejects(*list, where);
    if (status == TC_ERR_FORMAT) {
        TC_TRY(status);
    }
    return status != TC_OK
               ? TC_FAIL(TC_ERR_VERIFY, "verification failed: a stream of that owner was altered, "
                                        "which no backup explains")
               : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", (const char *)where->text.data);
}

tc_status tc_directory_list_detached(tc_client *client, const char *name, tc_stream_list **list)
{
    *list = NULL;
    if (name == NULL) {
        TC_TRY(list_others_detached(client, NULL, list));
        return add_remembered(client, *list);
    }
    tc_locator where = {0};
    tc_status status = tc_locator_read(client, name, false, &where);
    TC_THEN(status, find_detached(client, &where, list));
    tc_buf_free(&where.text);
    return status;
}

static tc_status forget_id(tc_client *client, const tc_stream_id *stream)
{
    TC_TRY(tc_definition_store_drop(tc_anchor_store_home(client->anchors), stream));
    return tc_anchor_store_replace(client->anchors, stream, false, &(tc_anchor){0});
}

/* A shared stream that fails may have no name, so this forgets all of one owner's that do. */
static tc_status forget_shared(tc_client *client, const tc_public_key *owner)
{
    tc_stream_list *list;
    tc_status status = tc_streams_open_others(client, &list);
    tc_key_directory_forget(client->keys.directory, owner);
    TC_THEN(status, tc_key_log_store_drop(tc_anchor_store_home(client->anchors), owner));
    for (size_t i = 0; status == TC_OK && i < list->rejects.count; i++) {
        const tc_reject *each = &list->rejects.items[i];
        if (TC_SAME(each->refusal.owner, *owner) && each->refusal.status == TC_ERR_VERIFY) {
            status = forget_id(client, &each->id);
        }
    }
    /* What a relay signed can be unsound only because of what the home remembers. */
    for (size_t i = 0; status == TC_OK && i < list->streams.count; i++) {
        tc_stream *each = list->streams.items[i];
        if (each != NULL && TC_SAME(tc_stream_owner(each, NULL), *owner) &&
            tc_stream_check(each) != TC_OK) {
            status = forget_id(client, &each->id);
        }
    }
    tc_stream_list_close(list);
    return status;
}

tc_status tc_client_forget(tc_client *client, const char *name)
{
    tc_locator where = {0};
    tc_stream_list *list = NULL;
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_locator_read(client, name, false, &where));
    if (status == TC_OK && !TC_SAME(where.owner, client->keys.public_key)) {
        status = forget_shared(client, &where.owner);
    } else if (TC_THEN(status, find_detached(client, &where, &list)) == TC_OK) {
        TC_EACH (container, &list->streams) {
            TC_THEN(status, forget_id(client, &(*container)->id));
        }
        tc_catalog_cache_reset(client);
    }
    tc_stream_list_close(list);
    tc_buf_free(&where.text);
    return status;
}
