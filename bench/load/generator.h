/* generator: an endless synthetic series whose statistics over any range are known in logarithmic
 * time and constant memory, so that checking an answer costs next to nothing.
 *
 * It is one lap of a random walk, repeated. Each lap starts where the last one ended, and its
 * length is prime, so no two windows hold the same values. Everything counts in hundredths. */
#ifndef TC_BENCH_LOAD_GENERATOR_H
#define TC_BENCH_LOAD_GENERATOR_H

#include "base/field.h"
#include "base/grid.h"

enum {
    TC_GENERATOR_LAP = 65521
};

typedef struct {
    int32_t min, max;
} tc_generator_extremes;

typedef struct {
    int64_t rise;                       /* from one lap to the next */
    int64_t sums[TC_GENERATOR_LAP + 1]; /* of the values before each place */
    tc_generator_extremes
        tree[2 * TC_GENERATOR_LAP]; /* node i covers 2i and 2i + 1; the values come last */
} tc_generator;

void tc_generator_init(tc_generator *generator, uint64_t seed);

/* Places are not negative, and are below 2^48. */
void tc_generator_read(const tc_generator *generator, int64_t first, size_t count, double *values);

/* The doubles nearest to the exact answers. Only a sum's range may be empty. */
double tc_generator_sum(const tc_generator *generator, tc_range places);
void tc_generator_min_max(const tc_generator *generator, tc_range places, double *min, double *max);

#endif
