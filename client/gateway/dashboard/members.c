#include "client/gateway/dashboard/members.h"

#include "base/number.h"

void tc_member_text(tc_json *json, const char *key, const char *text)
{
    tc_json_text(json, key, text[0] != '\0' ? text : NULL);
}

void tc_member_value(tc_json *json, const char *key, tc_value value)
{
    char text[TC_TEXT_BYTES];
    tc_value_format_plain(value, text);
    tc_member_text(json, key, text);
}

void tc_member_period(tc_json *json, const char *key, tc_period period)
{
    char text[TC_TEXT_BYTES] = "";
    if (period.count > 0) {
        tc_period_format(period, text);
    }
    tc_member_text(json, key, text);
}

void tc_member_moment(tc_json *json, const char *key, const tc_zone *zone, int64_t time_ns)
{
    char text[TC_TEXT_BYTES];
    tc_time_format(zone, time_ns, text);
    tc_json_begin_object(json, key);
    tc_member_value(json, "ns", tc_value_int(time_ns));
    tc_json_text(json, "text", text);
    tc_json_end(json);
}
