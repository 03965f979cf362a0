#include "client/core/read/table_extent.h"

#include "client/core/read/readable.h"

void tc_table_extent_free(tc_table_extent *extent)
{
    TC_VEC_FREE(&extent->windows);
    free(extent->by_column);
    extent->by_column = NULL;
}

static tc_status add_window(tc_table_extent *extent, const tc_state *state, uint32_t resident,
                            int64_t window)
{
    size_t at = 0;
    while (at < extent->windows.count && extent->windows.items[at].window != window) {
        at++;
    }
    if (at == extent->windows.count) {
        TC_TRY(TC_PUSH(&extent->windows, (tc_table_extent_window){.window = window}));
    }
    tc_resident_add_columns(state, resident, &extent->windows.items[at].columns);
    return TC_OK;
}

tc_status tc_table_extent_add(tc_table_extent *extent, const tc_state *state, uint32_t resident)
{
    tc_column_set columns = {0};
    tc_range found = {0};
    tc_resident_add_columns(state, resident, &columns);
    for (int64_t from = -TC_MAX_WINDOW; from < TC_MAX_WINDOW;) {
        tc_range readable = tc_definition_readable(state->definition, TC_BASE_SERIES, from);
        found =
            tc_range_hull(found, tc_state_windows_with(state, TC_BASE_SERIES, readable, &columns));
        from = readable.to;
    }
    if (tc_range_is_empty(found)) {
        return TC_OK;
    }
    TC_TRY(add_window(extent, state, resident, found.from));
    return add_window(extent, state, resident, found.to - 1);
}

tc_status tc_table_extent_ask(const tc_table_extent *extent, const tc_state *state, tc_asks *asks)
{
    TC_EACH (each, &extent->windows) {
        tc_selection selection = {state, .columns = each->columns};
        tc_range one = {each->window, each->window + 1};
        TC_TRY(each->window < state->decay.chunks_before
                   ? tc_fetch_ask_records(&selection, TC_BASE_SERIES, one, asks)
                   : tc_fetch_ask_window(&selection, each->window, asks));
    }
    return TC_OK;
}

static void widen(void *context, const tc_decrypted_record *record)
{
    tc_range *times = (tc_range *)context + (size_t)record->place.track.group * TC_GROUP_COLUMNS;
    for (size_t i = 0; i < TC_GROUP_COLUMNS; i++) {
        const tc_aggregate *summary = &record->aggregates[i];
        if (summary->present && summary->last_ns < TC_TIME_MAX) {
            times[i] = tc_range_hull(times[i], (tc_range){summary->first_ns, summary->last_ns + 1});
        }
    }
}

tc_status tc_table_extent_read(tc_table_extent *extent, tc_cipher *cipher, tc_source *source)
{
    const tc_state *state = cipher->state;
    tc_columnar points = {0};
    tc_status status =
        TC_NEW(extent->by_column, (size_t)tc_state_group_count(state) * TC_GROUP_COLUMNS);
    TC_EACH (each, &extent->windows) {
        tc_selection selection = {state, .columns = each->columns};
        tc_range one = {each->window, each->window + 1};
        TC_THEN(status,
                each->window < state->decay.chunks_before
                    ? tc_fetch_read_records(&selection, TC_BASE_SERIES, one, cipher, source, widen,
                                            extent->by_column)
                    : tc_fetch_read_window(&selection, each->window, cipher, source, &points));
        for (size_t column = 0; column < points.count; column++) {
            extent->by_column[column] =
                tc_range_hull(extent->by_column[column], tc_points_span(&points.columns[column]));
        }
        tc_columnar_free(&points);
    }
    return status;
}

tc_range tc_table_extent_of(const tc_table_extent *extent, const tc_state *state, uint32_t resident)
{
    tc_column_set set = {0};
    tc_resident_add_columns(state, resident, &set);
    tc_range times = tc_readable_of(state, 0, &set, (tc_period){0}).data;
    tc_column_list columns = tc_resident_columns(state, resident);
    TC_EACH (column, &columns) {
        times = tc_range_hull(times, extent->by_column[*column]);
    }
    return times;
}
