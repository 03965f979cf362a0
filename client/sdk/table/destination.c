#include "client/sdk/table/destination.h"

#include "base/clock.h"
#include "client/core/write/table_draft.h"
#include "client/core/write/table_layout.h"
#include "client/sdk/session/lookup.h"
#include "client/sdk/table/catalog_edit.h"
#include "client/sdk/table/revision.h"
#include "client/sdk/table/stage.h"

enum {

    POLL_MS = 20
};

tc_status tc_copy_add(tc_copy *copy, tc_location from, const char *name, tc_arena *names)
{
    tc_bytes kept = tc_bytes_text(name);
    TC_TRY(tc_arena_keep(names, &kept));
    TC_TRY(TC_PUSH(&copy->streams, (tc_copied_stream){from, .name = (const char *)kept.data}));
    tc_stream_retain(from.container);
    return TC_OK;
}

static void drop_streams(tc_copy *copy)
{
    TC_EACH (stream, &copy->streams) {
        tc_stream_close(stream->from.container);
    }
    TC_VEC_FREE(&copy->streams);
}

void tc_copy_free(tc_copy *copy)
{
    drop_streams(copy);
    tc_streams_close(&copy->destination, 1);
}

uint32_t tc_destination_find(const tc_state *destination, const char *name, uint32_t hint)
{
    uint32_t count = !tc_state_exists(destination) ? 0
                     : destination->annex != NULL  ? (uint32_t)destination->annex->residents.count
                                                   : 1;
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(tc_state_resident(destination, (hint + i) % count).name, name) == 0) {
            return (hint + i) % count;
        }
    }
    return TC_MAX_RESIDENTS;
}

static bool goes_to_table(const tc_copy *copy)
{
    return copy->move.window.count > 0;
}

/* ---- Reading where the move stands ---- */

/* Keeps the streams that are in the move, and gives the greatest version at which one has let go.
 */
static tc_status read_sources(tc_copy *copy, size_t *leaving, uint64_t *complete_at)
{
    tc_stream_refs containers = {0};
    tc_status status = TC_OK;
    TC_EACH (stream, &copy->streams) {
        if (containers.count == 0 ||
            containers.items[containers.count - 1] != stream->from.container) {
            TC_THEN(status, tc_stream_refs_add(&containers, stream->from.container));
        }
    }
    TC_THEN(status,
            tc_jobs_read_heads(copy->destination->client, containers.items, containers.count));
    tc_stream_refs_free(&containers);
    TC_TRY(status);
    size_t kept = 0;
    *leaving = *complete_at = 0;
    TC_EACH (stream, &copy->streams) {
        tc_state *state = tc_container_state(stream->from.container);
        tc_move_stage stage = tc_state_stage_of(state, stream->from.resident, stream->name);
        const tc_move *move = tc_state_resident(state, stream->from.resident).move;
        if ((stage == TC_LEAVING || stage == TC_MOVED) && TC_SAME(move->id, copy->move.id)) {
            *leaving += stage == TC_LEAVING;
            *complete_at = TC_MAX(*complete_at, move->version);
            copy->streams.items[kept++] = *stream;
        } else {
            tc_stream_close(stream->from.container);
        }
        tc_state_release(state);
    }
    copy->streams.count = kept;
    return TC_OK;
}

/* Streams that stand alone do not know of each other, but their table names them all. */
static tc_status add_other_sources(tc_copy *copy, const tc_state *destination, tc_arena *kept)
{
    const tc_residents *residents = &destination->annex->residents;
    const char *names[TC_MAX_RESIDENTS];
    bool is_known[TC_MAX_RESIDENTS + 1] = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < copy->streams.count; i++) {
        is_known[tc_destination_find(destination, copy->streams.items[i].name, i)] = true;
    }
    for (size_t i = 0; i < residents->count; i++) {
        if (!is_known[i] && residents->items[i].name[0] != '\0') {
            names[count++] = residents->items[i].name;
        }
    }
    if (count == 0 || copy->streams.count == 0 || copy->streams.items[0].from.container->is_table) {
        return TC_OK;
    }
    tc_finding *findings;
    tc_catalog_view view = {0};
    TC_TRY(TC_NEW(findings, count));
    tc_status status = tc_lookup(copy->destination->client, names, count, findings, &view);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_location at = findings[i].at.container != NULL ? findings[i].at : findings[i].other;
        if (at.container != NULL && !at.container->is_table) {
            status = tc_copy_add(copy, at, names[i], kept);
        }
    }
    tc_findings_clear(findings, count);
    free(findings);
    tc_catalog_view_free(&view);
    return status;
}

