/* open_fetch: asks for the segments and blocks of a table's open window, and verifies the answers.
 * As in fetch.h, each asking function has a reading twin. Empty times stand for all. */
#ifndef TC_CLIENT_CORE_READ_OPEN_FETCH_H
#define TC_CLIENT_CORE_READ_OPEN_FETCH_H

#include "client/core/read/fetch.h"

/* Some groups' pieces of blocks [first, end), where those overlap some times. */
typedef struct {
    size_t first, end;
    const tc_column_set *columns;
    tc_range times;
} tc_block_choice;

static inline tc_block_choice tc_open_fetch_all(const tc_open_window *open,
                                                const tc_selection *selection)
{
    return (tc_block_choice){0, open->block_count, &selection->columns, selection->times};
}

static inline bool tc_open_fetch_needs(tc_window_extent extent, tc_range times)
{
    return extent.points > 0 &&
           (tc_range_is_empty(times) || !tc_range_is_empty(tc_range_clip(extent.times, times)));
}

/* Reading overlays the points. */
TC_MUST_CHECK tc_status tc_open_fetch_ask_segments(const tc_open_window *open, tc_range times,
                                                   tc_asks *asks);
TC_MUST_CHECK tc_status tc_open_fetch_read_segments(const tc_open_window *open, tc_range times,
                                                    tc_cipher *cipher, tc_source *source,
                                                    tc_columnar *points);

TC_MUST_CHECK tc_status tc_open_fetch_ask_blocks(const tc_open_window *open, tc_block_choice choice,
                                                 tc_asks *asks);
TC_MUST_CHECK tc_status tc_open_fetch_read_blocks(const tc_open_window *open,
                                                  tc_block_choice choice, tc_cipher *cipher,
                                                  tc_source *source, tc_columnar *points);

#endif
