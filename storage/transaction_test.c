#include "storage/transaction.h"

#include "tests/support/check.h"

enum {
    SLOTS = 600,
    WIDTH = 4,
    TINY_CACHE_BYTES = 16 << 10,
    LARGE_CACHE_BYTES = 16 << 20
};

/* One track in the clear, at the windows that window_of names. */
typedef struct {
    bool present[SLOTS];
    tc_field digests[SLOTS][WIDTH];
} model;

static const tc_stream_id stream = {{1}};
static const tc_commit_extras no_extras;
static const uint8_t mac[TC_MAC_BYTES];
static char path[SCRATCH_PATH_BYTES];
static tc_store *store;
static model plain;
static uint64_t seed = 1;

static void start(void)
{
    scratch_directory(path);
}

static void stop(void)
{
    tc_store_close(store);
}

TestSuite(transaction, .init = start, .fini = stop);

static void reopen(size_t cache_bytes)
{
    tc_store_close(store);
    OK(tc_store_open(path, cache_bytes, &store));
}

/* Rising clusters of windows, at both ends of the range and across borders of every level. */
static int64_t window_of(int64_t slot)
{
    static const int64_t starts[] = {-TC_MAX_WINDOW, -(1 << 18) - 50,         -50,
                                     (1 << 20) - 50, (INT64_C(1) << 36) - 50, TC_MAX_WINDOW - 100};
    return slot == SLOTS ? TC_MAX_WINDOW : starts[slot / 100] + slot % 100;
}

static tc_range random_slots(int64_t most)
{
    int64_t from = random_below(&seed, SLOTS);
    return (tc_range){from, from + 1 + random_below(&seed, TC_MIN(most, SLOTS - from))};
}

/* Commits to each stream in one batch, and frees the commits. */
static void commit_all(tc_commit *commits, size_t count, const tc_status *wanted)
{
    tc_transaction transaction;
    OK(tc_transaction_begin(store, commits, count, &transaction));
    for (size_t i = 0; i < count; i++) {
        OK(tc_snapshot_select(&transaction.snapshot, &commits[i].stream));
        EXPECT_STATUS(wanted[i], tc_transaction_add(&transaction, &commits[i], &no_extras));
        TC_VEC_FREE(&commits[i].puts);
        TC_VEC_FREE(&commits[i].deletes);
    }
    OK(tc_transaction_write(&transaction));
    tc_transaction_end(&transaction);
}

static void add_put(tc_commit *commit, uint32_t series, int64_t window, tc_bytes digest)
{
    OK(TC_PUSH(&commit->puts,
               ((tc_record){{series, 0}, window, digest, TC_BYTES_OF(mac), .chunk = digest})));
}

/* Deletes some slots, then puts random digests of up to `width` elements in others. */
static void change(tc_range deleted, tc_range put, int64_t width)
{
    static uint8_t bytes[SLOTS][WIDTH * TC_FIELD_BYTES];
    tc_commit commit = {.stream = stream};
    if (!tc_range_is_empty(deleted)) {
        OK(TC_PUSH(&commit.deletes,
                   ((tc_span){{0}, {window_of(deleted.from), window_of(deleted.to)}})));
    }
    for (int64_t slot = 0; slot < SLOTS; slot++) {
        if (tc_range_has(deleted, slot) || tc_range_has(put, slot)) {
            memset(plain.digests[slot], 0, sizeof plain.digests[slot]);
            plain.present[slot] = tc_range_has(put, slot);
        }
        if (tc_range_has(put, slot)) {
            size_t elements = (size_t)random_below(&seed, width + 1);
            for (size_t i = 0; i < elements; i++) {
                plain.digests[slot][i] = ((tc_u128)tc_splitmix(&seed) << 64 | i) % TC_FIELD_P;
                tc_field_store(bytes[slot] + i * TC_FIELD_BYTES, plain.digests[slot][i]);
            }
            add_put(&commit, 0, window_of(slot),
                    tc_bytes_at(bytes[slot], elements * TC_FIELD_BYTES));
        }
    }
    commit_all(&commit, 1, &(tc_status){TC_OK});
}

typedef struct {
    tc_sink sink;
    int64_t records;
    tc_field sum[WIDTH];
} answer;