static bool is_arriving(const tc_state *state)
{
    return tc_state_exists(state) && state->definition->config.move.stage == TC_ARRIVING;
}

/* Returns once the destination has arrived, or has stopped changing. */
static tc_status wait_for_mover(tc_copy *copy)
{
    uint64_t version = 0;
    size_t leaving = 1;
    for (int64_t since_ms = tc_clock_monotonic_ms();
         leaving > 0 &&
         tc_clock_monotonic_ms() - since_ms < copy->destination->client->mover_silence_ms;) {
        tc_clock_sleep_ms(POLL_MS);
        TC_TRY(tc_jobs_read_heads(copy->destination->client, &copy->destination, 1));
        tc_state *state = tc_container_state(copy->destination), *source;
        since_ms = state != NULL && state->version != version ? tc_clock_monotonic_ms() : since_ms;
        version = state != NULL ? state->version : 0;
        tc_state_release(state);
        const tc_copied_stream *first = &copy->streams.items[0];
        TC_TRY(tc_jobs_read_heads(copy->destination->client, &first->from.container, 1));
        source = tc_container_state(first->from.container);
        leaving = tc_state_stage_of(source, first->from.resident, first->name) == TC_LEAVING;
        tc_state_release(source);
    }
    return TC_OK;
}

/* ---- Commits to the destination ---- */

typedef struct {
    tc_guarded_change guarded;
    tc_copy *copy;
} destination_change;

static tc_status commit(tc_copy *copy,
                        tc_status (*build)(tc_guarded_change *, tc_source *, tc_draft *))
{
    destination_change change = {{.build = build, .version = &copy->version}, copy};
    return tc_guarded_change_run(&change.guarded, copy->destination);
}

static tc_status add_columns(const tc_copy *copy, tc_draft *draft)
{
    tc_status status = TC_OK;
    TC_EACH (stream, &copy->streams) {
        tc_state *source = tc_container_state(stream->from.container);
        tc_column_list columns = tc_resident_columns(source, stream->from.resident);
        TC_EACH (column, &columns) {
            const char *unit = tc_columns_unit(source->columns, *column);
            size_t added = 0;
            TC_THEN(status, tc_draft_resident_column(
                                draft, stream->to, tc_state_column_name(source, *column),
                                tc_column_set_has(&source->columns->booleans, *column), &added));
            TC_THEN(status, tc_draft_set_unit(draft, added, unit[0] != '\0' ? unit : NULL));
        }
        tc_state_release(source);
    }
    return status;
}

/* It has no grants yet, so no reader can be shown a part of the data as if it were all. */
static tc_status define(const tc_copy *copy, const tc_state *source, tc_stream_config *config,
                        tc_draft *draft)
{
    if (!tc_state_exists(source)) {
        return TC_FAIL(TC_ERR_CONFLICT, "another writer has finished the move");
    }
    TC_TRY(tc_table_layout_settings(&source->definition->config, config));
    config->grants.count = 0;
    config->move = copy->move;
    config->move.stage = TC_ARRIVING;
    if (goes_to_table(copy)) {
        tc_table_layout_apply(copy->move.window, config);
        return tc_hidden_stream_define(draft, TC_KIND_TABLE, &copy->move.tag, config);
    }
    tc_block *nonce;
    TC_TRY(TC_ARENA_NEW(&draft->arena, nonce, 1));
    tc_random(nonce, sizeof *nonce);
    config->name = tc_bytes_text(copy->streams.items[0].name);
    config->nonces = TC_BYTES_OF(*nonce);
    config->tag = copy->move.tag;
    return tc_draft_define(draft, copy->streams.items[0].name, config);
}

static tc_status build_creation(tc_guarded_change *guarded, tc_source *unused, tc_draft *draft)
{
    (void)unused;
    tc_copy *copy = ((destination_change *)guarded)->copy;
    tc_state *source = tc_container_state(copy->streams.items[0].from.container);
    tc_stream_config config = {0};
    tc_residents residents = {0};
    tc_status status = define(copy, source, &config, draft);
    TC_EACH (stream, &copy->streams) {
        stream->to = (uint32_t)residents.count;
        TC_THEN(status, TC_PUSH(&residents, (tc_resident){.name = stream->name}));
    }
    if (goes_to_table(copy)) {
        TC_THEN(status, tc_table_draft_set_residents(draft, tc_revision_draw(), &residents));
    }
    TC_THEN(status, add_columns(copy, draft));
    TC_VEC_FREE(&residents);
    tc_stream_config_free(&config);
    tc_state_release(source);
    return status;
}

