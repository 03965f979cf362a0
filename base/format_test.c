#include "base/format.h"

#include "base/checksum.h"
#include "tests/support/check.h"

Test(format, tells_a_newer_one_from_damage)
{
    static const struct {
        const char *text;
        tc_status status;
        bool sound;
    } cases[] = {
        {"timecrypt thing 2\n", TC_OK, true},
        {"timecrypt thing 3\n", TC_ERR_FORMAT, false},
        {"timecrypt thing 10 and more\n", TC_ERR_FORMAT, false},
        {"timecrypt thing 1\n", TC_OK, true},
        {"timecrypt thing 0\n", TC_OK, false},
        {"timecrypt thing 2", TC_OK, false},
        {"timecrypt other 3\n", TC_OK, false},
        {"", TC_OK, false},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_cursor in = tc_cursor_over(tc_bytes_text(cases[i].text));
        EXPECT_STATUS(cases[i].status, tc_format_read_line(&in, "it", "timecrypt thing 2\n"));
        cr_expect_eq(tc_cursor_done(&in), cases[i].sound, "%s", cases[i].text);
    }
    for (uint8_t version = 0; version <= 3; version++) {
        tc_cursor in = tc_cursor_over(TC_BYTES_OF(version));
        EXPECT_STATUS(version == 3 ? TC_ERR_FORMAT : TC_OK, tc_format_read(&in, "it", 2));
        cr_expect_eq(tc_cursor_done(&in), version == 1 || version == 2);
    }
}

Test(format, keeps_the_hash_that_stored_files_use_as_a_checksum)
{
    cr_expect_eq(tc_checksum(tc_bytes_text("timecrypt checksum")), 0xb1072191dfab1236U);
}
