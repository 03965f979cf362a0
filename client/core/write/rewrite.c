#include "client/core/write/rewrite.h"

#include "client/core/read/open_fetch.h"
#include "client/core/stream/resident.h"
#include "client/core/write/table_draft.h"

/* What is read of one group. */
typedef enum {
    NOTHING,
    RECORD,
    CHUNK,
    PIECES
} group_need;

static group_need need_of(const tc_rewrite *rewrite, const tc_state *state, uint32_t group)
{
    if (tc_state_open_window(state, rewrite->window) != NULL) {
        return PIECES;
    }
    const tc_run *run = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), rewrite->window);
    if (run == NULL || tc_run_mask(tc_state_series(state, TC_BASE_SERIES), run, group) == 0) {
        return NOTHING;
    }
    bool has_points = rewrite->window >= state->decay.chunks_before;
    return has_points && (rewrite->opens || rewrite->touched->masks[group] != 0) ? CHUNK : RECORD;
}

static tc_selection select_group(const tc_state *state, uint32_t group)
{
    tc_selection selection = {state, .as_writer = true};
    selection.columns.masks[group] = UINT16_MAX;
    return selection;
}

tc_status tc_rewrite_ask(const tc_rewrite *rewrite, const tc_state *state, tc_asks *asks)
{
    const tc_open_window *open = tc_state_open_window(state, rewrite->window);
    if (open != NULL) {
        TC_TRY(tc_open_fetch_ask_segments(open, (tc_range){0}, asks));
    }
    for (uint32_t group = 0; group < tc_state_group_count(state); group++) {
        tc_selection selection = select_group(state, group);
        group_need need = need_of(rewrite, state, group);
        if (open != NULL) {
            TC_TRY(tc_open_fetch_ask_blocks(open, tc_open_fetch_all(open, &selection), asks));
        } else if (need == CHUNK) {
            TC_TRY(tc_fetch_ask_window(&selection, rewrite->window, asks));
        } else if (need == RECORD) {
            TC_TRY(tc_fetch_ask_records(&selection, TC_BASE_SERIES,
                                        (tc_range){rewrite->window, rewrite->window + 1}, asks));
        }
    }
    return TC_OK;
}

typedef struct {
    const tc_rewrite *rewrite;
    tc_source *source;
    tc_draft *draft;
    tc_tally *tally;
    tc_range changed;
    tc_columnar segments, points; /* the second has one group's at a time */

    /* What the window becomes: records, or else a block. */
    tc_aggregate *aggregates;
    tc_chunk_ref chunks[TC_MAX_GROUPS];
    tc_bytes sealed[TC_MAX_GROUPS];
    tc_open_window *open;
    tc_window_block block;
} rewriting;

/* Where the points have decayed, a column is erased from the whole window or not at all. */
static void keep_record(void *context, const tc_decrypted_record *record)
{
    rewriting *r = context;
    size_t group = record->place.track.group;
    tc_range times = tc_grid_times(tc_state_grid(r->draft->base, TC_BASE_SERIES),
                                   (tc_range){r->rewrite->window, r->rewrite->window + 1});
    bool is_inside = r->rewrite->erased.from <= times.from && times.to <= r->rewrite->erased.to;
    r->chunks[group] = record->chunk;
    for (size_t i = 0; i < TC_GROUP_COLUMNS; i++) {
        if (!is_inside || !(r->rewrite->touched->masks[group] >> i & 1)) {
            r->aggregates[group * TC_GROUP_COLUMNS + i] = record->aggregates[i];
        } else if (!tc_aggregate_is_empty(&record->aggregates[i])) {
            r->changed = times;
        }
    }
}

static tc_status change_column(rewriting *r, size_t column)
{
    const tc_rewrite *rewrite = r->rewrite;
    tc_points *points = &r->points.columns[column];
    if (!tc_range_is_empty(rewrite->erased) && tc_column_set_has(rewrite->touched, column)) {
        tc_points gone = tc_points_within(points, rewrite->erased);
        r->changed = tc_range_hull(r->changed, tc_points_span(&gone));
        tc_points_remove(points, tc_points_before(points, rewrite->erased.from),
                         tc_points_before(points, rewrite->erased.to));
    }
    bool has_fresh = rewrite->fresh != NULL && rewrite->fresh->columns[column].count > 0;
    return has_fresh ? tc_points_overlay(points, &rewrite->fresh->columns[column],
                                         tc_state_is_text(r->draft->next, column) ? &(tc_tally){0}
                                                                                  : r->tally,
                                         &r->changed)
                     : TC_OK;
}

