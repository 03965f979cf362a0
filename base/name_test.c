#include "base/name.h"

#include "tests/support/check.h"
#include <stdio.h>

Test(name, has_one_canonical_form_or_is_refused)
{
    static const char *const cases[][2] = {
        {"w,b=2,ab=3,a=1", "w,a=1,ab=3,b=2"},
        {"my room", "my\\ room"},
        {"a\\/b,p=\\/x/y", "a\\/b,p=/x/y"},
        {"a\\,b,k=v=w", "a\\,b,k=v\\=w"},
        {"a\\", "a\\\\"},
        {""},
        {",a=1"},
        {"bob/a b", "bob/a\\ b"},
        {"a/b/c"},
        {"/b"},
        {"a/"},
        {"a*"},
        {"a,b"},
        {"a,b="},
        {"a,=1"},
        {"a,k=1,k=2"},
        {"a\n"},
        {"\xc0\x80"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_buf once = {0}, twice = {0};
        EXPECT_STATUS(cases[i][1] != NULL ? TC_OK : TC_ERR_INVALID,
                      tc_name_canonical(cases[i][0], false, &once));
        if (cases[i][1] != NULL) {
            OK(tc_name_canonical(tc_buf_text(&once), false, &twice));
            cr_expect_str_eq(tc_buf_text(&once), cases[i][1]);
            cr_expect_str_eq(tc_buf_text(&twice), cases[i][1]);
        }
        tc_buf_free(&once);
        tc_buf_free(&twice);
    }
}

Test(name, is_limited_in_length)
{
    char name[TC_MAX_NAME_BYTES + 2] = {0};
    tc_buf out = {0};
    memset(name, 'a', TC_MAX_NAME_BYTES + 1);
    EXPECT_STATUS(TC_ERR_LIMIT, tc_name_canonical(name, false, &out));
    OK(tc_name_canonical(name + 1, false, &out));
    tc_buf_free(&out);
}

Test(name, only_an_unescaped_asterisk_is_a_wildcard)
{
    cr_expect(tc_name_matches("w*", "w"));
    cr_expect(tc_name_matches("w,*=EWR", "w,origin=EWR"));
    cr_expect(tc_name_matches("*ab*c", "aaabbc"));
    cr_expect(tc_name_matches("a\\*", "a\\*"));
    cr_expect_not(tc_name_matches("a\\*", "ab"));
    cr_expect_not(tc_name_matches("*a", "ab"));
    cr_expect_not(tc_name_matches("w", "w,a=1"));
}

Test(name, a_plain_name_is_one_that_the_long_way_leaves_as_it_is)
{
    uint64_t seed = 1;
    int plain = 0;
    for (int i = 0; i < 400000; i++) {
        char name[16] = {0}, with_owner[20];
        for (int64_t at = random_below(&seed, 12); at-- > 0;) {
            name[at] = "aaabbb,,==/* \\"[random_below(&seed, 14)];
        }
        if (tc_name_is_plain(tc_bytes_text(name))) {
            tc_buf canonical = {0};
            snprintf(with_owner, sizeof with_owner, "o/%s", name);
            OK(tc_name_canonical(with_owner, false, &canonical));
            cr_assert_str_eq(tc_buf_text(&canonical), with_owner);
            tc_buf_free(&canonical);
            plain += strchr(name, ',') != NULL;
        }
    }
    cr_assert_gt(plain, 100);
}
