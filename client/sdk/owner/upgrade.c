/* upgrade: takes streams to the newest format, and many small ones into tables. */
#include "client/core/values/aggregate.h"
#include "client/core/write/table_layout.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/session/relocate.h"
#include "client/sdk/table/move.h"
#include "client/sdk/table/packer.h"
#include <stdio.h>

static tc_status raise_format(void *context, const tc_state *state, tc_arena *arena,
                              tc_stream_config *config, bool *changed)
{
    (void)context, (void)state, (void)arena;
    *changed = config->format < TC_STREAM_FORMAT;
    config->format = TC_STREAM_FORMAT;
    return TC_OK;
}

/* ---- Into tables ---- */

enum {
    /* Fewer have little to gain, and someone may know them by their ids. */
    FEWEST_STREAMS = 16,
    /* A stream with more columns, or more points of each in a window, fills its own records well.
     */
    MOST_COLUMNS = 64,
    MOST_WINDOW_POINTS = 1024,
    /* Each set of settings is compared with every other. */
    MOST_KINDS = 256
};

typedef struct {
    tc_stream *stream;
    tc_state *state;
    double points_per_ns;
    bool *would_move; /* if set, it gets the answer and nothing is moved */
} candidate;

/* Streams that could share a table. */
typedef TC_VEC(candidate) candidates;

static bool may_lie_in_table(tc_stream *stream, const tc_state *state)
{
    const tc_stream_config *config = &state->definition->config;
    return stream->follows_name && !tc_state_is_table(state) && !tc_state_is_broken(state) &&
           tc_stream_stage(stream, state, 0) == TC_SETTLED && config->grants.count == 0 &&
           tc_table_layout_admits(config) && config->name.len <= TC_MAX_SHORT_NAME_BYTES &&
           tc_state_column_count(state) <= MOST_COLUMNS &&
           !tc_name_is_reserved(tc_stream_name(stream));
}

static bool may_share(const tc_state *a, const tc_state *b)
{
    return tc_table_layout_agrees(&a->definition->config, &b->definition->config) &&
           tc_state_points_from(a) == tc_state_points_from(b) &&
           tc_state_windows_from(a) == tc_state_windows_from(b) &&
           a->decay.writable_ns == b->decay.writable_ns;
}

/* From each one's count and extent. A query sorts its streams by name, as these are. */
static tc_status measure(candidate *some, size_t count)
{
    tc_query *query;
    tc_result *result = NULL;
    TC_TRY(tc_query_new(some->stream->client, &query));
    tc_query_set_skip_deleted(query, true);
    tc_status status = tc_query_add_stat(query, TC_STAT_COUNT);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_query_add_stream(query, some[i].stream));
    }
    TC_THEN(status, tc_query_run(query, &result));
    for (size_t row = 0, at = 0; status == TC_OK && row < tc_result_row_count(result); row++) {
        while (at + 1 < count &&
               strcmp(tc_stream_name(some[at].stream), tc_result_stream(result, row)) < 0) {
            at++;
        }
        /* A short burst does not count for a whole window's pace. */
        double window_ns =
            (double)tc_period_nominal_ns(tc_state_grid(some[at].state, TC_BASE_SERIES)->period);
        double span_ns =
            (double)tc_elapsed_ns(tc_result_start(result, row), tc_result_end(result, row));
        some[at].points_per_ns +=
            tc_result_double(result, row, TC_STAT_COUNT) / TC_MAX(span_ns, window_ns / 4);
    }
    tc_result_free(result);
    tc_query_free(query);
    return status;
}

static int compare_candidates(const void *left, const void *right)
{
    return tc_stream_compare(&((const candidate *)left)->stream,
                             &((const candidate *)right)->stream);
}

static size_t width_of(const candidate *each)
{
    return TC_MAX(tc_resident_columns(each->state, 0).count, (size_t)1);
}

static bool is_slow(const candidate *each)
{
    return each->points_per_ns *
               (double)tc_period_nominal_ns(tc_state_grid(each->state, TC_BASE_SERIES)->period) <=
           (double)(MOST_WINDOW_POINTS * width_of(each));
}

/* A table at a time, so that few streams wait at once.  */
static tc_status move_in(const candidates *kind, tc_period window)
{
    tc_packer packer = {.window = window};
    tc_stage_changes moves = {0};
    tc_client *client = kind->items[0].stream->client;
    tc_status status = TC_OK;
    for (size_t i = 0; i <= kind->count && status == TC_OK; i++) {
        const candidate *each = i < kind->count ? &kind->items[i] : NULL;
        if (each != NULL && !is_slow(each)) {
            continue;
        }
        tc_move to = each != NULL ? tc_packer_next(&packer, width_of(each), each->points_per_ns)
                                  : (tc_move){0};
        if (moves.count > 0 && !TC_SAME(to.id, moves.items[0].to.id)) {
            status = tc_moves_run(client, &moves, true);
            TC_EACH (move, &moves) {
                tc_stream_close(move->at.container);
            }
            moves.count = 0;
        }
        if (each != NULL && TC_THEN(status, TC_RESERVE(&moves, 1)) == TC_OK) {
            moves.items[moves.count++] = (tc_stage_change){
                tc_stream_locate(each->stream), each->state->definition->name,
                .definition_number = each->state->definition->envelope.number, .to = to};
        }
    }
    TC_EACH (move, &moves) {
        tc_stream_close(move->at.container);
    }
    TC_VEC_FREE(&moves);
    return status;
}

