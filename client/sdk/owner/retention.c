/* retention: setting streams' retention policies, and applying them. */
#include "base/clock.h"
#include "client/core/stream/timed_writer.h"
#include "client/core/write/decay.h"
#include "client/core/write/policy.h"
#include "client/core/write/view_decay.h"
#include "client/core/write/write.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/table/batch.h"
#include "client/sdk/table/move.h"

static tc_status set_policy(void *change, const tc_state *state, tc_arena *arena,
                            tc_stream_config *config, bool *changed)
{
    (void)state, (void)arena;
    return tc_policy_apply(change, false, config, changed);
}

tc_status tc_stream_change_retention_many(tc_stream *const *streams, size_t count,
                                          const char *points, const char *windows,
                                          const char *views, tc_outcome_visitor *visit,
                                          void *context)
{
    tc_policy_change change = {{points, windows, views}};
    TC_TRY(tc_policy_check(&change));
    return tc_streams_amend_all(streams, count,
                                &(tc_amending){set_policy, &change, .scope = TC_AMEND_TABLES},
                                visit, context);
}

tc_status tc_stream_set_retention(tc_stream *stream, const char *points, const char *windows)
{
    return tc_stream_change_retention_many(&stream, 1, points != NULL ? points : "",
                                           windows != NULL ? windows : "", NULL, NULL, NULL);
}

tc_status tc_stream_check_retention_change(tc_stream *stream, const char *points,
                                           const char *windows, const char *views)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    tc_stream_config config = state->definition->config;
    tc_status status = state->definition->access == TC_ACCESS_OWNER
                           ? tc_policy_apply(&(tc_policy_change){{points, windows, views}}, false,
                                             &config, &(bool){false})
                           : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may do that");
    tc_state_release(state);
    return tc_stream_annotate_error(stream, status);
}

/* ---- Decay ---- */

typedef struct {
    tc_one_off_change one_off;
    const tc_batch_group *group;
    int64_t now_ns;
    tc_buf why;
} decaying;

/* A copy counts on its source staying as it is. */
static bool has_leaving_resident(const tc_state *state)
{
    bool has = false;
    for (size_t i = 0; state->annex != NULL && i < state->annex->residents.count; i++) {
        has |= tc_resident_stage(&state->annex->residents.items[i]) == TC_LEAVING;
    }
    return has;
}

static int64_t windows_due(const decaying *d, const tc_state *state)
{
    return tc_grid_cell(tc_state_grid(state, TC_BASE_SERIES),
                        tc_decay_points_due(state, d->now_ns));
}

static tc_status plan_step(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)asks;
    const decaying *d = (decaying *)one_off;
    one_off->maintenance.passed_ns = tc_decay_points_due(state, d->now_ns);
    TC_EACH (each, &d->group->streams) {
        TC_TRY(tc_stream_check_stage(each->stream, state, each->resident, true));
    }
    return has_leaving_resident(state) ? TC_FAIL(TC_ERR_CONFLICT, "a stream is leaving the table")
                                       : TC_OK;
}

/* What is about to decay can never be written again, so it is closed and published first. */
static tc_status plan_closing(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    TC_TRY(tc_timed_check_change(state, TC_TIME_MIN));
    TC_TRY(plan_step(one_off, state, asks));
    return tc_write_plan_closing(state, windows_due((decaying *)one_off, state), asks);
}

static tc_status build_closing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    return tc_write_build_closing(windows_due((decaying *)one_off, draft->base), &one_off->salts,
                                  source, draft);
}

static tc_status build_decay(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    return tc_decay_build(((decaying *)one_off)->now_ns, draft);
}

/* The streams that have nothing else are deleted first, and may no longer be there. */
static tc_status plan_views(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)asks;
    one_off->maintenance.passed_ns = tc_decay_points_due(state, ((decaying *)one_off)->now_ns);
    return TC_OK;
}

static tc_status build_views(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    return has_leaving_resident(draft->base)
               ? TC_OK
               : tc_view_decay_build(((decaying *)one_off)->now_ns, draft);
}

static bool keeps_views_for_ever(const decaying *d)
{

    tc_state *state = tc_container_state(d->group->container);
    bool keeps = !tc_state_exists(state) || state->definition->config.keep_views.count == 0;
    tc_state_release(state);
    return keeps;
}

