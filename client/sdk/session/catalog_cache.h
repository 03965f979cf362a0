/* catalog_cache: what a client knows of its identity's catalog (client/core/stream/catalog.h): one
 * handle for each table, and the names that each may have. Any thread may use it.
 *
 * A table must be at the revision that the catalog has for it, or at the one before a pending one.
 * One that streams have moved from or to must have reached its floor. So a server cannot hide a
 * name, except by showing an old catalog to a home that has seen no later. */
#ifndef TC_CLIENT_SDK_SESSION_CATALOG_CACHE_H
#define TC_CLIENT_SDK_SESSION_CATALOG_CACHE_H

#include "client/core/stream/catalog.h"
#include "client/sdk/session/stream.h"

#define TC_CATALOG_NAME ".timecrypt-catalog"
#define TC_TABLE_NAME ".timecrypt-table"

typedef struct tc_catalog_cache tc_catalog_cache;

TC_MUST_CHECK tc_status tc_catalog_cache_new(tc_catalog_cache **cache);
void tc_catalog_cache_free(tc_catalog_cache *cache);

/* Drops every handle, as is needed after a recovery. */
void tc_catalog_cache_reset(tc_client *client);

/* One version of the catalog. Zeroed, it is empty. */
typedef struct {
    tc_state *state; /* NULL if there is no catalog */
    tc_catalog catalog;
    bool awaits_table; /* one has not reached its pending revision */
} tc_catalog_view;

static inline tc_bytes tc_catalog_view_rules(const tc_catalog_view *view)
{
    return view->state != NULL ? view->state->definition->config.rules : (tc_bytes){0};
}

void tc_catalog_view_free(tc_catalog_view *view);

/* TC_ERR_VERIFY if a container that was read after the view is below its floor. */
TC_MUST_CHECK tc_status tc_catalog_view_check(const tc_catalog_view *view, tc_stream *container);

/* Both replace a view with the newest. The second also learns every table's names. */
TC_MUST_CHECK tc_status tc_catalog_cache_read(tc_client *client, tc_catalog_view *view);
TC_MUST_CHECK tc_status tc_catalog_cache_refresh(tc_client *client, tc_catalog_view *view);

/* A reference to the one handle of the catalog; or of a table, listed or not. */
TC_MUST_CHECK tc_status tc_catalog_cache_catalog(tc_client *client, tc_stream **catalog);
TC_MUST_CHECK tc_status tc_catalog_cache_table(tc_client *client, const tc_stream_id *tag,
                                               tc_stream **table);

/* The rest goes by the last refresh. Handles need not have been read. */

/* Adds the listed tables that may have a name that matches a pattern; for NULL, room for another.
 */
TC_MUST_CHECK tc_status tc_catalog_cache_tables(tc_client *client, const char *pattern,
                                                tc_stream_refs *tables);

/* Calls `visit` for each resident that may have one of the names. It must not use the cache. */
TC_MUST_CHECK tc_status tc_catalog_cache_find(
    tc_client *client, const char *const *names, size_t count,
    tc_status (*visit)(void *context, size_t index, tc_location at), void *context);

/* Adds the ids of the catalog and of its tables. */
TC_MUST_CHECK tc_status tc_catalog_cache_ids(tc_client *client, tc_map *ids);

#endif
