#include "base/json.h"

#include "base/number.h"
#include "tests/support/check.h"

Test(json, text_stays_text_and_numbers_keep_their_digits)
{
    tc_buf out = {0};
    tc_json json;
    tc_json_open(&out, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_text(&json, "\"", "\\\n\x1b\xff");
    tc_json_begin_array(&json, "v");
    tc_json_value(&json, NULL, tc_value_int(INT64_MIN));
    tc_json_break_line(&json);
    tc_json_value(&json, NULL, tc_value_double(0.1));
    tc_json_value(&json, NULL, tc_value_double(NAN));
    tc_json_end(&json);
    tc_json_end(&json);
    tc_json_close(&json);
    cr_expect_str_eq(tc_buf_text(&out), "{\"\\\"\":\"\\\\\\n\\u001B\xef\xbf\xbd\","
                                        "\"v\":[-9223372036854775808,\n0.1,null]}");
    tc_buf_free(&out);
}
