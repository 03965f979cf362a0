/* One stream's index as it grows to 2^$TIMECRYPT_BENCH_INDEX_BITS windows, in this process, with
 * encryption and the check of the tag included. Digests are the narrowest there are, a sum and its
 * tag, and have no chunks. */
#include <limits.h>
#include <stdio.h>

#include "bench/experiments/experiment.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/treekd.h"
#include "storage/transaction.h"

enum {
    DEFAULT_BITS = 24,
    MOST_BITS = 26, /* so that a sum is exact as a double */
    ELEMENTS = 2,
    COMMIT_WINDOWS = 1 << 14,
    QUERIES = 2000,
    LARGE_CACHE_BYTES = 256 << 20,
    SMALL_CACHE_BYTES = 1 << 20
};

static const tc_heac_shape shape = {0, 1, ELEMENTS};
static const tc_stream_id stream = {{1}};

typedef struct {
    tc_sink sink; /* decrypts into `plain` */
    tc_store *store;
    tc_tree tree;
    tc_block salt;
    tc_heac_vector z, mask, plain;
} subject;

static void set_mask(subject *s, tc_range windows)
{
    tc_block opening, closing;
    TC_ASSERT(tc_tree_key(&s->tree, windows.from, TC_KEY_BOUNDARY, &opening));
    TC_ASSERT(tc_tree_key(&s->tree, windows.to, TC_KEY_BOUNDARY, &closing));
    memset(s->mask.at, 0, ELEMENTS * sizeof(tc_field));
    tc_heac_add_mask(&opening, &closing, &s->salt, &shape, &s->mask);
}

/* Each window holds its own number, so that any range's sum is known. */
static void append(subject *s, tc_range windows)
{
    static uint8_t digests[COMMIT_WINDOWS][ELEMENTS * TC_FIELD_BYTES];
    static const uint8_t mac[TC_MAC_BYTES];
    tc_commit commit = {.stream = stream};
    for (int64_t window = windows.from; window < windows.to; window++) {
        uint8_t *digest = digests[window - windows.from];
        set_mask(s, (tc_range){window, window + 1});
        s->plain.at[0] = (tc_field)window;
        tc_heac_encrypt(&shape, &s->z, &s->mask, &s->plain, digest);
        tc_record record = {.window = window,
                            .digest = tc_bytes_at(digest, sizeof *digests),
                            .mac = TC_BYTES_OF(mac)};
        tc_driver_must(TC_PUSH(&commit.puts, record));
    }
    tc_transaction transaction;
    tc_driver_must(tc_transaction_begin(s->store, &commit, 1, &transaction));
    tc_driver_must(tc_snapshot_select(&transaction.snapshot, &stream));
    tc_driver_must(tc_transaction_add(&transaction, &commit, &(tc_commit_extras){0}));
    tc_driver_must(tc_transaction_write(&transaction));
    tc_transaction_end(&transaction);
    TC_VEC_FREE(&commit.puts);
}

static tc_status decrypt(tc_sink *sink, const tc_item *item)
{
    subject *s = (subject *)sink;
    return tc_heac_decrypt(&shape, &s->z, &s->mask, item->bytes, &s->plain)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "a sum has a wrong tag");
}

/* The mean time of a sum over a random range. Each call asks for the same ranges. */
static double query_us(subject *s, int64_t windows)
{
    TC_ASSERT(windows > 0);
    uint64_t seed = 1;
    double start = tc_driver_seconds();
    for (int i = 0; i < QUERIES; i++) {
        int64_t a = (int64_t)(tc_splitmix(&seed) % (uint64_t)windows);
        int64_t b = (int64_t)(tc_splitmix(&seed) % (uint64_t)windows);
        tc_range range = {TC_MIN(a, b), TC_MAX(a, b) + 1};
        tc_ask ask = {TC_ASK_SUM, {{0}, range}, .column_mask = 1, .column_elements = ELEMENTS};
        tc_snapshot snapshot;
        set_mask(s, range);
        tc_driver_must(tc_snapshot_open(s->store, &snapshot));
        tc_driver_must(tc_snapshot_select(&snapshot, &stream));
        tc_driver_must(tc_snapshot_answer(&snapshot, &ask, &s->sink));
        tc_snapshot_close(&snapshot);
        tc_driver_expect("twice the sum", 2 * (double)s->plain.at[0],
                         (double)((a + b) * (range.to - range.from)));
    }
    return (tc_driver_seconds() - start) * 1e6 / QUERIES;
}

static double repeated_query_us(subject *s, const char *path, size_t cache_bytes, int64_t windows)
{
    tc_store_close(s->store);
    tc_driver_must(tc_store_open(path, cache_bytes, &s->store));
    query_us(s, windows);
    return query_us(s, windows);
}

static int64_t most_windows(const tc_experiment_setup *setup)
{
    const char *given = getenv("TIMECRYPT_BENCH_INDEX_BITS");
    double bits = given != NULL ? tc_driver_number(given) : DEFAULT_BITS;
    if (bits > MOST_BITS) {
        tc_driver_fail("TIMECRYPT_BENCH_INDEX_BITS is at most %d", MOST_BITS);
    }
    return (int64_t)TC_MAX(tc_experiment_scaled(setup, (size_t)1 << (int)bits), 1 << 10);
}

void tc_experiment_index(const tc_experiment_setup *setup)
{
    static subject s = {.sink = {decrypt}};
    static tc_tree_node root = {.height = TC_TREE_HEIGHT};
    tc_block mac_key;
    tc_random(&root.key, sizeof root.key);
    tc_random(&mac_key, sizeof mac_key);
    tc_random(&s.salt, sizeof s.salt);
    tc_tree_init(&s.tree, &root, 1);
    tc_heac_multipliers(&mac_key, &shape, &s.z);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/index", setup->directory);
    tc_driver_must(tc_store_open(path, LARGE_CACHE_BYTES, &s.store));

    int64_t windows = 0, most = most_windows(setup);
    for (int bits = 10; INT64_C(1) << bits <= most; bits += 2) {
        int64_t before = windows, goal = INT64_C(1) << bits;
        double start = tc_driver_seconds();
        for (; windows < goal; windows = TC_MIN(windows + COMMIT_WINDOWS, goal)) {
            append(&s, (tc_range){windows, TC_MIN(windows + COMMIT_WINDOWS, goal)});
        }
        tc_experiment_report((tc_driver_seconds() - start) * 1e6 / (double)(windows - before),
                             "index_ingest_2p%d_us", bits);
        tc_experiment_report(query_us(&s, windows), "index_query_2p%d_us", bits);
        tc_experiment_report(query_us(&s, windows), "index_repeated_query_2p%d_us", bits);
    }
    double small_us = repeated_query_us(&s, path, SMALL_CACHE_BYTES, windows);
    double large_us = repeated_query_us(&s, path, LARGE_CACHE_BYTES, windows);
    tc_experiment_report(small_us, "cache_1mb_query_us");
    tc_experiment_report(large_us, "cache_256mb_query_us");
    tc_experiment_report(small_us / large_us, "small_cache_ratio");
    tc_store_close(s.store);
}
