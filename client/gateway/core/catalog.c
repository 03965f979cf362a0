#include "client/gateway/core/catalog.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/name.h"

#include <pthread.h>
#include <stdio.h>

enum {
    /* So few are listed quickly enough to do it for every query. */
    ALWAYS_FRESH_STREAMS = 256,
    /* A longer list is kept for nine times as long as it took, so that listing takes a tenth of the
     * time; but a new stream shows within this. */
    MAX_STALE_MS = 30000
};

typedef struct {
    tc_map names;
    tc_stream_set streams;
} table;

struct tc_catalog {
    tc_client *client;
    const tc_stream_options *options;
    size_t max_streams;

    pthread_mutex_t lock;
    table table;
    tc_stream_list *list; /* the last one */
    uint64_t resets;
    int64_t fresh_until_ms;

    /* Held while listing. Those who wait for it share the failure, and not just the timeout. */
    pthread_mutex_t listing;
    uint64_t failures; /* under both locks */
    tc_status failure;
    char failure_text[TC_ERROR_BYTES];
};

void tc_stream_set_free(tc_stream_set *streams)
{
    TC_EACH (stream, streams) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(streams);
}

static void free_table(table *t)
{
    tc_map_free(&t->names);
    tc_stream_set_free(&t->streams);
}

/* Keeps the handle that is there. */
static tc_status add(table *t, tc_stream *stream)
{
    size_t number;
    TC_TRY(TC_RESERVE(&t->streams, 1));
    TC_TRY(tc_map_add(&t->names, tc_bytes_text(tc_stream_name(stream)), &number));
    if (number == t->streams.count) {
        t->streams.items[t->streams.count++] = tc_stream_retain(stream);
    }
    return TC_OK;
}

tc_status tc_catalog_new(tc_client *client, const tc_stream_options *options, size_t max_streams,
                         tc_catalog **catalog)
{
    TC_TRY(TC_NEW(*catalog, 1));
    **catalog = (tc_catalog){client, options, max_streams, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .listing = PTHREAD_MUTEX_INITIALIZER};
    return TC_OK;
}

void tc_catalog_free(tc_catalog *catalog)
{
    if (catalog != NULL) {
        tc_stream_list_close(catalog->list);
        free_table(&catalog->table);
        free(catalog);
    }
}

void tc_catalog_reset(tc_catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    free_table(&catalog->table);
    catalog->resets++;
    catalog->fresh_until_ms = 0;
    pthread_mutex_unlock(&catalog->lock);
}

uint64_t tc_catalog_resets(tc_catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    uint64_t resets = catalog->resets;
    pthread_mutex_unlock(&catalog->lock);
    return resets;
}

/* ---- For queries ---- */

static tc_status copy_matching(const table *t, const char *prefix, tc_stream_set *streams)
{
    size_t len = strlen(prefix);
    for (size_t i = 0; i < t->streams.count; i++) {
        if (strncmp(tc_map_text(&t->names, i), prefix, len) == 0) {
            TC_TRY(TC_RESERVE(streams, 1));
            streams->items[streams->count++] = tc_stream_retain(t->streams.items[i]);
        }
    }
    return TC_OK;
}

/* Needs the lock. The streams from `first_new` on were provided while the list was made. */
static tc_status adopt(tc_catalog *catalog, const tc_stream_list *list, size_t first_new)
{
    table fresh = {0};
    tc_status status = TC_OK;
    for (size_t i = first_new; i < catalog->table.streams.count; i++) {
        TC_THEN(status, add(&fresh, catalog->table.streams.items[i]));
    }
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (status == TC_OK && tc_stream_access(stream) != TC_ACCESS_RELAY) {
            status = add(&fresh, stream);
        }
    }
    free_table(status == TC_OK ? &catalog->table : &fresh);
    catalog->table = status == TC_OK ? fresh : catalog->table;
    return status;
}

