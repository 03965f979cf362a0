#include "base/time_text.h"

#include "tests/support/check.h"

Test(time_text, reads_everyday_forms_and_refuses_impossible_ones)
{
    static const char *const cases[][2] = {
        {"2024-07-01", "2024-07-01T00:00:00+02:00"},
        {"2024-01-01 12:30 AM", "2024-01-01T00:30:00+01:00"},
        {"2024-01-01T10:00:00.12-0530", "2024-01-01T16:30:00.120+01:00"},
        {"1969-12-31T23:59:59.9999999999Z", "1970-01-01T00:59:59.999999999+01:00"},
        {"2016-12-31T23:59:60Z", "2017-01-01T01:00:00+01:00"},
        {"2024-10-27T02:30", "2024-10-27T02:30:00+02:00"},
        {"2023-02-29"},
        {"2024-01-01T24:01"},
        {"2024-01-01T10:60"},
        {"2024-01-01T10:00+25"},
        {"2263-01-01"},
        {"1677-01-01"},
        {""},
    };
    tc_zone *zone;
    OK(tc_zone_load("Europe/Berlin", &zone));
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        int64_t time_ns;
        char text[TC_TEXT_BYTES];
        EXPECT_STATUS(cases[i][1] != NULL ? TC_OK : TC_ERR_INVALID,
                      tc_time_parse(zone, cases[i][0], &time_ns));
        if (cases[i][1] != NULL) {
            tc_time_format(zone, time_ns, text);
            cr_expect_str_eq(text, cases[i][1]);
        }
    }
    tc_zone_free(zone);
}

Test(time_text, every_time_reads_back)
{
    uint64_t seed = 8;
    tc_zone *zone;
    OK(tc_zone_load("America/St_Johns", &zone));
    for (int i = 0; i < 20000; i++) {
        int64_t time_ns = i == 0   ? TC_TIME_MIN
                          : i == 1 ? TC_TIME_MAX - 1
                                   : (int64_t)tc_splitmix(&seed),
                read_ns;
        char text[TC_TEXT_BYTES];
        tc_time_format(zone, time_ns, text);
        OK(tc_time_parse(zone, text, &read_ns));
        cr_assert_eq(read_ns, time_ns, "%s", text);
    }
    tc_zone_free(zone);
}