/* Runs one step for each container that has not failed. */
static void run_step(tc_batch_round *round, decaying *each, const tc_one_off_change *step)
{
    tc_change *changes[TC_CHANGES_PER_REQUEST];
    size_t running = 0;
    for (decaying *d = each; d < each + round->groups.count; d++) {

        if (d->one_off.change.failure == TC_OK &&
            (step->build != build_views || !keeps_views_for_ever(d))) {
            d->one_off = *step;
            tc_one_off_change_init(&d->one_off, round->groups.items[d - each].container);
            d->one_off.change.why = &d->why;
            changes[running++] = &d->one_off.change;
        }
    }
    tc_attempt attempt = tc_attempt_begin(round->client, 0);
    (void)!tc_changes_run(&attempt, changes, running); /* each keeps its own failure */
    for (size_t i = 0; i < running; i++) {
        tc_maintenance_free(&((decaying *)changes[i])->one_off.maintenance);
    }
}

/* A table's other streams have the same policy, so theirs is applied too. */
static tc_status list_dead(const decaying *d, tc_arena *names, tc_stage_changes *dead)
{
    tc_state *state = tc_container_state(d->group->container);
    bool is_own = tc_state_exists(state) && state->definition->access == TC_ACCESS_OWNER;
    size_t count = !is_own ? 0 : state->annex != NULL ? state->annex->residents.count : 1;
    tc_status status = TC_OK;
    for (uint32_t i = 0; i < count && status == TC_OK; i++) {
        tc_bytes name = tc_bytes_text(tc_state_resident(state, i).name);
        if (name.len > 0 && tc_view_decay_is_dead(state, i, d->now_ns)) {
            status = tc_arena_keep(names, &name);
            TC_THEN(status, TC_PUSH(dead, (tc_stage_change){{d->group->container, i},
                                                            (const char *)name.data,
                                                            .dead_at_ns = d->now_ns,
                                                            .to.stage = TC_DELETED}));
        }
    }
    tc_state_release(state);
    return status;
}

static tc_status delete_dead(tc_batch_round *round, const decaying *each)
{
    tc_stage_changes dead = {0};
    tc_arena names = {0};
    tc_status status = TC_OK;
    for (const decaying *d = each; d < each + round->groups.count; d++) {
        if (d->one_off.change.failure == TC_OK && !keeps_views_for_ever(d)) {
            TC_THEN(status, list_dead(d, &names, &dead));
        }
    }
    TC_THEN(status,
            tc_stage_changes_run(round->client, &dead, (tc_stage_options){.reclaim = true}));
    TC_VEC_FREE(&dead);
    tc_arena_free(&names);
    return status;
}

static void note_deleted(const tc_batch_group *group)
{
    tc_state *state = tc_container_state(group->container);
    TC_EACH (each, &group->streams) {
        each->stream->is_gone = tc_stream_stage(each->stream, state, each->resident) == TC_DELETED;
    }
    tc_state_release(state);
}

static tc_status end_decay(tc_batch_round *round, decaying *d)
{
    tc_stream *container = d->group->container;
    tc_status status =
        d->one_off.change.failure != TC_OK ? tc_change_outcome(&d->one_off.change) : TC_OK;
    if (status == TC_OK) {
        note_deleted(d->group);
    }
    if (status == TC_OK && container->is_table) {
        status = tc_erase_deleted(container, false);
    } else if (status == TC_ERR_CONFLICT && container->is_table) {
        TC_TRY(tc_moves_finish(round->client, &(tc_location){container, TC_MAX_RESIDENTS}, 1));
    }
    tc_batch_group_set(round, d->group, status);
    return TC_OK;
}

/* The server compacts once for each request, and a round's containers share each. */
static tc_status decay_round(void *context, tc_batch_round *round)
{
    (void)context;
    decaying *each;
    TC_TRY(TC_NEW(each, round->groups.count));
    int64_t now_ns = tc_clock_now_ns();
    for (size_t i = 0; i < round->groups.count; i++) {
        each[i].group = &round->groups.items[i];
        each[i].now_ns = now_ns;
    }
    run_step(round, each, &(tc_one_off_change){.plan = plan_closing, .build = build_closing});
    run_step(round, each, &(tc_one_off_change){.plan = plan_step, .build = build_decay});
    tc_status status = delete_dead(round, each);
    run_step(round, each, &(tc_one_off_change){.plan = plan_views, .build = build_views});
    for (size_t i = 0; i < round->groups.count; i++) {
        TC_THEN(status, end_decay(round, &each[i]));
        tc_buf_free(&each[i].why);
    }
    free(each);
    return status;
}

tc_status tc_stream_decay_many(tc_stream *const *streams, size_t count, tc_outcome_visitor *visit,
                               void *context)
{
    return tc_batch_run(streams, count, decay_round, NULL, visit, context);
}

tc_status tc_stream_decay(tc_stream *stream)
{
    return tc_stream_decay_many(&stream, 1, NULL, NULL);
}
