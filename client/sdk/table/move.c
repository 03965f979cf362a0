#include "client/sdk/table/move.h"

#include "base/clock.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/session/lookup.h"
#include "client/sdk/session/relocate.h"
#include "client/sdk/table/catalog_edit.h"
#include "client/sdk/table/destination.h"
#include "client/sdk/table/erasure.h"

tc_move tc_move_to_table(tc_period window)
{
    tc_move move = {TC_LEAVING, .window = window};
    tc_random(&move.id, sizeof move.id);
    tc_random(&move.tag, sizeof move.tag);
    return move;
}

tc_period tc_move_window(const tc_state *source, tc_period wanted)
{
    tc_grid grid = *tc_state_grid(source, TC_BASE_SERIES);
    tc_period present = grid.period;
    grid.period = wanted;
    bool has_bare_windows = source->decay.chunks_before > source->decay.windows_before;
    return tc_grid_is_border(&grid, tc_state_points_from(source)) &&
                   !(has_bare_windows &&
                     tc_period_nominal_ns(wanted) > tc_period_nominal_ns(present))
               ? wanted
               : present;
}

typedef struct {
    tc_copy copy;
    bool is_complete;
} one_move;

typedef struct {
    tc_client *client;
    tc_stream_refs sources; /* each once */
    tc_map source_ids, move_ids;
    TC_VEC(one_move) moves;
    tc_arena names;
    bool may_reclaim;
    tc_status refusal; /* why a move was undone */
    tc_buf why;
} moving;

/* ---- Finding the moves ---- */

static tc_status add_move(moving *m, const tc_move *move)
{
    size_t number;
    TC_TRY(tc_map_add(&m->move_ids, TC_BYTES_OF(move->id), &number));
    one_move added = {.copy.move = *move};
    added.copy.move.version = 0;
    return number == m->moves.count ? TC_PUSH(&m->moves, added) : TC_OK;
}

static uint32_t resident_count(const tc_state *state)
{
    return tc_state_exists(state) && state->annex != NULL ? (uint32_t)state->annex->residents.count
                                                          : 1;
}

static bool is_moving(const tc_resident *resident)
{
    return tc_resident_stage(resident) == TC_LEAVING || tc_resident_stage(resident) == TC_MOVED;
}

static tc_status find_moves(moving *m, const tc_location *locations, size_t count)
{
    for (size_t i = 0, number; i < count; i++) {
        TC_TRY(tc_map_add(&m->source_ids, TC_BYTES_OF(locations[i].container->id), &number));
        if (number == m->sources.count) {
            TC_TRY(tc_stream_refs_add(&m->sources, locations[i].container));
        }
    }
    tc_status status = tc_jobs_read_heads(m->client, m->sources.items, m->sources.count);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_state *state = tc_container_state(
            m->sources.items[tc_map_find(&m->source_ids, TC_BYTES_OF(locations[i].container->id))]);
        bool is_whole = locations[i].resident == TC_MAX_RESIDENTS;
        for (uint32_t at = is_whole ? 0 : locations[i].resident,
                      end = is_whole ? resident_count(state) : at + 1;
             at < end; at++) {
            tc_resident resident = tc_state_resident(state, at);
            if (is_moving(&resident)) {
                TC_THEN(status, add_move(m, resident.move));
            }
        }
        tc_state_release(state);
    }
    TC_EACH (source, &m->sources) {
        tc_state *state = tc_container_state(*source);
        for (uint32_t at = 0; at < resident_count(state) && status == TC_OK; at++) {
            tc_resident resident = tc_state_resident(state, at);
            size_t number = is_moving(&resident)
                                ? tc_map_find(&m->move_ids, TC_BYTES_OF(resident.move->id))
                                : TC_MAP_MISSING;
            if (number < m->moves.count) {
                status = tc_copy_add(&m->moves.items[number].copy, (tc_location){*source, at},
                                     resident.name, &m->names);
            }
        }
        tc_state_release(state);
    }
    return status;
}

/* ---- Steps 5 to 7 ---- */

