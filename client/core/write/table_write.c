#include "client/core/write/table_write.h"

#include "base/clock.h"
#include "client/core/read/open_fetch.h"
#include "client/core/stream/resident.h"
#include "client/core/write/rewrite.h"
#include "client/core/write/table_draft.h"

enum {
    /* A read of one column fetches every segment, so they hold no more than this: some 150 KB. */
    MAX_SEGMENT_POINTS = 32768,
    /* How many blocks become one when a window has its most. Each point is then rewritten at most
     * once more, for a window of 6 hours with a point in each column every 15 s. */
    MERGED_BLOCKS = 8,
    /* The window before the newest stays open until the data is this far past its end, or a sixth
     * of a window. Collectors flush every 10 s, and retry for minutes. */
    GRACE_S = 600,
    MAX_WINDOWS_READ = 512
};

typedef enum {
    APPEND,         /* a segment */
    MERGE_SEGMENTS, /* into a block, with the new points */
    REWRITE_OPEN,
    REWRITE_CLOSED,
} window_action;

static tc_range times_of(const tc_state *state, int64_t window)
{
    return tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), (tc_range){window, window + 1});
}

/* Whether an open window is to be closed, even if it gets no points. */
static bool is_due(const tc_write *write, const tc_state *state, int64_t window)
{
    if (window < write->closed_before || window + 1 < write->newest) {
        return true;
    }
    tc_range times = times_of(state, window);
    uint64_t grace_ns =
        TC_MIN(tc_elapsed_ns(times.from, times.to) / 6, (uint64_t)GRACE_S * TC_NS_PER_S);
    return window < write->newest && tc_elapsed_ns(times.to, write->newest_ns) >= grace_ns;
}

static window_action choose_action(const tc_write *write, const tc_state *state,
                                   const tc_write_input *intake, int64_t window, size_t points)
{
    static const tc_open_window unopened;
    const tc_open_window *open = tc_state_open_window(state, window);
    if (intake->bulk || (open != NULL ? is_due(write, state, window) : window != write->open)) {
        return REWRITE_CLOSED;
    }
    open = open != NULL ? open : &unopened;
    if (tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), window) != NULL) {
        return REWRITE_OPEN;
    }
    /* The count includes points that were replaced, which a rewrite drops. */
    if (tc_open_window_extent(open).points + points > TC_MAX_WINDOW_POINTS) {
        return tc_state_next_open(state, window + 1) == TC_MAX_WINDOW ? REWRITE_OPEN
                                                                      : REWRITE_CLOSED;
    }
    return open->segments < TC_MAX_WINDOW_SEGMENTS &&
                   open->segment_extent.points + points <= MAX_SEGMENT_POINTS
               ? APPEND
               : MERGE_SEGMENTS;
}

/* The neighbouring blocks with the fewest points, if there is no room for another. */
static tc_block_choice blocks_to_merge(const tc_open_window *open, const tc_column_set *columns)
{
    tc_block_choice best = {.columns = columns};
    uint64_t fewest = UINT64_MAX;
    for (size_t first = 0;
         open->block_count == TC_MAX_WINDOW_BLOCKS && first + MERGED_BLOCKS <= open->block_count;
         first++) {
        uint64_t points = 0;
        for (size_t i = first; i < first + MERGED_BLOCKS; i++) {
            points += open->blocks[i].extent.points;
        }
        if (points < fewest) {
            fewest = points;
            best = (tc_block_choice){first, first + MERGED_BLOCKS, .columns = columns};
        }
    }
    return best;
}

/* ---- Planning ---- */

static void find_touched(tc_write *write, const tc_state *state, const tc_write_input *intake)
{
    size_t count = tc_state_column_count(state);
    for (size_t i = 0; i < intake->column_count && count > 0; i++) {
        char key[TC_COLUMN_KEY_BYTES];
        size_t column =
            tc_map_find(&state->columns->names,
                        tc_columns_key(intake->columns[i].resident, intake->columns[i].name, key));
        tc_column_set_add(&write->touched, TC_MIN(column, count - 1));
    }
}

static tc_status ask_window(tc_write *write, const tc_state *state, window_action action,
                            int64_t window, tc_asks *asks)
{
    const tc_open_window *open = tc_state_open_window(state, window);
    if (action >= REWRITE_OPEN) {
        return tc_rewrite_ask(
            &(tc_rewrite){window, &write->touched, .opens = action == REWRITE_OPEN}, state, asks);
    }
    if (action == APPEND || open == NULL) {
        return TC_OK;
    }
    TC_TRY(tc_open_fetch_ask_blocks(open, blocks_to_merge(open, &open->columns), asks));
    return tc_open_fetch_ask_segments(open, (tc_range){0}, asks);
}

/* The first open window from this one on that is due; else TC_MAX_WINDOW. */
static int64_t next_due(const tc_write *write, const tc_state *state, int64_t window)
{
    window = tc_state_next_open(state, window);
    return window < TC_MAX_WINDOW && is_due(write, state, window) ? window : TC_MAX_WINDOW;
}