static tc_status rewrite_group(rewriting *r, uint32_t group)
{
    const tc_state *base = r->draft->base;
    int64_t window = r->rewrite->window;
    tc_selection selection = select_group(base, group);
    size_t first = (size_t)group * TC_GROUP_COLUMNS,
           end = TC_MIN(first + TC_GROUP_COLUMNS, r->points.count);
    group_need need =
        group < tc_state_group_count(base) ? need_of(r->rewrite, base, group) : NOTHING;
    if (need == RECORD) {
        return tc_fetch_read_records(&selection, TC_BASE_SERIES, (tc_range){window, window + 1},
                                     &r->draft->reader, r->source, keep_record, r);
    }
    if (need == CHUNK) {
        TC_TRY(tc_fetch_read_window(&selection, window, &r->draft->reader, r->source, &r->points));
    } else if (need == PIECES) {
        const tc_open_window *open = tc_state_open_window(base, window);
        TC_TRY(tc_open_fetch_read_blocks(open, tc_open_fetch_all(open, &selection),
                                         &r->draft->reader, r->source, &r->points));
        TC_TRY(tc_columnar_overlay(&r->points, &r->segments, first, end));
    }
    for (size_t column = first; column < end; column++) {
        TC_TRY(change_column(r, column));
    }
    if (r->open != NULL) {
        TC_TRY(tc_table_draft_add_piece(r->draft, r->open, &r->block, &r->points, group));
    } else {
        TC_TRY(tc_cipher_seal_chunk(&r->draft->writer, &r->points, group, r->aggregates + first,
                                    &r->chunks[group], &r->sealed[group]));
        TC_TRY(tc_arena_keep(&r->draft->arena, &r->sealed[group]));
    }
    for (size_t column = first; column < end; column++) {
        tc_points_free(&r->points.columns[column]);
    }
    return TC_OK;
}

static tc_status put_records(rewriting *r, tc_salts *salts)
{
    int64_t window = r->rewrite->window;
    if (tc_range_is_empty(r->changed) && tc_state_open_window(r->draft->base, window) == NULL) {
        return TC_OK;
    }
    uint64_t count = 0;
    for (size_t column = 0; column < r->points.count; column++) {
        count += r->aggregates[column].count + r->aggregates[column].left_out;
    }
    if (count == 0) {
        return tc_draft_remove(r->draft, TC_BASE_SERIES, (tc_range){window, window + 1});
    }
    TC_TRY(tc_draft_check_size(r->draft, window, count));
    return tc_draft_put(r->draft, TC_BASE_SERIES, tc_salts_for_points(salts, window), window,
                        &(tc_contents){r->aggregates, r->chunks, .sealed_chunks = r->sealed});
}

static tc_status rewrite_window(rewriting *r, tc_salts *salts)
{
    tc_draft *draft = r->draft;
    int64_t window = r->rewrite->window;
    uint32_t groups = tc_state_group_count(draft->next);
    const tc_open_window *was_open = tc_state_open_window(draft->base, window);
    TC_TRY(tc_columnar_widen(&r->points, tc_state_column_count(draft->next)));
    TC_TRY(TC_NEW(r->aggregates, (size_t)groups * TC_GROUP_COLUMNS));
    if (was_open != NULL) {
        TC_TRY(tc_open_fetch_read_segments(was_open, (tc_range){0}, &draft->reader, r->source,
                                           &r->segments));
    }
    if (r->rewrite->opens) {
        TC_TRY(tc_draft_remove(draft, TC_BASE_SERIES, (tc_range){window, window + 1}));
        TC_TRY(tc_table_draft_open(draft, window, &r->open));
        r->block = tc_table_draft_begin_block(draft);
    }
    for (uint32_t group = 0; group < groups; group++) {
        TC_TRY(rewrite_group(r, group));
    }
    return r->open != NULL ? tc_table_draft_put_block(draft, r->open, &r->block, 0, 0)
                           : put_records(r, salts);
}

tc_status tc_rewrite_build(const tc_rewrite *rewrite, tc_salts *salts, tc_source *source,
                           tc_draft *draft, tc_tally *tally, tc_range *changed)
{
    rewriting r = {rewrite, source, draft, .tally = tally};
    tc_status status = rewrite_window(&r, salts);
    *changed = r.changed;
    tc_wipe(r.chunks, tc_state_group_count(draft->next) * sizeof *r.chunks);
    free(r.aggregates);
    tc_columnar_free(&r.segments);
    tc_columnar_free(&r.points);
    return status;
}
