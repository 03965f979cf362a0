/* recount: works a counter's increase out from its points, where the summaries will not do.
 *
 * Their rule is wrong for negative values. And they cannot tell a reset from a single false
 * reading, which the next point undoes; but they do show the buckets in which there may be one. */
#ifndef TC_CLIENT_SDK_READ_RECOUNT_H
#define TC_CLIENT_SDK_READ_RECOUNT_H

#include "client/sdk/read/result.h"

/* A column's last two points. */
typedef struct {
    size_t cell, count;
    tc_i128 values[2];
    int64_t time_ns;
} tc_counter_trail;

/* Zeroed, it needs nothing. */
typedef struct {
    bool *buckets;            /* whose points are needed */
    tc_counter_trail *trails; /* for each column of the block */
} tc_recount;

/* Once the block has its summaries. It marks each cell that lacks its increase until its points
 * come, and sets `needs` for each of the block's columns. */
TC_MUST_CHECK tc_status tc_recount_plan(tc_recount *recount, tc_result_block *block, bool *needs);

/* Takes all the points of a cell, in order of time. */
void tc_recount_take(tc_recount *recount, tc_result_block *block, size_t cell,
                     const tc_points *points);
void tc_recount_free(tc_recount *recount);

#endif
