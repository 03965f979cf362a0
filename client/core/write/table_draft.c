#include "client/core/write/table_draft.h"

#include <stdio.h>

#include "crypto/secret/keys.h"

/* ---- Residents ---- */

tc_status tc_table_draft_copy_residents(const tc_draft *draft, tc_residents *residents)
{
    TC_EACH (resident, &draft->next->annex->residents) {
        TC_TRY(TC_PUSH(residents, *resident));
    }
    return TC_OK;
}

tc_status tc_table_draft_set_residents(tc_draft *draft, uint64_t revision,
                                       const tc_residents *residents)
{
    tc_buf contents = {0};
    tc_annex_write_residents(revision, residents, &contents);
    tc_status status = tc_buf_status(&contents);
    TC_THEN(status, tc_draft_set_annex(draft, tc_buf_view(&contents)));
    tc_buf_free(&contents);
    return status;
}

/* A column of a deleted resident is named after its own number. */
static tc_status drop_names(const tc_state *state, tc_columns *columns)
{
    tc_map names = {0};
    tc_status status = TC_OK;
    for (size_t column = 0; column < columns->names.keys.count && status == TC_OK; column++) {
        tc_bytes key = columns->names.keys.items[column];
        uint32_t resident = (uint32_t)strtoul((const char *)key.data, NULL, 10);
        char number[TC_TEXT_BYTES], text[TC_COLUMN_KEY_BYTES];
        if (tc_state_resident(state, resident).name[0] == '\0') {
            snprintf(number, sizeof number, "%zu", column);
            key = tc_columns_key(resident, number, text);
        }
        status = tc_map_add(&names, key, &(size_t){0});
    }
    tc_map_free(&columns->names);
    columns->names = names;
    return status;
}

tc_status tc_draft_delete_columns(tc_draft *draft, const tc_column_set *columns)
{
    tc_columns *own;
    TC_TRY(tc_draft_own_columns(draft, &own));
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        own->deleted.masks[group] |= columns->masks[group];
    }
    for (size_t column = 0; column < own->units.count; column++) {
        own->units.items[column].len *= !tc_column_set_has(columns, column);
    }
    return tc_state_is_table(draft->next) ? drop_names(draft->next, own) : TC_OK;
}

/* ---- Open windows ---- */

tc_status tc_table_draft_open(tc_draft *draft, int64_t window, tc_open_window **open)
{
    tc_open_windows *windows = &draft->next->open;
    *open = (tc_open_window *)tc_state_open_window(draft->next, window);
    if (*open == NULL) {
        TC_ASSERT(windows->count < TC_MAX_OPEN_WINDOWS &&
                  tc_state_next_open(draft->next, window) == TC_MAX_WINDOW);
        TC_TRY(
            TC_PUSH(windows, (tc_open_window){window, .first_generation = tc_definition_generation(
                                                          draft->next->definition)}));
        *open = &windows->items[windows->count - 1];
    }
    return TC_OK;
}

static tc_status delete_block(tc_draft *draft, const tc_open_window *open, uint64_t number)
{
    draft->changed = true;
    return TC_PUSH(&draft->commit.pieces, (tc_window_piece){open->window, .block = number});
}

tc_status tc_table_draft_drop_segments(tc_draft *draft, tc_open_window *open)
{
    if (open->segments > 0) {
        TC_TRY(delete_block(draft, open, 0));
    }
    open->segments = 0;
    open->segment_extent = (tc_window_extent){0};
    open->chain = (tc_hash){0};
    return TC_OK;
}

tc_status tc_table_draft_drop_open(tc_draft *draft, tc_range windows)
{
    size_t kept = 0;
    TC_EACH (open, &draft->next->open) {
        if (!tc_range_has(windows, open->window)) {
            memmove(&draft->next->open.items[kept++], open, sizeof *open);
            continue;
        }
        TC_TRY(tc_table_draft_drop_segments(draft, open));
        for (size_t i = 0; i < open->block_count; i++) {
            TC_TRY(delete_block(draft, open, open->blocks[i].number));
        }
    }
    draft->next->open.count = kept;
    return TC_OK;
}

