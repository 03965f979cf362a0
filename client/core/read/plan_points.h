/* plan_points: reads those steps of a plan that need points, and adds the points to their cells.
 *
 * Windows that follow each other are gathered in a batch, and its parts are opened in parallel. A
 * part can share its first bucket with the part before, so it adds that up by itself, and the sums
 * are merged in order of time afterwards. No other cell is touched by two parts. */
#ifndef TC_CLIENT_CORE_READ_PLAN_POINTS_H
#define TC_CLIENT_CORE_READ_PLAN_POINTS_H

#include "client/core/read/plan.h"

typedef struct {
    const tc_plan *plan;
    const tc_output_cells *output;
    int64_t window;  /* the last that was read */
    bool is_batched; /* whether that is in the batch, or else in `decoded` */
    tc_columnar decoded;
    tc_chunk_batch batch;
    TC_VEC(const tc_plan_step *) steps; /* for each chunk of the batch, its window's first */
} tc_plan_points;

static inline tc_plan_points tc_plan_points_begin(const tc_plan *plan,
                                                  const tc_output_cells *output)
{
    return (tc_plan_points){plan, output, .window = TC_MAX_WINDOW};
}

/* Takes the plan's next step. Its points may not reach the cells until the next flush. */
TC_MUST_CHECK tc_status tc_plan_points_read(tc_plan_points *points, const tc_plan_step *step,
                                            tc_cipher *cipher, tc_source *source);

/* Call it before a step of another kind, and at the end. */
TC_MUST_CHECK tc_status tc_plan_points_flush(tc_plan_points *points);

void tc_plan_points_free(tc_plan_points *points);

#endif
