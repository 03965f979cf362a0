#include "base/cursor.h"

#include "tests/support/check.h"

Test(varint, accepts_only_shortest_complete_encodings)
{
    static const struct {
        const char *bytes;
        size_t len;
        bool ok;
        uint64_t value;
    } cases[] = {
        {"\x00", 1, true, 0},
        {"\x80\x01", 2, true, 128},
        {"\xe5\x8e\x26", 3, true, 624485},
        {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", 10, true, UINT64_MAX},
        {"", 0, false, 0},
        {"\x80", 1, false, 0},
        {"\x80\x00", 2, false, 0},
        {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10, false, 0},
        {"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11, false, 0},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_cursor in = tc_cursor_over(tc_bytes_at(cases[i].bytes, cases[i].len));
        cr_expect_eq(tc_cursor_varint(&in, UINT64_MAX), cases[i].value, "case %zu", i);
        cr_expect_eq(tc_cursor_done(&in), cases[i].ok, "case %zu", i);
    }
}

Test(varint, round_trips_at_every_width_and_keeps_to_its_bounds)
{
    for (unsigned bits = 0; bits < 64; bits++) {
        uint64_t value = UINT64_C(1) << bits;
        tc_buf out = {0};
        tc_buf_varint(&out, value);
        cr_assert_eq(out.len, bits / 7 + 1);
        tc_buf_svarint(&out, (int64_t)(0 - value));
        tc_cursor in = tc_cursor_over(tc_buf_view(&out)), bounded = in;
        cr_assert_eq(tc_cursor_varint(&in, value), value);
        cr_assert_eq(tc_cursor_svarint(&in, INT64_MIN, 0), (int64_t)(0 - value));
        cr_assert(tc_cursor_done(&in));
        tc_cursor_varint(&bounded, value - 1);
        cr_assert(bounded.failed);
        tc_buf_free(&out);
    }
}

Test(cursor, a_failed_read_yields_zeros_and_fails_later_ones)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text("\x01\x02\x09xyz"));
    cr_assert_eq(tc_cursor_big_endian(&in, 2), 0x102);
    cr_assert_eq(tc_cursor_blob(&in).len, 0);
    uint8_t byte = 7;
    TC_CURSOR_INTO(&in, byte);
    cr_assert(byte == 0 && in.failed && !tc_cursor_done(&in));
}
