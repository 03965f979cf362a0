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
                      {{[15] = bits >> 2 & 1}}};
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
