#include "client/core/read/open_fetch.h"

static tc_ask ask_for(const tc_open_window *open, uint64_t block, uint32_t first, uint32_t count)
{
    return (tc_ask){TC_ASK_PIECES,
                    {{TC_BASE_SERIES, first}, {open->window, open->window + 1}},
                    .block = block,
                    .pieces = count};
}

tc_status tc_open_fetch_ask_segments(const tc_open_window *open, tc_range times, tc_asks *asks)
{
    return tc_open_fetch_needs(open->segment_extent, times)
               ? TC_PUSH(asks, ask_for(open, 0, 0, open->segments))
               : TC_OK;
}

tc_status tc_open_fetch_read_segments(const tc_open_window *open, tc_range times, tc_cipher *cipher,
                                      tc_source *source, tc_columnar *points)
{
    tc_tail segments = {open->segments, open->window, open->segment_extent.points,
                        .chain = open->chain};
    return tc_open_fetch_needs(open->segment_extent, times)
               ? tc_fetch_read_segments(&segments, cipher, source, points)
               : TC_OK;
}

/* The first chosen group from this one on for which a block has a piece; else TC_MAX_GROUPS. */
static uint32_t next_piece(const tc_window_block *block, const tc_block_choice *choice,
                           uint32_t group)
{
    if (!tc_open_fetch_needs(block->extent, choice->times)) {
        return TC_MAX_GROUPS;
    }
    while (group < TC_MAX_GROUPS &&
           (choice->columns->masks[group] == 0 || !tc_window_block_has(block, group))) {
        group++;
    }
    return group;
}

tc_status tc_open_fetch_ask_blocks(const tc_open_window *open, tc_block_choice choice,
                                   tc_asks *asks)
{
    for (const tc_window_block *block = open->blocks + choice.first;
         block < open->blocks + choice.end; block++) {
        for (uint32_t first = next_piece(block, &choice, 0), next; first < TC_MAX_GROUPS;
             first = next) {
            uint32_t end = first + 1;
            for (; (next = next_piece(block, &choice, end)) == end && end < TC_MAX_GROUPS; end++) {
            }
            TC_TRY(TC_PUSH(asks, ask_for(open, block->number, first, end - first)));
        }
    }
    return TC_OK;
}

tc_status tc_open_fetch_read_blocks(const tc_open_window *open, tc_block_choice choice,
                                    tc_cipher *cipher, tc_source *source, tc_columnar *points)
{
    tc_columnar piece = {0};
    tc_status status = TC_OK;
    for (const tc_window_block *block = open->blocks + choice.first;
         block < open->blocks + choice.end; block++) {
        uint64_t count = 0;
        for (uint32_t group = next_piece(block, &choice, 0);
             group < TC_MAX_GROUPS && status == TC_OK;
             group = next_piece(block, &choice, group + 1)) {
            size_t first = (size_t)group * TC_GROUP_COLUMNS;
            tc_item item;
            status = tc_source_expect(source, TC_ITEM_SEGMENT, &item);
            TC_THEN(status,
                    tc_cipher_open_piece(cipher, open->window, block, group, item.bytes, &piece));
            TC_THEN(status, tc_columnar_overlay(points, &piece, first, first + TC_GROUP_COLUMNS));
            for (size_t column = first; column < TC_MIN(first + TC_GROUP_COLUMNS, piece.count);
                 column++) {
                count += piece.columns[column].count;
                piece.columns[column].count = 0;
            }
            if (status == TC_OK && count > block->extent.points) {
                status = TC_FAIL(TC_ERR_VERIFY, "a block has more points than its manifest says");
            }
        }
    }
    tc_columnar_free(&piece);
    return status;
}