static tc_status take(tc_sink *sink, const tc_item *item)
{
    answer *got = (answer *)sink;
    if (item->kind == TC_ITEM_RECORD) {
        cr_assert(tc_bytes_equal(item->record.chunk, item->record.digest));
        got->records++;
        return TC_OK;
    }
    cr_assert_eq(item->bytes.len, sizeof got->sum);
    for (size_t i = 0; i < WIDTH; i++) {
        got->sum[i] = tc_load_u128(item->bytes.data + i * TC_FIELD_BYTES);
    }
    return TC_OK;
}

static answer ask(tc_snapshot *snapshot, const tc_stream_id *id, tc_ask_kind kind, tc_range windows)
{
    answer got = {.sink = {take}};
    OK(tc_snapshot_select(snapshot, id));
    OK(tc_snapshot_answer(snapshot,
                          &(tc_ask){kind, {{0}, windows}, 0x3, WIDTH / 2, true, true, .block = 0},
                          &got.sink));
    return got;
}

static void check_snapshot(tc_snapshot *snapshot, const model *wanted)
{
    for (int i = 0; i < 30; i++) {
        tc_range slots = i == 0 ? (tc_range){0, SLOTS} : random_slots(i % 2 ? SLOTS : 70);
        tc_range windows = {window_of(slots.from), window_of(slots.to)};
        tc_field sum[WIDTH] = {0};
        int64_t records = 0;
        for (int64_t slot = slots.from; slot < slots.to; slot++) {
            records += wanted->present[slot];
            for (size_t k = 0; k < WIDTH; k++) {
                sum[k] = (sum[k] + wanted->digests[slot][k]) % TC_FIELD_P;
            }
        }
        answer got = ask(snapshot, &stream, TC_ASK_SUM, windows);
        cr_assert_arr_eq(got.sum, sum, sizeof sum, "slots %d to %d", (int)slots.from,
                         (int)slots.to);
        cr_assert(i != 1 || ask(snapshot, &stream, TC_ASK_RECORDS, windows).records == records);
    }
}

/* Returns the bytes in the cache. */
static size_t check(void)
{
    tc_snapshot snapshot;
    OK(tc_snapshot_open(store, &snapshot));
    check_snapshot(&snapshot, &plain);
    size_t used_bytes = tc_cache_used_bytes(snapshot.index.cache);
    tc_snapshot_close(&snapshot);
    return used_bytes;
}

static size_t count_keys(tc_key_kind kind, const tc_stream_id *id)
{
    tc_snapshot snapshot;
    tc_db_scan scan;
    tc_key prefix = tc_key_stream(kind, id);
    size_t count = 0;
    OK(tc_snapshot_open(store, &snapshot));
    tc_db_scan_open(snapshot.view, prefix, tc_key_after(prefix), &scan);
    while (tc_db_scan_next(&scan)) {
        count++;
    }
    OK(tc_db_scan_close(&scan, TC_OK));
    tc_snapshot_close(&snapshot);
    return count;
}

Test(transaction, sums_equal_a_plaintext_model_at_any_cache_size_and_after_reopening)
{
    static const size_t budgets[] = {LARGE_CACHE_BYTES, TINY_CACHE_BYTES, 0};
    for (size_t i = 0; i < TC_COUNT(budgets); i++) {
        reopen(budgets[i]);
        check();
        for (int round = 0; round < 24; round++) {
            tc_range deleted = round % 3 == 0 ? (tc_range){0} : random_slots(round % 2 ? 200 : 5);
            change(deleted, round % 3 == 1 ? (tc_range){0} : random_slots(150), 1 + round / 6);
            cr_assert_leq(check(), budgets[i] / 2);
        }
    }
}

Test(transaction, streams_go_on_past_two_to_the_twenty_windows)
{
    static const uint8_t one[TC_FIELD_BYTES] = {1};
    const int64_t border = 1 << 20;
    reopen(LARGE_CACHE_BYTES);
    for (int64_t first = border - 5000; first < border + 5000; first += 1000) {
        tc_commit commit = {.stream = stream};
        for (int64_t window = first; window < first + 1000; window++) {
            add_put(&commit, 0, window, TC_BYTES_OF(one));
        }
        commit_all(&commit, 1, &(tc_status){TC_OK});
    }
    tc_snapshot snapshot;
    OK(tc_snapshot_open(store, &snapshot));
    cr_expect(ask(&snapshot, &stream, TC_ASK_SUM, TC_ALL_WINDOWS).sum[0] == 10000);
    cr_expect(ask(&snapshot, &stream, TC_ASK_SUM, (tc_range){0, border}).sum[0] == 5000);
    cr_expect(ask(&snapshot, &stream, TC_ASK_SUM, (tc_range){border - 1, border + 4097}).sum[0] ==
              4098);
    tc_snapshot_close(&snapshot);
}

