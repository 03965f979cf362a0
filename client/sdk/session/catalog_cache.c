#include "client/sdk/session/catalog_cache.h"

#include "client/sdk/home/name_cache.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/name_index.h"

enum {
    /* Hashing every name costs as much as comparing them all this often. */
    SEARCHES_WITHOUT_INDEX = 8
};

typedef struct {
    tc_stream *handle; /* NULL for one that is out of use */
    tc_annex *names;   /* at the revision that was last listed; NULL for none */
    bool is_listed, is_indexed;
} known_table;

struct tc_catalog_cache {
    pthread_mutex_t lock;
    tc_stream *catalog;
    tc_map tags;
    TC_VEC(known_table) tables; /* by tag */
    tc_name_index index;
    size_t searches;
};

tc_status tc_catalog_cache_new(tc_catalog_cache **cache)
{
    TC_TRY(TC_NEW(*cache, 1));
    pthread_mutex_init(&(*cache)->lock, NULL);
    return TC_OK;
}

static void drop_table(known_table *table)
{
    tc_stream_close(table->handle);
    tc_annex_release(table->names);
    *table = (known_table){0};
}

static void clear(tc_catalog_cache *cache)
{
    TC_EACH (table, &cache->tables) {
        drop_table(table);
    }
    TC_VEC_FREE(&cache->tables);
    tc_map_free(&cache->tags);
    tc_name_index_free(&cache->index);
    tc_streams_close(&cache->catalog, 1);
}

void tc_catalog_cache_free(tc_catalog_cache *cache)
{
    if (cache != NULL) {
        clear(cache);
        pthread_mutex_destroy(&cache->lock);
        free(cache);
    }
}

static tc_catalog_cache *lock(tc_client *client)
{
    pthread_mutex_lock(&client->catalog->lock);
    return client->catalog;
}

static tc_status unlock(tc_client *client, tc_status status)
{
    pthread_mutex_unlock(&client->catalog->lock);
    return status;
}

void tc_catalog_cache_reset(tc_client *client)
{
    clear(lock(client));
    unlock(client, TC_OK);
}

void tc_catalog_view_free(tc_catalog_view *view)
{
    tc_state_release(view->state);
    tc_catalog_free(&view->catalog);
    *view = (tc_catalog_view){0};
}

tc_status tc_catalog_view_check(const tc_catalog_view *view, tc_stream *container)
{
    uint64_t floor = tc_catalog_floor_of(&view->catalog, &container->id);
    tc_state *state = floor > 0 ? tc_container_state(container) : NULL;
    bool is_below = (state != NULL ? state->version : 0) < floor;
    tc_state_release(state);
    return is_below ? TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                                  "verification failed: a stream that you moved is missing, or is "
                                  "older than your catalog has it")
                    : TC_OK;
}

/* ---- Handles. These need the lock. ---- */

static tc_status find_catalog(tc_client *client)
{
    return client->catalog->catalog == NULL
               ? tc_stream_by_name(client, TC_CATALOG_NAME, &client->catalog->catalog)
               : TC_OK;
}

/* It lasts until another is added. */
static tc_status find_table(tc_client *client, const tc_stream_id *tag, known_table **table)
{
    tc_catalog_cache *cache = client->catalog;
    size_t number;
    TC_TRY(TC_RESERVE(&cache->tables, 1));
    TC_TRY(tc_map_add(&cache->tags, TC_BYTES_OF(*tag), &number));
    if (number == cache->tables.count) {
        cache->tables.items[cache->tables.count++] = (known_table){0};
    }
    *table = &cache->tables.items[number];
    if ((*table)->handle == NULL) {
        TC_TRY(tc_stream_by_tag(client, tag, NULL, &(*table)->handle));
        (*table)->handle->is_table = true;
    }
    return TC_OK;
}

tc_status tc_catalog_cache_catalog(tc_client *client, tc_stream **catalog)
{
    tc_catalog_cache *cache = lock(client);
    tc_status status = find_catalog(client);
    *catalog = status == TC_OK ? tc_stream_retain(cache->catalog) : NULL;
    return unlock(client, status);
}

tc_status tc_catalog_cache_table(tc_client *client, const tc_stream_id *tag, tc_stream **table)
{
    known_table *known = NULL;
    lock(client);
    tc_status status = find_table(client, tag, &known);
    *table = status == TC_OK ? tc_stream_retain(known->handle) : NULL;
    return unlock(client, status);
}

/* ---- Refreshing ---- */

