/* span: finds where the points that a caller may read begin and end. */
#include "client/core/read/extent.h"
#include "client/core/read/readable.h"
#include "client/sdk/session/job.h"

typedef struct {
    tc_job job;
    tc_extent extent;
} extent_job;

static void restart_extent(tc_job *job)
{
    ((extent_job *)job)->extent = tc_extent_within(TC_ALL_WINDOWS);
}

static tc_status plan_extent(tc_job *job, tc_asks *asks)
{
    return tc_extent_ask(&((extent_job *)job)->extent, job->state, asks);
}

static tc_status take_extent(tc_job *job, tc_source *source)
{
    tc_extent *extent = &((extent_job *)job)->extent;
    tc_cipher cipher = {.state = job->state};
    tc_status status = tc_extent_read(extent, &cipher, source);
    tc_cipher_free(&cipher);
    if (tc_extent_is_known(extent, job->state)) {
        job->stage = TC_JOB_DONE;
        extent->times = tc_range_hull(
            extent->times, tc_readable_of(job->state, 0, &(tc_column_set){0}, (tc_period){0}).data);
    }
    return status;
}

tc_status tc_stream_extent(tc_stream *stream, int64_t *from_ns, int64_t *to_ns)
{
    static const tc_job_type type = {restart_extent, plan_extent, take_extent, false,
                                     TC_BROKEN_FAIL};
    extent_job finding = {.job = {&type, stream}};
    tc_status status = tc_jobs_run_array(stream->client, &finding, 1, sizeof finding);
    *from_ns = finding.extent.times.from;
    *to_ns = finding.extent.times.to;
    return status;
}
