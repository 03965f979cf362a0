/* streams: finds the streams that a query is about. */
#ifndef TC_CLIENT_GATEWAY_SELECT_STREAMS_H
#define TC_CLIENT_GATEWAY_SELECT_STREAMS_H

#include "client/gateway/core/services.h"

/* The streams that the token allows and whose names start with `prefix`, sorted by name, once every
 * acknowledged write has reached the server. Every query starts here. Call tc_stream_set_free
 * whatever this returns. */
TC_MUST_CHECK tc_status tc_select_streams(const tc_services *services, const char *prefix,
                                          tc_stream_set *streams);

/* The same for those that may pass a filter. */
TC_MUST_CHECK tc_status tc_select_filtered_streams(const tc_services *services, const char *prefix,
                                                   const tc_name_filter *filter,
                                                   tc_stream_set *streams);

#endif
