#include "base/cadence.h"

#include "tests/support/check.h"

Test(cadence, picks_the_longest_window_that_is_not_too_full)
{
    static const struct {
        uint64_t gap_ns, columns;
        const char *window;
    } cases[] = {
        {3600000000000, 1, "1d"},
        {10000000000, 1, "6h"},
        {1000000000, 1, "1h"},
        {1000000000, 1000, "15m"},
        {1000000, 1, "2s"},
        {1, 1, "1ms"},
        {0, 1, "1h"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_cadence cadence = {0};
        tc_cadence_add(&cadence, cases[i].gap_ns);
        cr_expect_str_eq(tc_cadence_window(&cadence, cases[i].columns), cases[i].window);
    }
    cr_expect_str_eq(tc_cadence_window(&(tc_cadence){0}, 1), "1h");
}

Test(cadence, outages_do_not_lengthen_the_window)
{
    tc_cadence cadence = {0};
    for (int i = 0; i < 1000; i++) {
        tc_cadence_add(&cadence, i % 200 == 0 ? UINT64_MAX : 1000000000);
    }
    cr_expect_str_eq(tc_cadence_window(&cadence, 1), "1h");
}
