#include "client/gateway/core/stream_cache.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/name.h"
#include "client/gateway/core/log.h"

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
    tc_stream_set streams;         /* NULL for one that was evicted */
    size_t count;                  /* without those */
    size_t sorted_from, sorted_to; /* these came from a list, in order of name */
} handle_map;

struct tc_stream_cache {
    tc_client *client;
    const tc_stream_options *options;
    size_t max_streams;

    pthread_mutex_t lock;
    handle_map handles;
    tc_stream_list *list; /* the last one */
    uint64_t resets, drops;
    int64_t fresh_until_ms;
    size_t lost; /* handles that were dropped since the last reset */
    enum {
        UNLISTED, /* since the last reset */
        LISTED,
        OUTDATED /* damage on the server has stopped the listings since */
    } knowledge;

    /* Held while listing. Those who wait for it share the failure, and not just the timeout. */
    pthread_mutex_t listing;
    uint64_t failures; /* under both locks */
    tc_status failure;
    tc_cause cause;
    char failure_text[TC_ERROR_BYTES];
};

void tc_stream_set_free(tc_stream_set *streams)
{
    TC_EACH (stream, streams) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(streams);
}

static void free_handles(handle_map *t)
{
    tc_map_free(&t->names);
    tc_stream_set_free(&t->streams);
    t->count = t->sorted_from = t->sorted_to = 0;
}

/* Keeps the handle that is there. */
static tc_status add(handle_map *t, tc_stream *stream)
{
    size_t number;
    TC_TRY(TC_RESERVE(&t->streams, 1));
    TC_TRY(tc_map_add(&t->names, tc_bytes_text(tc_stream_name(stream)), &number));
    if (number == t->streams.count) {
        t->streams.items[t->streams.count++] = NULL;
    }
    if (t->streams.items[number] == NULL) {
        t->streams.items[number] = tc_stream_retain(stream);
        t->count++;
    }
    return TC_OK;
}

static bool has(const handle_map *t, tc_stream *stream)
{
    size_t number = tc_map_find(&t->names, tc_bytes_text(tc_stream_name(stream)));
    return number < t->streams.count && t->streams.items[number] == stream;
}

tc_status tc_stream_cache_new(tc_client *client, const tc_stream_options *options,
                              size_t max_streams, tc_stream_cache **cache)
{
    TC_TRY(TC_NEW(*cache, 1));
    **cache = (tc_stream_cache){client, options, max_streams, .lock = PTHREAD_MUTEX_INITIALIZER,
                                .listing = PTHREAD_MUTEX_INITIALIZER};
    return TC_OK;
}

void tc_stream_cache_free(tc_stream_cache *cache)
{
    if (cache != NULL) {
        tc_stream_list_close(cache->list);
        free_handles(&cache->handles);
        free(cache);
    }
}

void tc_stream_cache_reset(tc_stream_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    free_handles(&cache->handles);
    cache->resets++;
    cache->fresh_until_ms = 0;
    cache->lost = 0;
    cache->knowledge = UNLISTED;
    pthread_mutex_unlock(&cache->lock);
}

void tc_stream_cache_evict(tc_stream_cache *cache, tc_stream *stream)
{
    handle_map *t = &cache->handles;
    pthread_mutex_lock(&cache->lock);
    size_t number = tc_map_find(&t->names, tc_bytes_text(tc_stream_name(stream)));
    if (number != TC_MAP_MISSING && t->streams.items[number] == stream) {
        t->streams.items[number] = NULL;
        t->count--;
        cache->lost++;
        cache->drops++;
        cache->fresh_until_ms = 0;
        tc_stream_close(stream);
    }
    pthread_mutex_unlock(&cache->lock);
}

tc_stream_cache_losses tc_stream_cache_count_losses(tc_stream_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    tc_stream_cache_losses losses = {cache->resets, cache->drops};
    pthread_mutex_unlock(&cache->lock);
    return losses;
}

size_t tc_stream_cache_count(tc_stream_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    size_t count = cache->handles.count;
    pthread_mutex_unlock(&cache->lock);
    return count;
}

/* ---- For queries ---- */

typedef struct {
    const handle_map *handles;
    const char *prefix;
    size_t len;
    const tc_name_filter *filter;
    tc_stream_set *streams;
} copying;

