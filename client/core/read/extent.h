/* extent: finds a stream's first and last points within some windows. It looks at one window from
 * each end, and goes on only past empty records. It does no I/O. */
#ifndef TC_CLIENT_CORE_READ_EXTENT_H
#define TC_CLIENT_CORE_READ_EXTENT_H

#include "client/core/read/fetch.h"

typedef struct {
    tc_range unseen; /* windows */
    bool has_first, has_last;
    tc_range times; /* from the first point to just after the last; empty for none */
} tc_extent;

static inline tc_extent tc_extent_within(tc_range windows)
{
    return (tc_extent){.unseen = windows};
}

/* Ask and read in turn until this holds. */
bool tc_extent_is_known(const tc_extent *extent, const tc_state *state);
TC_MUST_CHECK tc_status tc_extent_ask(const tc_extent *extent, const tc_state *state,
                                      tc_asks *asks);
TC_MUST_CHECK tc_status tc_extent_read(tc_extent *extent, tc_cipher *cipher, tc_source *source);

#endif
