/* open_window: what a table has in place of a tail: up to two windows that still take appends.
 *
 * Each write adds a *segment* with all of its columns. A few dozen of those are merged into a
 * *block*, which has a *piece* for each column group, and many blocks into fewer. So a read of one
 * column fetches a bounded number of segments, and only its own pieces of the blocks that overlap
 * its times. The server keeps segments as the pieces of block 0.
 *
 *   window  svarint window, varint generation of its first write, blob of the masks of the columns
 *           that have points, varint blocks and each of them, varint segments, and unless that is
 *           zero their extent and their chain hash (cipher.h)
 *   block   varint number, id, varint generation, extent, blob with a bit for each group's piece
 *   extent  varint points, replaced ones included, svarint start, varint time to the end; both are
 *           borders of nominal windows */
#ifndef TC_CLIENT_CORE_STREAM_OPEN_WINDOW_H
#define TC_CLIENT_CORE_STREAM_OPEN_WINDOW_H

#include "base/cursor.h"
#include "client/core/stream/series.h"
#include "crypto/secret/aes.h"

enum {
    TC_MAX_OPEN_WINDOWS = 2,
    TC_MAX_WINDOW_BLOCKS = 32,
    TC_MAX_WINDOW_SEGMENTS = 32
};

typedef struct {
    uint64_t points;
    tc_range times;
} tc_window_extent;

typedef struct {
    uint64_t number; /* by which the server knows it; never 0 */
    tc_block id;     /* random, so that pieces of a commit that failed do not pass for its own */
    uint32_t generation;
    tc_window_extent extent;
    uint8_t groups[TC_MAX_GROUPS / 8];
} tc_window_block;

/* Where points share a time, later blocks replace earlier ones, and segments replace both. */
typedef struct {
    int64_t window;
    uint32_t first_generation;
    tc_column_set columns;
    size_t block_count;
    tc_window_block blocks[TC_MAX_WINDOW_BLOCKS];
    uint32_t segments;
    tc_window_extent segment_extent;
    tc_hash chain;
} tc_open_window;

/* In rising order. */
typedef TC_VEC(tc_open_window) tc_open_windows;

static inline bool tc_window_block_has(const tc_window_block *block, size_t group)
{
    return block->groups[group / 8] >> group % 8 & 1;
}

static inline tc_window_extent tc_window_extent_join(tc_window_extent a, tc_window_extent b)
{
    return (tc_window_extent){a.points + b.points, tc_range_hull(a.times, b.times)};
}

/* Of its blocks and segments together. */
tc_window_extent tc_open_window_extent(const tc_open_window *open);

void tc_open_windows_encode(const tc_open_windows *windows, tc_buf *out);

/* For a table with this grid, and so many columns and generations. */
TC_MUST_CHECK tc_status tc_open_windows_decode(tc_cursor *in, const tc_grid *grid, size_t columns,
                                               size_t generations, tc_open_windows *windows);

#endif