static tc_status copy_among(const copying *c, size_t first, size_t end)
{
    const handle_map *t = c->handles;
    for (size_t i = first; i < end; i++) {
        const char *name = tc_map_text(&t->names, i);
        if (t->streams.items[i] != NULL && strncmp(name, c->prefix, c->len) == 0 &&
            (c->filter == NULL || c->filter->passes(c->filter->context, name + c->len))) {
            TC_TRY(TC_RESERVE(c->streams, 1));
            c->streams->items[c->streams->count++] = tc_stream_retain(t->streams.items[i]);
        }
    }
    return TC_OK;
}

/* The first sorted name whose first `len` bytes compare with the text as `least_order` or higher.
 */
static size_t find_sorted(const handle_map *t, const char *text, size_t len, int least_order)
{
    size_t low = t->sorted_from, high = t->sorted_to;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strncmp(tc_map_text(&t->names, middle), text, len) < least_order) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tc_status copy_sorted(const copying *c, const char *start, size_t len)
{
    return copy_among(c, find_sorted(c->handles, start, len, 0),
                      find_sorted(c->handles, start, len, 1));
}

static tc_status copy_matching(const handle_map *t, const char *prefix,
                               const tc_name_filter *filter, tc_stream_set *streams)
{
    copying c = {t, prefix, strlen(prefix), filter, streams};
    const tc_map *middles = filter != NULL ? filter->middles : NULL;
    tc_buf start = {0};
    tc_status status = copy_among(&c, 0, t->sorted_from);
    TC_THEN(status, middles == NULL ? copy_sorted(&c, prefix, c.len) : TC_OK);
    /* Each is followed by the name's end, or by a comma. */
    for (size_t i = 0; middles != NULL && i < 2 * middles->keys.count; i++) {
        start.len = 0;
        tc_buf_put(&start, tc_bytes_text(prefix));
        tc_buf_put(&start, middles->keys.items[i / 2]);
        tc_buf_u8(&start, i % 2 == 0 ? '\0' : ',');
        TC_THEN(status, tc_buf_status(&start));
        TC_THEN(status, copy_sorted(&c, (const char *)start.data, start.len));
    }
    tc_buf_free(&start);
    return TC_THEN(status, copy_among(&c, t->sorted_to, t->streams.count));
}

/* In the same order, which they take when the list is adopted. */
static bool is_listed_as(const tc_stream_list *list, const handle_map *t)
{
    bool is_same = tc_stream_list_count(list) == t->streams.count &&
                   t->sorted_to - t->sorted_from == t->streams.count;
    for (size_t i = 0; is_same && i < t->streams.count; i++) {
        is_same = tc_stream_list_get(list, i) == t->streams.items[i];
    }
    return is_same;
}

/* Needs the lock. The streams from `first_new` on were provided while the list was made. */
static tc_status adopt(tc_stream_cache *cache, const tc_stream_list *list, size_t first_new)
{
    if (is_listed_as(list, &cache->handles)) {
        return TC_OK;
    }
    handle_map fresh = {0};
    tc_status status = TC_OK;
    for (size_t i = first_new; i < cache->handles.streams.count; i++) {
        if (cache->handles.streams.items[i] != NULL) {
            TC_THEN(status, add(&fresh, cache->handles.streams.items[i]));
        }
    }
    fresh.sorted_from = fresh.streams.count;
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (status == TC_OK && tc_stream_access(stream) != TC_ACCESS_RELAY) {
            status = add(&fresh, stream);
        }
    }
    fresh.sorted_to = fresh.streams.count;
    if (status != TC_OK) {
        free_handles(&fresh);
        return status;
    }
    TC_EACH (stream, &cache->handles.streams) {
        cache->drops += *stream != NULL && !has(&fresh, *stream);
    }
    cache->lost += cache->handles.count - TC_MIN(cache->handles.count, fresh.count);
    free_handles(&cache->handles);
    cache->handles = fresh;
    /* The writer still holds the handles of streams that have gone. */
    if (cache->lost > fresh.count / 2 + ALWAYS_FRESH_STREAMS) {
        cache->resets++;
        cache->lost = 0;
    }
    return TC_OK;
}

