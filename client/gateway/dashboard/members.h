/* members: writes the members of the replies. Each function first appends a comma, unless a list or
 * an object has just begun, and then the key, unless that is NULL. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H

#include "base/bytes.h"
#include "base/grid.h"

/* JSON as it is, such as "[" or "true". */
void tc_member_raw(const char *key, const char *json, tc_buf *out);
void tc_member_flag(const char *key, bool flag, tc_buf *out);

/* Strings. They are null for no text, no value and no length. */
void tc_member_text(const char *key, const char *text, tc_buf *out);
void tc_member_value(const char *key, tc_value value, tc_buf *out);
void tc_member_period(const char *key, tc_period period, tc_buf *out);

/* {"ns": "...", "text": RFC 3339} */
void tc_member_moment(const char *key, const tc_zone *zone, int64_t time_ns, tc_buf *out);

#endif
