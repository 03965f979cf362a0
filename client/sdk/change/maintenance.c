#include "client/sdk/change/maintenance.h"

/* Each write splits at most a few runs, so a few merges after each keep up. */
enum {
    MERGES_AT_A_TIME = 4
};

void tc_maintenance_begin(tc_maintenance *maintenance, int64_t passed_ns)
{
    maintenance->passed_ns = passed_ns;
    maintenance->merges_left = MERGES_AT_A_TIME;
}

void tc_maintenance_free(tc_maintenance *maintenance)
{
    tc_publish_free(&maintenance->publish);
}

static bool publishes(const tc_maintenance *maintenance)
{
    return maintenance->publish.buckets.count > 0;
}

tc_status tc_maintenance_plan(tc_maintenance *maintenance, const tc_state *state, tc_asks *asks,
                              bool *idle)
{
    maintenance->merge = (tc_merge){0};
    maintenance->tagging = (tc_tagging){0};
    TC_TRY(tc_publish_plan(&maintenance->publish, state, tc_clock_now_ns(), maintenance->passed_ns,
                           asks));
    if (!publishes(maintenance) && maintenance->merges_left > 0) {
        TC_TRY(tc_merge_plan(&maintenance->merge, state, asks));
        if (tc_range_is_empty(maintenance->merge.windows)) {
            TC_TRY(tc_tagging_plan(&maintenance->tagging, state, asks));
        }
    }
    *idle = !publishes(maintenance) && tc_range_is_empty(maintenance->merge.windows) &&
            tc_range_is_empty(maintenance->tagging.windows);
    return TC_OK;
}

tc_status tc_maintenance_build(tc_maintenance *maintenance, tc_salts *salts, tc_source *source,
                               tc_draft *draft)
{
    if (!tc_range_is_empty(maintenance->tagging.windows)) {
        return tc_tagging_build(&maintenance->tagging, source, draft);
    }
    return publishes(maintenance) ? tc_publish_build(&maintenance->publish, salts, source, draft)
                                  : tc_merge_build(&maintenance->merge, source, draft);
}

void tc_maintenance_settle(tc_maintenance *maintenance, bool stored)
{
    /* A merge is not worth a second race. */
    if (!publishes(maintenance) && maintenance->merges_left > 0) {
        maintenance->merges_left = stored ? maintenance->merges_left - 1 : 0;
    }
}

static tc_status plan_one_off(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_one_off_change *one_off = (tc_one_off_change *)change;
    if (one_off->committed) {
        return tc_maintenance_plan(&one_off->maintenance, state, asks, idle);
    }
    return one_off->plan != NULL ? one_off->plan(one_off, state, asks) : TC_OK;
}

static tc_status build_one_off(tc_change *change, tc_source *source, tc_draft *draft)
{
    tc_one_off_change *one_off = (tc_one_off_change *)change;
    return one_off->committed
               ? tc_maintenance_build(&one_off->maintenance, &one_off->salts, source, draft)
               : one_off->build(one_off, source, draft);
}

static void settle_one_off(tc_change *change, bool stored)
{
    tc_one_off_change *one_off = (tc_one_off_change *)change;
    if (one_off->committed) {
        tc_maintenance_settle(&one_off->maintenance, stored);
        one_off->maintenance.merges_left =
            one_off->tags_all ? MERGES_AT_A_TIME : one_off->maintenance.merges_left;
    }
    one_off->committed = one_off->committed || stored;
    if (!stored) {
        one_off->salts = (tc_salts){0};
    }
}

void tc_one_off_change_init(tc_one_off_change *one_off, tc_stream *stream)
{
    static const tc_change_type type = {plan_one_off, build_one_off, settle_one_off, false,
                                        TC_BROKEN_FAIL};
    tc_maintenance_begin(&one_off->maintenance, TC_TIME_MIN);
    tc_change_init(&one_off->change, &type, stream, true);
}

tc_status tc_one_off_change_run(tc_one_off_change *one_off, tc_stream *stream)
{
    tc_one_off_change_init(one_off, stream);
    tc_status status = tc_change_run(&one_off->change);
    tc_maintenance_free(&one_off->maintenance);
    return status;
}

tc_status tc_one_off_build_nothing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)one_off, (void)source, (void)draft;
    return TC_OK;
}

tc_status tc_maintenance_run(tc_stream *container)
{
    tc_one_off_change one_off = {.build = tc_one_off_build_nothing, .tags_all = true};
    return tc_one_off_change_run(&one_off, container);
}
