/* repair: returns a broken stream to its last sound state, and drops the records that no writer
 * made. Each step is a commit, and another run after an interruption repeats only the checks. */
#include "client/core/write/scrub.h"
#include "client/sdk/change/change.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/session/contacts.h"

#include <inttypes.h>

typedef struct {
    tc_change change;
    tc_contacts contacts;
    tc_buf report;
    tc_scrub done, step;
} repairing;

/* ---- The manifest ---- */

static void describe_return(repairing *r, const tc_state *broken)
{
    const tc_state *sound = broken->breakage->last_sound;
    char id[TC_PUBLIC_ID_BYTES];
    tc_buf_printf(&r->report, "Version %" PRIu64 ", in the name of %s, was unsound: %s.\n",
                  broken->version, tc_contacts_label(&r->contacts, &broken->signer, id),
                  broken->breakage->why);
    tc_buf_printf(&r->report, "Returned to version %" PRIu64 "%s.\n",
                  sound->written != NULL ? sound->written->version : sound->version,
                  sound->relay_log.count > 0 ? ", with the sound frames that were relayed since"
                                             : "");
}

static tc_status plan_return(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    repairing *r = (repairing *)change;
    r->report.len = 0;
    *idle = !tc_state_is_broken(state);
    if (state->definition->access != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may repair it");
    }
    if (*idle) {
        return TC_OK;
    }
    if (state->breakage->last_sound == NULL) {
        return TC_FAIL(
            TC_ERR_VERIFY,
            "%s, and the server has no sound version as new as the last that this home has "
            "seen. Restore the server from a backup, or delete the stream",
            state->breakage->why);
    }
    describe_return(r, state);
    return TC_OK;
}

/* The draft has returned by itself. A new definition gives readers the keys that its runs need. */
static tc_status build_return(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)change, (void)source;
    const tc_definition *definition = draft->base->definition;
    return tc_draft_define(draft, definition->name, &definition->config);
}

/* ---- The records ---- */

static tc_status plan_scrub(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    repairing *r = (repairing *)change;
    return tc_scrub_plan(&r->done, state, &r->step, asks, idle);
}

static tc_status build_scrub(tc_change *change, tc_source *source, tc_draft *draft)
{
    change->job.stage = TC_JOB_CUT_SHORT; /* it takes the answers' end too */
    return tc_scrub_build(&((repairing *)change)->step, source, draft);
}

static void settle_scrub(tc_change *change, bool stored)
{
    repairing *r = (repairing *)change;
    if (stored) {
        r->done = r->step;
    }
}

static void describe_losses(const tc_scrub_losses *losses, const tc_zone *zone, tc_buf *out)
{
    if (losses->windows > 0) {
        char from[TC_TEXT_BYTES], to[TC_TEXT_BYTES];
        tc_time_format(zone, losses->times.from, from);
        tc_time_format(zone, losses->times.to, to);
        tc_buf_printf(
            out,
            "Dropped %" PRIu64
            " window%s that no writer made, or that the server has lost, between %s and %s.\n",
            losses->windows, losses->windows == 1 ? "" : "s", from, to);
    }
    if (losses->buckets > 0) {
        tc_buf_printf(out,
                      "Dropped %" PRIu64 " unsound bucket%s of views, whose data has decayed.\n",
                      losses->buckets, losses->buckets == 1 ? "" : "s");
    }
    if (losses->strays > 0) {
        tc_buf_printf(out, "Deleted %" PRIu64 " record%s that no sound manifest lists.\n",
                      losses->strays, losses->strays == 1 ? "" : "s");
    }
}

static tc_status repair(tc_stream *stream, void (*visit)(void *context, const char *report),
                        void *context)
{
    static const tc_change_type returning = {plan_return, build_return, tc_change_settle_once,
                                             false, TC_BROKEN_REPAIR};
    static const tc_change_type scrubbing = {plan_scrub, build_scrub, settle_scrub, false,
                                             TC_BROKEN_FAIL};
    repairing r = {0};
    tc_status status = tc_contacts_load(stream->client, &r.contacts);
    tc_change_init(&r.change, &returning, stream, true);
    if (TC_THEN(status, tc_change_run(&r.change)) == TC_OK) {
        tc_change_init(&r.change, &scrubbing, stream, true);
        status = tc_change_run(&r.change);
        describe_losses(&r.done.losses, tc_stream_zone(stream), &r.report);
        if (r.done.unsound > r.done.losses.windows + r.done.losses.buckets) {
            tc_buf_printf(&r.report, "Built some buckets of views afresh.\n");
        }
        if (visit != NULL && r.report.len > 0) {
            visit(context, tc_buf_text(&r.report));
        }
    }
    TC_THEN(status, tc_buf_status(&r.report));
    tc_contacts_free(&r.contacts);
    tc_buf_free(&r.report);
    return TC_THEN(status, tc_maintenance_run(stream));
}

tc_status tc_stream_repair(tc_stream *stream, void (*visit)(void *context, const char *report),
                           void *context)
{
    tc_location at = tc_stream_locate(stream);
    return tc_location_leave(&at, stream, repair(at.container, visit, context));
}
