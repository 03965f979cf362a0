#include "client/gateway/dashboard/members.h"

#include "base/json.h"
#include "base/number.h"

#include <inttypes.h>

void tc_member_raw(const char *key, const char *json, tc_buf *out)
{
    if (out->len > 0 && strchr("[{", out->data[out->len - 1]) == NULL) {
        tc_buf_u8(out, ',');
    }
    if (key != NULL) {
        tc_buf_printf(out, "\"%s\":", key);
    }
    tc_buf_put(out, tc_bytes_text(json));
}

void tc_member_flag(const char *key, bool flag, tc_buf *out)
{
    tc_member_raw(key, flag ? "true" : "false", out);
}

void tc_member_text(const char *key, const char *text, tc_buf *out)
{
    bool has_text = text != NULL && text[0] != '\0';
    tc_member_raw(key, has_text ? "" : "null", out);
    if (has_text) {
        tc_json_put_text(text, out);
    }
}

void tc_member_value(const char *key, tc_value value, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_value_format_plain(value, text);
    tc_member_text(key, text, out);
}

void tc_member_period(const char *key, tc_period period, tc_buf *out)
{
    char text[TC_TEXT_BYTES] = "";
    if (period.count > 0) {
        tc_period_format(period, text);
    }
    tc_member_text(key, text, out);
}

void tc_member_moment(const char *key, const tc_zone *zone, int64_t time_ns, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_time_format(zone, time_ns, text);
    tc_member_raw(key, "{", out);
    tc_buf_printf(out, "\"ns\":\"%" PRId64 "\",\"text\":\"%s\"}", time_ns, text);
}
