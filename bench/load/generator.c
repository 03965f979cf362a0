#include "bench/load/generator.h"

#include "bench/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static tc_generator_extremes wider(tc_generator_extremes a, tc_generator_extremes b)
{
    return (tc_generator_extremes){TC_MIN(a.min, b.min), TC_MAX(a.max, b.max)};
}

void tc_generator_init(tc_generator *generator, uint64_t seed)
{
    tc_walk walk = tc_walk_start(seed);
    generator->sums[0] = 0;
    for (size_t i = 0; i < TC_GENERATOR_LAP; i++) {
        int32_t cents = (int32_t)tc_walk_next(&walk);
        generator->tree[TC_GENERATOR_LAP + i] = (tc_generator_extremes){cents, cents};
        generator->sums[i + 1] = generator->sums[i] + cents;
    }
    for (size_t i = TC_GENERATOR_LAP - 1; i > 0; i--) {
        generator->tree[i] = wider(generator->tree[2 * i], generator->tree[2 * i + 1]);
    }
    generator->rise = walk.cents;
}

void tc_generator_read(const tc_generator *generator, int64_t first, size_t count, double *values)
{
    int64_t base = first / TC_GENERATOR_LAP * generator->rise, at = first % TC_GENERATOR_LAP;
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)(base + generator->tree[TC_GENERATOR_LAP + at].min) / 100;
        if (++at == TC_GENERATOR_LAP) {
            at = 0;
            base += generator->rise;
        }
    }
}

static tc_i128 sum_before(const tc_generator *generator, int64_t place)
{
    tc_i128 laps = place / TC_GENERATOR_LAP;
    int64_t rest = place % TC_GENERATOR_LAP;
    return laps * generator->sums[TC_GENERATOR_LAP] + generator->sums[rest] +
           (laps * (laps - 1) / 2 * TC_GENERATOR_LAP + laps * rest) * generator->rise;
}

double tc_generator_sum(const tc_generator *generator, tc_range places)
{
    const int64_t split = INT64_C(1000000000000000000);
    tc_i128 sum = sum_before(generator, places.to) - sum_before(generator, places.from);
    tc_i128 size = sum < 0 ? -sum : sum;
    if (size < INT64_C(1) << 53) {
        return (double)(int64_t)sum / 100;
    }
    /* Converting and then dividing would round twice. */
    char text[TC_TEXT_BYTES];
    snprintf(text, sizeof text, "%s%" PRId64 "%018" PRId64 "e-2", sum < 0 ? "-" : "",
             (int64_t)(size / split), (int64_t)(size % split));
    return strtod(text, NULL);
}

static tc_generator_extremes within_lap(const tc_generator *generator, int64_t from, int64_t to)
{
    tc_generator_extremes found = {INT32_MAX, INT32_MIN};
    for (from += TC_GENERATOR_LAP, to += TC_GENERATOR_LAP; from < to; from /= 2, to /= 2) {
        if (from % 2 == 1) {
            found = wider(found, generator->tree[from++]);
        }
        if (to % 2 == 1) {
            found = wider(found, generator->tree[--to]);
        }
    }
    return found;
}

void tc_generator_min_max(const tc_generator *generator, tc_range places, double *min, double *max)
{
    /* Whole laps rise or fall steadily, so only the outer ones can hold an extreme. */
    int64_t first = places.from / TC_GENERATOR_LAP, last = (places.to - 1) / TC_GENERATOR_LAP;
    const int64_t laps[] = {first, first + 1, last - 1, last};
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < TC_COUNT(laps); i++) {
        int64_t start = laps[i] * TC_GENERATOR_LAP;
        tc_range part = tc_range_clip(places, (tc_range){start, start + TC_GENERATOR_LAP});
        if (!tc_range_is_empty(part)) {
            tc_generator_extremes found = within_lap(generator, part.from - start, part.to - start);
            low = TC_MIN(low, found.min + laps[i] * generator->rise);
            high = TC_MAX(high, found.max + laps[i] * generator->rise);
        }
    }
    *min = (double)low / 100;
    *max = (double)high / 100;
}
