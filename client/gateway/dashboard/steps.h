/* steps: round lengths of time, for buckets and for the marks on an axis. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_STEPS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_STEPS_H

#include "base/grid.h"

/* All of time is too long for a signed number. */
static inline uint64_t tc_steps_span(tc_range range)
{
    return (uint64_t)range.to - (uint64_t)range.from;
}

/* The shortest round length of which a range holds at most about `most`. */
tc_period tc_steps_round(tc_range range, size_t most);

/* The same for buckets, but a window, or a bucket of a view, where one is not much longer: they
 * are read from one record each. */
tc_period tc_steps_cheap(tc_range range, size_t most, tc_period window);

/* The length nearest above `step` whose buckets in a range are made of whole cells of `floor`. */
tc_period tc_steps_above(tc_period step, const tc_grid *floor, tc_range range);

/* A query counts elapsed buckets from a midnight, which may not be a border of `floor`. This gives
 * the offset of a zone in which it is; or false, if the stream's own zone is as good as any. */
bool tc_steps_align(tc_period step, const tc_grid *floor, int64_t from_ns,
                    char zone[TC_TEXT_BYTES]);

#endif
