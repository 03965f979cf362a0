/* resident: one stream's share of a state. In a table that is a resident's columns. A stream that
 * stands alone has the whole state, as resident 0. */
#ifndef TC_CLIENT_CORE_STREAM_RESIDENT_H
#define TC_CLIENT_CORE_STREAM_RESIDENT_H

#include "client/core/stream/state.h"

/* Column numbers, in the order of their arrival. It borrows from the state. */
typedef struct {
    const uint16_t *items;
    size_t count;
} tc_column_list;

/* A stream's columns, without those that were deleted. */
tc_column_list tc_resident_columns(const tc_state *state, uint32_t resident);
void tc_resident_add_columns(const tc_state *state, uint32_t resident, tc_column_set *set);

/* The same without its text columns. */
tc_column_list tc_resident_number_columns(const tc_state *state, uint32_t resident);
void tc_resident_add_number_columns(const tc_state *state, uint32_t resident, tc_column_set *set);

static inline bool tc_state_is_text(const tc_state *state, size_t column)
{
    return state->columns != NULL && tc_column_set_has(&state->columns->texts, column);
}

/* How many of some points are the words of texts. */
size_t tc_state_count_words(const tc_state *state, const tc_columnar *points);

/* The number of one of them, or TC_MAP_MISSING. */
size_t tc_resident_find_column(const tc_state *state, uint32_t resident, const char *name);

static inline size_t tc_state_find_column(const tc_state *state, const char *name)
{
    return tc_resident_find_column(state, 0, name);
}

/* What its own stream calls a column. */
const char *tc_state_column_name(const tc_state *state, size_t column);

/* The stream's name and move. The state may be NULL or a tombstone, and the resident unknown. */
tc_resident tc_state_resident(const tc_state *state, uint32_t resident);

/* The same stage, but TC_DELETED if the stream no longer has this name. */
tc_move_stage tc_state_stage_of(const tc_state *state, uint32_t resident, const char *name);

/* Whether a run, or a window of the base series, may have points of these columns. In a table that
 * is exact, apart from pending runs. */
bool tc_state_run_has(const tc_state *state, const tc_run *run, const tc_column_set *columns);
bool tc_state_window_has(const tc_state *state, int64_t window, const tc_column_set *columns);

/* From the first to the last of some windows of a series that may have such points. */
tc_range tc_state_windows_with(const tc_state *state, uint32_t series, tc_range windows,
                               const tc_column_set *columns);

/* Whether decay may have taken points of these columns. */
bool tc_state_has_decayed(const tc_state *state, const tc_column_set *columns);

#endif
