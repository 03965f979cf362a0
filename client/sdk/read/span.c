/* span: finds where the points that a caller may read begin and end. */
#include "client/core/read/extent.h"
#include "client/core/read/readable.h"
#include "client/core/read/table_extent.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/relocate.h"

typedef struct {
    tc_job job;
    tc_extent extent;
    /* In a table. */
    tc_stream *stream;
    uint32_t resident;
    tc_table_extent in_table;
} extent_job;

static void restart_extent(tc_job *job)
{
    ((extent_job *)job)->extent = tc_extent_within(TC_ALL_WINDOWS);
}

static tc_status plan_extent(tc_job *job, tc_asks *asks)
{
    extent_job *finding = (extent_job *)job;
    if (!tc_state_is_table(job->state)) {
        return tc_extent_ask(&finding->extent, job->state, asks);
    }
    tc_table_extent_free(&finding->in_table);
    TC_TRY(tc_stream_check_stage(finding->stream, job->state, finding->resident, false));
    TC_TRY(tc_table_extent_add(&finding->in_table, job->state, finding->resident));
    return tc_table_extent_ask(&finding->in_table, job->state, asks);
}

static tc_status take_table_extent(extent_job *finding, tc_source *source)
{
    tc_cipher cipher = {.state = finding->job.state};
    tc_status status = tc_table_extent_read(&finding->in_table, &cipher, source);
    tc_cipher_free(&cipher);
    TC_TRY(status);
    finding->extent.times =
        tc_table_extent_of(&finding->in_table, finding->job.state, finding->resident);
    finding->job.stage = TC_JOB_DONE;
    return TC_OK;
}

static tc_status take_extent(tc_job *job, tc_source *source)
{
    if (tc_state_is_table(job->state)) {
        return take_table_extent((extent_job *)job, source);
    }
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
    tc_status status;
    unsigned tries = 0;
    do {
        tc_location at = tc_stream_locate(stream);
        extent_job finding = {
            {&type, .stream = at.container}, .stream = stream, .resident = at.resident};
        status = tc_location_leave(&at, stream,
                                   tc_jobs_run_array(stream->client, &finding, 1, sizeof finding));
        tc_table_extent_free(&finding.in_table);
        *from_ns = finding.extent.times.from;
        *to_ns = finding.extent.times.to;
    } while (tc_stream_follow(stream, &tries, &status));
    return status;
}
