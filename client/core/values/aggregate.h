/* aggregate: all that statistics need to know of one column over some time, exactly.
 *
 * Totals are in fixed point (base/number.h). A point that has no fixed-point value is counted as
 * left out, and plays no other part. */
#ifndef TC_CLIENT_CORE_VALUES_AGGREGATE_H
#define TC_CLIENT_CORE_VALUES_AGGREGATE_H

#include "base/wide.h"
#include "client/core/values/scaled.h"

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
    /* These add too, but only the views that ask for them have them. */
    TC_PART_REGRESSION = 1 << 9,
    TC_PART_HISTOGRAM = 1 << 10, /* with its number of bins; see TC_HISTOGRAM_PARTS */
    /* No series stores this: it is a need for the points themselves. */
    TC_PART_POINTS = 1 << 11,
} tc_part;

#define TC_HISTOGRAM_PARTS(bins) (TC_PART_HISTOGRAM | (uint32_t)(bins) << 16)
#define TC_BIN_COUNT(parts) ((parts) >> 16)
enum {
    TC_MAX_BINS = 128
};

/* Equal bins lie between these, after one for all values below and before one for all above. */
typedef struct {
    double low, high;
} tc_bounds;

typedef struct {
    tc_bounds bounds;
    uint64_t counts[TC_MAX_BINS + 2];
} tc_bins;

static inline bool tc_bounds_equal(tc_bounds a, tc_bounds b)
{
    return a.low == b.low && a.high == b.high;
}

/* The least value of a bin, counting the two outer ones. */
double tc_bins_edge(tc_bounds bounds, uint32_t bin_count, uint32_t bin);

#define TC_TOTAL_PARTS (TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES)
#define TC_DIGEST_PARTS (TC_TOTAL_PARTS | TC_PART_REGRESSION | TC_PART_HISTOGRAM)
#define TC_SUMMARY_PARTS                                                                           \
    (TC_PART_MIN | TC_PART_MAX | TC_PART_FIRST | TC_PART_LAST | TC_PART_INTEGRAL | TC_PART_INCREASE)
#define TC_USUAL_PARTS (TC_TOTAL_PARTS | TC_SUMMARY_PARTS)

/* The step in stored summaries, where a fall below 90% is a reset of the counter. It is right only
 * for values that are not negative. Values are below 2^123, so neither side overflows. */
#define TC_COUNTER_STEP(from, to) ((to) < (from) && 10 * (to) < 9 * (from) ? (to) : (to) - (from))

#ifndef TC_DEVICE
/* For any values: a reset is a move towards zero by more than a tenth. */
static inline bool tc_counter_is_reset(tc_i128 from, tc_i128 to)
{
    return 10 * (to < 0 ? -to : to) < 9 * (from < 0 ? -from : from);
}

static inline tc_i128 tc_counter_step(tc_i128 from, tc_i128 to)
{
    return tc_counter_is_reset(from, to) ? to : to - from;
}
#endif

/* Zeroed, it stands for no points. */
typedef struct {
    uint64_t count, left_out;
    tc_wide sum, squares;
    tc_wide times, time_squares, products; /* of nanoseconds, and of those times the values */
    tc_bins *bins;                         /* borrowed; needed where there is a histogram */

    /* Never stored. */
    bool unpublished;    /* the holder cannot see some of the data yet */
    bool lacks_increase; /* a value is negative, and the points were not to be had */
    bool has_undone_reset;

    bool present; /* whether the rest has any point behind it */
    tc_value min, max, first, last;
    int64_t first_ns, last_ns;
    tc_wide integral; /* of each value over the nanoseconds until the next point */
    tc_wide increase; /* from the first point to the last, as a counter's */

    /* Never stored. */
    int64_t undone_ns;  /* of a reset that the next point undid */
    int64_t start_ns;   /* of its bucket, for the intercept */
    tc_u128 covered_ns; /* by the integral, once tc_aggregate_link has run */
} tc_aggregate;

/* Zeroed aggregates, in one block for free(), with bins if the parts have a histogram. */
TC_MUST_CHECK tc_status tc_aggregates_new(size_t count, uint32_t parts, tc_bounds bounds,
                                          tc_aggregate **aggregates);

/* Extends the integral and the increase to a bucket's borders. `before` is the latest aggregate
 * with a point before the bucket, or NULL; `continues` says whether any point comes after it. */
void tc_aggregate_link(tc_aggregate *aggregate, tc_range bucket, const tc_aggregate *before,
                       bool continues);

/* Adds the linked aggregate of another stream over the same time. */
void tc_aggregate_pool(tc_aggregate *aggregate, const tc_aggregate *other, uint32_t parts);

/* Adds these parts of points, or of another aggregate, that come after all those so far. */
void tc_aggregate_add(tc_aggregate *aggregate, const tc_points *later, uint32_t parts);
void tc_aggregate_add_scaled(tc_aggregate *aggregate, const tc_scaled *later, uint32_t parts);
void tc_aggregate_merge(tc_aggregate *aggregate, const tc_aggregate *later, uint32_t parts);

/* Whether two agree in these parts. */
bool tc_aggregate_equal(const tc_aggregate *a, const tc_aggregate *b, uint32_t parts);

/* Makes it stand for no points, keeping its bins. */
void tc_aggregate_clear(tc_aggregate *aggregate);

static inline bool tc_aggregate_is_empty(const tc_aggregate *aggregate)
{
    return aggregate->count == 0 && aggregate->left_out == 0 && !aggregate->present;
}

static inline uint64_t tc_elapsed_ns(int64_t from_ns, int64_t to_ns)
{
    return (uint64_t)to_ns - (uint64_t)from_ns;
}

#endif