static tc_status count_moves(void *context, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)rules;
    const moving *m = context;
    tc_status status = TC_OK;
    TC_EACH (each, &m->moves) {
        if (!each->is_complete || each->copy.streams.count == 0) {
            continue;
        }
        const tc_stream_id *tag = &each->copy.move.tag;
        tc_state *state = tc_container_state(each->copy.destination);
        if (tc_state_exists(state) && tc_state_is_table(state) &&
            tc_catalog_find_table(catalog, tag) == NULL) {
            TC_THEN(status, TC_PUSH(&catalog->tables,
                                    (tc_catalog_table){*tag, .revision = state->annex->revision}));
        }
        /* A restored catalog may lack the alias. */
        if (tc_state_exists(state) && !tc_state_is_table(state)) {
            TC_THEN(status,
                    tc_catalog_add_alias(
                        catalog,
                        &(tc_catalog_alias){
                            tc_keys_name_tag(&m->client->keys, state->definition->name), *tag}));
        }
        if (state != NULL && !each->copy.destination->is_table) {
            TC_THEN(status,
                    tc_catalog_raise_floor(
                        catalog, (tc_catalog_floor){each->copy.destination->id, state->version},
                        false));
        }
        tc_state_release(state);
        *changed = true;
    }
    TC_EACH (source, &m->sources) {
        tc_state *state = tc_container_state(*source);
        if (tc_state_exists(state) && (*source)->is_table) {
            TC_THEN(status, tc_catalog_raise_floor(
                                catalog, (tc_catalog_floor){(*source)->id, state->version}, true));
        }
        tc_state_release(state);
    }
    catalog->moves++;
    return status;
}

/* A stream that its destination lacks settles again. */
static tc_status list_endings(const moving *m, tc_stage_changes *leaving, tc_stage_changes *staying)
{
    tc_status status = TC_OK;
    TC_EACH (each, &m->moves) {
        tc_state *destination =
            each->copy.destination != NULL ? tc_container_state(each->copy.destination) : NULL;
        for (uint32_t i = 0; i < each->copy.streams.count && status == TC_OK; i++) {
            const tc_copied_stream *stream = &each->copy.streams.items[i];
            tc_state *source = tc_container_state(stream->from.container);
            bool leaves =
                each->is_complete &&
                (tc_state_stage_of(source, stream->from.resident, stream->name) != TC_LEAVING ||
                 tc_destination_find(destination, stream->name, i) < TC_MAX_RESIDENTS);
            tc_state_release(source);
            tc_stage_change change = {stream->from, stream->name, TC_LEAVING,
                                      .to = each->copy.move};
            change.to.stage = leaves ? TC_DELETED : TC_SETTLED;
            change.to.version = each->copy.version;
            change.only_if_leaving = !leaves;
            status = TC_PUSH(leaves ? leaving : staying, change);
        }
        tc_state_release(destination);
    }
    return status;
}

static tc_status let_go(const moving *m, tc_stage_changes *leaving)
{
    enum {
        WORTH_A_COMPACTION = 16
    };
    tc_status status = tc_stage_changes_run(
        m->client, leaving,
        (tc_stage_options){true, m->may_reclaim && leaving->count >= WORTH_A_COMPACTION});
    if (status != TC_ERR_INCOMPLETE) {
        return status;
    }
    TC_EACH (change, leaving) {
        change->to.stage = TC_MOVED;
        change->only_if_leaving = true;
    }
    return tc_stage_changes_run(m->client, leaving, (tc_stage_options){0});
}

static tc_status end_moves(moving *m)
{
    tc_stage_changes leaving = {0}, staying = {0};
    tc_status status = list_endings(m, &leaving, &staying);
    if (leaving.count > 0) {
        TC_THEN(status, tc_catalog_edit(m->client, count_moves, m));
        TC_THEN(status, let_go(m, &leaving));
    }
    TC_THEN(status, tc_stage_changes_run(m->client, &staying, (tc_stage_options){0}));
    TC_VEC_FREE(&leaving);
    TC_VEC_FREE(&staying);
    return status;
}

/* Whoever has since moved or deleted a destination has seen to it. */
static tc_status publish_destinations(const moving *m)
{
    TC_EACH (each, &m->moves) {
        tc_status status = each->is_complete && each->copy.streams.count > 0
                               ? tc_maintenance_run(each->copy.destination)
                               : TC_OK;
        TC_TRY(status == TC_ERR_NOT_FOUND || status == TC_ERR_CONFLICT ? TC_OK : status);
    }
    return TC_OK;
}

