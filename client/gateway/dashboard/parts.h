/* parts: cuts the time in view into the parts that the caller may read, and says how finely.
 *
 * Where grants overlap, the finest wins. What lies between the parts is not shared. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H

#include "client/gateway/select/coverage.h"

typedef struct {
    tc_client *client;
    tc_stream *stream;
    const char *column;
    tc_range view;

    /* In order of time. A part ends with a whole bucket, so it can reach beyond the view; or else
     * where a finer one takes over. */
    tc_stretches list;
    tc_stat line;  /* the mean, or else the best that was granted */
    bool at_limit; /* a shorter view would show nothing more */
} tc_parts;

/* Fills in the rest, from the first four fields. It widens a view that is too short to show a few
 * buckets, and with `trims` first takes off its ends what no grant covers. TC_ERR_DENIED if no
 * grant has the column. Free the list whatever this returns. */
TC_MUST_CHECK tc_status tc_parts_find(tc_parts *parts, bool trims);

/* A part, with all of each granted bucket that it touches. */
tc_stretch tc_parts_whole(const tc_stretch *part);

/* Queries the line, and the stretch's statistics up to TC_STAT_MAX. A zeroed `step` gives one row.
 */
TC_MUST_CHECK tc_status tc_parts_ask(const tc_parts *parts, const tc_stretch *stretch,
                                     tc_period step, tc_result **result);

#endif
