/* local_time: places one stream's times that have no offset, in the order of the file.
 *
 * In an hour that the clocks repeat, a time's first reading takes the earlier offset and its second
 * the later. Where the file has run in one direction so far, a step against it is the clocks going
 * back, and a file that runs backwards meets the later offset first. */
#ifndef TC_CLIENT_IMPORT_LOCAL_TIME_H
#define TC_CLIENT_IMPORT_LOCAL_TIME_H

#include "base/map.h"
#include "base/time_text.h"

/* One for each stream. Zeroed, it has seen nothing. */
typedef struct {
    bool started, rose, fell;
    bool in_repeat, turned;
    int64_t previous_ns; /* on the local clock */
} tc_local_clock;

/* Shared by all streams: the repeated times met so far, and which offset each took. */
typedef struct {
    tc_map seen;
    TC_VEC(bool) took_later;
} tc_repeats;

/* TC_ERR_INVALID for a time that the zone skips, or that is out of range. */
TC_MUST_CHECK tc_status tc_local_time_place(tc_local_clock *clock, tc_repeats *repeats,
                                            uint64_t stream, const tc_zone *zone,
                                            const tc_wall_time *wall, int64_t *time_ns);
void tc_repeats_free(tc_repeats *repeats);

#endif