static tc_status finish(tc_client *client, const tc_location *locations, size_t count, bool waits,
                        bool may_reclaim)
{
    moving m = {.client = client, .may_reclaim = may_reclaim};
    tc_status status = find_moves(&m, locations, count);
    bool has_worked = !waits || (count > 0 && locations->resident == TC_MAX_RESIDENTS);
    TC_EACH (each, &m.moves) {
        if (each->copy.streams.count > 0) {
            int64_t began_ms = tc_clock_monotonic_ms();
            TC_THEN(status, tc_destination_complete(client, &each->copy, &m.names, waits,
                                                    &each->is_complete, &m.refusal, &m.why));
            /* Once the mover has been missed, there is no use in waiting for each of its moves. */
            waits &= each->copy.streams.count == 0 ||
                     tc_clock_monotonic_ms() - began_ms < client->mover_silence_ms;
        }
        has_worked |= each->copy.streams.count > 0;
    }
    TC_THEN(status, end_moves(&m));
    TC_THEN(status, publish_destinations(&m));
    TC_EACH (source, &m.sources) {
        if (has_worked && (*source)->is_table) {
            TC_THEN(status, tc_erase_deleted(*source, false));
        }
    }
    if (status == TC_OK && m.refusal != TC_OK) {
        status = TC_FAIL(m.refusal, "%s", tc_buf_text(&m.why));
    }
    TC_EACH (each, &m.moves) {
        tc_copy_free(&each->copy);
    }
    TC_VEC_FREE(&m.moves);
    tc_stream_refs_free(&m.sources);
    tc_map_free(&m.source_ids);
    tc_map_free(&m.move_ids);
    tc_arena_free(&m.names);
    tc_buf_free(&m.why);
    return status;
}

tc_status tc_moves_finish(tc_client *client, const tc_location *locations, size_t count)
{
    return finish(client, locations, count, true, false);
}

/* ---- Step 1 ---- */

/* A stream goes to its namesake, if it has one that stands alone; else to a vacant container; else
 * to a new one, for which step 5 adds an alias. */
static void choose_container(const tc_finding *finding, tc_stage_change *change)
{
    tc_move *move = &change->to;
    tc_random(&move->id, sizeof move->id);
    tc_random(&move->tag, sizeof move->tag);
    move->stage = TC_LEAVING;
    if (finding->at.container != NULL && !finding->at.container->is_table) {
        tc_state *state = tc_container_state(finding->at.container);
        move->tag = state->definition->envelope.name_tag;
        /* Its namesake has gone, so there is nothing to merge it with. */
        change->name =
            TC_SAME(finding->at.container->id, change->at.container->id) ? "" : change->name;
        tc_state_release(state);
    } else if (finding->vacant != NULL) {
        move->tag = finding->vacant_tag;
    }
}

static tc_status choose_containers(tc_client *client, tc_stage_changes *streams)
{
    tc_name_search search = {0};
    tc_status status = TC_OK;
    TC_EACH (stream, streams) {
        if (stream->to.window.count == 0) {
            TC_THEN(status, TC_PUSH(&search.names, stream->name));
        }
    }
    TC_THEN(status, tc_name_search_run(client, tc_lookup, &search));
    for (size_t i = 0, next = 0; i < streams->count && next < search.names.count && status == TC_OK;
         i++) {
        if (streams->items[i].to.window.count == 0) {
            choose_container(&search.findings[next++], &streams->items[i]);
        }
    }
    tc_name_search_free(&search);
    return status;
}

tc_status tc_moves_run(tc_client *client, tc_stage_changes *streams, bool may_reclaim)
{
    TC_VEC(tc_location) leaving = {0};
    tc_status status = choose_containers(client, streams);
    TC_THEN(status, tc_stage_changes_run(client, streams, (tc_stage_options){0}));
    TC_EACH (stream, streams) {
        if (stream->is_applied) {
            TC_THEN(status, TC_PUSH(&leaving, stream->at));
        }
    }
    TC_THEN(status, finish(client, leaving.items, leaving.count, false, may_reclaim));
    TC_VEC_FREE(&leaving);
    return status;
}

tc_status tc_streams_settle(tc_stream *const *streams, size_t count)
{
    TC_VEC(tc_location) leaving = {0};
    tc_status status = tc_streams_relocate(streams, count);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_location at = tc_stream_locate(streams[i]);
        tc_state *state = tc_container_state(at.container);
        bool is_leaving = streams[i]->follows_name &&
                          tc_stream_stage(streams[i], state, at.resident) == TC_LEAVING;
        tc_state_release(state);
        if (!is_leaving || TC_THEN(status, TC_PUSH(&leaving, at)) != TC_OK) {
            tc_stream_close(at.container);
        }
    }
    if (leaving.count > 0) {
        TC_THEN(status, tc_moves_finish(streams[0]->client, leaving.items, leaving.count));
        TC_THEN(status, tc_streams_relocate(streams, count));
    }
    TC_EACH (at, &leaving) {
        tc_stream_close(at->container);
    }
    TC_VEC_FREE(&leaving);
    return status;
}
