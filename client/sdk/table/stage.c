#include "client/sdk/table/stage.h"

#include "client/core/write/table_draft.h"
#include "client/core/write/view_decay.h"
#include "client/sdk/change/change.h"
#include "client/sdk/home/name_cache.h"
#include "client/sdk/session/catalog_cache.h"

typedef struct {
    tc_change change;
    tc_stage_options options;
    TC_VEC(tc_stage_change *) streams;
} container_change;

static bool applies(tc_stage_change *change, const tc_state *state)
{
    change->found = tc_state_stage_of(state, change->at.resident, change->name);
    if (change->from == TC_SETTLED ? change->found != TC_SETTLED
                                   : change->found != TC_LEAVING && change->found != TC_MOVED) {
        return false;
    }
    return (!change->only_if_leaving || change->found == TC_LEAVING) &&
           (change->from == TC_SETTLED ||
            TC_SAME(tc_state_resident(state, change->at.resident).move->id, change->to.id)) &&
           (change->definition_number == 0 ||
            change->definition_number == state->definition->envelope.number) &&
           (change->dead_at_ns == 0 ||
            tc_view_decay_is_dead(state, change->at.resident, change->dead_at_ns));
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    container_change *c = (container_change *)change;
    if (tc_state_exists(state) && state->definition->access != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only its owner can delete a stream");
    }
    *idle = true;
    TC_EACH (each, &c->streams) {
        (*each)->is_applied = applies(*each, state);
        *idle &= !(*each)->is_applied;
        bool needs_contents = (*each)->to.stage != TC_DELETED || change->job.stream->is_table;
        if (tc_state_is_broken(state) && needs_contents) {
            return tc_stream_refuse_broken(state->breakage->why);
        }
    }
    return TC_OK;
}

static tc_status define_again(const tc_move *move, tc_draft *draft)
{
    const tc_definition *definition = draft->base->definition;
    tc_stream_config config;
    tc_status status = tc_stream_config_copy(&definition->config, &config);
    config.move = *move;
    config.format = TC_STREAM_FORMAT_2;
    TC_THEN(status, tc_draft_define(draft, definition->name, &config));
    tc_stream_config_free(&config);
    return status;
}

static tc_status change_residents(const container_change *c, tc_residents *residents,
                                  tc_draft *draft)
{
    bool leaves = false, has_any = false;
    TC_TRY(tc_table_draft_copy_residents(draft, residents));
    TC_EACH (each, &c->streams) {
        const tc_stage_change *change = *each;
        if (change->is_applied && change->at.resident < residents->count) {
            residents->items[change->at.resident] = change->to.stage == TC_DELETED
                                                        ? tc_deleted_resident
                                                        : (tc_resident){change->name, &change->to};
            leaves |= change->to.stage == TC_LEAVING;
        }
    }
    TC_EACH (resident, residents) {
        has_any |= tc_resident_stage(resident) != TC_DELETED;
    }
    if (!has_any) {
        return tc_draft_define(draft, TC_TABLE_NAME, NULL);
    }
    /* A stream may lose its readers once it has left. A recovery tells from the definition that a
     * backup would let them back in. */
    if (leaves && draft->base->definition->config.grants.count > 0) {
        TC_TRY(define_again(&draft->base->definition->config.move, draft));
    }
    return tc_table_draft_set_residents(draft, draft->base->annex->revision, residents);
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const container_change *c = (container_change *)change;
    draft->commit.unless_backup_runs = c->options.unless_backup_runs;
    draft->commit.reclaim = c->options.reclaim;
    if (!tc_state_is_table(draft->base)) {
        const tc_move *to = &c->streams.items[0]->to;
        return to->stage == TC_DELETED ? tc_draft_define(draft, draft->base->definition->name, NULL)
                                       : define_again(to, draft);
    }
    tc_residents residents = {0};
    tc_status status = change_residents(c, &residents, draft);
    TC_VEC_FREE(&residents);
    return status;
}

typedef TC_VEC(container_change) container_changes;

static tc_status group(tc_stage_changes *changes, tc_stage_options options,
                       container_changes *containers)
{
    static const tc_change_type type = {plan, build, tc_change_settle_once, true, TC_BROKEN_ACCEPT};
    tc_map ids = {0};

    tc_status status = TC_OK;
    TC_EACH (each, changes) {
        size_t number = 0;
        each->is_applied = false;
        if (TC_THEN(status, tc_map_add(&ids, TC_BYTES_OF(each->at.container->id), &number)) ==
                TC_OK &&
            number == containers->count) {
            status = TC_PUSH(containers, (container_change){.options = options});
        }
        if (status == TC_OK && number < containers->count) {
            status = TC_PUSH(&containers->items[number].streams, each);
        }
    }
    for (size_t i = 0; i < containers->count && status == TC_OK; i++) {
        tc_change_init(&containers->items[i].change, &type,
                       containers->items[i].streams.items[0]->at.container, true);
    }
    tc_map_free(&ids);
    return status;
}

tc_status tc_stage_changes_run(tc_client *client, tc_stage_changes *changes,
                               tc_stage_options options)
{
    container_changes containers = {0};
    TC_VEC(tc_change *) running = {0};
    tc_status status = group(changes, options, &containers);
    TC_EACH (c, &containers) {
        TC_THEN(status, TC_PUSH(&running, &c->change));
    }
    tc_status unstarted = status;
    tc_attempt attempt = tc_attempt_begin(client, 0);
    TC_THEN(status, tc_changes_run(&attempt, running.items, running.count));
    TC_EACH (c, &containers) {
        bool deletes = false;
        TC_EACH (each, &c->streams) {
            (*each)->failure = unstarted != TC_OK ? unstarted : c->change.failure;
            (*each)->is_applied &= (*each)->failure == TC_OK;
            deletes |= (*each)->is_applied && (*each)->to.stage == TC_DELETED;
        }
        if (deletes && c->change.job.stream->is_table) {
            tc_name_cache_drop(tc_anchor_store_home(client->anchors), &c->change.job.stream->id);
        }
        TC_VEC_FREE(&c->streams);
    }
    TC_VEC_FREE(&containers);
    TC_VEC_FREE(&running);
    return status;
}
