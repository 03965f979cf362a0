/* parts: cuts the time in view into the parts that the caller may read, and says how finely.
 *
 * Where grants overlap, the finest wins. What lies between the parts is not shared. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H

#include "client/gateway/select/coverage.h"

typedef struct {
    tc_stretches list; /* in order of time, and in whole buckets, so it can reach beyond the view */
    tc_range view;
    tc_stat line;  /* the mean, or else the best that was granted */
    bool at_limit; /* a shorter view would show nothing more */
} tc_parts;

/* It widens a view that is too short to show a few buckets. TC_ERR_DENIED if no grant has the
 * column. Free the list whatever this returns. */
TC_MUST_CHECK tc_status tc_parts_find(tc_stream *stream, const char *column, tc_range view,
                                      tc_parts *parts);

#endif
