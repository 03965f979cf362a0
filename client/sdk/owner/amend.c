#include "client/sdk/owner/amend.h"

#include "client/core/write/table_layout.h"
#include "client/core/write/view.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/table/batch.h"
#include "client/sdk/table/move.h"

/* ---- One container's commit ---- */

typedef struct {
    tc_one_off_change one_off;
    const tc_amending *amending;
    const tc_batch_group *group;
    tc_buf why;
} amendment_change;

static tc_status check_owner(const tc_state *state)
{
    return state->definition->access == TC_ACCESS_OWNER
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may do that");
}

static tc_status check_stages(const tc_batch_group *group, const tc_state *state)
{
    TC_EACH (each, &group->streams) {
        TC_TRY(tc_stream_check_stage(each->stream, state, each->resident, true));
    }
    return TC_OK;
}

/* Whether the group is all of a table's streams. A new reader must not learn former names either.
 */
static bool fills_table(const tc_batch_group *group, const tc_state *state, tc_amend_scope scope)
{
    bool is_amended[TC_MAX_RESIDENTS] = {0},
         fills = scope == TC_AMEND_TABLES ||
                 (scope != TC_AMEND_ALONE && !(state->annex->revision & TC_REVISION_RENAMED));
    TC_EACH (each, &group->streams) {
        is_amended[each->resident] = true;
    }
    for (size_t i = 0; i < state->annex->residents.count; i++) {
        tc_move_stage stage = tc_resident_stage(&state->annex->residents.items[i]);
        fills &= is_amended[i] ||
                 (scope == TC_AMEND_TABLES && (stage == TC_DELETED || stage == TC_MOVED));
    }
    return fills;
}

static tc_status plan(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)asks;
    const amendment_change *a = (amendment_change *)one_off;
    TC_TRY(check_owner(state));
    TC_TRY(check_stages(a->group, state));
    return !tc_state_is_table(state) || fills_table(a->group, state, a->amending->scope)
               ? TC_OK
               : TC_FAIL(TC_ERR_CONFLICT, "the table has gained a stream");
}

static tc_status build(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    const tc_amending *amending = ((amendment_change *)one_off)->amending;
    const tc_state *base = draft->base;
    tc_stream_config config;
    bool changed = false;
    tc_status status = tc_stream_config_copy(&base->definition->config, &config);
    TC_THEN(status, amending->amend(amending->context, base, &draft->arena, &config, &changed));
    if (status == TC_OK && tc_state_is_table(base) &&
        !tc_table_layout_allows(&config, tc_state_grid(base, TC_BASE_SERIES)->period)) {
        status = TC_FAIL(TC_ERR_CONFLICT, "the table's settings have changed");
    }
    if (changed) {
        TC_THEN(status, tc_draft_define(draft, base->definition->name, &config));
    }
    one_off->tags_all |= config.format > tc_state_format(base);
    tc_stream_config_free(&config);
    return status == TC_OK && !amending->is_forced ? tc_view_fill_new(draft) : status;
}

static tc_status plan_forced(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    *idle = false;
    return plan((tc_one_off_change *)change, state, asks);
}

static tc_status build_forced(tc_change *change, tc_source *source, tc_draft *draft)
{
    return build((tc_one_off_change *)change, source, draft);
}

static void begin(amendment_change *a, const tc_amending *amending, const tc_batch_group *group)
{
    static const tc_change_type forced[] = {
        {plan_forced, build_forced, tc_change_settle_once, false, TC_BROKEN_FAIL},
        {plan_forced, build_forced, tc_change_settle_once, false, TC_BROKEN_REPAIR},
    };
    *a = (amendment_change){
        {.plan = plan, .build = build, .tags_all = amending->tags_all}, amending, .group = group};
    tc_one_off_change_init(&a->one_off, group->container);
    if (amending->is_forced) {
        /* A server can make any stream look broken, so going back must not take the caller by
         * surprise. */
        tc_change_init(&a->one_off.change, &forced[tc_stream_check(group->container) != TC_OK],
                       group->container, true);
    }
    a->one_off.change.why = &a->why;
}

/* ---- Streams in tables ---- */

/* Gives the window that the amended streams need, unless nothing would change. */
static tc_status try_on_table(const tc_amending *amending, const tc_state *state, bool *changed,
                              tc_period *window)
{
    tc_stream_config config;
    tc_arena arena = {0};
    tc_period present = tc_state_grid(state, TC_BASE_SERIES)->period;
    tc_status status = tc_stream_config_copy(&state->definition->config, &config);
    TC_THEN(status, amending->amend(amending->context, state, &arena, &config, changed));
    if (status == TC_OK) {
        *window = tc_table_layout_window(&config, tc_period_nominal_ns(present));
        *window = tc_table_layout_allows(&config, present) ? present
                  : tc_period_equal(tc_move_window(state, *window), *window)
                      ? *window
                      : config.nominal_window;
    }
    tc_stream_config_free(&config);
    tc_arena_free(&arena);
    return status;
}

