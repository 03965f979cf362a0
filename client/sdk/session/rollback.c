/* rollback: opens streams without the home's anchors for them, or drops those. */
#include "client/sdk/home/definition_store.h"
#include "client/sdk/session/listing.h"

/* Takes the handle. */
static tc_status add_own_detached(tc_stream *stream, tc_stream_list *list)
{
    tc_stream_detach(stream, &(tc_anchor){0});
    tc_status status = TC_PUSH(&list->streams, stream);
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
    TC_TRY(tc_streams_open(client, TC_LIST_OTHERS_DETACHED, list));
    tc_streams_keep(*list, where);
    TC_EACH (stream, &(*list)->streams) {
        (*stream)->own = tc_stream_access(*stream) == TC_ACCESS_OWNER;
    }
    return TC_OK;
}

static tc_status find_detached(tc_client *client, const tc_locator *where, tc_stream_list **list)
{
    if (TC_SAME(where->owner, client->keys.public_key)) {
        tc_stream *stream;
        TC_TRY(TC_NEW(*list, 1));
        TC_TRY(tc_stream_by_name(client, where->rest, &stream));
        return add_own_detached(stream, *list);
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
    tc_status status = tc_streams_open(client, TC_LIST_OTHERS, &list);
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
    tc_stream *stream = NULL;
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_locator_read(client, name, false, &where));
    if (status == TC_OK && !TC_SAME(where.owner, client->keys.public_key)) {
        status = forget_shared(client, &where.owner);
    } else {
        TC_THEN(status, tc_stream_by_name(client, where.rest, &stream));
        TC_THEN(status, forget_id(client, &stream->id));
    }
    tc_stream_close(stream);
    tc_buf_free(&where.text);
    return status;
}
