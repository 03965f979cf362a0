/* streams: lists, finds and describes streams for the page. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_STREAMS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_STREAMS_H

#include "base/grid.h"
#include "client/gateway/dashboard/dashboard.h"

/* Opens the stream that a request names, brings it up to date, and finds its extent.
 * Call tc_stream_close whatever this returns. */
TC_MUST_CHECK tc_status tc_dashboard_open(const tc_services *services,
                                          const tc_http_request *request, tc_stream **stream,
                                          tc_range *extent);

#endif