/* Needs both locks, and lets go of `lock` meanwhile. */
static tc_status list_again(tc_catalog *catalog)
{
    tc_stream_set known = {0};
    tc_stream_list *list = NULL;
    uint64_t resets = catalog->resets;
    int64_t began_ms = tc_clock_monotonic_ms();
    tc_status status = copy_matching(&catalog->table, "", &known);
    pthread_mutex_unlock(&catalog->lock);
    TC_THEN(status, tc_stream_list_reopen(catalog->client, known.items, known.count, &list));
    if (status == TC_ERR_VERIFY && known.count > 0) {
        /* The handles may be from before timecrypt recover. The home still refuses a rollback. */
        tc_catalog_reset(catalog);
        status = TC_OK;
    }
    pthread_mutex_lock(&catalog->lock);
    if (status == TC_OK && resets == catalog->resets) {
        int64_t now_ms = tc_clock_monotonic_ms();
        status = adopt(catalog, list, known.count);
        tc_stream_list *last = catalog->list;
        catalog->list = list;
        list = last;
        catalog->fresh_until_ms = now_ms + TC_MIN(9 * (now_ms - began_ms), MAX_STALE_MS) + 1;
    }
    tc_stream_list_close(list);
    tc_stream_set_free(&known);
    return status;
}

/* Needs both locks. */
static tc_status freshen(tc_catalog *catalog)
{
    enum {
        TRIES = 3
    };
    tc_status status = TC_OK;
    if (catalog->table.streams.count <= ALWAYS_FRESH_STREAMS ||
        tc_clock_monotonic_ms() >= catalog->fresh_until_ms) {
        catalog->fresh_until_ms = 0;
    }
    for (int tries = 0; status == TC_OK && catalog->fresh_until_ms == 0; tries++) {
        status = tries < TRIES
                     ? list_again(catalog)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the streams keep changing; try again");
    }
    if (status != TC_OK) {
        catalog->failures++;
        catalog->failure = status;
        snprintf(catalog->failure_text, sizeof catalog->failure_text, "%s", tc_last_error());
    }
    return status;
}

/* Needs the lock. */
static tc_status check_owner(const tc_catalog *catalog, const char *prefix)
{
    const char *own = tc_name_after_owner(prefix);
    char *owner = NULL;
    if (own > prefix) {
        TC_TRY(tc_text_copy(tc_bytes_at(prefix, (size_t)(own - prefix - 1)), &owner));
    }
    tc_status status = owner != NULL ? tc_stream_list_check(catalog->list, owner) : TC_OK;
    free(owner);
    return status;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(tc_stream_name(*(tc_stream *const *)left),
                  tc_stream_name(*(tc_stream *const *)right));
}

tc_status tc_catalog_select(tc_catalog *catalog, const char *prefix, tc_stream_set *streams)
{
    pthread_mutex_lock(&catalog->lock);
    uint64_t failures = catalog->failures;
    pthread_mutex_unlock(&catalog->lock);

    pthread_mutex_lock(&catalog->listing);
    pthread_mutex_lock(&catalog->lock);
    tc_status status = failures == catalog->failures
                           ? freshen(catalog)
                           : TC_FAIL(catalog->failure, "%s", catalog->failure_text);
    TC_THEN(status, check_owner(catalog, prefix));
    TC_THEN(status, copy_matching(&catalog->table, prefix, streams));
    pthread_mutex_unlock(&catalog->lock);
    pthread_mutex_unlock(&catalog->listing);
    TC_SORT(streams, compare_names);
    return status;
}

/* ---- For writes ---- */

typedef struct {
    const char **names;
    size_t *places; /* in the set that is being filled */
    tc_stream **found;
    const tc_stream_options **options;
    size_t count;
} search;

static bool is_final(tc_status status)
{
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT;
}

