/* view: the range of time that a request asks to see. Ends are rounded to a unit that suits the
 * length, such as days for a year, so that a short heading can state them exactly. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_VIEW_H
#define TC_CLIENT_GATEWAY_DASHBOARD_VIEW_H

#include "base/grid.h"
#include "client/gateway/core/http.h"

/* Widens a stream's extent, which is not empty, to round ends. */
tc_range tc_view_of_all(const tc_zone *zone, tc_range extent);

/* `is_all` is set if the request has none of these:
 *
 *   from=NS, to=NS   exactly that, or with round=1 the nearest round ends
 *   start=T, end=T   times as people type them, in the zone
 *   last=LENGTH      that long, until just after the latest data */
TC_MUST_CHECK tc_status tc_view_read(const tc_http_request *request, const tc_zone *zone,
                                     tc_range extent, tc_range *view, bool *is_all);

#endif
