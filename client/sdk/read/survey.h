/* survey: the job that answers a query for one stream. It finds the ends of the data if the range
 * is open, lays out the buckets, and fills them a batch at a time.
 *
 * Parts that different series store are fetched in different passes, all on one snapshot. */
#ifndef TC_CLIENT_SDK_READ_SURVEY_H
#define TC_CLIENT_SDK_READ_SURVEY_H

#include "client/core/read/extent.h"
#include "client/core/read/plan.h"
#include "client/core/read/reach.h"
#include "client/sdk/read/result.h"
#include "client/sdk/session/job.h"

/* What the surveys of one query share. */
typedef struct {
    const tc_query *query;
    uint32_t parts; /* of its statistics */
    size_t rows, values;
    bool only_reach;        /* stop before the buckets */
    const tc_reach *common; /* in place of each stream's own, so that the buckets line up */
} tc_inquiry;

typedef struct {
    tc_bounds bounds;
    uint32_t parts;
    tc_column_set columns;
    bool beside; /* for the points just outside the range, not for the buckets */
} tc_pass;

typedef struct {
    tc_job job;
    tc_inquiry *inquiry;
    tc_result_block *block;

    tc_range asked; /* the query's range in this stream's zone */
    tc_column_set columns;
    tc_extent extent;
    tc_reach reach;
    bool laid_out;
    uint32_t *slots; /* by column number */
    TC_VEC(tc_pass) passes;
    size_t pass, next_bucket, planned_until, values;
    tc_plan plan;
} tc_survey;

void tc_survey_init(tc_survey *survey, tc_inquiry *inquiry, tc_stream *stream,
                    tc_result_block *block);
void tc_survey_free(tc_survey *survey);

#endif
