/* parts: cuts the time in view into the parts that the caller may read, and says how finely.
 *
 * Where permits overlap, the finest wins. What lies between the parts is not shared. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_PARTS_H

#include "base/grid.h"
#include "base/vec.h"

#define TC_STAT_BIT(stat) (UINT32_C(1) << (stat))

typedef enum {
    TC_FLOOR_NONE, /* single points can be read */
    TC_FLOOR_GRANT,
    TC_FLOOR_DECAY,
} tc_floor_cause;

typedef struct {
    tc_range times; /* in whole cells of the floor, so it can reach beyond the view */
    tc_floor_cause cause;
    tc_grid floor;  /* the finest buckets that can be read */
    uint32_t stats; /* TC_STAT_BITs */
} tc_part;

typedef struct {
    TC_VEC(tc_part) list; /* in order of time */
    tc_range view;
    tc_stat line;  /* the mean, or else the best that was granted */
    bool at_limit; /* a shorter view would show nothing more */
} tc_parts;

/* It widens a view that is too short to show a few buckets. TC_ERR_DENIED if no permit has the
 * column. Free the list whatever this returns. */
TC_MUST_CHECK tc_status tc_parts_find(tc_stream *stream, const char *column, tc_range view,
                                      tc_parts *parts);

#endif
