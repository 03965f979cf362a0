/* checkpoint: signs what a home has seen of a stream, and checks what another has seen. */
#include "client/core/stream/checkpoint.h"

#include "client/sdk/session/contacts.h"
#include "client/sdk/session/job.h"

#include <inttypes.h>
#include <stdio.h>

/* Reads the stream, and gives what the home then remembers. */
static tc_status read_anchor(tc_stream *stream, tc_anchor *anchor)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, tc_job_finish, false,
                                     TC_BROKEN_FAIL};
    tc_job job = {&type, .stream = stream};
    TC_TRY(tc_jobs_run_array(stream->client, &job, 1, sizeof job));
    *anchor = tc_anchor_store_get(stream->client->anchors, &stream->id);
    return TC_OK;
}

static tc_status sign(tc_stream *stream, size_t capacity, char *text)
{
    tc_anchor anchor;
    char made[TC_CHECKPOINT_BYTES];
    TC_TRY(read_anchor(stream, &anchor));
    TC_TRY(tc_checkpoint_sign(&stream->client->keys, &stream->id, &anchor, made));
    size_t needed = strlen(made) + 1;
    if (needed > capacity) {
        return TC_FAIL(TC_ERR_LIMIT, "the checkpoint needs %zu bytes", needed);
    }
    memcpy(text, made, needed);
    return TC_OK;
}

static tc_status compare(tc_stream *stream, const tc_checkpoint *theirs, const char *signer)
{
    tc_anchor ours;
    TC_TRY(read_anchor(stream, &ours));
    tc_status status = tc_job_prove_related(stream, &ours, &theirs->anchor);
    if (status != TC_ERR_VERIFY) {
        return status;
    }
    if (theirs->anchor.version > ours.version) {
        tc_error_set("%s has seen version %" PRIu64
                     ", and the server shows you no history that has it, "
                     "only one that ends at version %" PRIu64,
                     signer, theirs->anchor.version, ours.version);
    } else {
        tc_error_set("version %" PRIu64 " as %s saw it is not in the history that you were shown, "
                     "which ends at version %" PRIu64,
                     theirs->anchor.version, signer, ours.version);
    }
    return tc_stream_annotate_error(stream, status);
}

static tc_status check(tc_stream *stream, const char *text, uint64_t *version,
                       char signer[TC_TEXT_BYTES])
{
    tc_checkpoint theirs = {0};
    tc_contacts contacts = {0};
    char id[TC_PUBLIC_ID_BYTES];
    TC_TRY(tc_checkpoint_parse(text, &theirs));
    if (!TC_SAME(theirs.stream, stream->id)) {
        return TC_FAIL(TC_ERR_INVALID, "the checkpoint is of another stream%s%s",
                       stream->is_table ? "" : " than ",
                       stream->is_table ? "" : tc_stream_name(stream));
    }
    *version = theirs.anchor.version;
    tc_status status = tc_contacts_load(stream->client, &contacts);
    snprintf(signer, TC_TEXT_BYTES, "%s", tc_contacts_label(&contacts, &theirs.signer, id));
    tc_contacts_free(&contacts);
    return TC_THEN(status, compare(stream, &theirs, signer));
}

/* A stream in a table shares that table's history. */

tc_status tc_stream_checkpoint(tc_stream *stream, size_t capacity, char *text)
{
    tc_location at = tc_stream_locate(stream);
    return tc_location_leave(&at, stream, sign(at.container, capacity, text));
}

tc_status tc_stream_check_checkpoint(tc_stream *stream, const char *text, uint64_t *version,
                                     char signer[TC_TEXT_BYTES])
{
    tc_location at = tc_stream_locate(stream);
    return tc_location_leave(&at, stream, check(at.container, text, version, signer));
}
