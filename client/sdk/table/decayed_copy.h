/* decayed_copy: the part of a copy (copy.h) that is for the time whose points have decayed. The
 * sources of one copy have decayed equally far. */
#ifndef TC_CLIENT_SDK_TABLE_DECAYED_COPY_H
#define TC_CLIENT_SDK_TABLE_DECAYED_COPY_H

#include "client/sdk/table/copy_source.h"

bool tc_decayed_copy_is_needed(const tc_copy_sources *sources, const tc_state *destination);

/* After the points. */
TC_MUST_CHECK tc_status tc_decayed_copy_records(tc_copy *copy, const tc_copy_sources *sources,
                                                const tc_state *destination);

#endif
