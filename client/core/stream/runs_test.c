#include "client/core/stream/runs.h"

#include "tests/support/check.h"

enum {
    HALF = 40
};

/* Kinds from 1 to 8 differ in columns, generation or salt. */
static int kind_of(const tc_run *run)
{
    return run == NULL ? 0 : (int)(run->columns + 2 * run->generation) + 4 * run->salt.bytes[15];
}

Test(runs, agree_with_an_array_and_join_alike_neighbours)
{
    uint64_t seed = 7;
    int model[2 * HALF] = {0};
    tc_runs runs = {0};
    for (int step = 0; step < 2000; step++) {
        int64_t from = random_below(&seed, 2 * HALF) - HALF, bits = random_below(&seed, 11);
        tc_run run = {{from, from + 1 + random_below(&seed, TC_MIN(HALF - from, 12))},
                      1 + (bits & 1),
                      bits >> 1 & 1,
                      .salt = {{[15] = bits >> 2 & 1}}};
        OK(bits < 8 ? tc_runs_set(&runs, &run) : tc_runs_clear(&runs, run.windows));
        for (int64_t window = from; window < run.windows.to; window++) {
            model[window + HALF] = bits < 8 ? kind_of(&run) : 0;
        }
        size_t stretches = 0;
        for (int at = 0; at < 2 * HALF; at++) {
            cr_assert_eq(kind_of(tc_runs_at(&runs, at - HALF)), model[at], "step %d", step);
            cr_assert_eq(tc_runs_over(&runs, (tc_range){-HALF, at - HALF}).count, stretches);
            stretches += model[at] != 0 && (at == 0 || model[at] != model[at - 1]);
        }
        cr_assert_eq(runs.count, stretches);
    }
    TC_VEC_FREE(&runs);
}

/* Zero for an empty bucket; else its revisions and one, negated while it is pending. */
static int standing_of(const tc_run *run)
{
    return run == NULL ? 0 : (tc_run_is_pending(run) ? -1 : 1) * (run->revisions + 1);
}

Test(runs, frames_count_a_revision_only_for_buckets_that_were_published)
{
    uint64_t seed = 11;
    int model[2 * HALF] = {0};
    tc_runs runs = {0};
    for (int step = 0; step < 2000; step++) {
        int64_t from = random_below(&seed, 2 * HALF - 20), action = random_below(&seed, 3);
        tc_span ranges[] = {{.windows = {from, from + 1 + random_below(&seed, 8)}},
                            {.windows = {from + 10, from + 11 + random_below(&seed, 8)}}};
        if (action == 0) {
            uint8_t revisions = (uint8_t)random_below(&seed, TC_HELD_REVISIONS + 1);
            OK(tc_runs_set(&runs, &(tc_run){ranges[0].windows, 1, .revisions = revisions}));
            for (int64_t at = from; at < ranges[0].windows.to; at++) {
                model[at] = revisions + 1;
            }
            continue;
        }
        OK(tc_runs_withdraw(&runs, ranges, TC_COUNT(ranges), action == 2));
        for (int at = 0; at < 2 * HALF; at++) {
            if (model[at] >= 0 &&
                (tc_range_has(ranges[0].windows, at) || tc_range_has(ranges[1].windows, at))) {
                model[at] =
                    model[at] == 0 ? -1 : -TC_MIN(model[at] + (action == 2), TC_HELD_REVISIONS + 1);
            }
            cr_assert_eq(standing_of(tc_runs_at(&runs, at)), model[at], "step %d", step);
        }
    }
    TC_VEC_FREE(&runs);
}
