#include "storage/cache.h"

#include "tests/support/check.h"

static void put(tc_cache *cache, uint64_t number, uint64_t version, size_t len)
{
    tc_key key = tc_key_at((tc_key){0}, number);
    uint64_t *value = tc_cache_value_new(len);
    *value = number + version;
    tc_cache_put(cache, &key, version, value);
    tc_cache_value_release(value);
}

static bool has(tc_cache *cache, uint64_t number, uint64_t version)
{
    tc_key key = tc_key_at((tc_key){0}, number);
    const uint64_t *value = tc_cache_get(cache, &key, version);
    bool found = value != NULL;
    cr_assert(!found || *value == number + version);
    tc_cache_value_release(value);
    return found;
}

Test(cache, stays_in_budget_by_dropping_the_least_recently_used)
{
    tc_cache *cache;
    OK(tc_cache_new(10000, &cache));
    for (uint64_t number = 0; number < 200; number++) {
        put(cache, number, 1, 1000);
        cr_assert(has(cache, number, 1) && has(cache, 0, 1));
        cr_assert_leq(tc_cache_used_bytes(cache), 10000);
    }
    put(cache, 500, 1, 10001);
    cr_assert(has(cache, 198, 1) && !has(cache, 1, 1) && !has(cache, 500, 1));
    tc_cache_free(cache);
}

Test(cache, answers_only_for_the_newest_version_offered)
{
    tc_cache *cache;
    OK(tc_cache_new(10000, &cache));
    put(cache, 7, 2, 8);
    put(cache, 7, 3, 8);
    put(cache, 7, 1, 8);
    cr_assert(has(cache, 7, 3) && !has(cache, 7, 1) && !has(cache, 7, 2) && !has(cache, 7, 4));
    tc_cache_free(cache);
}

Test(cache, a_held_value_outlives_its_eviction)
{
    tc_cache *cache;
    tc_key key = tc_key_at((tc_key){0}, 7);
    OK(tc_cache_new(10000, &cache));
    put(cache, 7, 2, 8);
    const uint64_t *held = tc_cache_get(cache, &key, 2);
    tc_cache_clear(cache);
    cr_assert(*held == 9 && tc_cache_used_bytes(cache) == 0);
    tc_cache_value_release(held);
    tc_cache_free(cache);
}
