/* dashboard: the gateway's page, and the JSON that it reads. page/api.js describes the replies.
 *
 * JavaScript's numbers hold neither nanoseconds nor 64-bit integers, so times and values are sent
 * as decimal strings. Times that people read are sent as RFC 3339 too: only the stream knows its
 * zone's rules. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_DASHBOARD_H
#define TC_CLIENT_GATEWAY_DASHBOARD_DASHBOARD_H

#include "client/gateway/core/services.h"

enum {
    TC_DASHBOARD_MAX_LISTED = 200,
    TC_DASHBOARD_MAX_NAMED = 20, /* of the streams on which a reader has like grants */
    TC_DASHBOARD_MAX_SEARCH_BYTES = 4096,
    TC_DASHBOARD_MIN_BUCKETS = 16,
    TC_DASHBOARD_MAX_BUCKETS = 2000,
    TC_DASHBOARD_POINTS_PER_BUCKET = 2 /* up to this density, points are sent instead of buckets */
};

/* / and /assets/NAME. They hold no data, and need no token. */
tc_route_handler tc_dashboard_page;

/* /dashboard/streams?search=WORDS */
tc_route_handler tc_dashboard_streams;

/* /dashboard/stream?stream=NAME */
tc_route_handler tc_dashboard_stream;

/* /dashboard/series?stream=NAME&column=NAME[&buckets=N], and a range as in view.h */
tc_route_handler tc_dashboard_chart;

/* The rest are not for a restricted token. /dashboard/people and /dashboard/grants only read. */
tc_route_handler tc_dashboard_people, tc_dashboard_grants;

/* These take forms, and give {"disclosure": LINES, "warnings": LINES}.
 *
 *   /dashboard/grant    stream, reader; perhaps from, to, resolution, column..., stat..., expires
 *                       and private. With preview it changes nothing
 *   /dashboard/revoke   reader; stream, or everything, which also removes the reader's rules
 *   /dashboard/contact  name; id or remove
 *   /dashboard/group    name; add=MEMBER, remove=MEMBER, or neither to create it */
tc_route_handler tc_dashboard_grant, tc_dashboard_revoke, tc_dashboard_contact, tc_dashboard_group;

#endif
