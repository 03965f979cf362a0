#include "tests/sim/schedule.h"

#include <criterion/criterion.h>
#include <inttypes.h>

Test(schedule, every_one_is_safe_and_recovers_and_together_they_take_every_path)
{
    uint64_t schedules = getenv("TIMECRYPT_TEST_SANITIZED") != NULL ? 1000 : 20000;
    sim_counts total = {0};
    for (uint64_t seed = 1; seed <= schedules; seed++) {
        sim_world *w = sim_schedule_run(seed, NULL);
        cr_assert_eq(w->verdict, SIM_PASSED,
                     "%s\nFor a trace: bazel run //tests/sim:replay %" PRIu64, w->failure, seed);
        sim_counts_add(&total, &w->counts);
        sim_world_free(w);
    }
    printf("%12" PRIu64 " schedules\n", schedules);
    sim_counts_print(&total, stdout);
#define EXPECT_OFTEN(name) cr_expect_geq(total.name, schedules / 100, "too few %s", #name);
    SIM_COUNTS(EXPECT_OFTEN)
}

static char *trace_of(uint64_t seed)
{
    char *text;
    size_t len;
    FILE *trace = open_memstream(&text, &len);
    cr_assert_not_null(trace);
    sim_world_free(sim_schedule_run(seed, trace));
    cr_assert_eq(fclose(trace), 0);
    return text;
}

Test(schedule, a_seed_gives_the_same_trace_every_time)
{
    char *first = trace_of(7), *other = trace_of(8), *again = trace_of(7);
    cr_expect(strcmp(first, again) == 0);
    cr_expect(strcmp(first, other) != 0);
    free(first);
    free(other);
    free(again);
}

Test(schedule, tracing_does_not_change_a_run)
{
    FILE *trace = tmpfile();
    cr_assert_not_null(trace);
    for (uint64_t seed = 1; seed <= 20; seed++) {
        sim_world *traced = sim_schedule_run(seed, trace), *plain = sim_schedule_run(seed, NULL);
        cr_expect_arr_eq(&traced->counts, &plain->counts, sizeof plain->counts);
        sim_world_free(traced);
        sim_world_free(plain);
    }
    cr_assert_eq(fclose(trace), 0);
}
