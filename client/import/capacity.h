/* capacity: finds, before anything is written, a window that an import would overfill.
 *
 * Counting each window's points exactly would take another pass over the rows, and reading what the
 * stream has stored. So bounds come first, and only a window that they cannot clear is counted:
 *
 *   1. The check marks the time of every TC_VALUES_PER_MARK-th value of a stream. A window with m
 *      marks gets fewer than m + 1 times that many values.
 *   2. For streams that exist, a query counts the stored points over the file's range, which costs
 *      no more than any sum. While the two bounds together pass the limit, the streams and then the
 *      range are halved.
 *   3. One pass over the rows counts the windows that are left. A repeated time counts once unless
 *      duplicates are kept, and a stored point does not count if the file replaces it. */
#ifndef TC_CLIENT_IMPORT_CAPACITY_H
#define TC_CLIENT_IMPORT_CAPACITY_H

#include "base/grid.h"
#include "client/import/load.h"

typedef struct {
    uint32_t target;
    tc_stream *stream; /* a reference, if it exists */
    tc_range times;
    uint64_t stored;
} tc_doubtful_window;

typedef struct {
    tc_load *load;
    uint64_t limit; /* of a window's points */
    TC_VEC(tc_doubtful_window) doubtful;
} tc_capacity;

void tc_capacity_free(tc_capacity *capacity);

/* Steps 1 and 2 for some targets. `streams` has their handles, with NULL for the new ones. */
TC_MUST_CHECK tc_status tc_capacity_bound(tc_capacity *capacity, size_t first, size_t count,
                                          tc_stream *const *streams);

/* Step 3. TC_ERR_LIMIT for the first window that would be too full. */
TC_MUST_CHECK tc_status tc_capacity_count(tc_capacity *capacity);

#endif
