/* members: reads and writes what the page's requests and replies have in common, in the forms that
 * dashboard.h explains. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_MEMBERS_H

#include "base/grid.h"
#include "base/json.h"
#include "client/gateway/core/http.h"

/* TC_ERR_INVALID if it is missing or empty. */
TC_MUST_CHECK tc_status tc_parameter_text(const tc_http_request *request, const char *name,
                                          const char **text);

/* Leaves `number` alone if the parameter is absent. */
TC_MUST_CHECK tc_status tc_parameter_integer(const tc_http_request *request, const char *name,
                                             int64_t *number);

/* The reply to a change. */
TC_MUST_CHECK tc_status tc_reply_done(const char *disclosure, const char *warnings,
                                      tc_http_reply *reply);

/* Strings. They are null for an empty text, no value and no length. */
void tc_member_text(tc_json *json, const char *key, const char *text);
void tc_member_value(tc_json *json, const char *key, tc_value value);
void tc_member_period(tc_json *json, const char *key, tc_period period);

/* {"ns": "...", "text": RFC 3339}, and "repeats": true if the zone's clocks show that time twice.
 */
void tc_member_moment(tc_json *json, const char *key, const tc_zone *zone, int64_t time_ns);

#endif
