/* audit: runs an auditor over one snapshot of a stream, and reports what it found. */
#include "client/core/read/auditor.h"
#include "client/core/read/readable.h"
#include "client/core/stream/resident.h"
#include "client/core/values/statistic.h"
#include "client/sdk/session/contacts.h"
#include "client/sdk/session/job.h"

struct tc_audit {
    tc_job job;
    tc_range asked;
    tc_state *state; /* that the auditor has begun on; NULL before then */
    tc_auditor auditor;
    tc_contacts contacts;
};

static void restart(tc_job *job)
{
    tc_audit *audit = (tc_audit *)job;
    tc_auditor_free(&audit->auditor);
    tc_state_release(audit->state);
    audit->state = NULL;
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    tc_audit *audit = (tc_audit *)job;
    if (audit->state == NULL) {
        tc_range times;
        TC_TRY(
            tc_readable_check_points(job->state, audit->asked, "an audit of these points", &times));
        if (!tc_state_is_attested(job->state)) {
            return TC_FAIL_FOR(TC_CAUSE_UNSIGNED, TC_ERR_INVALID,
                               "the stream is not attested, so there is nothing to "
                               "check it against");
        }
        tc_auditor_free(&audit->auditor);
        TC_TRY(tc_auditor_begin(job->state, times, &audit->auditor));
        audit->state = tc_state_retain(job->state);
    }
    return tc_auditor_ask(&audit->auditor, asks);
}

static tc_status consume(tc_job *job, tc_source *source)
{
    bool done = false;
    tc_status status = tc_auditor_read(&((tc_audit *)job)->auditor, source, &done);
    job->stage = done ? TC_JOB_DONE : job->stage;
    return status;
}

static tc_status audit_container(tc_stream *stream, int64_t from_ns, int64_t to_ns,
                                 tc_audit **audit)
{
    static const tc_job_type type = {restart, plan, consume, false, TC_BROKEN_FAIL};
    TC_TRY(TC_NEW(*audit, 1));
    tc_audit *made = *audit;
    made->job = (tc_job){.type = &type, .stream = stream};
    made->asked = (tc_range){from_ns, to_ns};
    tc_status status =
        from_ns <= to_ns ? TC_OK : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    TC_THEN(status, tc_contacts_load(stream->client, &made->contacts));
    TC_THEN(status, tc_jobs_run_array(stream->client, made, 1, sizeof *made));
    if (status != TC_OK) {
        tc_audit_free(made);
        *audit = NULL;
    }
    return status;
}

void tc_audit_free(tc_audit *audit)
{
    if (audit != NULL) {
        restart(&audit->job);
        tc_contacts_free(&audit->contacts);
        free(audit);
    }
}

tc_status tc_stream_audit(tc_stream *stream, int64_t from_ns, int64_t to_ns, tc_audit **audit)
{
    tc_location at = tc_stream_locate(stream);
    return tc_location_leave(&at, stream, audit_container(at.container, from_ns, to_ns, audit));
}

uint64_t tc_audit_windows(const tc_audit *audit)
{
    return audit->auditor.findings.windows;
}

uint64_t tc_audit_buckets(const tc_audit *audit)
{
    return audit->auditor.findings.buckets;
}

uint64_t tc_audit_points(const tc_audit *audit)
{
    return audit->auditor.findings.points;
}

uint64_t tc_audit_open_points(const tc_audit *audit)
{
    return audit->auditor.findings.tail_points;
}

int64_t tc_audit_decayed_before(const tc_audit *audit)
{
    int64_t kept_ns = tc_state_points_from(audit->state);
    return audit->asked.from == TC_TIME_MIN && audit->auditor.times.from == kept_ns ? kept_ns
                                                                                    : TC_TIME_MIN;
}

void tc_audit_each_signer(const tc_audit *audit,
                          void (*visit)(void *context, const char *signer, tc_access access,
                                        tc_attestation scheme, uint64_t windows),
                          void *context)
{
    const tc_definition *definition = audit->state->definition;
    TC_EACH (tally, &audit->auditor.findings.signers) {
        const tc_public_key *key = &tally->signatory.key;
        bool writes = tc_stream_config_could_write(&definition->config, key,
                                                   tc_definition_generation(definition));
        tc_access access = TC_SAME(*key, definition->envelope.owner) ? TC_ACCESS_OWNER
                           : writes                                  ? TC_ACCESS_WRITER
                                                                     : TC_ACCESS_NONE;
        char id[TC_PUBLIC_ID_BYTES];
        visit(context, tc_contacts_label(&audit->contacts, key, id), access,
              tally->signatory.scheme, tally->windows);
    }
}

void tc_audit_each_column(const tc_audit *audit,
                          void (*visit)(void *context, const char *name, uint64_t count,
                                        const char *sum),
                          void *context)
{
    for (size_t column = 0; column < tc_state_column_count(audit->state); column++) {
        const tc_aggregate *total = &audit->auditor.findings.totals[column];
        char sum[TC_TEXT_BYTES];
        tc_statistic_text(total, TC_STAT_SUM, sum);
        if (!tc_column_set_has(&audit->state->columns->deleted, column) &&
            !tc_state_is_text(audit->state, column)) {
            visit(context, tc_map_text(&audit->state->columns->names, column), total->count, sum);
        }
    }
}
