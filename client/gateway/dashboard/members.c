#include "client/gateway/dashboard/members.h"

#include "base/civil.h"
#include "base/number.h"
#include "base/zone.h"

tc_status tc_parameter_text(const tc_http_request *request, const char *name, const char **text)
{
    *text = tc_http_parameter(request, name);
    return *text != NULL && (*text)[0] != '\0'
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the parameter '%s' is missing", name);
}

tc_status tc_parameter_integer(const tc_http_request *request, const char *name, int64_t *number)
{
    const char *text = tc_http_parameter(request, name);
    tc_value value = tc_value_int(*number);
    if (text != NULL &&
        (!tc_number_parse(tc_bytes_text(text), '.', &value) || value.type != TC_TYPE_INT)) {
        return TC_FAIL(TC_ERR_INVALID, "the parameter '%s' must be a 64-bit integer", name);
    }
    *number = value.as.i;
    return TC_OK;
}

tc_status tc_reply_done(const char *disclosure, const char *warnings, tc_http_reply *reply)
{
    tc_json json;
    tc_json_open(&reply->body, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_text(&json, "disclosure", disclosure);
    tc_json_text(&json, "warnings", warnings);
    tc_json_end(&json);
    tc_json_close(&json);
    return tc_buf_status(&reply->body);
}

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

/* Whether the offset of the day before, or of the day after, gives the same local time elsewhere.
 */
static bool repeats(const tc_zone *zone, int64_t time_s)
{
    int32_t offset_s = tc_zone_offset(zone, time_s);
    for (int64_t days = -1; days <= 1; days += 2) {
        int32_t other_s = tc_zone_offset(zone, time_s + days * TC_S_PER_DAY);
        if (other_s != offset_s && tc_zone_offset(zone, time_s + offset_s - other_s) == other_s) {
            return true;
        }
    }
    return false;
}

void tc_member_moment(tc_json *json, const char *key, const tc_zone *zone, int64_t time_ns)
{
    char text[TC_TEXT_BYTES];
    tc_time_format(zone, time_ns, text);
    tc_json_begin_object(json, key);
    tc_member_value(json, "ns", tc_value_int(time_ns));
    tc_json_text(json, "text", text);
    if (repeats(zone, tc_floor_div(time_ns, TC_NS_PER_S))) {
        tc_json_flag(json, "repeats", true);
    }
    tc_json_end(json);
}