/* Moves what was found to the set and the catalog, and leaves the rest to be searched for. */
static tc_status collect(tc_catalog *catalog, search *s, tc_stream_set *streams, size_t *room)
{
    tc_status status = TC_OK;
    size_t left = 0;
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < s->count; i++) {
        if (s->found[i] != NULL) {
            /* A listing may have come first, and writes must keep its handle up to date. */
            TC_THEN(status, add(&catalog->table, s->found[i]));
            size_t number =
                tc_map_find(&catalog->table.names, tc_bytes_text(tc_stream_name(s->found[i])));
            streams->items[s->places[i]] =
                number != TC_MAP_MISSING ? tc_stream_retain(catalog->table.streams.items[number])
                                         : NULL;
            tc_stream_close(s->found[i]);
            s->found[i] = NULL;
        } else {
            s->names[left] = s->names[i];
            s->places[left++] = s->places[i];
        }
    }
    s->count = left;
    *room = catalog->max_streams - TC_MIN(catalog->table.streams.count, catalog->max_streams);
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

static tc_status open_one_by_one(tc_catalog *catalog, search *s)
{
    for (size_t i = 0; i < s->count; i++) {
        tc_status status = tc_stream_open_even_broken(catalog->client, s->names[i], &s->found[i]);
        if (status != TC_OK && status != TC_ERR_NOT_FOUND) {
            while (i-- > 0) {
                tc_stream_close(s->found[i]);
            }
            return status;
        }
    }
    return TC_OK;
}

/* A broken stream gets a handle too, so that only its own points are refused. */
static tc_status open_all(tc_catalog *catalog, search *s)
{
    tc_status status = tc_stream_open_many(catalog->client, s->names, s->count, s->found);
    return status == TC_ERR_VERIFY ? open_one_by_one(catalog, s) : status;
}

static tc_status find_or_create(tc_catalog *catalog, search *s, tc_stream_set *streams, tc_buf *why)
{
    size_t room;
    TC_TRY(open_all(catalog, s));
    TC_TRY(collect(catalog, s, streams, &room));
    if (s->count == 0) {
        return TC_OK;
    }
    if (tc_name_after_owner(s->names[0]) != s->names[0]) {
        return TC_FAIL(TC_ERR_INVALID, "no such stream is shared with you: %s", s->names[0]);
    }
    tc_status status = tc_stream_create_many(catalog->client, s->names, s->options,
                                             TC_MIN(s->count, room), s->found);
    if (is_final(status)) {
        /* The server may have allowed some. */
        tc_buf_printf(why, "%s", tc_last_error());
        status = open_all(catalog, s);
    }
    TC_TRY(status);
    TC_TRY(collect(catalog, s, streams, &room));
    return s->count == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "%.200s would be past the gateway's --max-streams of %zu",
                         s->names[0], catalog->max_streams);
}

static tc_status provide(tc_catalog *catalog, const char *const *names, search *s,
                         tc_stream_set *streams, tc_buf *why)
{
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < streams->count; i++) {
        size_t number = tc_map_find(&catalog->table.names, tc_bytes_text(names[i]));
        if (number != TC_MAP_MISSING) {
            streams->items[i] = tc_stream_retain(catalog->table.streams.items[number]);
        } else {
            s->names[s->count] = names[i];
            s->options[s->count] = catalog->options;
            s->places[s->count++] = i;
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    tc_status status = s->count > 0 ? find_or_create(catalog, s, streams, why) : TC_OK;
    /* Another owner's stream that fails must not hold up all other writes. */
    bool final =
        is_final(status) || (status == TC_ERR_VERIFY && tc_name_after_owner(names[0]) != names[0]);
    if (final && why->len == 0) {
        tc_buf_printf(why, "%s", tc_last_error());
    }
    return final ? TC_OK : status;
}

tc_status tc_catalog_provide(tc_catalog *catalog, const char *const *names, size_t count,
                             tc_stream_set *streams, tc_buf *why)
{
    tc_arena arena = {0};
    search s = {0};
    tc_status status = TC_NEW(streams->items, count);
    streams->count = streams->capacity = status == TC_OK ? count : 0;
    TC_THEN(status, TC_ARENA_NEW(&arena, s.names, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.places, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.found, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.options, count));
    TC_THEN(status, provide(catalog, names, &s, streams, why));
    tc_arena_free(&arena);
    return status;
}
