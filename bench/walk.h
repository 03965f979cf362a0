/* walk: the benchmarks' synthetic values: a seeded random walk with two decimals, whose steps are
 * normal with a deviation of 1. A walk counts in hundredths, so that its sums can be checked
 * exactly. */
#ifndef TC_BENCH_WALK_H
#define TC_BENCH_WALK_H

#include "base/splitmix.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
    int64_t cents;
} tc_walk;

tc_walk tc_walk_start(uint64_t seed);

/* Takes a step, and returns the new value in hundredths. */
int64_t tc_walk_next(tc_walk *walk);
void tc_walk_fill(tc_walk *walk, size_t count, double *values);

#endif
