/* attest: turning attestation on, and signing what is already stored. */
#include "client/core/write/proof_backfill.h"
#include "client/sdk/change/change.h"
#include "client/sdk/owner/amend.h"

static tc_status set_scheme(void *scheme, const tc_state *state, tc_arena *arena,
                            tc_stream_config *config, bool *changed)
{
    tc_attestation wanted = *(const tc_attestation *)scheme;
    (void)arena;
    if (wanted == TC_ATTESTATION_NONE && tc_state_is_attested(state)) {
        return TC_FAIL(TC_ERR_INVALID, "attestation cannot be turned off");
    }
    *changed = config->attestation != wanted;
    config->attestation = wanted;
    return TC_OK;
}

typedef struct {
    tc_change change;
    tc_attestation scheme;
    int64_t from;
    tc_range windows;
    uint64_t signing, signed_windows;
} backfill_change;

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    backfill_change *e = (backfill_change *)change;
    const tc_definition *definition = state->definition;
    if (definition->access != TC_ACCESS_OWNER && definition->config.attestation != e->scheme) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may choose how it is attested");
    }
    e->windows = (tc_range){0};
    if (tc_state_is_attested(state)) {
        TC_TRY(tc_proof_backfill_plan(state, e->from, &e->windows, asks));
    }
    *idle = tc_range_is_empty(e->windows);
    return TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    backfill_change *e = (backfill_change *)change;
    return tc_proof_backfill_build(e->windows, source, draft, &e->signing);
}

static void settle(tc_change *change, bool stored)
{
    backfill_change *e = (backfill_change *)change;
    if (stored) {
        e->from = e->windows.to;
        e->signed_windows += e->signing;
    }
}

tc_status tc_stream_set_attestation(tc_stream *stream, tc_attestation scheme,
                                    uint64_t *signed_windows)
{
    static const tc_change_type type = {plan, build, settle, false, TC_BROKEN_FAIL};
    backfill_change e = {.scheme = scheme, .from = -TC_MAX_WINDOW};
    tc_status status = tc_stream_config_check_attestation(scheme);
    if (tc_stream_access(stream) == TC_ACCESS_OWNER &&
        (scheme != TC_ATTESTATION_NONE || !tc_stream_is_in_table(stream))) {
        TC_THEN(status, tc_stream_amend(stream, set_scheme, &scheme));
    }
    tc_location at = tc_stream_locate(stream);
    tc_change_init(&e.change, &type, at.container, true);
    status = tc_location_leave(&at, stream, TC_THEN(status, tc_change_run(&e.change)));
    if (signed_windows != NULL) {
        *signed_windows = e.signed_windows;
    }
    return status;
}
