/* survey: the job that answers a query for one stream. It finds the ends of the data if the range
 * is open, lays out the buckets, and fills them a batch at a time. */
#ifndef TC_CLIENT_SDK_SURVEY_H
#define TC_CLIENT_SDK_SURVEY_H

#include "client/core/extent.h"
#include "client/core/plan.h"
#include "client/sdk/job.h"
#include "client/sdk/query.h"
#include "client/sdk/result.h"

typedef struct {
    tc_job job;
    const tc_query *query;
    uint32_t parts;
    size_t *query_rows; /* over all the query's streams */
    tc_result_block *block;

    tc_range asked; /* the query's range in this stream's zone */
    tc_extent extent;
    bool laid_out;
    uint32_t *slots; /* by column number */
    tc_selection selection;
    tc_plan plan;
    size_t next_bucket, planned_until;
} tc_survey;

void tc_survey_init(tc_survey *survey, const tc_query *query, tc_stream *stream, uint64_t stats,
                    size_t *query_rows, tc_result_block *block);
void tc_survey_free(tc_survey *survey);

#endif
