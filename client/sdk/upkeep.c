#include "client/sdk/upkeep.h"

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
    TC_TRY(tc_publish_plan(&upkeep->publish, state, tc_clock_now_ns(), upkeep->passed_ns, asks));
    if (!publishes(upkeep) && upkeep->merges_left > 0) {
        TC_TRY(tc_merge_plan(&upkeep->merge, state, asks));
    }
    *idle = !publishes(upkeep) && tc_range_is_empty(upkeep->merge.windows);
    return TC_OK;
}

tc_status tc_upkeep_build(tc_upkeep *upkeep, tc_salts *salts, tc_source *source, tc_draft *draft)
{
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
