#include "client/core/stream/resident.h"

tc_column_list tc_resident_columns(const tc_state *state, uint32_t resident)
{
    const tc_columns *columns = state->columns;
    if (columns == NULL || resident + 1 >= columns->starts.count) {
        return (tc_column_list){0};
    }
    const uint16_t *start = &columns->starts.items[resident];
    return (tc_column_list){columns->shown.items + start[0], (size_t)(start[1] - start[0])};
}

tc_column_list tc_resident_number_columns(const tc_state *state, uint32_t resident)
{
    tc_column_list columns = tc_resident_columns(state, resident);
    while (columns.count > 0 && tc_state_is_text(state, columns.items[columns.count - 1])) {
        columns.count--;
    }
    return columns;
}

size_t tc_state_count_words(const tc_state *state, const tc_columnar *points)
{
    size_t count = 0;
    for (size_t group = 0; group < tc_state_group_count(state); group++) {
        for (uint32_t left = state->columns->texts.masks[group]; left != 0; left &= left - 1) {
            size_t column = group * TC_GROUP_COLUMNS + (size_t)__builtin_ctz(left);
            count += column < points->count ? points->columns[column].count : 0;
        }
    }
    return count;
}

static void add_listed(tc_column_list columns, tc_column_set *set)
{
    TC_EACH (column, &columns) {
        tc_column_set_add(set, *column);
    }
}

void tc_resident_add_columns(const tc_state *state, uint32_t resident, tc_column_set *set)
{
    add_listed(tc_resident_columns(state, resident), set);
}

void tc_resident_add_number_columns(const tc_state *state, uint32_t resident, tc_column_set *set)
{
    add_listed(tc_resident_number_columns(state, resident), set);
}

size_t tc_resident_find_column(const tc_state *state, uint32_t resident, const char *name)
{
    if (state->columns == NULL) {
        return TC_MAP_MISSING;
    }
    /* Most residents have one column. The list may lack those that a draft has just added. */
    tc_column_list own = tc_resident_columns(state, resident);
    if (own.count == 1 && !tc_column_set_has(&state->columns->deleted, own.items[0]) &&
        strcmp(tc_state_column_name(state, own.items[0]), name) == 0) {
        return own.items[0];
    }
    char key[TC_COLUMN_KEY_BYTES];
    size_t column = tc_map_find(&state->columns->names, tc_state_is_table(state)
                                                            ? tc_columns_key(resident, name, key)
                                                            : tc_bytes_text(name));
    return column != TC_MAP_MISSING && tc_column_set_has(&state->columns->deleted, column)
               ? TC_MAP_MISSING
               : column;
}

const char *tc_state_column_name(const tc_state *state, size_t column)
{
    const char *key = tc_map_text(&state->columns->names, column);
    return tc_state_is_table(state) ? strchr(key, '/') + 1 : key;
}

tc_resident tc_state_resident(const tc_state *state, uint32_t resident)
{
    if (!tc_state_exists(state)) {
        return tc_deleted_resident;
    }
    if (!tc_state_is_table(state)) {
        return (tc_resident){state->definition->name, &state->definition->config.move};
    }
    return state->annex != NULL && resident < state->annex->residents.count
               ? state->annex->residents.items[resident]
               : tc_deleted_resident;
}

tc_move_stage tc_state_stage_of(const tc_state *state, uint32_t resident, const char *name)
{
    tc_resident found = tc_state_resident(state, resident);
    return strcmp(found.name, name) == 0 ? tc_resident_stage(&found) : TC_DELETED;
}

bool tc_state_run_has(const tc_state *state, const tc_run *run, const tc_column_set *columns)
{
    bool has = !tc_state_is_table(state) || tc_run_is_pending(run);
    for (size_t group = 0; !has && group < tc_group_count(run->columns); group++) {
        has = columns->masks[group] != 0 &&
              (columns->masks[group] &
               tc_run_mask(tc_state_series(state, TC_BASE_SERIES), run, group)) != 0;
    }
    return has;
}

bool tc_state_window_has(const tc_state *state, int64_t window, const tc_column_set *columns)
{
    const tc_open_window *open = tc_state_open_window(state, window);
    for (size_t group = 0; open != NULL && group < tc_state_group_count(state); group++) {
        if ((columns->masks[group] & open->columns.masks[group]) != 0) {
            return true;
        }
    }
    const tc_run *run = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), window);
    return run != NULL ? tc_state_run_has(state, run, columns)
                       : tc_state_tail_in(state, (tc_range){window, window + 1});
}

tc_range tc_state_windows_with(const tc_state *state, uint32_t series, tc_range windows,
                               const tc_column_set *columns)
{
    tc_runs runs = tc_runs_over(tc_state_runs(state, series), windows);
    while (runs.count > 0 && !tc_state_run_has(state, &runs.items[runs.count - 1], columns)) {
        runs.count--;
    }
    while (runs.count > 0 && !tc_state_run_has(state, &runs.items[0], columns)) {
        runs.items++;
        runs.count--;
    }
    tc_range found = runs.count > 0 ? tc_range_clip(tc_runs_span(&runs), windows) : (tc_range){0};
    for (int64_t open = tc_state_next_open(state, windows.from);
         series == TC_BASE_SERIES && open < windows.to;
         open = tc_state_next_open(state, open + 1)) {
        if (tc_state_window_has(state, open, columns)) {
            found = tc_range_hull(found, (tc_range){open, open + 1});
        }
    }
    return found;
}

bool tc_state_has_decayed(const tc_state *state, const tc_column_set *columns)
{
    if (state->decay.chunks_before == -TC_MAX_WINDOW || !tc_state_is_table(state)) {
        return state->decay.chunks_before > -TC_MAX_WINDOW;
    }
    tc_range windows = {-TC_MAX_WINDOW, state->decay.chunks_before},
             gone = {TC_TIME_MIN, tc_state_windows_from(state)};
    tc_range days = tc_range_is_empty(gone)
                        ? (tc_range){0}
                        : tc_grid_touched(tc_state_grid(state, TC_DAY_VIEW), gone);
    return !tc_range_is_empty(tc_state_windows_with(state, TC_BASE_SERIES, windows, columns)) ||
           !tc_range_is_empty(tc_state_windows_with(state, TC_DAY_VIEW, days, columns));
}
