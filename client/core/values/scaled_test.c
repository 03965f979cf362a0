/* Scaled points give what the same points give as doubles. */
#include "client/core/values/codec.h"

#include "tests/support/check.h"

enum {
    MOST = 9000
};

static int64_t times[MOST], digits[MOST];

static tc_scaled draw(uint64_t *seed, int round)
{
    static const int64_t levels[] = {0,
                                     -70000,
                                     (INT64_C(1) << 49) - 500,
                                     INT64_C(999999999999500),
                                     INT64_MAX - (INT64_C(1) << 30),
                                     INT64_MIN};
    tc_scaled points = {1 + (size_t)random_below(seed, round % 8 ? 300 : MOST),
                        random_below(seed, 2) ? times : NULL,
                        random_below(seed, 1000) - 500,
                        (uint64_t)random_below(seed, 4),
                        digits,
                        .are_integers = round % 3 == 0};
    points.decimals = points.are_integers ? 0 : (int)random_below(seed, TC_FIXED_DECIMALS + 1);
    int64_t level = levels[random_below(seed, round % 2 ? 2 : TC_COUNT(levels))],
            spread = INT64_C(1) << random_below(seed, 30);
    for (size_t i = 0; i < points.count; i++) {
        times[i] = (i > 0 ? times[i - 1] : points.first_ns) + random_below(seed, 5);
        digits[i] = level + random_below(seed, spread);
    }
    return points;
}

static tc_points expand(const tc_scaled *scaled)
{
    tc_points points = {0};
    OK(tc_points_reserve(&points, scaled->count));
    tc_scaled_expand(scaled, &points);
    return points;
}

Test(scaled, aggregates_and_ranges_are_those_of_the_points)
{
    static const uint32_t parts[] = {TC_PART_COUNT, TC_PART_COUNT | TC_PART_SUM, TC_USUAL_PARTS,
                                     TC_TOTAL_PARTS | TC_PART_REGRESSION};
    uint64_t seed = 1;
    for (int round = 0; round < 600; round++) {
        tc_scaled all = draw(&seed, round);
        tc_points points = expand(&all);
        tc_range range = {random_below(&seed, 2000) - 1000, random_below(&seed, 20000) - 500};
        tc_scaled some = tc_scaled_within(&all, range);
        tc_points same = tc_points_within(&points, range);
        cr_assert_eq(some.count, same.count);
        tc_aggregate got = {0}, wanted = {0};
        uint32_t chosen = parts[random_below(&seed, TC_COUNT(parts))];
        tc_aggregate_add_scaled(&got, &some, chosen);
        tc_aggregate_add(&wanted, &same, chosen);
        cr_assert(tc_aggregate_equal(&got, &wanted, TC_USUAL_PARTS | TC_PART_REGRESSION),
                  "round %d", round);
        tc_points_free(&points);
    }
}

Test(scaled, encoding_adds_up_the_points_and_decoding_gives_those_that_are_needed)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        tc_scaled all = draw(&seed, round);
        tc_points points = expand(&all);
        tc_aggregate got = {0}, wanted = {0};
        tc_buf out = {0};
        OK(tc_codec_encode_and_add(&(tc_columnar){&points, 1}, 0, 1, &got, &out));
        tc_aggregate_add(&wanted, &points, TC_USUAL_PARTS);
        cr_assert(tc_aggregate_equal(&got, &wanted, TC_USUAL_PARTS), "round %d", round);

        tc_codec_bounds bounds = {
            0, 1, {TC_TIME_MIN, TC_TIME_MAX}, .needed.from = random_below(&seed, 2000) - 1000};
        bounds.needed.to = bounds.needed.from + 1 + random_below(&seed, 1000);
        tc_columnar read = {0};
        OK(tc_codec_decode(tc_buf_view(&out), &bounds, &read));
        tc_points a = tc_points_within(&points, bounds.needed),
                  b = tc_points_within(&read.columns[0], bounds.needed);
        cr_assert_eq(a.count, b.count);
        cr_assert(a.count == 0 || (memcmp(a.times, b.times, a.count * sizeof *a.times) == 0 &&
                                   memcmp(a.values, b.values, a.count * sizeof *a.values) == 0));
        tc_columnar_free(&read);
        tc_buf_free(&out);
        tc_points_free(&points);
    }
}
