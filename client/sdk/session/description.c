/* description: the settings and columns of a stream, as its handle last saw them. */
#include "client/core/stream/disclosure.h"
#include "client/sdk/session/stream.h"

typedef enum {
    WINDOW,
    EPOCH,
    POINTS_RETENTION,
    WINDOWS_RETENTION,
    VIEWS_RETENTION
} period_kind;

static const char *period_text(tc_stream *stream, period_kind kind)
{
    char text[TC_TEXT_BYTES] = "";
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    const tc_stream_config *config = &state->definition->config;
    const tc_period periods[] = {tc_stream_config_nominal_grid(config).period,
                                 config->epochs.period, config->keep_points, config->keep_windows,
                                 config->keep_views};
    if (periods[kind].count > 0) {
        tc_period_format(periods[kind], text);
    }
    tc_state_release(state);
    return text[0] != '\0' ? tc_stream_keep_text(stream, text) : "";
}

const char *tc_stream_window(tc_stream *stream)
{
    return period_text(stream, WINDOW);
}

int64_t tc_stream_window_start(tc_stream *stream, int64_t time_ns)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    tc_grid grid = tc_stream_config_nominal_grid(&state->definition->config);
    time_ns = TC_MAX(TC_TIME_MIN, TC_MIN(time_ns, TC_TIME_MAX - 1));
    int64_t start_ns = tc_grid_start(&grid, tc_grid_cell(&grid, time_ns));
    tc_state_release(state);
    return start_ns;
}

const char *tc_stream_epoch(tc_stream *stream)
{
    return period_text(stream, EPOCH);
}

const char *tc_stream_points_retention(tc_stream *stream)
{
    return period_text(stream, POINTS_RETENTION);
}

const char *tc_stream_windows_retention(tc_stream *stream)
{
    return period_text(stream, WINDOWS_RETENTION);
}

const char *tc_stream_views_retention(tc_stream *stream)
{
    return period_text(stream, VIEWS_RETENTION);
}

void tc_stream_decayed(tc_stream *stream, int64_t *points_ns, int64_t *windows_ns)
{
    uint32_t resident;
    tc_column_set columns = {0};
    tc_state *state = tc_stream_look(stream, &resident);
    tc_resident_add_columns(state, resident, &columns);
    bool has_decayed = tc_state_has_decayed(state, &columns);
    *points_ns = has_decayed ? tc_state_points_from(state) : TC_TIME_MIN;
    *windows_ns = has_decayed ? tc_state_windows_from(state) : TC_TIME_MIN;
    tc_state_release(state);
}

tc_attestation tc_stream_attestation(tc_stream *stream)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    tc_attestation scheme = state->definition->config.attestation;
    tc_state_release(state);
    return scheme;
}

uint32_t tc_stream_format(tc_stream *stream)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    uint32_t format = tc_state_format(state);
    tc_state_release(state);
    return format;
}

bool tc_stream_is_in_table(tc_stream *stream)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    bool in_table = tc_state_is_table(state);
    tc_state_release(state);
    return in_table;
}

static tc_column_list columns_of(const tc_state *state, uint32_t resident, bool of_text)
{
    tc_column_list numbers = tc_resident_number_columns(state, resident);
    size_t texts = tc_resident_columns(state, resident).count - numbers.count;
    return of_text ? (tc_column_list){texts > 0 ? numbers.items + numbers.count : NULL, texts}
                   : numbers;
}

static size_t count_columns(tc_stream *stream, bool of_text)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    size_t count = columns_of(state, resident, of_text).count;
    tc_state_release(state);
    return count;
}

static const char *name_column(tc_stream *stream, bool of_text, size_t index)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    tc_column_list columns = columns_of(state, resident, of_text);
    const char *name =
        index < columns.count
            ? tc_stream_keep_text(stream,
                                  tc_state_column_name(state, columns.items[index]) + of_text)
            : "";
    tc_state_release(state);
    return name;
}

static bool has_column(tc_stream *stream, const char *name, bool of_booleans)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    size_t column = tc_resident_find_column(state, resident, name);
    bool has = column != TC_MAP_MISSING &&
               (!of_booleans || tc_column_set_has(&state->columns->booleans, column));
    tc_state_release(state);
    return has;
}

size_t tc_stream_column_count(tc_stream *stream)
{
    return count_columns(stream, false);
}

size_t tc_stream_text_column_count(tc_stream *stream)
{
    return count_columns(stream, true);
}

const char *tc_stream_column_name(tc_stream *stream, size_t index)
{
    return name_column(stream, false, index);
}

const char *tc_stream_text_column_name(tc_stream *stream, size_t index)
{
    return name_column(stream, true, index);
}

bool tc_stream_has_column(tc_stream *stream, const char *name)
{
    return has_column(stream, name, false);
}

bool tc_stream_has_text_column(tc_stream *stream, const char *name)
{
    return has_column(stream, tc_text_column_of(name).text, false);
}

const char *tc_stream_column_unit(tc_stream *stream, const char *name)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    size_t column = tc_resident_find_column(state, resident, name);
    const char *unit = column != TC_MAP_MISSING ? tc_columns_unit(state->columns, column) : "";
    unit = unit[0] != '\0' ? tc_stream_keep_text(stream, unit) : "";
    tc_state_release(state);
    return unit;
}

bool tc_stream_has_boolean_column(tc_stream *stream, const char *name)
{
    return has_column(stream, name, true);
}

static tc_status check_room(const tc_state *state, uint32_t resident, const char *const *names,
                            size_t count)
{
    /* A stream that is too wide for its table leaves it, without its deleted columns. */
    bool in_table = tc_state_is_table(state);
    size_t present = tc_resident_columns(state, resident).count,
           used = in_table ? present : tc_state_column_count(state), needed = used;
    for (size_t i = 0; used + count > TC_MAX_COLUMNS && i < count; i++) {
        size_t column = in_table || state->columns == NULL
                            ? tc_resident_find_column(state, resident, names[i])
                            : tc_map_find(&state->columns->names, tc_bytes_text(names[i]));
        needed += column == TC_MAP_MISSING;
    }
    if (needed <= TC_MAX_COLUMNS) {
        return TC_OK;
    }
    return TC_FAIL_FOR(TC_CAUSE_TOO_MANY_COLUMNS, TC_ERR_LIMIT,
                       "it would have %zu columns%s, and a stream has at most %d columns", needed,
                       used > present ? " with those that were deleted" : "", TC_MAX_COLUMNS);
}

tc_status tc_stream_check_write(tc_stream *stream, const char *const *columns, size_t count)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    tc_status status = tc_state_is_writer(state) ? check_room(state, resident, columns, count)
                                                 : tc_disclosure_deny(state, "changing the stream");
    tc_state_release(state);
    return tc_stream_annotate_error(stream, status);
}
