#include "bench/load/generator.h"
#include "bench/walk.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

enum {
    LONGEST = 6 * TC_GENERATOR_LAP
};

static tc_generator generator;
static double values[LONGEST];

static void compare_with_values(int64_t first, size_t count)
{
    tc_generator_read(&generator, first, count, values);
    int64_t cents = 0;
    double low = INFINITY, high = -INFINITY, min, max;
    for (size_t i = 0; i < count; i++) {
        cents += llround(values[i] * 100);
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    char text[TC_TEXT_BYTES];
    snprintf(text, sizeof text, "%llde-2", (long long)cents);
    tc_range places = {first, first + (int64_t)count};
    tc_generator_min_max(&generator, places, &min, &max);
    cr_assert_eq(tc_generator_sum(&generator, places), strtod(text, NULL));
    cr_assert(min == low && max == high);
}

Test(generator, statistics_are_those_of_the_values)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        uint64_t random = seed;
        tc_generator_init(&generator, seed);
        compare_with_values(0, TC_GENERATOR_LAP);
        compare_with_values(TC_GENERATOR_LAP - 1, 2);
        /* So far along, a sum in hundredths has more digits than a double. */
        compare_with_values(INT64_C(1) << 44, LONGEST);
        for (unsigned i = 0; i < 60; i++) {
            int64_t first = (int64_t)(tc_splitmix(&random) % LONGEST);
            compare_with_values(first, tc_splitmix(&random) % (LONGEST >> i % 16) + 1);
        }
    }
}
