#include "base/address.h"

#include "tests/support/check.h"

Test(address, reads_back_and_knows_loopback)
{
    static const struct {
        const char *text;
        bool loopback;
    } cases[] = {{"localhost:1", true}, {"127.9.9.9:65535", true}, {"[::1]:7410", true},
                 {"0.0.0.0:0", false},  {"[::]:1", false},         {"127.0.0.1.example:1", false}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_address address;
        tc_buf text = {0};
        OK(tc_address_parse(tc_bytes_text(cases[i].text), &address));
        tc_address_format(&address, &text);
        cr_expect_str_eq(tc_buf_text(&text), cases[i].text);
        cr_expect_eq(tc_address_is_loopback(&address), cases[i].loopback, "%s", cases[i].text);
        tc_buf_free(&text);
    }
}

Test(address, needs_a_host_and_a_port)
{
    static const char *const bad[] = {"",       "a",       "a:",   ":1",   "a:65536",
                                      "::1:80", "[::1:80", "a:1/", "a b:1"};
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        tc_address address;
        EXPECT_STATUS(TC_ERR_INVALID, tc_address_parse(tc_bytes_text(bad[i]), &address));
    }
}
