#include "client/sdk/table/open.h"

#include "client/sdk/session/listing.h"
#include "client/sdk/table/move.h"

/* ---- Merging ---- */

/* A stream goes to stand alone, which merges it with a namesake that does. */
static tc_status merge(tc_client *client, const char *const *names, size_t count,
                       const tc_finding *findings)
{
    tc_stage_changes duplicates = {0};
    TC_VEC(tc_location) sources = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        if (findings[i].other.container != NULL && findings[i].at.container != NULL) {
            TC_THEN(status,
                    TC_PUSH(&duplicates, (tc_stage_change){findings[i].other, .name = names[i]}));
        } else if (findings[i].other.container != NULL) {
            TC_THEN(status, TC_PUSH(&sources, findings[i].other));
        }
    }
    TC_THEN(status, tc_moves_finish(client, sources.items, sources.count));
    TC_THEN(status, tc_moves_run(client, &duplicates, false));
    TC_VEC_FREE(&duplicates);
    TC_VEC_FREE(&sources);
    return status;
}

/* Two containers are not read at one moment, so what a move has just left is seen only once. */
tc_status tc_lookup_merged(tc_client *client, const char *const *names, size_t count,
                           tc_finding *findings, tc_catalog_view *view)
{
    enum {
        MOST_LOOKUPS = 8
    };
    for (int lookups = 1;; lookups++) {
        bool has_duplicate = false, has_source = false;
        TC_TRY(tc_lookup(client, names, count, findings, view));
        for (size_t i = 0; i < count; i++) {
            has_duplicate |=
                findings[i].other.container != NULL && findings[i].at.container != NULL;
            has_source |= findings[i].other.container != NULL && findings[i].at.container == NULL;
        }
        if (!has_duplicate && !(has_source && lookups == 1)) {
            return TC_OK;
        }
        if (lookups == MOST_LOOKUPS) {
            return TC_FAIL(TC_ERR_UNAVAILABLE, "streams of one name keep changing; try again");
        }
        if (lookups > 1 || !has_duplicate) {
            TC_TRY(merge(client, names, count, findings));
        }
    }
}

/* ---- Opening by name ---- */

void tc_sorted_names_free(tc_sorted_names *sorted)
{
    tc_map_free(&sorted->own);
    free(sorted->numbers);
}

tc_status tc_open_shared(tc_client *client, const char *const *names, size_t count,
                         tc_sorted_names *sorted, tc_stream **streams)
{
    tc_stream_list *shared = NULL;
    tc_locator where = {0};
    for (size_t i = 0; i < count; i++) {
        streams[i] = NULL;
    }
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, TC_NEW(sorted->numbers, count));
    for (size_t i = 0;
         i < count && TC_THEN(status, tc_locator_read(client, names[i], false, &where)) == TC_OK;
         i++) {
        sorted->numbers[i] = TC_MAP_MISSING;
        if (TC_SAME(where.owner, client->keys.public_key)) {
            status = tc_map_add(&sorted->own, tc_bytes_text(where.rest), &sorted->numbers[i]);
            continue;
        }
        status = shared == NULL ? tc_streams_open_others(client, &shared) : TC_OK;
        TC_THEN(status, tc_streams_find_shared(shared, &where, &streams[i]));
    }
    tc_stream_list_close(shared);
    tc_buf_free(&where.text);
    return status;
}

/* Adds a handle, or NULL, for each name. */
static tc_status open_own(tc_client *client, const tc_map *own, tc_stream_refs *streams)
{
    tc_name_search search = {0};
    tc_status status = TC_RESERVE(streams, own->keys.count);
    for (size_t i = 0; i < own->keys.count; i++) {
        TC_THEN(status, TC_PUSH(&search.names, tc_map_text(own, i)));
    }
    TC_THEN(status, tc_name_search_run(client, tc_lookup_merged, &search));
    for (size_t i = 0; i < search.names.count && status == TC_OK; i++) {
        tc_location at = search.findings[i].at;
        tc_stream **stream = &streams->items[streams->count++];
        *stream = NULL;
        status = at.container != NULL ? tc_stream_at(at, search.names.items[i], stream) : TC_OK;
    }
    tc_name_search_free(&search);
    return status;
}

