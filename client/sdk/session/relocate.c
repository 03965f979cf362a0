#include "client/sdk/session/relocate.h"

#include "client/sdk/session/listing.h"
#include "client/sdk/session/lookup.h"

static tc_status relocate_own(const tc_stream_refs *streams)
{
    tc_name_search search = {0};
    tc_status status = TC_OK;
    TC_EACH (stream, streams) {
        TC_THEN(status, TC_PUSH(&search.names, tc_stream_name(*stream)));
    }
    TC_THEN(status, tc_name_search_run(streams->items[0]->client, tc_lookup, &search));
    for (size_t i = 0; i < streams->count && status == TC_OK; i++) {
        tc_location at = search.findings[i].at;
        streams->items[i]->is_gone = at.container == NULL;
        if (at.container != NULL) {
            tc_stream_set_location(streams->items[i], at);
        }
    }
    tc_name_search_free(&search);
    return status;
}

/* A contact's name may have changed, so a stream is known by its owner's key. */
static void make_key(tc_stream *stream, tc_buf *key)
{
    const char *name;
    tc_public_key owner = tc_stream_owner(stream, &name);
    key->len = 0;
    tc_buf_put(key, TC_BYTES_OF(owner));
    tc_buf_put(key, tc_bytes_text(name));
}

static tc_status relocate_shared(const tc_stream_refs *streams)
{
    tc_stream_list *list = NULL;
    tc_map keys = {0};
    tc_stream_refs found = {0};
    tc_buf key = {0};
    tc_status status = tc_streams_open_others(streams->items[0]->client, &list);
    for (size_t i = 0, number = 0; status == TC_OK && i < list->streams.count; i++) {
        if (list->streams.items[i] != NULL) {
            make_key(list->streams.items[i], &key);
            if (TC_THEN(status, tc_map_add(&keys, tc_buf_view(&key), &number)) == TC_OK &&
                number == found.count) {
                status = tc_stream_refs_add(&found, list->streams.items[i]);
            }
        }
    }
    for (size_t i = 0; i < streams->count && status == TC_OK; i++) {
        tc_stream *stream = streams->items[i];
        make_key(stream, &key);
        size_t number = tc_map_find(&keys, tc_buf_view(&key));
        stream->is_gone = number >= found.count;
        if (number < found.count && stream->is_resident) {
            tc_location at = tc_stream_locate(found.items[number]);
            tc_stream_set_location(stream, at);
            tc_stream_close(at.container);
        }
    }
    tc_buf_free(&key);
    tc_stream_refs_free(&found);
    tc_map_free(&keys);
    tc_stream_list_close(list);
    return status;
}

tc_status tc_streams_relocate(tc_stream *const *streams, size_t count)
{
    tc_stream_refs own = {0}, shared = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_stream_refs_add(streams[i]->follows_name ? &own : &shared, streams[i]));
    }
    if (own.count > 0) {
        TC_THEN(status, relocate_own(&own));
    }
    if (shared.count > 0) {
        TC_THEN(status, relocate_shared(&shared));
    }
    tc_stream_refs_free(&own);
    tc_stream_refs_free(&shared);
    return status;
}

bool tc_stream_follow(tc_stream *stream, unsigned *tries, tc_status *status)
{
    if (*status != TC_ERR_NOT_FOUND || !tc_stream_may_move(stream)) {
        return false;
    }
    *status = tc_streams_relocate(&stream, 1);
    if (*status == TC_OK && (stream->is_gone || ++*tries > TC_MAX_RELOCATIONS)) {
        *status = tc_stream_annotate_error(stream, TC_ERR_NOT_FOUND);
    }
    return *status == TC_OK;
}
