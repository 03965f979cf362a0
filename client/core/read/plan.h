/* plan: the query planner. It covers each bucket with steps, in order of time: published buckets
 * of the coarsest views that fit, then whole windows, then the points of the windows that are cut.
 * The same steps give the asks and then check the answers. It does no I/O. */
#ifndef TC_CLIENT_CORE_READ_PLAN_H
#define TC_CLIENT_CORE_READ_PLAN_H

#include "client/core/read/fetch.h"
#include "client/core/values/value_set.h"

typedef enum {
    TC_PLAN_STEP_WINDOWS,
    TC_PLAN_STEP_POINTS,
    TC_PLAN_STEP_UNPUBLISHED, /* a pending bucket, for a holder who may see nothing finer */
} tc_plan_step_kind;

typedef struct {
    size_t bucket;
    tc_plan_step_kind kind;
    uint32_t series;
    tc_range windows;  /* one window, for points */
    tc_range times;    /* for points */
    bool from_records; /* its totals come from records that pass the MAC, and not from the index */
} tc_plan_step;

typedef struct {
    tc_selection selection;
    uint32_t parts;
    tc_bounds bounds;              /* of a histogram among those */
    uint32_t views[TC_MAX_SERIES]; /* those that can serve, coarsest first */
    size_t view_count;
    TC_VEC(tc_plan_step) steps;
    uint64_t windows, epochs; /* in the steps so far: a measure of the work */
} tc_plan;

/* Where the aggregates go: at[bucket * bucket_stride + slots[column] * column_stride].
 * Without slots, a column's number is its slot. */
typedef struct {
    tc_aggregate *at;
    size_t bucket_stride, column_stride;
    const uint32_t *slots;
    /* For TC_PART_POINTS, one of these two. The first is laid out as `at` is, and `admit` is asked
     * before values are added to it, by any thread. The second takes a cell's points in order. */
    tc_value_set *values;
    tc_status (*take_points)(void *context, size_t cell, const tc_points *points);
    tc_status (*admit)(void *context, size_t count);
    void *context;
} tc_output_cells;

static inline size_t tc_output_cell(const tc_output_cells *output, size_t bucket, size_t column)
{
    size_t slot = output->slots != NULL ? output->slots[column] : column;
    return bucket * output->bucket_stride + slot * output->column_stride;
}

/* Starts over, in a plan that is zeroed or has been used. */
void tc_plan_reset(tc_plan *plan, const tc_selection *selection, uint32_t parts, tc_bounds bounds);

/* The same for a writer who builds a view's buckets from the other series. */
void tc_plan_reset_for_view(tc_plan *plan, const tc_state *state, const tc_series *view);
void tc_plan_free(tc_plan *plan);

/* Buckets must be added in order of time. Fails, adding nothing, with TC_ERR_DENIED beyond the
 * holder's grants, and with TC_ERR_INCOMPLETE where what is needed has decayed. */
TC_MUST_CHECK tc_status tc_plan_add(tc_plan *plan, size_t bucket, tc_range times);
TC_MUST_CHECK tc_status tc_plan_ask(const tc_plan *plan, tc_asks *asks);

/* Verifies the answers, and merges them into the output cells. */
TC_MUST_CHECK tc_status tc_plan_read(const tc_plan *plan, tc_cipher *cipher, tc_source *source,
                                     const tc_output_cells *output);

#endif