static bool has_text(const tc_copy *copy)
{
    bool has = false;
    TC_EACH (stream, &copy->streams) {
        tc_state *source = tc_container_state(stream->from.container);
        has |= tc_resident_number_columns(source, stream->from.resident).count <
               tc_resident_columns(source, stream->from.resident).count;
        tc_state_release(source);
    }
    return has;
}

/* A namesake that release 0.1.0 has made needs format 2 to take in text. */
static tc_status build_columns(tc_guarded_change *guarded, tc_source *unused, tc_draft *draft)
{
    (void)unused;
    const tc_copy *copy = ((destination_change *)guarded)->copy;
    const tc_definition *definition = draft->base->definition;
    tc_status status = TC_OK;
    if (definition->config.format < TC_STREAM_FORMAT_2 && has_text(copy)) {
        tc_stream_config config;
        status = tc_stream_config_copy(&definition->config, &config);
        config.format = TC_STREAM_FORMAT_2;
        TC_THEN(status, tc_draft_define(draft, definition->name, &config));
        tc_stream_config_free(&config);
    }
    return TC_THEN(status, add_columns(copy, draft));
}

static tc_status build_tombstone(tc_guarded_change *guarded, tc_source *unused, tc_draft *draft)
{
    (void)guarded, (void)unused;
    return tc_draft_define(draft, draft->base->definition->name, NULL);
}

/* A restored backup can leave a resident whose source was not leaving yet. */
static tc_status drop_other_residents(const tc_copy *copy, tc_draft *draft)
{
    tc_residents residents = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < draft->base->annex->residents.count; i++) {
        TC_THEN(status, TC_PUSH(&residents, tc_deleted_resident));
    }
    TC_EACH (stream, &copy->streams) {
        if (stream->to < residents.count) {
            residents.items[stream->to] = (tc_resident){.name = stream->name};
        }
    }
    TC_THEN(status, tc_table_draft_set_residents(draft, draft->base->annex->revision, &residents));
    TC_VEC_FREE(&residents);
    return status;
}

static tc_status build_arrival(tc_guarded_change *guarded, tc_source *unused, tc_draft *draft)
{
    (void)unused;
    const tc_copy *copy = ((destination_change *)guarded)->copy;
    const tc_definition *definition = draft->base->definition;
    /* This fails unless the sources are leaving, by the handles that are then used for their
     * grants. */
    tc_state *source = tc_container_state(copy->streams.items[0].from.container);
    tc_stream_config config = {0};
    tc_status status = tc_copy_marks(copy, draft);
    if (status == TC_OK && is_arriving(draft->base)) {
        status = tc_stream_config_copy(&definition->config, &config);
        config.move = (tc_move){0};
        TC_EACH (grant, &source->definition->config.grants) {
            TC_THEN(status, TC_PUSH(&config.grants, *grant));
        }
        if (goes_to_table(copy) && copy->streams.count < draft->base->annex->residents.count) {
            TC_THEN(status, drop_other_residents(copy, draft));
        }
        TC_THEN(status, tc_draft_define(draft, definition->name, &config));
    }
    tc_stream_config_free(&config);
    tc_state_release(source);
    return status;
}

/* ---- The steps ---- */

static tc_status change_stages(tc_copy *copy, tc_move_stage stage, bool only_unlisted)
{
    tc_stage_changes changes = {0};
    tc_move to = copy->move;
    to.stage = stage;
    tc_status status = TC_OK;
    TC_EACH (stream, &copy->streams) {
        if (!only_unlisted || stream->to == TC_MAX_RESIDENTS) {
            TC_THEN(status, TC_PUSH(&changes,
                                    (tc_stage_change){stream->from, stream->name, TC_LEAVING,
                                                      .only_if_leaving = only_unlisted, .to = to}));
        }
    }
    bool any = changes.count > 0;
    TC_THEN(status,
            tc_stage_changes_run(copy->destination->client, &changes, (tc_stage_options){0}));
    TC_VEC_FREE(&changes);
    return status == TC_OK && any ? TC_FAIL(TC_ERR_CONFLICT, "the move has to be looked at again")
                                  : status;
}

