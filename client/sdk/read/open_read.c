#include "client/sdk/read/open_read.h"

#include "client/core/read/open_fetch.h"

/* Of a block's piece for a group; or, with no block, of all the segments. It has no padding. */
typedef struct {
    tc_stream_id table;
    int64_t window;
    uint64_t block, group;
    tc_hash contents; /* the block's id, or the segments' chain */
} piece_key;

static piece_key key_of(const tc_selection *selection, const tc_open_window *open,
                        const tc_window_block *block, size_t group)
{
    piece_key key = {selection->state->definition->stream, open->window, .group = group};
    if (block != NULL) {
        key.block = block->number;
        memcpy(&key.contents, &block->id, sizeof block->id);
    } else {
        key.contents = open->chain;
    }
    return key;
}

/* Gives its place among those that the read holds. */
static tc_status look_for(tc_open_read *read, piece_key key, size_t *place)
{
    *place = read->last = tc_map_find_after(&read->keys, TC_BYTES_OF(key), read->last);
    if (*place != TC_MAP_MISSING) {
        return TC_OK;
    }
    TC_TRY(TC_RESERVE(&read->pieces, 1));
    TC_TRY(tc_map_add(&read->keys, TC_BYTES_OF(key), place));
    read->pieces.items[read->pieces.count++] = tc_piece_cache_find(read->cache, TC_BYTES_OF(key));
    return TC_OK;
}

/* The pieces that a selection needs of one block, or of the segments. */
typedef struct {
    struct {
        size_t group, place;
    } items[TC_MAX_GROUPS];
    size_t count;
    bool lacks_any;
    tc_column_set lacking; /* some column of each group that has to be asked for */
} needed_pieces;

static tc_status find_needed(tc_open_read *read, const tc_selection *selection,
                             const tc_open_window *open, const tc_window_block *block,
                             needed_pieces *needed)
{
    bool overlaps =
        tc_open_fetch_needs(block != NULL ? block->extent : open->segment_extent, selection->times);
    size_t groups = !overlaps ? 0 : block != NULL ? tc_state_group_count(selection->state) : 1;
    needed->count = 0;
    needed->lacks_any = false;
    needed->lacking = (tc_column_set){0};
    for (size_t group = 0, place; group < groups; group++) {
        if (block == NULL ||
            (selection->columns.masks[group] != 0 && tc_window_block_has(block, group))) {
            TC_TRY(look_for(read, key_of(selection, open, block, group), &place));
            needed->items[needed->count].group = group;
            needed->items[needed->count++].place = place;
            needed->lacking.masks[group] = read->pieces.items[place] == NULL;
            needed->lacks_any |= read->pieces.items[place] == NULL;
        }
    }
    return TC_OK;
}

/* The blocks, oldest first, and then NULL for the segments. */
static const tc_window_block *block_at(const tc_open_window *open, size_t number)
{
    return number < open->block_count ? &open->blocks[number] : NULL;
}

tc_status tc_open_read_ask(tc_open_read *read, const tc_selection *selection,
                           const tc_open_window *open, tc_asks *asks)
{
    needed_pieces needed;
    for (size_t i = 0; i <= open->block_count; i++) {
        TC_TRY(find_needed(read, selection, open, block_at(open, i), &needed));
        TC_TRY(!needed.lacks_any ? TC_OK
               : i < open->block_count
                   ? tc_open_fetch_ask_blocks(
                         open, (tc_block_choice){i, i + 1, .columns = &needed.lacking}, asks)
                   : tc_open_fetch_ask_segments(open, (tc_range){0}, asks));
    }
    return TC_OK;
}

/* It decodes all of a piece's columns, since the next read may want others. */
static tc_status receive(tc_open_read *read, const tc_open_window *open, size_t number,
                         const needed_pieces *needed, tc_cipher *cipher, tc_source *source)
{
    tc_columnar decoded = {0};
    bool is_block = number < open->block_count;
    tc_status status =
        is_block ? tc_open_fetch_read_blocks(
                       open, (tc_block_choice){number, number + 1, .columns = &needed->lacking},
                       cipher, source, &decoded)
                 : tc_open_fetch_read_segments(open, (tc_range){0}, cipher, source, &decoded);
    for (size_t i = 0; i < needed->count && status == TC_OK; i++) {
        size_t first = needed->items[i].group * TC_GROUP_COLUMNS, place = needed->items[i].place;
        tc_decoded_piece *piece = NULL;
        if (read->pieces.items[place] != NULL) {
            continue;
        }
        status = tc_decoded_piece_new(&decoded, first,
                                      is_block ? first + TC_GROUP_COLUMNS : TC_MAX_COLUMNS, &piece);
        if (status == TC_OK) {
            read->pieces.items[place] = piece;
            tc_piece_cache_add(read->cache, read->keys.keys.items[place], piece);
        } else {
            tc_decoded_piece_release(piece);
        }
    }
    tc_columnar_free(&decoded);
    return status;
}

static tc_status overlay(const tc_decoded_piece *piece, const tc_selection *selection,
                         tc_columnar *table)
{
    size_t end = TC_MIN(piece->first_column + piece->points.count, table->count);
    for (size_t group = piece->first_column / TC_GROUP_COLUMNS; group < tc_group_count(end);
         group++) {
        for (uint32_t left = selection->columns.masks[group]; left != 0; left &= left - 1) {
            size_t column = group * TC_GROUP_COLUMNS + (size_t)__builtin_ctz(left);
            if (column >= piece->first_column && column < end) {
                tc_points within = tc_points_within(
                    &piece->points.columns[column - piece->first_column], selection->times);
                TC_TRY(tc_points_overlay(&table->columns[column], &within, &(tc_tally){0},
                                         &(tc_range){0}));
            }
        }
    }
    return TC_OK;
}

tc_status tc_open_read_take(tc_open_read *read, const tc_selection *selection,
                            const tc_open_window *open, tc_cipher *cipher, tc_source *source,
                            tc_columnar *table)
{
    needed_pieces needed;
    for (size_t i = 0; i <= open->block_count; i++) {
        TC_TRY(find_needed(read, selection, open, block_at(open, i), &needed));
        TC_TRY(needed.lacks_any ? receive(read, open, i, &needed, cipher, source) : TC_OK);
        for (size_t k = 0; k < needed.count; k++) {
            TC_TRY(overlay(read->pieces.items[needed.items[k].place], selection, table));
        }
    }
    return TC_OK;
}

void tc_open_read_free(tc_open_read *read)
{
    TC_EACH (piece, &read->pieces) {
        tc_decoded_piece_release(*piece);
    }
    TC_VEC_FREE(&read->pieces);
    tc_map_free(&read->keys);
}