static tc_status read_catalog(tc_client *client, tc_catalog_view *view)
{
    tc_catalog_view_free(view);
    TC_TRY(find_catalog(client));
    tc_stream *catalog = client->catalog->catalog;
    TC_TRY(tc_jobs_read_heads(client, &catalog, 1));
    if (tc_stream_check(catalog) != TC_OK) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "verification failed: the catalog of your streams is broken. Restore the "
                       "server from a backup, or recover all streams, which makes it afresh");
    }

    view->state = tc_stream_state(catalog);
    if (view->state != NULL && (!tc_state_exists(view->state) ||
                                view->state->definition->config.kind != TC_KIND_CATALOG)) {
        return TC_FAIL(TC_ERR_VERIFY, "verification failed: " TC_CATALOG_NAME " is not a catalog");
    }
    return view->state != NULL
               ? tc_catalog_decode(tc_buf_view(&view->state->annex->contents), &view->catalog)
               : TC_OK;
}

static void set_names(known_table *table, tc_annex *names)
{
    table->is_indexed &=
        table->names != NULL && names != NULL && table->names->revision == names->revision;
    tc_annex_release(table->names);
    table->names = names;
}

/* Whether the table's handle shows that it has reached a revision, or has been deleted. */
static bool take_names(known_table *table, uint64_t revision)
{
    tc_state *state = tc_stream_sound_state(table->handle);
    bool has_names =
        tc_state_exists(state) && tc_state_is_table(state) && state->annex->revision == revision;
    bool is_deleted = state != NULL && !tc_state_exists(state);
    if (has_names || is_deleted) {
        set_names(table, has_names ? tc_annex_retain(state->annex) : NULL);
    }
    tc_state_release(state);
    return has_names || is_deleted;
}

static tc_status find_stale(tc_client *client, const tc_catalog *catalog, tc_stream_refs *stale)
{
    const char *home = tc_anchor_store_home(client->anchors);
    TC_EACH (table, &client->catalog->tables) {
        table->is_listed = false;
    }
    TC_EACH (entry, &catalog->tables) {
        known_table *table;
        TC_TRY(find_table(client, &entry->tag, &table));
        table->is_listed = true;
        if (take_names(table, entry->revision) ||
            (table->names != NULL && table->names->revision == entry->revision)) {
            continue;
        }
        set_names(table,
                  tc_name_cache_get(home, &client->keys, &table->handle->id, entry->revision));
        if (table->names == NULL) {
            TC_TRY(tc_stream_refs_add(stale, table->handle));
        }
    }
    TC_EACH (table, &client->catalog->tables) {
        if (!table->is_listed && table->handle != NULL && table->handle->references == 1) {
            drop_table(table);
        }
    }
    return TC_OK;
}

/* Clears `agree` if a table that was read is not where the catalog says. */
static tc_status take_stale(tc_client *client, tc_catalog_view *view, bool *agree)
{
    TC_EACH (entry, &view->catalog.tables) {
        known_table *table;
        TC_TRY(find_table(client, &entry->tag, &table));
        if (table->names != NULL) {
            continue;
        }
        if (take_names(table, entry->revision)) {
            if (table->names != NULL) {
                tc_name_cache_put(tc_anchor_store_home(client->anchors), &client->keys,
                                  &table->handle->id, table->names);
            }
            continue;
        }
        tc_state *state = tc_stream_state(table->handle);
        view->awaits_table = true;
        *agree &= entry->pending &&
                  (state == NULL ? entry->previous == 0 : take_names(table, entry->previous));
        tc_state_release(state);
    }
    return TC_OK;
}

/* A table that is read after the catalog can be ahead of it. The catalog has then changed too. */
static tc_status refresh(tc_client *client, tc_catalog_view *view)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    for (uint64_t doubted = 0; !tc_attempt_expired(&attempt); doubted = view->state->version) {
        TC_TRY(read_catalog(client, view));
        if (doubted > 0 && (view->state == NULL || view->state->version == doubted)) {
            return TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                               "verification failed: a table of your streams is missing, or is not "
                               "as your catalog has it");
        }
        tc_stream_refs stale = {0};
        bool agree = true;
        tc_status status = find_stale(client, &view->catalog, &stale);
        TC_THEN(status, tc_jobs_read_heads(client, stale.items, stale.count));
        tc_stream_refs_free(&stale);
        if (TC_THEN(status, take_stale(client, view, &agree)) != TC_OK || agree) {
            return status;
        }
        TC_ASSERT(view->state != NULL); /* it lists a table */
    }
    return TC_FAIL(TC_ERR_UNAVAILABLE, "your catalog keeps changing; try again");
}