Test(transaction, queries_answer_after_index_nodes_are_evicted)
{
    reopen(LARGE_CACHE_BYTES);
    change((tc_range){0}, (tc_range){0, SLOTS}, WIDTH);
    cr_assert_gt(check(), 2 * TINY_CACHE_BYTES, "the index must outgrow the tiny cache");
    reopen(TINY_CACHE_BYTES);
    for (int round = 0; round < 5; round++) {
        size_t used_bytes = check();
        cr_assert(used_bytes > 0 && used_bytes <= TINY_CACHE_BYTES / 2);
    }
}

Test(transaction, an_old_snapshot_keeps_its_sums_while_later_commits_fill_the_cache)
{
    reopen(LARGE_CACHE_BYTES);
    change((tc_range){0}, (tc_range){0, SLOTS}, 2);
    model before = plain;
    tc_snapshot old;
    OK(tc_snapshot_open(store, &old));
    for (int round = 0; round < 10; round++) {
        tc_range deleted = random_slots(100);
        change(deleted, random_slots(100), WIDTH);
        check();
        check_snapshot(&old, &before);
        check();
    }
    tc_snapshot_close(&old);
}

Test(transaction, deleting_everything_leaves_no_index_node)
{
    reopen(LARGE_CACHE_BYTES);
    change((tc_range){0}, (tc_range){0, SLOTS}, WIDTH);
    cr_assert_gt(count_keys(TC_KIND_NODE, &stream), SLOTS);
    for (int64_t from = 0; from < SLOTS; from += 75) {
        change((tc_range){from, from + 75}, (tc_range){0}, 0);
        check();
    }
    cr_expect_eq(count_keys(TC_KIND_NODE, &stream), 0);
    cr_expect_eq(count_keys(TC_KIND_RECORD, &stream), 0);
    cr_expect_eq(count_keys(TC_KIND_CHUNK, &stream), 0);
}

Test(transaction, a_refused_commit_leaves_nothing_and_spares_the_rest_of_its_batch)
{
    static const uint8_t five[TC_FIELD_BYTES] = {5};
    static const tc_status wanted[] = {TC_OK,          TC_ERR_INVALID, TC_OK,
                                       TC_ERR_INVALID, TC_ERR_INVALID, TC_ERR_INVALID};
    uint8_t prime[TC_FIELD_BYTES];
    tc_field_store(prime, TC_FIELD_P);
    tc_commit commits[TC_COUNT(wanted)] = {0};
    for (size_t i = 0; i < TC_COUNT(commits); i++) {
        commits[i].stream.bytes[15] = (uint8_t)i;
        add_put(&commits[i], 0, 7, TC_BYTES_OF(five));
    }
    /* A fault in the second series shows only once the first is in the batch. */
    add_put(&commits[1], 1, 7, TC_BYTES_OF(prime));
    add_put(&commits[3], 1, 7, tc_bytes_at(five, 15));
    add_put(&commits[4], 0, 7, TC_BYTES_OF(five));
    add_put(&commits[5], 0, TC_MAX_WINDOW, TC_BYTES_OF(five));
    reopen(LARGE_CACHE_BYTES);
    commit_all(commits, TC_COUNT(commits), wanted);
    for (size_t i = 0; i < TC_COUNT(commits); i++) {
        const tc_stream_id *id = &commits[i].stream;
        size_t stored = wanted[i] == TC_OK;
        cr_expect_eq(count_keys(TC_KIND_HEAD, id), stored);
        cr_expect_eq(count_keys(TC_KIND_RECORD, id), stored);
        cr_expect_eq(count_keys(TC_KIND_CHUNK, id), stored);
        cr_expect_eq(count_keys(TC_KIND_NODE, id), stored * TC_INDEX_LEVELS);
        tc_snapshot snapshot;
        OK(tc_snapshot_open(store, &snapshot));
        cr_expect(ask(&snapshot, id, TC_ASK_SUM, TC_ALL_WINDOWS).sum[0] == (stored ? 5 : 0));
        tc_snapshot_close(&snapshot);
    }
}
