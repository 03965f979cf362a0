#include "client/core/read/readable.h"

#include "client/core/read/fetch.h"
#include "client/core/stream/disclosure.h"

const tc_grant_terms *tc_readable_next_grant(const tc_state *state, const tc_grant_terms *after)
{
    const tc_definition *definition = state->definition;
    const tc_stream_config *config = &definition->config;
    size_t at = after != NULL ? (size_t)(after - config->grants.items) + 1 : 0;
    bool has_spans = definition->access == TC_ACCESS_READER || definition->keyring.is_timed;
    for (; has_spans && at < config->grants.count; at++) {
        if (config->grants.items[at].is_held) {
            return &config->grants.items[at];
        }
    }
    return NULL;
}

const tc_grant_terms *tc_readable_next_resolution(const tc_state *state,
                                                  const tc_grant_terms *after)
{
    do {
        after = tc_readable_next_grant(state, after);
    } while (after != NULL && after->kind != TC_GRANT_RESOLUTION);
    return after;
}

tc_range tc_readable_points(const tc_state *state)
{
    tc_range times =
        tc_state_is_full_writer(state) ? (tc_range){TC_TIME_MIN, TC_TIME_MAX} : (tc_range){0};
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_grant(state, grant)) != NULL;) {
        times = grant->kind != TC_GRANT_RESOLUTION ? tc_range_hull(times, grant->times) : times;
    }
    return times;
}

tc_range tc_readable_of_grant(const tc_state *state, const tc_grant_terms *grant, tc_range times)
{
    times = tc_range_clip(times, grant->times);
    if (grant->kind == TC_GRANT_RESOLUTION) {
        const tc_series *view = tc_state_series(state, grant->series);
        if (view->first > -TC_MAX_WINDOW) {
            times.from = TC_MAX(times.from, tc_grid_start(&view->grid, view->first));
        }
        if (!tc_range_is_empty(times)) {
            tc_range whole = tc_grid_times(&view->grid, tc_grid_inside(&view->grid, times));
            times = (tc_range){times.from == TC_TIME_MIN ? TC_TIME_MIN : whole.from,
                               times.to == TC_TIME_MAX ? TC_TIME_MAX : whole.to};
        }
    }
    return (tc_range){times.from, TC_MAX(times.from, times.to)};
}

/* NULL where points can be read, or nothing. */
static const tc_grid *finest_grid_at(const tc_state *state, int64_t time_ns)
{
    const tc_grid *finest = NULL;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_grant(state, grant)) != NULL;) {
        const tc_grid *grid = tc_state_grid(state, grant->series);
        if (!tc_range_has(grant->times, time_ns)) {
            continue;
        }
        if (grant->kind != TC_GRANT_RESOLUTION) {
            return NULL;
        }
        if (finest == NULL ||
            tc_period_nominal_ns(grid->period) < tc_period_nominal_ns(finest->period)) {
            finest = grid;
        }
    }
    return finest;
}

tc_range tc_readable_round_inward(const tc_state *state, tc_range times, const bool rounds[2])
{
    const tc_grid *first = rounds[0] ? finest_grid_at(state, times.from) : NULL,
                  *last = rounds[1] ? finest_grid_at(state, times.to - 1) : NULL;
    if (first != NULL && !tc_grid_is_border(first, times.from)) {
        times.from = tc_grid_start(first, tc_grid_cell(first, times.from) + 1);
    }
    if (last != NULL) {
        times.to = tc_grid_start(last, tc_grid_cell(last, times.to));
    }
    return (tc_range){TC_MIN(times.from, times.to), times.to};
}

static tc_range data_in(const tc_state *state, uint32_t series, const tc_column_set *columns,
                        tc_range times)
{
    const tc_grid *grid = tc_state_grid(state, series);
    tc_range buckets =
        tc_range_is_empty(times)
            ? (tc_range){0}
            : tc_state_windows_with(state, series, tc_grid_touched(grid, times), columns);
    return tc_range_is_empty(buckets) ? (tc_range){0}
                                      : tc_range_clip(tc_grid_times(grid, buckets), times);
}

