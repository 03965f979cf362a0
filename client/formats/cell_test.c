#include "client/formats/cell.h"

#include "tests/support/check.h"

Test(cell, tells_numbers_from_missing_values_and_text)
{
    tc_value value;
    cr_expect(tc_cell_value(tc_bytes_text("1,5"), ',', &value) == TC_CELL_NUMBER &&
              value.as.d == 1.5);
    cr_expect(tc_cell_value(tc_bytes_text("TRUE"), '.', &value) == TC_CELL_NUMBER &&
              value.as.i == 1);
    cr_expect(tc_cell_value(tc_bytes_text("-Inf"), '.', &value) == TC_CELL_NUMBER &&
              value.as.d < -1e308);
    cr_expect_eq(tc_cell_value(tc_bytes_text("N/A"), '.', &value), TC_CELL_MISSING);
    cr_expect_eq(tc_cell_value(tc_bytes_text(""), '.', &value), TC_CELL_MISSING);
    cr_expect_eq(tc_cell_value(tc_bytes_text("1,5"), '.', &value), TC_CELL_TEXT);
}

Test(cell, reads_thousands_only_in_groups_of_three)
{
    static const char *const good[] = {"-1,234.5", "-1 234.5", "\u22121'234.5", "\u22121234.5"};
    static const char *const bad[] = {"", "1,23", "1234,567", "0,123", ",123", "1,234,", "1 234 x"};
    tc_value value;
    for (size_t i = 0; i < TC_COUNT(good); i++) {
        cr_expect(tc_cell_typeset_number(tc_bytes_text(good[i]), '.', &value) &&
                      value.as.d == -1234.5,
                  "%s", good[i]);
    }
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        cr_expect_not(tc_cell_typeset_number(tc_bytes_text(bad[i]), '.', &value), "%s", bad[i]);
    }
}

Test(cell, reads_dates_in_every_order)
{
    const int64_t march_4 = 1709510400, april_3 = 1712102400; /* of 2024 */
    const struct {
        const char *text;
        int64_t local_s;
        tc_date_order order;
        bool needs_order;
    } cases[] = {
        {"2024/3/4", march_4, TC_ORDER_DMY, false},
        {"04.03.2024 01:00", march_4 + 3600, TC_ORDER_UNKNOWN, true},
        {"04/03/24", april_3, TC_ORDER_MDY, true},
        {"3/14/2024 1:00 PM", march_4 + 10 * 86400 + 13 * 3600, TC_ORDER_UNKNOWN, true},
        {"Mar 4, 2024", march_4, TC_ORDER_DMY, false},
        {"4-March-2024", march_4, TC_ORDER_MDY, false},
        {"20240304000102", march_4 + 62, TC_ORDER_UNKNOWN, false},
        {"2024-03", march_4 - 3 * 86400, TC_ORDER_UNKNOWN, false},
        {"31/12/69", -86400, TC_ORDER_UNKNOWN, true},
    };
    static const char *const bad[] = {
        "", "2023-02-29", "13/13/2024", "3/14/2024", "20240304250000", "12.5", "2024-03-04 x"};
    tc_cell_time time;
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        cr_assert(tc_cell_date(tc_bytes_text(cases[i].text), cases[i].order, &time), "%s",
                  cases[i].text);
        cr_expect(time.wall.local_s == cases[i].local_s && time.needs_order == cases[i].needs_order,
                  "%s", cases[i].text);
    }
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        cr_expect_not(tc_cell_date(tc_bytes_text(bad[i]), TC_ORDER_DMY, &time), "%s", bad[i]);
    }
}

Test(cell, reads_unix_times_exactly)
{
    static const struct {
        const char *text;
        int64_t unit_ns, time_ns;
    } cases[] = {
        {"1551129661.954561233", 1000000000, 1551129661954561233},
        {"1.551129661954561233E+09", 1000000000, 1551129661954561233},
        {"1551129661954,5", 1000000, 1551129661954500000},
        {"-1.5", 1000000000, -1500000000},
        {"-9223372036854775808", 1, INT64_MIN},
    };
    static const char *const bad[] = {"", ".", "1e", "1.2.3", "9223372037", "1e99", "1 s"};
    int64_t time_ns;
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        cr_expect(tc_cell_unix_time(tc_bytes_text(cases[i].text), cases[i].unit_ns, &time_ns) &&
                      time_ns == cases[i].time_ns,
                  "%s", cases[i].text);
    }
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        cr_expect_not(tc_cell_unix_time(tc_bytes_text(bad[i]), 1000000000, &time_ns), "%s", bad[i]);
    }
    for (int64_t unit_ns = 1; unit_ns <= 1000000000; unit_ns *= 1000) {
        cr_expect_eq(tc_cell_unix_time_unit(1.7e18 / (double)unit_ns), unit_ns);
    }
}
