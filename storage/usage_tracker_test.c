#include "storage/transaction.h"

#include "tests/support/check.h"

enum {
    CACHE_BYTES = 1 << 20,
    WINDOWS = 200
};

static const tc_public_key owner = {{7}};
static const uint8_t zeros[2 * TC_ALLOWANCE_BYTES];
static char path[SCRATCH_PATH_BYTES];
static tc_store *store;
static uint64_t seed = 1;

static void start(void)
{
    scratch_directory(path);
    OK(tc_store_open(path, CACHE_BYTES, &store));
}

static void stop(void)
{
    tc_store_close(store);
}

TestSuite(usage_tracker, .init = start, .fini = stop);

static tc_usage used(void)
{
    return tc_usage_tracker_usage(tc_store_usage_tracker(store), &owner);
}

/* Frees the commit. Without `write`, the transaction is abandoned. */
static tc_status apply(tc_commit commit, tc_commit_extras extras, bool write)
{

    extras.owner = owner;

    tc_transaction transaction;
    OK(tc_transaction_begin(store, &commit, 1, &transaction));
    OK(tc_snapshot_select(&transaction.snapshot, &commit.stream));
    tc_status status = tc_transaction_add(&transaction, &commit, &extras);
    OK(write ? tc_transaction_write(&transaction) : TC_OK);
    tc_transaction_end(&transaction);
    TC_VEC_FREE(&commit.puts);
    TC_VEC_FREE(&commit.deletes);
    TC_VEC_FREE(&commit.chunk_deletes);
    TC_VEC_FREE(&commit.pages);
    return status;
}

/* Every key and value of slot 0, in every family. */
static int64_t stored_bytes(void)
{
    int64_t bytes = 0;
    tc_snapshot snapshot;
    OK(tc_snapshot_open(store, &snapshot));
    for (tc_family family = 0; family < TC_FAMILY_COUNT; family++) {
        tc_db_scan scan;
        tc_db_scan_open(snapshot.view, (tc_key){family, 1, {0}}, (tc_key){family, 1, {1}}, &scan);
        while (tc_db_scan_next(&scan)) {
            bytes += (int64_t)(scan.key.len + scan.value.len);
        }
        OK(tc_db_scan_close(&scan, TC_OK));
    }
    tc_snapshot_close(&snapshot);
    return bytes;
}

static tc_bytes some_bytes(int64_t unit, int64_t most)
{
    return tc_bytes_at(zeros, (size_t)(unit * random_below(&seed, most + 1)));
}

static tc_span some_span(int64_t most)
{
    int64_t from = random_below(&seed, WINDOWS) - WINDOWS / 2;
    return (tc_span){{(uint32_t)random_below(&seed, 2), 0},
                     {from, from + 1 + random_below(&seed, most)}};
}

/* Its parts overlap in every way, and some of the commits are invalid. */
static void fill_at_random(tc_commit *commit)
{
    tc_span span = some_span(40);
    for (int64_t window = span.windows.from; window < span.windows.to; window++) {
        OK(TC_PUSH(&commit->puts, ((tc_record){span.track, window, some_bytes(16, 3),
                                               tc_bytes_at(zeros, TC_MAC_BYTES), some_bytes(1, 50),
                                               some_bytes(37, 3), random_below(&seed, 2) == 0})));
    }
    for (int64_t i = random_below(&seed, 3); i > 0; i--) {
        OK(TC_PUSH(&commit->deletes, some_span(90)));
    }
    for (int64_t i = random_below(&seed, 4); i > 0; i--) {
        OK(TC_PUSH(&commit->chunk_deletes, some_span(60)));
        OK(TC_PUSH(&commit->pages,
                   ((tc_page){{{(uint8_t)random_below(&seed, 4)}}, some_bytes(9, 2)})));
    }
    commit->clear_tail = random_below(&seed, 4) == 0;
    commit->segment = some_bytes(21, 2);
}

Test(usage_tracker, counts_exactly_what_the_database_holds)
{
    for (int round = 0; round < 600; round++) {
        tc_commit commit = {.stream = {{0, (uint8_t)random_below(&seed, 2)}},
                            .manifest = some_bytes(1, 300),
                            .definition = some_bytes(55, 2)};
        bool erase = random_below(&seed, 30) == 0;
        if (!erase) {
            fill_at_random(&commit);
        }
        tc_status status = apply(commit, (tc_commit_extras){.erase = erase}, round % 10 != 0);
        cr_assert(status == TC_OK || status == TC_ERR_INVALID);
        if (round % 100 == 99) {
            tc_usage before = used();
            tc_store_close(store);
            OK(tc_store_open(path, CACHE_BYTES, &store));
            cr_assert_eq(used().streams, before.streams);
        }
        cr_assert_eq(used().bytes, stored_bytes(), "round %d", round);
    }
}

static tc_commit definition_of(size_t bytes)
{
    return (tc_commit){.definition = tc_bytes_at(zeros, bytes)};
}

Test(usage_tracker, past_the_limit_only_tidying_and_definitions_pass_and_not_without_end)
{
    tc_commit_extras lowered = {.limits = &(tc_usage){0, 1}};
    OK(apply(definition_of(100), (tc_commit_extras){0}, true));
    EXPECT_STATUS(TC_ERR_LIMIT,
                  apply((tc_commit){.segment = tc_bytes_at(zeros, 1)}, lowered, true));

    OK(apply((tc_commit){.manifest = tc_bytes_at(zeros, TC_ALLOWANCE_BYTES - 200)}, lowered, true));
    tc_commit next = {.manifest = tc_bytes_at(zeros, TC_ALLOWANCE_BYTES + 200)};
    EXPECT_STATUS(TC_ERR_LIMIT, apply(next, lowered, true));
    next.definition = tc_bytes_at(zeros, 200);
    OK(apply(next, lowered, true));
    next.definition = TC_BYTES_OF(zeros);
    EXPECT_STATUS(TC_ERR_LIMIT, apply(next, lowered, true));

    lowered.erase = true;
    OK(apply(definition_of(100), lowered, true));
    cr_expect_eq(used().streams, 0);
    lowered.erase = false;
    EXPECT_STATUS(TC_ERR_LIMIT, apply(definition_of(100), lowered, true));
}
