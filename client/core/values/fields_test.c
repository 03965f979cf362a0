#include "client/core/values/fields.h"

#include "tests/support/check.h"

Test(fields, limbs_hold_two_to_the_forty_points_of_the_largest_magnitude)
{
    const tc_i128 most = ((tc_i128)1 << 63) * TC_FIXED_ONE, count = (tc_i128)1 << 40;
    const tc_i128 values[] = {most, -most, most - 1, 1 - most, -1};
    const uint32_t parts = TC_TOTAL_PARTS | TC_PART_REGRESSION;
    cr_assert_eq(tc_fields_digest_elements(TC_TOTAL_PARTS), 7);
    cr_assert_eq(tc_fields_digest_elements(parts), 13);
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        const tc_i128 time_ns = i < 3 ? INT64_MIN : INT64_MAX;
        tc_aggregate one = {1,
                            1,
                            .sum = tc_wide_from(values[i]),
                            .squares = tc_wide_product(values[i], values[i]),
                            .times = tc_wide_from(time_ns),
                            .time_squares = tc_wide_product(time_ns, time_ns),
                            .products = tc_wide_product(time_ns, values[i])},
                     read = {0};
        tc_field elements[13] = {0};
        tc_fields_write_digest(&one, parts, elements);
        for (size_t k = 0; k < TC_COUNT(elements); k++) {
            elements[k] = tc_field_mul(elements[k], (tc_field)count);
        }
        tc_fields_read_digest(elements, parts, &read);
        tc_wide sum = tc_wide_shift_left(one.sum, 40),
                squares = tc_wide_shift_left(one.squares, 40);
        cr_expect(read.count == count && read.left_out == count);
        cr_expect_arr_eq(&read.sum, &sum, sizeof sum, "case %zu", i);
        cr_expect_arr_eq(&read.squares, &squares, sizeof squares, "case %zu", i);
        const tc_wide got[] = {read.times, read.time_squares, read.products};
        const tc_wide wanted[] = {tc_wide_shift_left(one.times, 40),
                                  tc_wide_shift_left(one.time_squares, 40),
                                  tc_wide_shift_left(one.products, 40)};
        cr_expect_arr_eq(got, wanted, sizeof got, "case %zu", i);
    }
}

Test(fields, a_summary_reads_back_and_its_length_says_nothing)
{
    tc_aggregate made = {.present = true,
                         .min = tc_value_int(INT64_MIN),
                         .max = tc_value_double(2.5),
                         .first = tc_value_double(-1),
                         .last = tc_value_int(2),
                         .first_ns = -7,
                         .last_ns = 9,
                         .integral = tc_wide_product(UINT64_MAX, (tc_i128)INT64_MIN * TC_FIXED_ONE),
                         .increase = tc_wide_from(-3)},
                 read = {0}, empty = {0};
    tc_buf out = {0};
    tc_fields_write_summary(&made, TC_USUAL_PARTS, &out);
    cr_assert_eq(out.len, 97);
    tc_fields_write_summary(&empty, TC_USUAL_PARTS, &out);
    cr_assert_eq(out.len, 2 * 97);
    tc_cursor in = tc_cursor_over(tc_buf_view(&out));
    tc_fields_read_summary(&in, TC_USUAL_PARTS, &read);
    tc_fields_read_summary(&in, TC_USUAL_PARTS, &empty);
    cr_assert(tc_cursor_done(&in) && read.present && !empty.present);
    cr_expect(read.min.type == TC_TYPE_INT && read.min.as.i == INT64_MIN);
    cr_expect(read.max.type == TC_TYPE_DOUBLE && read.max.as.d == 2.5);
    cr_expect(tc_value_to_double(read.first) == -1 && read.first_ns == -7);
    cr_expect(tc_value_to_double(read.last) == 2 && read.last_ns == 9);
    cr_expect_arr_eq(&read.integral, &made.integral, sizeof(tc_wide));
    cr_expect_arr_eq(&read.increase, &made.increase, sizeof(tc_wide));
    tc_buf_free(&out);
}
