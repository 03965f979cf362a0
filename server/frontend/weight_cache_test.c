#include "server/frontend/weight_cache.h"

#include "tests/support/check.h"

static tc_weight_cache cache;
static const tc_public_key caller = {{1}}, other = {{2}};

static void set_up(void)
{
    tc_weight_cache_init(&cache);
}

static void tear_down(void)
{
    tc_weight_cache_free(&cache);
}

TestSuite(weight_cache, .init = set_up, .fini = tear_down);

static tc_hash hash_of(uint64_t number)
{
    tc_hash hash = {0};
    tc_store_u64(hash.bytes, number);
    return hash;
}

static void put(uint64_t number, tc_bytes weights)
{
    tc_hash hash = hash_of(number);
    tc_weight_cache_put(&cache, &caller, &hash, weights);
}

static size_t length_for(const tc_public_key *who, uint64_t number)
{
    tc_hash hash = hash_of(number);
    tc_buf weights = {0};
    tc_weight_cache_get(&cache, who, &hash, &weights);
    size_t len = weights.len;
    tc_buf_free(&weights);
    return len;
}

Test(weight_cache, past_its_entries_the_least_recently_used_goes)
{
    for (uint64_t number = 0; number < TC_WEIGHT_CACHE_ENTRIES; number++) {
        put(number, tc_bytes_text("abc"));
    }
    cr_expect_eq(length_for(&caller, 0), 3);
    cr_expect_eq(length_for(&other, 0), 0);
    put(TC_WEIGHT_CACHE_ENTRIES, tc_bytes_text("abcd"));
    cr_expect_eq(length_for(&caller, 0), 3);
    cr_expect_eq(length_for(&caller, 1), 0);
    cr_expect_eq(length_for(&caller, 2), 3);
    cr_expect_eq(length_for(&caller, TC_WEIGHT_CACHE_ENTRIES), 4);
}

Test(weight_cache, holds_no_more_than_its_bytes)
{
    const size_t quarter = TC_WEIGHT_CACHE_BYTES / 4;
    uint8_t *weights = calloc(quarter, 1);
    cr_assert_not_null(weights);
    for (uint64_t number = 0; number < 5; number++) {
        put(number, tc_bytes_at(weights, quarter));
    }
    cr_expect_eq(cache.bytes, TC_WEIGHT_CACHE_BYTES);
    cr_expect_eq(length_for(&caller, 0), 0);
    cr_expect_eq(length_for(&caller, 1), quarter);
    free(weights);
}