static tc_status move_out(const tc_batch_group *group, const tc_state *state, tc_move to,
                          bool is_last)
{
    tc_stage_changes moves = {0};
    tc_status status = TC_OK;
    TC_EACH (each, &group->streams) {
        TC_THEN(status, TC_PUSH(&moves, (tc_stage_change){
                                            {group->container, each->resident},
                                            tc_state_resident(state, each->resident).name,
                                            .definition_number = state->definition->envelope.number,
                                            .to = to}));
    }
    /* A compaction for each table would rewrite the store as often. */
    TC_THEN(status, tc_moves_run(group->container->client, &moves, is_last));
    TC_VEC_FREE(&moves);
    return status == TC_OK ? TC_FAIL(TC_ERR_CONFLICT, "the streams have moved") : status;
}

/* TC_ERR_CONFLICT once the streams are somewhere else. Clears `changed` if there is nothing to do.
 */
static tc_status prepare_table(const tc_amending *amending, const tc_batch_group *group,
                               const tc_state *state, bool is_last, bool *changed)
{
    tc_period window = {0};
    TC_TRY(check_stages(group, state));
    TC_TRY(check_owner(state));
    *changed = amending->scope == TC_AMEND_ALONE;
    if (!*changed) {
        TC_TRY(try_on_table(amending, state, changed, &window));
    }
    if (!*changed || (fills_table(group, state, amending->scope) &&
                      tc_period_equal(window, tc_state_grid(state, TC_BASE_SERIES)->period))) {
        return TC_OK;
    }
    bool goes_alone =
        amending->scope == TC_AMEND_ALONE || group->streams.count < TC_FEWEST_TABLE_STREAMS;
    tc_status status =
        move_out(group, state, goes_alone ? (tc_move){0} : tc_move_to_table(window), is_last);
    return amending->is_forced && status != TC_ERR_CONFLICT && status != TC_ERR_UNAVAILABLE
               ? TC_FAIL(status,
                         "the grant is still in force, since the stream could not leave its table: "
                         "%s. Revoking on all of the reader's streams at once needs no move",
                         tc_last_error())
               : status;
}

static tc_status prepare(const tc_amending *amending, const tc_batch_group *group, bool is_last,
                         bool *changed)
{
    *changed = true;
    if (!group->container->is_table) {
        return TC_OK;
    }
    if (group->container->own) {
        TC_TRY(tc_jobs_read_heads(group->container->client, &group->container, 1));
    }
    tc_state *state = tc_container_state(group->container);
    tc_status status = prepare_table(amending, group, state, is_last, changed);
    tc_state_release(state);
    return status;
}

static tc_status amend_round(void *context, tc_batch_round *round)
{
    const tc_amending *amending = context;
    amendment_change *each = NULL;
    tc_change **changes = NULL;
    size_t count = 0;
    tc_status status = TC_NEW(each, round->groups.count);
    TC_THEN(status, TC_NEW(changes, round->groups.count));
    for (size_t i = 0; i < round->groups.count && status == TC_OK; i++) {
        const tc_batch_group *group = &round->groups.items[i];
        bool changed;
        tc_status prepared = prepare(amending, group, i + 1 == round->groups.count, &changed);
        if (prepared == TC_OK && changed) {
            begin(&each[count], amending, group);
            changes[count] = &each[count].one_off.change;
            count++;
        } else if (prepared == TC_ERR_UNAVAILABLE) {
            status = prepared;
        } else {
            tc_batch_group_set(round, group, prepared);
        }
    }
    tc_attempt attempt = tc_attempt_begin(round->client, 0);
    if (status == TC_OK) {
        (void)!tc_changes_run(&attempt, changes, count); /* each keeps its own failure */
    }
    for (size_t i = 0; i < count; i++) {
        if (status == TC_OK) {
            tc_batch_group_set(round, each[i].group, tc_change_outcome(changes[i]));
        }
        tc_maintenance_free(&each[i].one_off.maintenance);
        tc_buf_free(&each[i].why);
    }
    free(each);
    free((void *)changes);
    return status;
}

tc_status tc_streams_amend(tc_outcomes *outcomes, const tc_amending *amending)
{
    return tc_batch_continue(outcomes, amend_round, (void *)amending);
}

tc_status tc_streams_amend_all(tc_stream *const *streams, size_t count, const tc_amending *amending,
                               tc_outcome_visitor *visit, void *context)
{
    return tc_batch_run(streams, count, amend_round, (void *)amending, visit, context);
}

tc_status tc_stream_amend(tc_stream *stream, tc_amendment *amend, void *context)
{
    return tc_streams_amend_all(&stream, 1, &(tc_amending){amend, .context = context}, NULL, NULL);
}

static tc_status leave_table(void *context, const tc_batch_group *group)
{
    (void)context;
    return prepare(&(tc_amending){.scope = TC_AMEND_ALONE}, group, true, &(bool){false});
}

tc_status tc_stream_stand_alone(tc_stream *stream)
{
    return tc_batch_run_each(&stream, 1, leave_table, NULL, NULL, NULL);
}