static tc_status move_kind(candidates *kind)
{
    TC_SORT(kind, compare_candidates);
    for (size_t first = 0; first < kind->count; first += TC_MAX_RESIDENTS) {
        TC_TRY(measure(kind->items + first, TC_MIN(kind->count - first, (size_t)TC_MAX_RESIDENTS)));
    }
    double points_per_ns = 0;
    size_t columns = 0, streams = 0;
    TC_EACH (each, kind) {
        if (is_slow(each)) {
            points_per_ns += each->points_per_ns;
            columns += width_of(each);
            streams++;
        }
    }
    if (streams < FEWEST_STREAMS) {
        return TC_OK;
    }
    if (kind->items[0].would_move != NULL) {
        TC_EACH (each, kind) {
            *each->would_move = is_slow(each);
        }
        return TC_OK;
    }
    const tc_state *first = kind->items[0].state;
    return move_in(
        kind, tc_move_window(first, tc_table_layout_window_for(&first->definition->config,
                                                               points_per_ns / (double)columns)));
}

static tc_status move_into_tables(tc_stream *const *streams, size_t count, bool *would_move)
{
    candidates kinds[MOST_KINDS] = {{0}};
    tc_stream_refs moved = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_state *state = tc_stream_look(streams[i], &(uint32_t){0});
        size_t kind = may_lie_in_table(streams[i], state) && tc_stream_check(streams[i]) == TC_OK
                          ? 0
                          : MOST_KINDS;
        while (kind < MOST_KINDS && kinds[kind].count > 0 &&
               !may_share(kinds[kind].items[0].state, state)) {
            kind++;
        }
        candidate each = {streams[i], state, .would_move = would_move ? &would_move[i] : NULL};
        if (kind == MOST_KINDS || (status = TC_PUSH(&kinds[kind], each)) != TC_OK) {
            tc_state_release(state);
        }
    }
    for (candidates *kind = kinds; kind < kinds + MOST_KINDS; kind++) {
        if (kind->count >= FEWEST_STREAMS) {
            TC_THEN(status, move_kind(kind));
        }
        TC_EACH (each, kind) {
            if (kind->count >= FEWEST_STREAMS && would_move == NULL) {
                TC_THEN(status, tc_stream_refs_add(&moved, each->stream));
            }
            tc_state_release(each->state);
        }
        TC_VEC_FREE(kind);
    }
    TC_THEN(status, tc_streams_relocate(moved.items, moved.count));
    tc_stream_refs_free(&moved);
    return status;
}

/* A stream that cannot be read stays where it is, and is then named by its own upgrade. */
tc_status tc_stream_upgrade_many(tc_stream *const *streams, size_t count, uint32_t options,
                                 tc_outcome_visitor *visit, void *context)
{
    if (options > TC_UPGRADE_INTO_TABLES) {
        return TC_FAIL(TC_ERR_INVALID, "an upgrade has no such option");
    }
    tc_outcomes outcomes;
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    tc_status moving = status == TC_OK && (options & TC_UPGRADE_INTO_TABLES)
                           ? move_into_tables(streams, count, NULL)
                           : TC_OK;
    char why[TC_ERROR_BYTES];
    snprintf(why, sizeof why, "%s", moving != TC_OK ? tc_last_error() : "");
    status = moving == TC_ERR_UNAVAILABLE ? moving : status;
    TC_THEN(status,
            tc_streams_amend(&outcomes, &(tc_amending){raise_format, .scope = TC_AMEND_TABLES,
                                                       .tags_all = true}));
    TC_TRY(tc_outcomes_end(&outcomes, status, visit, context));
    return moving == TC_OK
               ? TC_OK
               : TC_FAIL(moving, "some streams could not be moved into tables: %s", why);
}

tc_status tc_stream_preview_upgrade(tc_stream *const *streams, size_t count, bool *would_move)
{
    for (size_t i = 0; i < count; i++) {
        would_move[i] = false;
    }
    tc_outcomes outcomes;
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    TC_THEN(status, move_into_tables(streams, count, would_move));
    return tc_outcomes_end(&outcomes, status, NULL, NULL);
}

tc_status tc_stream_upgrade(tc_stream *stream)
{
    return tc_stream_upgrade_many(&stream, 1, 0, NULL, NULL);
}
