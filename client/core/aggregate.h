/* aggregate: all that statistics need to know of one column over some time, exactly.
 *
 * Totals are in fixed point (base/number.h). A point that has no fixed-point value is counted as
 * left out, and plays no other part. */
#ifndef TC_CLIENT_CORE_AGGREGATE_H
#define TC_CLIENT_CORE_AGGREGATE_H

#include "base/wide.h"
#include "client/core/points.h"

/* The parts of an aggregate that a series stores or a query needs. These numbers are stored. */
typedef enum {
    /* These add, and make the digest. */
    TC_PART_COUNT = 1 << 0,
    TC_PART_SUM = 1 << 1,
    TC_PART_SQUARES = 1 << 2,
    /* These merge on the client, and make the summary. */
    TC_PART_MIN = 1 << 3,
    TC_PART_MAX = 1 << 4,
    TC_PART_FIRST = 1 << 5,
    TC_PART_LAST = 1 << 6,
    TC_PART_INTEGRAL = 1 << 7, /* only with the first and the last */
    TC_PART_INCREASE = 1 << 8, /* likewise */
} tc_part;

#define TC_DIGEST_PARTS (TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES)
#define TC_SUMMARY_PARTS                                                                           \
    (TC_PART_MIN | TC_PART_MAX | TC_PART_FIRST | TC_PART_LAST | TC_PART_INTEGRAL | TC_PART_INCREASE)
#define TC_USUAL_PARTS (TC_DIGEST_PARTS | TC_SUMMARY_PARTS)

/* Zeroed, it stands for no points. */
typedef struct {
    uint64_t count, left_out;
    tc_wide sum, squares;

    bool present; /* whether the rest has any point behind it */
    tc_value min, max, first, last;
    int64_t first_ns, last_ns;
    tc_wide integral; /* of each value over the nanoseconds until the next point */
    tc_wide increase; /* from the first point to the last, as a counter's */
} tc_aggregate;

/* Adds points, or another aggregate, that come after all those so far. */
void tc_aggregate_add(tc_aggregate *aggregate, const tc_points *later, uint32_t parts);
void tc_aggregate_merge(tc_aggregate *aggregate, const tc_aggregate *later, uint32_t parts);

static inline bool tc_aggregate_is_empty(const tc_aggregate *aggregate)
{
    return aggregate->count == 0 && aggregate->left_out == 0 && !aggregate->present;
}

#endif
