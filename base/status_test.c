#include "tests/support/check.h"

#include <string.h>

Test(status, a_long_message_keeps_both_ends_and_whole_characters)
{
    char name[3 * 1400 + 1] = "";
    for (size_t at = 0; at + 3 < sizeof name; at += 3) {
        memcpy(name + at, "€", sizeof "€");
    }
    for (int shift = 0; shift < 3; shift++) {
        tc_error_set("the cause%.*s", shift, "!!");
        tc_error_set("stream%.*s %s: %s", shift, "ss", name, tc_last_error());
        const char *message = tc_last_error();
        cr_assert(strncmp(message, "stream", 6) == 0 && strstr(message, "€...€") != NULL &&
                      strstr(message, "€: the cause") != NULL,
                  "%s", message);
    }
}

Test(status, a_cause_lasts_while_its_message_is_quoted)
{
    EXPECT_STATUS(TC_ERR_INVALID, TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "no column 'x'"));
    tc_error_set("stream s: %s, so nothing was read", tc_last_error());
    cr_expect_eq(tc_last_cause(), TC_CAUSE_NO_COLUMN);
    tc_error_set("something else");
    cr_expect_eq(tc_last_cause(), TC_CAUSE_NONE);
}