/* Needs both locks, and lets go of `lock` meanwhile. */
static tc_status list_again(tc_stream_cache *cache)
{
    tc_stream_set known = {0};
    tc_stream_list *list = NULL;
    size_t first_new = cache->handles.streams.count;
    uint64_t resets = cache->resets;
    int64_t began_ms = tc_clock_monotonic_ms();
    tc_status status = copy_matching(&cache->handles, "", NULL, &known);
    pthread_mutex_unlock(&cache->lock);
    TC_THEN(status, tc_stream_list_reopen(cache->client, known.items, known.count, &list));
    if (status == TC_ERR_VERIFY && known.count > 0) {
        /* The handles may be from before timecrypt recover. The home still refuses a rollback. */
        tc_stream_cache_reset(cache);
        status = TC_OK;
    }
    int64_t now_ms = tc_clock_monotonic_ms();
    pthread_mutex_lock(&cache->lock);
    if (status == TC_OK && resets == cache->resets) {
        status = adopt(cache, list, first_new);
        cache->knowledge = status == TC_OK ? LISTED : cache->knowledge;
        tc_stream_list *last = cache->list;
        cache->list = list;
        list = last;
    } else if (status == TC_ERR_IO && tc_last_cause() != TC_CAUSE_HOME_DAMAGED &&
               cache->knowledge != UNLISTED) {
        /* The server cannot read a stream, or its own list of them. The last list still has that
         * stream, and each read checks its own. */
        if (cache->knowledge == LISTED) {
            TC_GATEWAY_LOG("streams that other programs make cannot be seen: %s", tc_last_error());
        }
        cache->knowledge = OUTDATED;
        status = TC_OK;
    }
    if (status == TC_OK && resets == cache->resets) {
        cache->fresh_until_ms = now_ms + TC_MIN(9 * (now_ms - began_ms), MAX_STALE_MS) + 1;
    }
    tc_stream_list_close(list);
    tc_stream_set_free(&known);
    return status;
}

/* Needs both locks. */
static tc_status freshen(tc_stream_cache *cache)
{
    enum {
        TRIES = 3
    };
    tc_status status = TC_OK;
    if (cache->handles.count <= ALWAYS_FRESH_STREAMS ||
        tc_clock_monotonic_ms() >= cache->fresh_until_ms) {
        cache->fresh_until_ms = 0;
    }
    for (int tries = 0; status == TC_OK && cache->fresh_until_ms == 0; tries++) {
        status = tries < TRIES
                     ? list_again(cache)
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "the streams keep changing; try again");
    }
    if (status != TC_OK) {
        cache->failures++;
        cache->failure = status;
        cache->cause = tc_last_cause();
        snprintf(cache->failure_text, sizeof cache->failure_text, "%s", tc_last_error());
    }
    return status;
}

/* Needs the lock. */
static tc_status check_owner(const tc_stream_cache *cache, const char *prefix)
{
    const char *own = tc_name_after_owner(prefix);
    char *owner = NULL;
    if (own > prefix) {
        TC_TRY(tc_text_copy(tc_bytes_at(prefix, (size_t)(own - prefix - 1)), &owner));
    }
    tc_status status = owner != NULL ? tc_stream_list_check(cache->list, owner) : TC_OK;
    free(owner);
    return status;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(tc_stream_name(*(tc_stream *const *)left),
                  tc_stream_name(*(tc_stream *const *)right));
}

/* Without a list of all streams. This reads no table that lacks such a name. */
static tc_status list_matching(tc_stream_cache *cache, const char *prefix, tc_stream_set *streams)
{
    tc_buf pattern = {0};
    tc_stream_list *list = NULL;
    tc_buf_printf(&pattern, "%s*", prefix);
    tc_status status = tc_buf_status(&pattern);
    TC_THEN(status, tc_stream_list_open(cache->client, tc_buf_text(&pattern), &list));
    for (size_t i = 0; status == TC_OK && i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (tc_stream_access(stream) != TC_ACCESS_RELAY &&
            strncmp(tc_stream_name(stream), prefix, strlen(prefix)) == 0 &&
            (status = TC_PUSH(streams, stream)) == TC_OK) {
            tc_stream_retain(stream);
        }
    }
    tc_stream_list_close(list);
    tc_buf_free(&pattern);
    return status;
}