/* False where buckets of `fine` are plainly unable to make up those of `coarse`. */
static bool may_nest(tc_period fine, tc_period coarse)
{
    return coarse.count == 0 || (tc_period_nominal_ns(fine) <= tc_period_nominal_ns(coarse) &&
                                 !(fine.unit == TC_UNIT_WEEKS && coarse.unit == TC_UNIT_MONTHS));
}

/* A few borders in a row tell 7h from 6h, say, as parts of a day. */
static bool nests(const tc_grid *fine, const tc_grid *coarse)
{
    const int64_t some_time_ns = INT64_C(1600000000) * TC_NS_PER_S;
    int64_t first = tc_grid_cell(coarse, some_time_ns);
    bool all = may_nest(fine->period, coarse->period);
    for (int64_t cell = first; all && fine != coarse && cell < first + 3; cell++) {
        all = tc_grid_is_border(fine, tc_grid_start(coarse, cell));
    }
    return all;
}

/* The views that can be read in all of a grant's buckets, its own included. */
static const tc_series *next_peer(const tc_state *state, const tc_grant_terms *grant,
                                  const tc_grant_terms **at)
{
    while ((*at = tc_readable_next_resolution(state, *at)) != NULL) {
        const tc_series *view = tc_state_series(state, (*at)->series);
        if ((*at)->times.from <= grant->times.from && (*at)->times.to >= grant->times.to &&
            nests(&view->grid, tc_state_grid(state, grant->series))) {
            return view;
        }
    }
    return NULL;
}

uint32_t tc_readable_parts_in(const tc_state *state, const tc_grant_terms *grant, size_t column)
{
    tc_column_set wanted = {0};
    uint32_t parts = 0;
    if (column != TC_MAP_MISSING) {
        tc_column_set_add(&wanted, column);
    }
    const tc_grant_terms *at = NULL;
    for (const tc_series *peer; (peer = next_peer(state, grant, &at)) != NULL;) {
        parts |= tc_series_has(peer, 0, &wanted) ? peer->parts : 0;
    }
    return parts;
}

/* The columns of which a grant and its peers together allow every one of these parts. */
static tc_column_set columns_with_peers(const tc_state *state, const tc_grant_terms *grant,
                                        uint32_t parts)
{
    tc_column_set held;
    memset(&held, 0xff, sizeof held);
    for (; parts != 0; parts &= parts - 1) {
        tc_column_set with_part = {0};
        const tc_grant_terms *at = NULL;
        for (const tc_series *view; (view = next_peer(state, grant, &at)) != NULL;) {
            bool has = view->parts >> __builtin_ctz(parts) & 1;
            for (size_t group = 0; has && group < TC_MAX_GROUPS; group++) {
                with_part.masks[group] |= tc_series_mask(view, TC_MAX_COLUMNS, group);
            }
        }
        for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
            held.masks[group] &= with_part.masks[group];
        }
    }
    return held;
}

static bool serves(const tc_state *state, const tc_grant_terms *grant, uint32_t parts,
                   const tc_column_set *columns)
{
    tc_column_set held = columns_with_peers(state, grant, parts);
    bool all = true;
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        all &= (columns->masks[group] & ~held.masks[group]) == 0;
    }
    return all;
}

tc_readable tc_readable_of(const tc_state *state, uint32_t parts, const tc_column_set *columns,
                           tc_period every)
{
    tc_range nested = {0}, others = {0};
    tc_readable readable = {.limit = tc_readable_points(state)};
    readable.data = data_in(
        state, TC_DAY_VIEW, columns,
        tc_range_clip(readable.limit, (tc_range){TC_TIME_MIN, tc_state_windows_from(state)}));
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        const tc_series *view = tc_state_series(state, grant->series);
        tc_range times = tc_readable_of_grant(state, grant, (tc_range){TC_TIME_MIN, TC_TIME_MAX});
        if (serves(state, grant, parts, columns)) {
            tc_range *data = may_nest(view->grid.period, every) ? &nested : &others;
            readable.limit = tc_range_hull(readable.limit, times);
            *data = tc_range_hull(*data, data_in(state, grant->series, columns, times));
        }
    }
    /* The last week of data can end in a month that has none. */
    readable.data = tc_range_hull(readable.data, tc_range_is_empty(nested) ? others : nested);
    return readable;
}