/* Notes which of columns [first, end) have points, and gives their extent. The server sees that, so
 * it is widened to whole nominal windows. */
static tc_window_extent take_in(const tc_state *state, tc_open_window *open,
                                const tc_columnar *points, size_t first, size_t end)
{
    tc_window_extent extent = {0};
    for (size_t column = first; column < TC_MIN(end, points->count); column++) {
        const tc_points *each = &points->columns[column];
        if (each->count > 0) {
            tc_column_set_add(&open->columns, column);
            extent = tc_window_extent_join(extent,
                                           (tc_window_extent){each->count, tc_points_span(each)});
        }
    }
    tc_grid nominal = tc_stream_config_nominal_grid(&state->definition->config);
    if (extent.points > 0) {
        tc_range window = tc_grid_times(tc_state_grid(state, TC_BASE_SERIES),
                                        (tc_range){open->window, open->window + 1});
        extent.times =
            tc_range_clip(tc_grid_times(&nominal, tc_grid_touched(&nominal, extent.times)), window);
    }
    return extent;
}

static tc_status add_piece(tc_draft *draft, tc_window_piece piece)
{
    TC_TRY(tc_arena_keep(&draft->arena, &piece.content));
    draft->bytes += piece.content.len + sizeof piece;
    draft->changed = true;
    return TC_PUSH(&draft->commit.pieces, piece);
}

tc_status tc_table_draft_add_segment(tc_draft *draft, tc_open_window *open,
                                     const tc_columnar *points)
{
    TC_ASSERT(open->segments < TC_MAX_WINDOW_SEGMENTS);
    tc_window_piece piece = {open->window, .number = open->segments++};
    TC_TRY(tc_cipher_seal_segment(&draft->writer, points, open->window, &piece.content));
    open->chain = tc_cipher_chain(&open->chain, piece.content);
    open->segment_extent = tc_window_extent_join(
        open->segment_extent, take_in(draft->next, open, points, 0, TC_MAX_COLUMNS));
    return add_piece(draft, piece);
}

tc_window_block tc_table_draft_begin_block(const tc_draft *draft)
{
    tc_window_block block = {.generation = tc_definition_generation(draft->next->definition)};
    block.number = 2 * (draft->next->version + 1);
    tc_random(&block.id, sizeof block.id);
    return block;
}

tc_status tc_table_draft_add_piece(tc_draft *draft, tc_open_window *open, tc_window_block *block,
                                   const tc_columnar *points, uint32_t group)
{
    size_t first = (size_t)group * TC_GROUP_COLUMNS;
    tc_window_extent extent = take_in(draft->next, open, points, first, first + TC_GROUP_COLUMNS);
    if (extent.points == 0) {
        return TC_OK;
    }
    block->extent = tc_window_extent_join(block->extent, extent);
    block->groups[group / 8] |= (uint8_t)(1U << group % 8);
    tc_window_piece piece = {open->window, block->number, .number = group};
    TC_TRY(
        tc_cipher_seal_piece(&draft->writer, points, open->window, block, group, &piece.content));
    return add_piece(draft, piece);
}

tc_status tc_table_draft_put_block(tc_draft *draft, tc_open_window *open,
                                   const tc_window_block *block, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        TC_TRY(delete_block(draft, open, open->blocks[i].number));
    }
    TC_ASSERT(open->block_count - (end - first) < TC_MAX_WINDOW_BLOCKS);
    memmove(&open->blocks[first + 1], &open->blocks[end],
            (open->block_count - end) * sizeof *block);
    open->blocks[first] = *block;
    open->block_count = open->block_count - (end - first) + 1;
    return tc_draft_check_size(draft, open->window, tc_open_window_extent(open).points);
}
