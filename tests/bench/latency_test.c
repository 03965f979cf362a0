#include "base/clock.h"
#include "base/status.h"
#include "bench/load/latency.h"

#include <criterion/criterion.h>

static tc_latency latency;

Test(latency, is_empty_when_zeroed)
{
    cr_expect_eq(tc_latency_count(&latency), 0);
    cr_expect_eq(tc_latency_within_ns(&latency, 990), 0);
}

Test(latency, never_understates_and_overstates_by_under_one_percent)
{
    for (int64_t duration_ns = 0; duration_ns < INT64_MAX / 2; duration_ns += duration_ns / 7 + 1) {
        latency = (tc_latency){0};
        tc_latency_add(&latency, duration_ns);
        tc_latency_add(&latency, INT64_MAX);
        int64_t median_ns = tc_latency_within_ns(&latency, 500);
        cr_assert(median_ns >= duration_ns && median_ns <= duration_ns + duration_ns / 100);
        cr_assert_eq(tc_latency_within_ns(&latency, 501), INT64_MAX);
    }
}

/* 10,000 operations on a made-up clock. Each takes 0.1 ms, but for one that takes 2 s. */
static void run_with_a_stall(uint64_t rate)
{
    tc_schedule schedule = {.start_ns = 5 * TC_NS_PER_S, .rate = rate};
    int64_t now_ns = schedule.start_ns;
    for (uint64_t operation = 0; operation < 10000; operation++) {
        int64_t due_ns = tc_schedule_due_ns(&schedule, operation, now_ns);
        now_ns = TC_MAX(now_ns, due_ns) + (operation == 3000 ? 2000 : 0) * TC_NS_PER_MS + 100000;
        tc_latency_add(&latency, now_ns - due_ns);
    }
}

static double within_ms(unsigned thousandths)
{
    return (double)tc_latency_within_ns(&latency, thousandths) / TC_NS_PER_MS;
}

Test(latency, with_a_rate_a_stall_counts_against_all_that_it_delays)
{
    run_with_a_stall(1000);
    /* The backlog drains by 0.9 ms an operation, so the nth worst waits 2000 - 0.9 n ms. */
    cr_expect_float_eq(within_ms(500), 0.1, 0.001);
    cr_expect_float_eq(within_ms(900), 1100, 11);
    cr_expect_float_eq(within_ms(990), 1910, 19);
    cr_expect_float_eq(within_ms(1000), 2000.1, 1e-6);
}

Test(latency, flat_out_a_stall_counts_once)
{
    run_with_a_stall(0);
    cr_expect_float_eq(within_ms(999), 0.1, 0.001);
    cr_expect_float_eq(within_ms(1000), 2000.1, 1e-6);
}

Test(latency, a_schedule_does_not_drift)
{
    tc_schedule schedule = {.rate = 300000};
    cr_expect_eq(tc_schedule_due_ns(&schedule, UINT64_C(300000) * 86400 * 30 + 3, 0),
                 30 * TC_S_PER_DAY * TC_NS_PER_S + 10000);
}