tc_status tc_stream_cache_select(tc_stream_cache *cache, const char *prefix,
                                 const tc_name_filter *filter, tc_stream_set *streams)
{
    pthread_mutex_lock(&cache->lock);
    uint64_t failures = cache->failures;
    pthread_mutex_unlock(&cache->lock);

    pthread_mutex_lock(&cache->listing);
    pthread_mutex_lock(&cache->lock);
    tc_status status = failures == cache->failures
                           ? freshen(cache)
                           : TC_FAIL_FOR(cache->cause, cache->failure, "%s", cache->failure_text);
    TC_THEN(status, check_owner(cache, prefix));
    TC_THEN(status, copy_matching(&cache->handles, prefix, filter, streams));
    pthread_mutex_unlock(&cache->lock);
    pthread_mutex_unlock(&cache->listing);
    if (tc_is_data_damage(status) && prefix[0] != '\0') {
        status = list_matching(cache, prefix, streams);
    }
    TC_SORT(streams, compare_names);
    return status;
}

/* ---- For writes ---- */

typedef struct {
    const char **names;
    size_t *places; /* in the set that is being filled */
    tc_stream **found;
    const tc_stream_options **options;
    size_t count, room;
    tc_buf *why;
    tc_map *damaged;
} search;

static bool is_final(tc_status status)
{
    return status == TC_ERR_INVALID || status == TC_ERR_LIMIT;
}

/* Needs the lock. */
static size_t room_of(const tc_stream_cache *cache)
{
    return cache->max_streams - TC_MIN(cache->handles.count, cache->max_streams);
}

/* Takes a name out of the search, after a failure for damage on the server. */
static tc_status note_damage(search *s, size_t index)
{
    if (s->why->len == 0) {
        tc_buf_printf(s->why, "%s", tc_last_error());
    }
    tc_bytes name = tc_bytes_text(s->names[index]);
    s->names[index] = NULL;
    return tc_map_add(s->damaged, name, &(size_t){0});
}

/* Moves what was found to the set and the stream cache, and leaves the rest to be searched for. */
static tc_status collect(tc_stream_cache *cache, search *s, tc_stream_set *streams)
{
    tc_status status = TC_OK;
    size_t left = 0;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < s->count; i++) {
        if (s->found[i] != NULL) {
            /* A listing may have come first, and writes must keep its handle up to date. */
            TC_THEN(status, add(&cache->handles, s->found[i]));
            size_t number =
                tc_map_find(&cache->handles.names, tc_bytes_text(tc_stream_name(s->found[i])));
            streams->items[s->places[i]] =
                number != TC_MAP_MISSING ? tc_stream_retain(cache->handles.streams.items[number])
                                         : NULL;
            tc_stream_close(s->found[i]);
            s->found[i] = NULL;
        } else if (s->names[i] != NULL) {
            s->names[left] = s->names[i];
            s->places[left++] = s->places[i];
        }
    }
    s->count = left;
    s->room = room_of(cache);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static tc_status open_one_by_one(tc_stream_cache *cache, search *s)
{
    for (size_t i = 0; i < s->count; i++) {
        tc_status status = tc_stream_open_even_broken(cache->client, s->names[i], &s->found[i]);
        if (tc_is_data_damage(status)) {
            if (strstr(tc_last_error(), s->names[i]) == NULL) {
                tc_error_set("%s: %s", s->names[i], tc_last_error());
            }
            status = note_damage(s, i);
        }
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
static tc_status open_all(tc_stream_cache *cache, search *s)
{
    tc_status status = tc_stream_open_many(cache->client, s->names, s->count, s->found);
    return status == TC_ERR_VERIFY || tc_is_data_damage(status) ? open_one_by_one(cache, s)
                                                                : status;
}

/* Such names get no stream, and no complaint. The rules are read each time, since a write that is
 * discarded after its rule has gone would be lost. */
static tc_status pass_over_dropped(tc_stream_cache *cache, search *s)
{
    tc_rules *rules;
    TC_TRY(tc_rules_open(cache->client, &rules));
    size_t left = 0;
    for (size_t i = 0; i < s->count; i++) {
        if (!tc_rules_is_dropped(rules, s->names[i])) {
            s->names[left] = s->names[i];
            s->places[left++] = s->places[i];
        }
    }
    s->count = left;
    tc_rules_close(rules);
    return TC_OK;
}

static tc_status find_or_create(tc_stream_cache *cache, search *s, tc_stream_set *streams)
{
    bool are_own = tc_name_after_owner(s->names[0]) == s->names[0];
    if (are_own) {
        TC_TRY(pass_over_dropped(cache, s));
    }
    /* Creating also finds, so it is all that is needed unless a stream is broken or refused. */
    if (are_own && s->count > 0 && s->count <= s->room) {
        tc_status status =
            tc_stream_create_many(cache->client, s->names, s->options, s->count, s->found);
        TC_TRY(is_final(status) || status == TC_ERR_VERIFY || tc_is_data_damage(status) ? TC_OK
                                                                                        : status);
        TC_TRY(collect(cache, s, streams));
    }
    if (s->count > 0) {
        TC_TRY(open_all(cache, s));
        TC_TRY(collect(cache, s, streams));
    }
    if (s->count == 0) {
        return TC_OK;
    }
    if (!are_own) {
        return TC_FAIL(TC_ERR_INVALID, "no such stream is shared with you: %s", s->names[0]);
    }
    tc_status status = tc_stream_create_many(cache->client, s->names, s->options,
                                             TC_MIN(s->count, s->room), s->found);
    if (is_final(status)) {
        /* The server may have allowed some. */
        s->why->len = 0;
        tc_buf_printf(s->why, "%s", tc_last_error());
        status = open_all(cache, s);
    }
    TC_TRY(status);
    TC_TRY(collect(cache, s, streams));
    return s->count == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "%.200s would be past the gateway's --max-streams of %zu",
                         s->names[0], cache->max_streams);
}

static tc_status provide(tc_stream_cache *cache, const char *const *names, search *s,
                         tc_stream_set *streams)
{
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < streams->count; i++) {

        size_t number = tc_map_find(&cache->handles.names, tc_bytes_text(names[i]));
        if (number != TC_MAP_MISSING && cache->handles.streams.items[number] != NULL) {
            streams->items[i] = tc_stream_retain(cache->handles.streams.items[number]);
        } else {
            s->names[s->count] = names[i];
            s->options[s->count] = cache->options;
            s->places[s->count++] = i;
        }
    }
    s->room = room_of(cache);
    pthread_mutex_unlock(&cache->lock);
    tc_status status = s->count > 0 ? find_or_create(cache, s, streams) : TC_OK;
    if (tc_is_data_damage(status)) {
        /* It is in the catalog or in a table, which each new stream needs. */
        tc_error_set("%s cannot be made: %s", s->names[0], tc_last_error());
        for (size_t i = 0; i < s->count; i++) {
            TC_TRY(note_damage(s, i));
        }
        return TC_OK;
    }
    /* Another owner's stream that fails must not hold up all other writes. */
    bool final =
        is_final(status) || (status == TC_ERR_VERIFY && tc_name_after_owner(names[0]) != names[0]);
    if (final && s->why->len == 0) {
        tc_buf_printf(s->why, "%s", tc_last_error());
    }
    return final ? TC_OK : status;
}