static tc_status open_even_broken(tc_client *client, const char *const *names, size_t count,
                                  tc_stream **streams)
{
    tc_sorted_names sorted = {0};
    tc_stream_refs own = {0};
    tc_status status = tc_open_shared(client, names, count, &sorted, streams);
    TC_THEN(status, open_own(client, &sorted.own, &own));
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (sorted.numbers[i] < own.count && own.items[sorted.numbers[i]] != NULL) {
            streams[i] = tc_stream_retain(own.items[sorted.numbers[i]]);
        }
    }
    tc_stream_refs_free(&own);
    tc_sorted_names_free(&sorted);
    tc_streams_close(streams, status == TC_OK ? 0 : count);
    return status;
}

tc_status tc_stream_open_many(tc_client *client, const char *const *names, size_t count,
                              tc_stream **streams)
{
    tc_status status = open_even_broken(client, names, count, streams);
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
    TC_TRY(open_even_broken(client, &name, 1, stream));
    return *stream != NULL ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
}

/* ---- Listing ---- */

/* Keeps one handle for each name of a sorted list. An own name that is there twice is looked up. A
 * reader is shown a move's source and destination only while they have the same data. */
static tc_status settle_names(tc_stream_list *list)
{
    tc_stream_refs *streams = &list->streams;
    size_t kept = 0;
    tc_status status = TC_OK;
    TC_EACH (stream, streams) {
        tc_stream *last = kept > 0 ? streams->items[kept - 1] : NULL;
        bool repeats = last != NULL && tc_stream_compare(&last, stream) == 0 &&
                       (last == *stream || last->follows_name || tc_stream_is_in_table(last) ||
                        tc_stream_is_in_table(*stream));
        if (repeats && last != *stream && last->follows_name) {
            TC_THEN(status,
                    tc_map_add(&list->doubtful, tc_bytes_text(tc_stream_name(last)), &(size_t){0}));
        }
        if (repeats) {
            tc_stream_close(*stream);
        } else {
            streams->items[kept++] = *stream;
        }
    }
    streams->count = kept;
    if (status != TC_OK || list->doubtful.keys.count == 0) {
        return status;
    }
    TC_EACH (stream, streams) {
        tc_streams_close(stream,
                         tc_map_find(&list->doubtful, tc_bytes_text(tc_stream_name(*stream))) !=
                             TC_MAP_MISSING);
    }
    TC_TRY(open_own(list->client, &list->doubtful, streams));
    tc_streams_keep(list, NULL);
    return TC_OK;
}

/* No table lists these, so tc_client_tidy would not find them. They can wait, so a failure is
 * ignored. */
static void delete_moved(const tc_stream_list *list)
{
    TC_VEC(tc_location) sources = {0};
    tc_status status = TC_OK;
    TC_EACH (source, &list->moved) {
        TC_THEN(status, TC_PUSH(&sources, (tc_location){.container = *source}));
    }
    (void)!(status == TC_OK ? tc_moves_finish(list->client, sources.items, sources.count) : status);
    TC_VEC_FREE(&sources);
}

static tc_status finish_list(tc_status status, tc_stream_list **list)
{
    if (status == TC_OK && (*list)->moved.count > 0) {
        delete_moved(*list);
    }
    if (TC_THEN(status, settle_names(*list)) != TC_OK) {
        tc_stream_list_close(*list);
        *list = NULL;
    }
    return status;
}

tc_status tc_stream_list_open(tc_client *client, const char *pattern, tc_stream_list **list)
{
    return finish_list(tc_streams_list_matching(client, pattern, true, list), list);
}

tc_status tc_stream_list_open_available(tc_client *client, const char *pattern,
                                        tc_stream_list **list)
{
    return finish_list(tc_streams_list_matching(client, pattern, false, list), list);
}

tc_status tc_stream_list_reopen(tc_client *client, tc_stream *const *known, size_t known_count,
                                tc_stream_list **list)
{
    return finish_list(tc_streams_list_again(client, (tc_known_handles){known, known_count}, list),
                       list);
}

tc_status tc_client_tidy(tc_client *client)
{
    tc_catalog_view view = {0};
    tc_stream_refs tables = {0};
    TC_VEC(tc_location) whole = {0};
    tc_status status = tc_catalog_cache_refresh(client, &view);
    TC_THEN(status, tc_catalog_cache_tables(client, "*", &tables));
    TC_EACH (table, &tables) {
        TC_THEN(status, TC_PUSH(&whole, (tc_location){*table, TC_MAX_RESIDENTS}));
    }
    TC_THEN(status, tc_moves_finish(client, whole.items, whole.count));
    TC_VEC_FREE(&whole);
    tc_stream_refs_free(&tables);
    tc_catalog_view_free(&view);
    return status;
}
