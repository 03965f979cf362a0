#include "client/core/values/aggregate.h"

#include "tests/support/check.h"

static tc_value draw(uint64_t *seed, int64_t kinds)
{
    int64_t bits = (int64_t)tc_splitmix(seed);
    switch (random_below(seed, kinds)) {
    case 0:
        return tc_value_double((double)(bits % 100000) / 100);
    case 1:
        return tc_value_int(bits % 1000);
    case 2:
        return tc_value_double((double)(bits % INT64_C(1000000000000000)) /
                               tc_powers_of_ten[random_below(seed, 23)]);
    case 3:
        return tc_value_int(bits >> random_below(seed, 20));
    case 4:
        return tc_value_double((double)bits / 3e15);
    default:
        return tc_value_from_bits(TC_TYPE_DOUBLE, bits % 4 == 0 ? -1 : bits);
    }
}

static tc_aggregate point_by_point(const tc_points *points)
{
    tc_aggregate all = {0};
    tc_i128 fixed, before = 0;
    for (size_t i = 0; i < points->count; i++) {
        tc_value value = tc_points_value(points, i);
        if (!tc_number_to_fixed(value, &fixed)) {
            all.left_out++;
            continue;
        }
        if (all.count++ == 0) {
            all.min = all.max = all.first = value;
            all.first_ns = points->times[i];
        } else {
            bool reset = fixed < before && 10 * fixed < 9 * before;
            all.integral =
                tc_wide_add(all.integral, tc_wide_product(points->times[i] - all.last_ns, before));
            all.increase = tc_wide_add(all.increase, tc_wide_from(reset ? fixed : fixed - before));
        }
        all.sum = tc_wide_add(all.sum, tc_wide_from(fixed));
        all.squares = tc_wide_add(all.squares, tc_wide_product(fixed, fixed));
        all.min = tc_number_compare(value, all.min) < 0 ? value : all.min;
        all.max = tc_number_compare(value, all.max) > 0 ? value : all.max;
        all.last = value;
        all.last_ns = points->times[i];
        before = fixed;
    }
    return all;
}

static bool same(tc_value a, tc_value b)
{
    return a.type == b.type && a.as.i == b.as.i;
}

static bool equal(tc_wide a, tc_wide b)
{
    return memcmp(a.words, b.words, sizeof a.words) == 0;
}

/* Long stretches of one kind, as the vectorised path takes them, with now and then an odd point. */
static tc_value draw_smooth(uint64_t *seed, int test)
{
    int64_t digits =
        (test % 3 - 1) * (INT64_C(1) << test % 51) + random_below(seed, 1 << test % 29) - 50;
    return random_below(seed, 3000) == 0 ? draw(seed, 6)
           : test % 4 == 0               ? tc_value_int(digits)
                                         : tc_value_double(tc_number_unscale(digits, test % 7));
}

Test(aggregate, equals_a_naive_loop_however_it_is_split_and_merged)
{
    uint64_t seed = 6;
    for (int test = 0; test < 1500; test++) {
        bool smooth = test >= 1200;
        size_t count = smooth ? 3000 : 200;
        tc_points points = {0};
        OK(tc_points_reserve(&points, count));
        for (int64_t time_ns = -1000000; points.count < count;
             time_ns += smooth && test % 5 > 0 ? 1000 : random_below(&seed, INT64_C(1) << 50)) {
            tc_points_push(&points, time_ns,
                           smooth ? draw_smooth(&seed, test) : draw(&seed, 1 + test % 6));
        }
        tc_aggregate wanted = point_by_point(&points), got = {0};
        for (size_t first = 0, end; first < points.count; first = end) {
            end = first + (size_t)random_below(&seed, 1 + (int64_t)(points.count - first));
            tc_points slice = tc_points_slice(&points, first, end);
            tc_aggregate part = {0};
            tc_aggregate_add(end % 2 ? &got : &part, &slice, TC_USUAL_PARTS);
            tc_aggregate_merge(&got, &part, TC_USUAL_PARTS);
        }
        cr_assert(got.count == wanted.count && got.left_out == wanted.left_out);
        cr_assert(equal(got.sum, wanted.sum) && equal(got.squares, wanted.squares));
        cr_assert(equal(got.integral, wanted.integral) && equal(got.increase, wanted.increase));
        cr_assert(same(got.min, wanted.min) && same(got.max, wanted.max));
        cr_assert(same(got.first, wanted.first) && got.first_ns == wanted.first_ns);
        cr_assert(same(got.last, wanted.last) && got.last_ns == wanted.last_ns);
        tc_points_free(&points);
    }
}
