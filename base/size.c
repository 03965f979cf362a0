#include "base/size.h"

#include "base/text_cursor.h"

enum {
    MAX_DIGITS = 18,
    QUOTED_BYTES = 80
};

#define QUOTE(text) (int)TC_MIN((text).len, (size_t)QUOTED_BYTES), (const char *)(text).data

tc_status tc_count_parse(const char *what, tc_bytes text, int64_t *count)
{
    tc_cursor in = tc_cursor_over(text);
    *count = tc_text_digits(&in, 1, MAX_DIGITS);
    return tc_cursor_done(&in)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s takes a whole number, not '%.*s'", what, QUOTE(text));
}

tc_status tc_size_parse(const char *what, tc_bytes text, int64_t *bytes)
{
    static const char units[] = "KMGT";
    tc_cursor in = tc_cursor_over(text);
    int64_t count = tc_text_digits(&in, 1, MAX_DIGITS), unit = 1;
    for (unsigned i = 0; unit == 1 && units[i] != '\0'; i++) {
        unit = tc_text_accept(&in, units[i]) ? INT64_C(1024) << (10 * i) : 1;
    }
    if (!tc_cursor_done(&in) || __builtin_mul_overflow(count, unit, bytes)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s takes a size such as 4096, 64K, 500M, 10G or 2T, "
                       "not '%.*s'",
                       what, QUOTE(text));
    }
    return TC_OK;
}
