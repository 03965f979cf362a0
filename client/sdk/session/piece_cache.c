#include "client/sdk/session/piece_cache.h"

enum {
    GENERATION_BYTES = 24 << 20,
    POINT_BYTES = 17,
    COLUMN_BYTES = 64,
    ENTRY_BYTES = 192
};

tc_status tc_decoded_piece_new(tc_columnar *table, size_t first, size_t end,
                               tc_decoded_piece **piece)
{
    end = TC_MAX(first, TC_MIN(end, table->count));
    TC_TRY(TC_NEW(*piece, 1));
    (*piece)->references = 1;
    (*piece)->first_column = first;
    TC_TRY(tc_columnar_widen(&(*piece)->points, end - first));
    for (size_t column = first; column < end; column++) {
        (*piece)->points.columns[column - first] = table->columns[column];
        table->columns[column] = (tc_points){0};
    }
    return TC_OK;
}

void tc_decoded_piece_release(tc_decoded_piece *piece)
{
    if (piece != NULL && --piece->references == 0) {
        tc_columnar_free(&piece->points);
        free(piece);
    }
}

static void clear(tc_piece_generation *generation)
{
    TC_EACH (piece, &generation->pieces) {
        tc_decoded_piece_release(*piece);
    }
    TC_VEC_FREE(&generation->pieces);
    tc_map_free(&generation->keys);
    *generation = (tc_piece_generation){0};
}

static tc_decoded_piece *find_in(const tc_piece_generation *generation, tc_bytes key)
{
    size_t number = tc_map_find(&generation->keys, key);
    return number != TC_MAP_MISSING ? generation->pieces.items[number] : NULL;
}

/* Needs the lock. */
static void add(tc_piece_cache *cache, tc_bytes key, tc_decoded_piece *piece)
{
    tc_piece_generation *newer = &cache->newer;
    size_t bytes = ENTRY_BYTES, number;
    for (size_t i = 0; i < piece->points.count; i++) {
        bytes += COLUMN_BYTES + piece->points.columns[i].capacity * POINT_BYTES;
    }
    if (bytes > GENERATION_BYTES) {
        return;
    }
    if (newer->bytes + bytes > GENERATION_BYTES) {
        clear(&cache->older);
        cache->older = *newer;
        *newer = (tc_piece_generation){0};
    }
    if (TC_RESERVE(&newer->pieces, 1) == TC_OK && tc_map_add(&newer->keys, key, &number) == TC_OK &&
        number == newer->pieces.count) {
        piece->references++;
        newer->pieces.items[newer->pieces.count++] = piece;
        newer->bytes += bytes;
    }
}

tc_decoded_piece *tc_piece_cache_find(tc_piece_cache *cache, tc_bytes key)
{
    pthread_mutex_lock(&cache->lock);
    tc_decoded_piece *newer = find_in(&cache->newer, key),
                     *piece = newer != NULL ? newer : find_in(&cache->older, key);
    if (piece != NULL) {
        piece->references++;
    }
    if (piece != newer) {
        add(cache, key, piece);
    }
    pthread_mutex_unlock(&cache->lock);
    return piece;
}

void tc_piece_cache_add(tc_piece_cache *cache, tc_bytes key, tc_decoded_piece *piece)
{
    pthread_mutex_lock(&cache->lock);
    add(cache, key, piece);
    pthread_mutex_unlock(&cache->lock);
}

void tc_piece_cache_free(tc_piece_cache *cache)
{
    clear(&cache->newer);
    clear(&cache->older);
    pthread_mutex_destroy(&cache->lock);
}
