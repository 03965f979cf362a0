/* db_scan: steps through keys, and finds the way past those that cannot be read. */
#include "storage/db_internal.h"

/* A key, padded with zeros. */
typedef struct {
    uint8_t bytes[TC_KEY_BYTES];
} place;

/* An iterator that has failed stays so, and its bound cannot change. So this makes a new one. */
static void start_at(tc_db_scan *scan, tc_bytes from, tc_key bound)
{
    if (scan->iterator != NULL) {
        rocksdb_iter_destroy(scan->iterator);
    }
    scan->bound = bound;
    rocksdb_readoptions_set_iterate_upper_bound(scan->options, (const char *)scan->bound.bytes,
                                                scan->bound.len);
    tc_db *db = scan->view->db;
    scan->iterator =
        rocksdb_create_iterator_cf(db->rocks, scan->options, db->families[bound.family]);
    rocksdb_iter_seek(scan->iterator, (const char *)from.data, from.len);
}

void tc_db_scan_open(tc_db_view *view, tc_key from, tc_key to, tc_db_scan *scan)
{
    *scan = (tc_db_scan){
        .view = view, .reached = from, .end = to, .options = rocksdb_readoptions_create()};
    rocksdb_readoptions_set_fill_cache(scan->options, !view->is_bulk);
    rocksdb_readoptions_set_snapshot(scan->options, view->snapshot);
    start_at(scan, tc_key_view(&from), to);
}

/* NULL if the scan has not failed. */
static char *error_of(const tc_db_scan *scan)
{
    char *error = NULL;
    rocksdb_iter_get_error(scan->iterator, &error);
    return error;
}

/* ---- Passing over damage ---- */

static place place_of(const tc_key *key)
{
    place at = {0};
    memcpy(at.bytes, key->bytes, key->len);
    return at;
}

/* The first place after all that start as this one does for `len` bytes. */
static place place_after(const place *at, size_t len)
{
    place after = {0};
    memcpy(after.bytes, at->bytes, len);
    while (len > 0 && ++after.bytes[len - 1] == 0) {
        len--;
    }
    if (len == 0) {
        memset(after.bytes, UINT8_MAX, sizeof after.bytes);
    }
    return after;
}

/* Starts the scan there, and says whether it can go on. */
static bool can_resume(tc_db_scan *scan, const place *at)
{
    scan->has_ended = memcmp(at->bytes, scan->end.bytes, scan->end.len) >= 0;
    if (scan->has_ended) {
        return true;
    }
    start_at(scan, TC_BYTES_OF(at->bytes), scan->end);
    char *error = error_of(scan);
    bool can = error == NULL;
    rocksdb_free(error);
    return can;
}

/* Finds the first place that can be read: in ever longer steps, and then back bit by bit. */
static void skip_damage(tc_db_scan *scan)
{
    place bad = place_of(&scan->reached), last_bad = {0}, trial;
    size_t len = sizeof bad;
    for (trial = place_after(&bad, len); !can_resume(scan, &trial);
         trial = place_after(&bad, len)) {
        bad = trial;
        len -= len > 1;
    }
    memcpy(last_bad.bytes, bad.bytes, len);
    for (size_t bit = 8 * len; bit < 8 * sizeof bad; bit++) {
        trial = last_bad;
        trial.bytes[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
        if (memcmp(&trial, &bad, sizeof bad) <= 0 || !can_resume(scan, &trial)) {
            last_bad = trial;
        }
    }
    trial = place_after(&last_bad, sizeof last_bad);
    scan->reached = tc_key_with_bytes((tc_key){.family = scan->end.family}, TC_BYTES_OF(trial));
    can_resume(scan, &trial);
}

/* Other files may have more keys of the last stream. With a bound just after those, RocksDB can
 * often tell from its index that the bad block has none. */
static bool finish_stream(tc_db_scan *scan)
{
    tc_key prefix = scan->reached;
    prefix.len = 2 + sizeof(tc_stream_id);
    if (!scan->is_at_key || scan->reached.len < prefix.len || scan->reached.len == TC_KEY_BYTES) {
        return false;
    }
    tc_key next = tc_key_with_number(scan->reached, 0, 1);
    start_at(scan, tc_key_view(&next), tc_key_after(prefix));
    return true;
}

/* False if the scan has ended, or has failed for another reason. */
static bool pass_damage(tc_db_scan *scan)
{
    bool is_finishing = !tc_bytes_equal(tc_key_view(&scan->bound), tc_key_view(&scan->end));
    if (!is_finishing) {
        if (!tc_is_damage(tc_db_take_read_error(scan->view->db, &scan->reached, error_of(scan)))) {
            return false;
        }
        scan->view->skipped_families |= 1U << scan->end.family;
    }
    if (is_finishing || !finish_stream(scan)) {
        skip_damage(scan);
        scan->is_at_key = false;
    }
    return !scan->has_ended;
}

/* ---- Stepping ---- */

bool tc_db_scan_next(tc_db_scan *scan)
{
    if (scan->has_ended) {
        return false;
    }
    if (scan->key.data != NULL && rocksdb_iter_valid(scan->iterator)) {
        rocksdb_iter_next(scan->iterator);
    }
    while (!rocksdb_iter_valid(scan->iterator)) {
        if (!scan->view->skips_damage || !pass_damage(scan)) {
            return false;
        }
    }
    scan->key.data = (const uint8_t *)rocksdb_iter_key(scan->iterator, &scan->key.len);
    scan->value.data = (const uint8_t *)rocksdb_iter_value(scan->iterator, &scan->value.len);
    if (scan->view->skips_damage) {
        scan->reached.len = TC_MIN(scan->key.len, sizeof scan->reached.bytes);
        memcpy(scan->reached.bytes, scan->key.data, scan->reached.len);
        scan->is_at_key = true;
    }
    return true;
}

tc_status tc_db_scan_close(tc_db_scan *scan, tc_status status)
{
    if (status == TC_OK && !scan->has_ended) {
        status = tc_db_take_read_error(scan->view->db, &scan->reached, error_of(scan));
    }
    rocksdb_iter_destroy(scan->iterator);
    rocksdb_readoptions_destroy(scan->options);
    return status;
}