tc_status tc_stream_cache_provide(tc_stream_cache *cache, const char *const *names, size_t count,
                                  tc_stream_set *streams, tc_buf *why, tc_map *damaged)
{
    tc_arena arena = {0};
    search s = {.why = why, .damaged = damaged};
    tc_status status = TC_NEW(streams->items, count);
    streams->count = streams->capacity = status == TC_OK ? count : 0;
    TC_THEN(status, TC_ARENA_NEW(&arena, s.names, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.places, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.found, count));
    TC_THEN(status, TC_ARENA_NEW(&arena, s.options, count));
    TC_THEN(status, provide(cache, names, &s, streams));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_stream_cache_has(tc_stream_cache *cache, const char *name, bool *has)
{
    tc_buf canonical = {0};
    tc_stream_set streams = {0};
    tc_status status = tc_name_canonical(name, false, &canonical);
    pthread_mutex_lock(&cache->lock);
    bool is_listed = cache->knowledge != UNLISTED;
    pthread_mutex_unlock(&cache->lock);
    TC_THEN(status, is_listed
                        ? TC_OK
                        : tc_stream_cache_select(cache, tc_buf_text(&canonical), NULL, &streams));
    pthread_mutex_lock(&cache->lock);
    size_t number = tc_map_find(&cache->handles.names, tc_buf_view(&canonical));
    *has =
        status == TC_OK && number != TC_MAP_MISSING && cache->handles.streams.items[number] != NULL;
    pthread_mutex_unlock(&cache->lock);
    tc_stream_set_free(&streams);
    tc_buf_free(&canonical);
    return status == TC_ERR_LIMIT ? TC_ERR_INVALID : status;
}
