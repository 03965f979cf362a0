#include "client/core/stream/open_window.h"

tc_window_extent tc_open_window_extent(const tc_open_window *open)
{
    tc_window_extent extent = open->segment_extent;
    for (size_t i = 0; i < open->block_count; i++) {
        extent = tc_window_extent_join(extent, open->blocks[i].extent);
    }
    return extent;
}

static void put_extent(tc_window_extent extent, tc_buf *out)
{
    tc_buf_varint(out, extent.points);
    tc_buf_svarint(out, extent.times.from);
    tc_buf_varint(out, (uint64_t)extent.times.to - (uint64_t)extent.times.from);
}

static void put_block(const tc_window_block *block, tc_buf *out)
{
    size_t len = sizeof block->groups;
    while (len > 0 && block->groups[len - 1] == 0) {
        len--;
    }
    tc_buf_varint(out, block->number);
    tc_buf_put(out, TC_BYTES_OF(block->id));
    tc_buf_varint(out, block->generation);
    put_extent(block->extent, out);
    tc_buf_blob(out, tc_bytes_at(block->groups, len));
}

void tc_open_windows_encode(const tc_open_windows *windows, tc_buf *out)
{
    tc_buf_varint(out, windows->count);
    TC_EACH (open, windows) {
        tc_buf_svarint(out, open->window);
        tc_buf_varint(out, open->first_generation);
        tc_column_set_encode(&open->columns, out);
        tc_buf_varint(out, open->block_count);
        for (size_t i = 0; i < open->block_count; i++) {
            put_block(&open->blocks[i], out);
        }
        tc_buf_varint(out, open->segments);
        if (open->segments > 0) {
            put_extent(open->segment_extent, out);
            tc_buf_put(out, TC_BYTES_OF(open->chain));
        }
    }
}

static tc_window_extent take_extent(tc_cursor *in, tc_range window)
{
    tc_window_extent extent = {.points = tc_cursor_varint(in, TC_MAX_WINDOW_POINTS)};
    extent.times.from = tc_cursor_svarint(in, window.from, window.to);
    uint64_t from = (uint64_t)extent.times.from;
    extent.times.to = (int64_t)(from + tc_cursor_varint(in, (uint64_t)window.to - from));
    tc_cursor_require(in, extent.points > 0 && !tc_range_is_empty(extent.times));
    return extent;
}

static void take_block(tc_cursor *in, tc_range window, size_t generations, tc_window_block *block)
{
    block->number = tc_cursor_varint(in, UINT64_MAX);
    TC_CURSOR_INTO(in, block->id);
    block->generation = (uint32_t)tc_cursor_varint(in, generations - 1);
    block->extent = take_extent(in, window);
    tc_cursor_copy(in, block->groups, tc_cursor_varint(in, sizeof block->groups));
    tc_cursor_require(in, block->number > 0);
}

tc_status tc_open_windows_decode(tc_cursor *in, const tc_grid *grid, size_t columns,
                                 size_t generations, tc_open_windows *windows)
{
    tc_range possible = tc_grid_touched(grid, (tc_range){TC_TIME_MIN, TC_TIME_MAX});
    for (uint64_t left = tc_cursor_varint(in, TC_MAX_OPEN_WINDOWS); left > 0; left--) {
        tc_open_window open = {.window = tc_cursor_svarint(in, possible.from, possible.to - 1)};
        tc_range times = tc_grid_times(grid, (tc_range){open.window, open.window + 1});
        possible.from = open.window + 1;
        open.first_generation = (uint32_t)tc_cursor_varint(in, generations - 1);
        tc_column_set_decode(in, columns, &open.columns);
        open.block_count = tc_cursor_varint(in, TC_MAX_WINDOW_BLOCKS);
        for (size_t i = 0; i < open.block_count; i++) {
            take_block(in, times, generations, &open.blocks[i]);
        }
        open.segments = (uint32_t)tc_cursor_varint(in, TC_MAX_WINDOW_SEGMENTS);
        if (open.segments > 0) {
            open.segment_extent = take_extent(in, times);
            TC_CURSOR_INTO(in, open.chain);
        }
        uint64_t points = tc_open_window_extent(&open).points;
        tc_cursor_require(in, points > 0 && points <= TC_MAX_WINDOW_POINTS);
        TC_TRY(TC_PUSH(windows, open));
    }
    return TC_OK;
}
