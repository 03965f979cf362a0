/* epoch: borders across which pads do not cancel (the paper's skip keys).
 *
 * Two grants [a, b) and [c, d) hold the boundary keys at b and c, which decrypt the total between.
 * Where b is a border, window b - 1 closes with a key from its own leaf instead, and a grant that
 * ends there gets no boundary key. In any series, a window has a border where an epoch starts with
 * it, and at both ends where an epoch starts inside it. */
#ifndef TC_CLIENT_CORE_STREAM_EPOCH_H
#define TC_CLIENT_CORE_STREAM_EPOCH_H

#include "base/grid.h"

/* `epochs` has a period of zero for a stream without any. */

/* The first border after the start of a window; INT64_MAX for none. */
int64_t tc_epoch_next_border(const tc_grid *epochs, const tc_grid *series, int64_t window);

static inline bool tc_epoch_is_border(const tc_grid *epochs, const tc_grid *series, int64_t window)
{
    return tc_epoch_next_border(epochs, series, window - 1) == window;
}

#endif
