/* members: writes what the page's replies have in common, in the forms that dashboard.h explains.
 */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H

#include "base/grid.h"
#include "base/json.h"

/* Strings. They are null for an empty text, no value and no length. */
void tc_member_text(tc_json *json, const char *key, const char *text);
void tc_member_value(tc_json *json, const char *key, tc_value value);
void tc_member_period(tc_json *json, const char *key, tc_period period);

/* {"ns": "...", "text": RFC 3339} */
void tc_member_moment(tc_json *json, const char *key, const tc_zone *zone, int64_t time_ns);

#endif
