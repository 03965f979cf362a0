#include "client/sdk/write/upkeep.h"

/* Each write splits at most a few runs, so a few merges after each keep up. */
enum {
    MERGES_AT_A_TIME = 4
};

void tc_upkeep_begin(tc_upkeep *upkeep, int64_t passed_ns)
{
    upkeep->passed_ns = passed_ns;
    upkeep->merges_left = MERGES_AT_A_TIME;
}

void tc_upkeep_free(tc_upkeep *upkeep)
{
    tc_publish_free(&upkeep->publish);
}

static bool publishes(const tc_upkeep *upkeep)
{
    return upkeep->publish.buckets.count > 0;
}

tc_status tc_upkeep_plan(tc_upkeep *upkeep, const tc_state *state, tc_asks *asks, bool *idle)
{
    upkeep->merge = (tc_merge){0};
    upkeep->tagging = (tc_tagging){0};
    TC_TRY(tc_publish_plan(&upkeep->publish, state, tc_clock_now_ns(), upkeep->passed_ns, asks));
    if (!publishes(upkeep) && upkeep->merges_left > 0) {
        TC_TRY(tc_merge_plan(&upkeep->merge, state, asks));
        if (tc_range_is_empty(upkeep->merge.windows)) {
            TC_TRY(tc_tagging_plan(&upkeep->tagging, state, asks));
        }
    }
    *idle = !publishes(upkeep) && tc_range_is_empty(upkeep->merge.windows) &&
            tc_range_is_empty(upkeep->tagging.windows);
    return TC_OK;
}

tc_status tc_upkeep_build(tc_upkeep *upkeep, tc_salts *salts, tc_source *source, tc_draft *draft)
{
    if (!tc_range_is_empty(upkeep->tagging.windows)) {
        return tc_tagging_build(&upkeep->tagging, source, draft);
    }
    return publishes(upkeep) ? tc_publish_build(&upkeep->publish, salts, source, draft)
                             : tc_merge_build(&upkeep->merge, source, draft);
}

void tc_upkeep_settle(tc_upkeep *upkeep, bool stored)
{
    /* A merge is not worth a second race. */
    if (!publishes(upkeep) && upkeep->merges_left > 0) {
        upkeep->merges_left = stored ? upkeep->merges_left - 1 : 0;
    }
}

static tc_status plan_chore(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_chore *chore = (tc_chore *)change;
    if (chore->committed) {
        return tc_upkeep_plan(&chore->upkeep, state, asks, idle);
    }
    return chore->plan != NULL ? chore->plan(chore, state, asks) : TC_OK;
}

static tc_status build_chore(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_chore *chore = (tc_chore *)change;
    return chore->committed ? tc_upkeep_build(&chore->upkeep, &chore->salts, source, draft)
                            : chore->build(chore, source, draft);
}

static void settle_chore(tc_change *change, bool stored)
{
    tc_chore *chore = (tc_chore *)change;
    if (chore->committed) {
        tc_upkeep_settle(&chore->upkeep, stored);
        chore->upkeep.merges_left = chore->tags_all ? MERGES_AT_A_TIME : chore->upkeep.merges_left;
    }
    chore->committed = chore->committed || stored;
    if (!stored) {
        chore->salts = (tc_salts){0};
    }
}

tc_status tc_chore_run(tc_chore *chore, tc_stream *stream)
{
    static const tc_change_type type = {plan_chore, build_chore, settle_chore, false,
                                        TC_BROKEN_FAILS};
    tc_upkeep_begin(&chore->upkeep, TC_TIME_MIN);
    tc_change_init(&chore->change, &type, stream, true);
    tc_status status = tc_change_run(&chore->change);
    tc_upkeep_free(&chore->upkeep);
    return status;
}