/* The streams that the destination was made without stay where they are. */
static tc_status fill(tc_copy *copy, const tc_state *destination)
{
    for (uint32_t i = 0; i < copy->streams.count; i++) {
        copy->streams.items[i].to =
            tc_destination_find(destination, copy->streams.items[i].name, i);
    }
    TC_TRY(change_stages(copy, TC_SETTLED, true));
    TC_TRY(commit(copy, build_columns));
    TC_TRY(tc_copy_data(copy));
    return commit(copy, build_arrival);
}

static tc_status advance(tc_copy *copy, const tc_state *destination, tc_arena *names,
                         bool *is_complete)
{
    size_t leaving;
    uint64_t complete_at;
    if (goes_to_table(copy) && tc_state_exists(destination)) {
        TC_TRY(add_other_sources(copy, destination, names));
    }
    TC_TRY(read_sources(copy, &leaving, &complete_at));
    if (copy->version < complete_at ||
        (complete_at > 0 && is_arriving(destination) &&
         TC_SAME(destination->definition->config.move.id, copy->move.id))) {
        return change_stages(copy, TC_LEAVING, false); /* a backup was restored */
    }
    *is_complete = complete_at > 0;
    if (leaving == 0 || *is_complete) {
        return TC_OK;
    }
    if (is_arriving(destination) &&
        !TC_SAME(destination->definition->config.move.id, copy->move.id)) {
        TC_TRY(commit(copy, build_tombstone)); /* what an abandoned move has left */
        return TC_FAIL(TC_ERR_CONFLICT, "the move has to be looked at again");
    }
    if (destination == NULL || (!tc_state_exists(destination) && !goes_to_table(copy))) {
        TC_TRY(commit(copy, build_creation));
        tc_state *made = tc_container_state(copy->destination);
        tc_status status = made->version == copy->version
                               ? fill(copy, made)
                               : TC_FAIL(TC_ERR_CONFLICT, "another writer came first");
        tc_state_release(made);
        *is_complete = status == TC_OK;
        return status;
    }
    /* A stream that already stands alone under the name is merged with. That may be this very
     * move's. */
    bool merges = !goes_to_table(copy) &&
                  tc_state_stage_of(destination, 0, copy->streams.items[0].name) == TC_SETTLED;
    if (is_arriving(destination) || merges) {
        TC_TRY(fill(copy, destination));
    }
    *is_complete =
        goes_to_table(copy) ? tc_state_exists(destination) : is_arriving(destination) || merges;
    return TC_OK;
}

static bool will_pass(tc_status status)
{
    return status == TC_OK || status == TC_ERR_CONFLICT || status == TC_ERR_UNAVAILABLE ||
           status == TC_ERR_MEMORY || status == TC_ERR_IO;
}

/* The tombstone keeps any other mover from completing it. */
static tc_status give_up(tc_copy *copy)
{
    tc_state *state = tc_container_state(copy->destination);
    bool is_ours = is_arriving(state) && TC_SAME(state->definition->config.move.id, copy->move.id);
    tc_state_release(state);
    return is_ours ? commit(copy, build_tombstone) : TC_OK;
}

tc_status tc_destination_complete(tc_client *client, tc_copy *copy, tc_arena *names, bool waits,
                                  bool *is_complete, tc_status *refusal, tc_buf *why)
{
    TC_TRY(goes_to_table(copy) ? tc_catalog_cache_table(client, &copy->move.tag, &copy->destination)
                               : tc_stream_by_tag(client, &copy->move.tag,
                                                  copy->streams.items[0].name, &copy->destination));
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        *is_complete = false;
        status =
            (waits || attempt.pauses > 1) && copy->streams.count > 0 ? wait_for_mover(copy) : TC_OK;
        TC_TRY(TC_THEN(status, tc_jobs_read_heads(client, &copy->destination, 1)));
        tc_state *destination = tc_container_state(copy->destination);
        copy->version = destination != NULL ? destination->version : 0;
        status = advance(copy, destination, names, is_complete);
        tc_state_release(destination);
        if (!will_pass(status)) {
            *refusal = status;
            why->len = 0;
            tc_buf_put(why, tc_bytes_text(tc_last_error()));
            status = give_up(copy);
        }
    } while (tc_attempt_after_race(&attempt, &status));
    return status;
}
