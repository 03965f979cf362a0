#include "client/sdk/change/guarded_change.h"

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_guarded_change *guarded = (tc_guarded_change *)change;
    if ((state != NULL ? state->version : 0) != *guarded->version) {
        return TC_FAIL(TC_ERR_CONFLICT, "another writer came first");
    }
    return guarded->plan != NULL ? guarded->plan(guarded, state, asks, idle) : TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_guarded_change *guarded = (tc_guarded_change *)change;
    return guarded->build(guarded, source, draft);
}

static void settle(tc_change *change, bool stored)
{
    tc_guarded_change *guarded = (tc_guarded_change *)change;
    if (stored && change->next != NULL) {
        *guarded->version = change->next->version;
    }
    if (guarded->settle != NULL) {
        guarded->settle(guarded, stored);
    }
    change->finished |= stored && guarded->plan == NULL;
}

tc_status tc_guarded_change_run(tc_guarded_change *guarded, tc_stream *container)
{
    static const tc_change_type type = {plan, build, settle, true, TC_BROKEN_FAIL};
    tc_change_init(&guarded->change, &type, container, false);
    return tc_change_run(&guarded->change);
}