tc_status tc_table_write_plan(tc_write *write, const tc_state *state, const tc_write_input *intake,
                              tc_asks *asks)
{
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    write->newest_ns = tc_intake_newest(intake);
    write->newest =
        write->newest_ns > TC_TIME_MIN ? tc_grid_cell(grid, write->newest_ns) : -TC_MAX_WINDOW;
    write->closed_before = intake->closing ? tc_grid_cell(grid, intake->now_ns) : -TC_MAX_WINDOW;
    bool opens = write->newest_ns > TC_TIME_MIN &&
                 write->newest >= TC_MAX(state->frontier, write->closed_before) &&
                 tc_state_next_open(state, write->newest + 1) == TC_MAX_WINDOW;
    write->open = opens ? write->newest : TC_MAX_WINDOW;
    write->touched = (tc_column_set){0};

    size_t columns = TC_MAX(tc_state_column_count(state), intake->column_count);
    size_t most = TC_COMMIT_TARGET_CELLS / TC_MAX(columns, (size_t)4), read = 0, count;
    bool knows_touched = false;
    tc_range rest = intake->times;
    for (int64_t from = -TC_MAX_WINDOW; write->windows.count < most && read < MAX_WINDOWS_READ;) {
        rest = tc_intake_span(intake, rest, &count);
        int64_t window = TC_MIN(count > 0 ? tc_grid_cell(grid, rest.from) : TC_MAX_WINDOW,
                                next_due(write, state, from));
        if (window == TC_MAX_WINDOW) {
            break;
        }
        tc_range times = times_of(state, window);
        if (rest.to > times.to) {
            tc_intake_span(intake, times, &count);
        }
        window_action action = choose_action(write, state, intake, window, count);
        if (action >= REWRITE_OPEN && !knows_touched) {
            find_touched(write, state, intake);
            knows_touched = true;
        }
        size_t asked = asks->count;
        TC_TRY(ask_window(write, state, action, window, asks));
        TC_TRY(TC_PUSH(&write->windows, window));
        read += asks->count > asked;
        from = window + 1;
        if (rest.to <= times.to && next_due(write, state, from) == TC_MAX_WINDOW) {
            break;
        }
        rest.from = TC_MAX(rest.from, times.to);
    }
    return TC_OK;
}

/* ---- Building ---- */

static tc_status put_block(tc_draft *draft, tc_open_window *open, tc_window_block block,
                           const tc_columnar *points, size_t first, size_t end)
{
    for (uint32_t group = 0; group < tc_state_group_count(draft->next); group++) {
        TC_TRY(tc_table_draft_add_piece(draft, open, &block, points, group));
    }
    return tc_table_draft_put_block(draft, open, &block, first, end);
}

static tc_status merge_segments(tc_draft *draft, tc_open_window *open, const tc_columnar *fresh,
                                tc_source *source, tc_columnar *points)
{
    tc_block_choice merged = blocks_to_merge(open, &open->columns);
    if (merged.end > 0) {
        tc_window_block block = tc_table_draft_begin_block(draft);
        block.number++;
        TC_TRY(tc_open_fetch_read_blocks(open, merged, &draft->reader, source, points));
        TC_TRY(put_block(draft, open, block, points, merged.first, merged.end));
        tc_columnar_clear(points);
    }
    TC_TRY(tc_open_fetch_read_segments(open, (tc_range){0}, &draft->reader, source, points));
    TC_TRY(tc_columnar_overlay(points, fresh, 0, TC_MAX_COLUMNS));
    TC_TRY(tc_table_draft_drop_segments(draft, open));
    return put_block(draft, open, tc_table_draft_begin_block(draft), points, open->block_count,
                     open->block_count);
}

tc_status tc_table_write_window(tc_write *write, const tc_write_input *intake, int64_t window,
                                const tc_columnar *fresh, tc_salts *salts, tc_source *source,
                                tc_draft *draft, tc_range *changed)
{
    size_t count = tc_columnar_points(fresh);
    window_action action = choose_action(write, draft->base, intake, window, count);
    if (action >= REWRITE_OPEN) {
        tc_rewrite rewrite = {window, &write->touched, fresh, .opens = action == REWRITE_OPEN};
        return tc_rewrite_build(&rewrite, salts, source, draft, &write->tally, changed);
    }
    tc_open_window *open;
    TC_TRY(tc_table_draft_open(draft, window, &open));
    write->tally.added += count - tc_state_count_words(draft->next, fresh);
    *changed = tc_columnar_span(fresh);
    if (action == APPEND) {
        return tc_table_draft_add_segment(draft, open, fresh);
    }
    tc_columnar points = {0};
    tc_status status = merge_segments(draft, open, fresh, source, &points);
    tc_columnar_free(&points);
    return status;
}