/* The handles may be from before another process's recovery. The home still refuses a rollback. */
static tc_status run_afresh_if_refused(tc_client *client,
                                       tc_status (*run)(tc_client *, tc_catalog_view *),
                                       tc_catalog_view *view)
{
    TC_TRY(tc_client_need_identity(client));
    tc_catalog_cache *cache = lock(client);
    bool had_handles = cache->catalog != NULL;
    tc_status status = run(client, view);
    if (status == TC_ERR_VERIFY) {
        clear(cache);
        status = had_handles ? run(client, view) : status;
    }
    return unlock(client, status);
}

tc_status tc_catalog_cache_read(tc_client *client, tc_catalog_view *view)
{
    return run_afresh_if_refused(client, read_catalog, view);
}

tc_status tc_catalog_cache_refresh(tc_client *client, tc_catalog_view *view)
{
    return run_afresh_if_refused(client, refresh, view);
}

/* ---- Searching ---- */

static bool is_wanted(const known_table *table, const char *pattern)
{
    if (!table->is_listed || table->names == NULL || pattern == NULL) {
        return table->is_listed && table->names != NULL &&
               table->names->residents.count < TC_MAX_RESIDENTS;
    }
    bool matches = strcmp(pattern, "*") == 0;
    for (size_t i = 0; !matches && i < table->names->residents.count; i++) {
        matches = tc_name_matches(pattern, table->names->residents.items[i].name);
    }
    return matches;
}

tc_status tc_catalog_cache_tables(tc_client *client, const char *pattern, tc_stream_refs *tables)
{
    tc_catalog_cache *cache = lock(client);
    tc_status status = TC_OK;
    TC_EACH (table, &cache->tables) {
        if (status == TC_OK && is_wanted(table, pattern)) {
            status = tc_stream_refs_add(tables, table->handle);
        }
    }
    return unlock(client, status);
}

static tc_status update_index(tc_catalog_cache *cache)
{
    size_t live = 0;
    TC_EACH (table, &cache->tables) {
        live += table->names != NULL ? table->names->residents.count : 0;
    }
    bool starts_over = cache->index.count > 2 * live;
    if (starts_over) {
        tc_name_index_free(&cache->index);
    }
    TC_EACH (table, &cache->tables) {
        table->is_indexed &= !starts_over;
        for (uint32_t i = 0;
             !table->is_indexed && table->names != NULL && i < table->names->residents.count; i++) {
            const char *name = table->names->residents.items[i].name;
            if (name[0] != '\0') {
                TC_TRY(tc_name_index_add(&cache->index, name,
                                         (uint32_t)(table - cache->tables.items), i));
            }
        }
        table->is_indexed = table->names != NULL;
    }
    return TC_OK;
}

typedef struct {
    tc_status (*visit)(void *context, size_t index, tc_location at);
    void *context;
    size_t index;
    const char *name;
} name_search;

static tc_status offer(const name_search *search, const known_table *table, size_t resident)
{
    bool has_name = table->is_listed && table->names != NULL &&
                    resident < table->names->residents.count &&
                    strcmp(table->names->residents.items[resident].name, search->name) == 0;
    return has_name ? search->visit(search->context, search->index,
                                    (tc_location){table->handle, (uint32_t)resident})
                    : TC_OK;
}

static tc_status search_tables(const tc_catalog_cache *cache, const name_search *search)
{
    if (cache->searches > SEARCHES_WITHOUT_INDEX) {
        for (const tc_name_slot *slot = NULL;
             (slot = tc_name_index_next(&cache->index, search->name, slot)) != NULL;) {
            TC_TRY(offer(search, &cache->tables.items[slot->table], slot->resident));
        }
        return TC_OK;
    }
    TC_EACH (table, &cache->tables) {
        for (size_t resident = 0; table->names != NULL && resident < table->names->residents.count;
             resident++) {
            TC_TRY(offer(search, table, resident));
        }
    }
    return TC_OK;
}

tc_status tc_catalog_cache_find(tc_client *client, const char *const *names, size_t count,
                                tc_status (*visit)(void *context, size_t index, tc_location at),
                                void *context)
{
    tc_catalog_cache *cache = lock(client);
    cache->searches += count;
    tc_status status = cache->searches > SEARCHES_WITHOUT_INDEX ? update_index(cache) : TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        status = search_tables(cache, &(name_search){visit, context, i, names[i]});
    }
    return unlock(client, status);
}

tc_status tc_catalog_cache_ids(tc_client *client, tc_map *ids)
{
    tc_catalog_cache *cache = lock(client);
    tc_status status = find_catalog(client);
    TC_THEN(status, tc_map_add(ids, TC_BYTES_OF(cache->catalog->id), &(size_t){0}));
    TC_EACH (table, &cache->tables) {
        if (table->is_listed) {
            TC_THEN(status, tc_map_add(ids, TC_BYTES_OF(table->handle->id), &(size_t){0}));
        }
    }
    return unlock(client, status);
}
