#include "bench/load/tape.h"

#include "bench/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static tc_tape_extremes wider(tc_tape_extremes a, tc_tape_extremes b)
{
    return (tc_tape_extremes){TC_MIN(a.min, b.min), TC_MAX(a.max, b.max)};
}

void tc_tape_init(tc_tape *tape, uint64_t seed)
{
    tc_walk walk = tc_walk_start(seed);
    tape->sums[0] = 0;
    for (size_t i = 0; i < TC_TAPE_LAP; i++) {
        int32_t cents = (int32_t)tc_walk_next(&walk);
        tape->tree[TC_TAPE_LAP + i] = (tc_tape_extremes){cents, cents};
        tape->sums[i + 1] = tape->sums[i] + cents;
    }
    for (size_t i = TC_TAPE_LAP - 1; i > 0; i--) {
        tape->tree[i] = wider(tape->tree[2 * i], tape->tree[2 * i + 1]);
    }
    tape->rise = walk.cents;
}

void tc_tape_read(const tc_tape *tape, int64_t first, size_t count, double *values)
{
    int64_t base = first / TC_TAPE_LAP * tape->rise, at = first % TC_TAPE_LAP;
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)(base + tape->tree[TC_TAPE_LAP + at].min) / 100;
        if (++at == TC_TAPE_LAP) {
            at = 0;
            base += tape->rise;
        }
    }
}

static tc_i128 sum_before(const tc_tape *tape, int64_t place)
{
    tc_i128 laps = place / TC_TAPE_LAP;
    int64_t rest = place % TC_TAPE_LAP;
    return laps * tape->sums[TC_TAPE_LAP] + tape->sums[rest] +
           (laps * (laps - 1) / 2 * TC_TAPE_LAP + laps * rest) * tape->rise;
}

double tc_tape_sum(const tc_tape *tape, tc_range places)
{
    const int64_t split = INT64_C(1000000000000000000);
    tc_i128 sum = sum_before(tape, places.to) - sum_before(tape, places.from);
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

static tc_tape_extremes within_lap(const tc_tape *tape, int64_t from, int64_t to)
{
    tc_tape_extremes found = {INT32_MAX, INT32_MIN};
    for (from += TC_TAPE_LAP, to += TC_TAPE_LAP; from < to; from /= 2, to /= 2) {
        if (from % 2 == 1) {
            found = wider(found, tape->tree[from++]);
        }
        if (to % 2 == 1) {
            found = wider(found, tape->tree[--to]);
        }
    }
    return found;
}

void tc_tape_min_max(const tc_tape *tape, tc_range places, double *min, double *max)
{
    /* Whole laps rise or fall steadily, so only the outer ones can hold an extreme. */
    int64_t first = places.from / TC_TAPE_LAP, last = (places.to - 1) / TC_TAPE_LAP;
    const int64_t laps[] = {first, first + 1, last - 1, last};
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < TC_COUNT(laps); i++) {
        int64_t start = laps[i] * TC_TAPE_LAP;
        tc_range part = tc_range_clip(places, (tc_range){start, start + TC_TAPE_LAP});
        if (!tc_range_is_empty(part)) {
            tc_tape_extremes found = within_lap(tape, part.from - start, part.to - start);
            low = TC_MIN(low, found.min + laps[i] * tape->rise);
            high = TC_MAX(high, found.max + laps[i] * tape->rise);
        }
    }
    *min = (double)low / 100;
    *max = (double)high / 100;
}
