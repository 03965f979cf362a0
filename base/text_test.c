#include "base/text.h"

#include "tests/support/check.h"

Test(text, is_printable_only_if_well_formed_and_without_controls)
{
    static const char *const refused[] = {
        "a\n",          "\x7f",     "\xc2\x85",         "\xc0\xaf",
        "\xed\xa0\x80", "\xe2\x82", "\xf4\x90\x80\x80", "\x80"};
    cr_expect(
        tc_text_is_printable(tc_bytes_text("a \xc2\xa0\xe2\x80\xa8\xef\xbf\xbf\xf4\x8f\xbf\xbf")));
    for (size_t i = 0; i < TC_COUNT(refused); i++) {
        cr_expect_not(tc_text_is_printable(tc_bytes_text(refused[i])), "case %zu", i);
    }
}

Test(text, wide_and_combining_characters_have_their_widths)
{
    cr_expect_eq(tc_text_width(tc_bytes_text("温度")), 4);
    cr_expect_eq(tc_text_width(tc_bytes_text("e\xcc\x81\xff")), 2);
}

Test(text, is_cut_between_characters_and_mended_byte_by_byte)
{
    static const size_t cuts[] = {0, 1, 1, 1, 4, 5, 5};
    tc_buf out = {0};
    for (size_t len = 0; len < TC_COUNT(cuts); len++) {
        cr_expect_eq(tc_text_cut(tc_bytes_text("a温b"), len), cuts[len]);
    }
    tc_text_put_well_formed(tc_bytes_text("\xe6\xb8温\xff"), &out);
    cr_expect_str_eq(tc_buf_text(&out), "\xef\xbf\xbd\xef\xbf\xbd温\xef\xbf\xbd");
    tc_buf_free(&out);
}
