#include "client/gateway/influxql/times.h"

#include "tests/support/check.h"

#define MINUTE_NS (60 * TC_NS_PER_S)

Test(times, buckets_rise_and_span_any_range_in_any_zone)
{
    static const char *const zones[] = {"UTC", "America/Sao_Paulo", "Australia/Lord_Howe",
                                        "Pacific/Apia"};
    static const int64_t minutes[] = {7, 60, 120, 1440, 10080, INT64_MAX / MINUTE_NS};
    uint64_t seed = 1;
    tc_ql_buckets buckets = {0};
    for (size_t round = 0; round < 240; round++) {
        tc_zone *zone;
        OK(tc_zone_load(zones[round / TC_COUNT(minutes) % TC_COUNT(zones)], &zone));
        int64_t length_ns = minutes[round % TC_COUNT(minutes)] * MINUTE_NS;
        tc_ql_interval interval = {length_ns, random_below(&seed, length_ns), zone};
        int64_t from_ns = (1320000000 + random_below(&seed, 30000000)) * TC_NS_PER_S;
        tc_range range = length_ns > INT64_MAX / 2 ? TC_QL_ALL_TIME
                                                   : (tc_range){from_ns, from_ns + 500 * length_ns};
        OK(tc_ql_cut(&interval, NULL, range, 1000, &buckets));
        size_t count = tc_ql_bucket_count(&buckets);
        cr_assert(buckets.first_label_ns <= range.from && buckets.borders.items[0] == range.from);
        cr_assert_eq(buckets.borders.items[count], range.to);
        bool rises = true;
        for (size_t i = 0; i < count; i++) {
            rises = rises && buckets.borders.items[i] < buckets.borders.items[i + 1];
        }
        cr_assert(rises);
        tc_zone_free(zone);
    }
    TC_VEC_FREE(&buckets.borders);
}

Test(times, too_many_buckets_are_refused_before_they_are_made)
{
    tc_ql_buckets buckets = {0};
    EXPECT_STATUS(TC_ERR_LIMIT,
                  tc_ql_cut(&(tc_ql_interval){.length_ns = 1}, NULL, TC_QL_ALL_TIME, 10, &buckets));
    cr_assert_leq(buckets.borders.count, 1);
    TC_VEC_FREE(&buckets.borders);
}
