#include "client/core/values/intpack.h"

#include "tests/support/check.h"

Test(intpack, round_trips_every_width_and_refuses_a_cut)
{
    static const size_t counts[] = {1, 2, 3, 127, 128, 129, 130, 300};
    uint64_t seed = 1;
    for (size_t test = 0; test < 64 * 2 * TC_COUNT(counts); test++) {
        size_t count = counts[test / 128];
        bool walks = test / 64 % 2;
        int64_t values[300], read[300];
        uint64_t value = INT64_MAX;
        for (size_t i = 0; i < count; i++) {
            uint64_t step = tc_splitmix(&seed) >> test % 64;
            value = walks ? value + 10 * step : step;
            values[i] = (int64_t)value;
        }
        tc_buf out = {0};
        tc_intpack_encode(values, count, &out);
        tc_cursor in = tc_cursor_over(tc_buf_view(&out));
        tc_intpack_decode(&in, count, read);
        cr_assert(tc_cursor_done(&in));
        cr_assert_arr_eq(read, values, count * sizeof *read, "case %zu", test);
        size_t first = (size_t)random_below(&seed, (int64_t)count),
               end = first + (size_t)random_below(&seed, (int64_t)(count - first + 1));
        memset(read, 0, sizeof read);
        in = tc_cursor_over(tc_buf_view(&out));
        tc_intpack_decode_part(&in, count, first, end, read);
        cr_assert(tc_cursor_done(&in) &&
                      memcmp(read + first, values + first, (end - first) * sizeof *read) == 0,
                  "case %zu", test);
        in = tc_cursor_over(tc_bytes_at(out.data, out.len - 1));
        tc_intpack_decode(&in, count, read);
        cr_assert(in.failed);
        tc_buf_free(&out);
    }
}

Test(intpack, a_progression_takes_three_bytes)
{
    tc_buf out = {0};
    tc_intpack_encode((const int64_t[]){5, 3, 1, -1, -3}, 5, &out);
    cr_assert(tc_bytes_equal(tc_buf_view(&out), tc_bytes_at("\x00\x0a\x03", 3)));
    tc_buf_free(&out);
}