tc_range tc_readable_around(const tc_state *state, uint32_t parts, const tc_column_set *columns,
                            int64_t time_ns)
{
    tc_range around = tc_state_is_full_writer(state) ? tc_readable_points(state) : (tc_range){0};
    TC_EACH (span, &state->definition->spans) {
        const tc_series *series = tc_state_series(state, span->track.series);
        tc_range times = tc_grid_times(
            &series->grid, (tc_range){TC_MAX(span->windows.from, series->first), span->windows.to});
        if (tc_range_has(times, time_ns) && tc_series_has(series, parts, columns)) {
            around = tc_range_hull(around, times);
        }
    }
    return around;
}

/* Whether the points of all that a query will span may be read. */
static bool points_suffice(const tc_state *state, tc_range times)
{
    tc_range points = tc_readable_points(state), limit = points;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        limit = tc_range_hull(limit, grant->times);
    }
    times = tc_range_clip(times, limit);
    return !tc_range_is_empty(points) && times.from >= points.from && times.to <= points.to;
}

uint32_t tc_readable_parts(const tc_state *state, tc_range times, tc_period every)
{
    uint32_t parts = 0;
    int best = 0;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        const tc_series *view = tc_state_series(state, grant->series);
        uint32_t stored = view->parts;
        tc_column_set columns;
        tc_series_columns(view, tc_state_column_count(state), &columns);
        const tc_grant_terms *at = NULL;
        for (const tc_series *peer; (peer = next_peer(state, grant, &at)) != NULL;) {
            stored |= tc_series_has(peer, 0, &columns) ? peer->parts & TC_USUAL_PARTS : 0;
        }
        /* Buckets that fit count for more than any number of parts. */
        int score = __builtin_popcount(stored) + (may_nest(view->grid.period, every) ? 32 : 0);
        if (score > best && !tc_range_is_empty(tc_range_clip(grant->times, times))) {
            parts = stored;
            best = score;
        }
    }
    return parts == 0 || points_suffice(state, times) ? UINT32_MAX : parts;
}

void tc_readable_columns(const tc_state *state, uint32_t parts, tc_range times, tc_period every,
                         tc_column_set *columns)
{
    size_t count = tc_state_column_count(state), best = 0;
    tc_column_set all = {0};
    tc_resident_add_number_columns(state, 0, &all);
    *columns = all;
    if (points_suffice(state, times)) {
        return;
    }
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        tc_column_set held = columns_with_peers(state, grant, parts);
        size_t score = 0;
        for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
            held.masks[group] &= all.masks[group];
            score += (size_t)__builtin_popcount(held.masks[group]);
        }
        /* Buckets that fit count for more than any number of columns. */
        score +=
            score > 0 && may_nest(tc_state_grid(state, grant->series)->period, every) ? count : 0;
        if (score > best && !tc_range_is_empty(tc_range_clip(grant->times, times))) {
            *columns = held;
            best = score;
        }
    }
}

tc_status tc_readable_check_points(const tc_state *state, tc_range asked, const char *what,
                                   tc_range *range)
{
    tc_range readable = tc_readable_points(state);
    int64_t kept_from = tc_state_points_from(state);
    *range = (tc_range){asked.from == TC_TIME_MIN ? readable.from : asked.from,
                        asked.to == TC_TIME_MAX ? readable.to : asked.to};
    if (tc_range_is_empty(asked)) {
        return TC_OK;
    }
    if (tc_range_is_empty(readable) || tc_range_is_empty(*range)) {
        return tc_disclosure_deny(state, what);
    }
    tc_range windows = tc_grid_touched(tc_state_grid(state, TC_BASE_SERIES), *range);
    tc_range opened = tc_definition_readable(state->definition, TC_BASE_SERIES, windows.from);
    if (opened.from > windows.from || opened.to < windows.to) {
        return tc_disclosure_deny(state, what);
    }
    range->from = asked.from == TC_TIME_MIN ? TC_MAX(range->from, kept_from) : range->from;
    return range->from < kept_from || range->to <= kept_from ? tc_fetch_decayed(state) : TC_OK;
}
