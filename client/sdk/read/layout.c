#include "client/sdk/read/layout.h"

#include "base/zone.h"
#include "client/core/stream/disclosure.h"

static tc_range close_ends(tc_range range, tc_range with)
{
    return (tc_range){range.from == TC_TIME_MIN ? with.from : range.from,
                      range.to == TC_TIME_MAX ? with.to : range.to};
}

tc_range tc_layout_permitted(const tc_stream_query *stream_query)
{
    return close_ends(stream_query->asked, stream_query->readable.limit);
}

static tc_status name_columns(tc_stream_query *stream_query)
{
    const tc_state *state = stream_query->job.state;
    size_t count = tc_state_column_count(state);
    tc_map names = {0};
    tc_status status = TC_NEW(stream_query->slots, count);
    for (size_t column = 0, number; column < count; column++) {
        if (status == TC_OK && tc_column_set_has(&stream_query->columns, column)) {
            status = tc_map_add(&names, state->columns->names.keys.items[column], &number);
        }
    }
    TC_THEN(status, tc_result_block_name(stream_query->block, &names));
    for (size_t column = 0; column < count && status == TC_OK; column++) {
        if (tc_column_set_has(&stream_query->columns, column)) {
            stream_query->slots[column] = (uint32_t)tc_map_find(
                &stream_query->block->columns, state->columns->names.keys.items[column]);
        }
    }
    tc_map_free(&names);
    return status;
}

tc_range tc_layout_bound(tc_range asked, tc_range data)
{
    tc_range range = close_ends(asked, data);
    if (tc_range_is_open(asked) && (tc_range_is_empty(data) || tc_range_is_empty(range))) {
        int64_t at = asked.to == TC_TIME_MAX ? asked.from : asked.to;
        return (tc_range){at, at};
    }
    return range;
}

/* Elapsed buckets count from the midnight before the range, and a view's from the midnight when it
 * was made. After a change of the clocks those differ, and a resolution reader has only the view's.
 */
static tc_grid grid_for(const tc_stream_query *stream_query, tc_range range)
{
    const tc_state *state = stream_query->job.state;
    tc_grid grid = tc_grid_near(stream_query->shared->query->every, stream_query->block->zone,
                                range.from),
            chosen = grid;
    tc_range points = tc_readable_points(state);
    if (grid.period.unit != TC_UNIT_NS || (points.from <= range.from && range.to <= points.to)) {
        return grid;
    }
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        const tc_grid *view = tc_state_grid(state, grant->series);
        if (view->period.unit == TC_UNIT_NS && grid.period.count % view->period.count == 0) {
            if (tc_grid_is_border(view, grid.origin_ns)) {
                return grid;
            }
            chosen.origin_ns = view->origin_ns;
        }
    }
    return chosen;
}

static tc_status make_borders(tc_stream_query *stream_query)
{
    const tc_query *query = stream_query->shared->query;
    tc_result_block *block = stream_query->block;
    tc_range range = tc_layout_bound(stream_query->asked, stream_query->readable.data),
             permitted = tc_layout_permitted(stream_query), cells = {0, 1};
    tc_grid grid = {0};
    if (query->borders.count > 0) {
        cells.to = (int64_t)query->borders.count - 1;
    } else if (query->has_every) {
        grid = grid_for(stream_query, range);
        cells = tc_range_is_empty(range) ? (tc_range){0} : tc_grid_touched(&grid, range);
    }
    uint64_t count = (uint64_t)cells.to - (uint64_t)cells.from;
    /* Other threads may be adding rows too, and can overshoot together. */
    size_t rows = stream_query->shared->rows;
    if (rows > TC_MAX_RESULT_ROWS ||
        count > (TC_MAX_RESULT_ROWS - rows) / TC_MAX(block->columns.keys.count, (size_t)1)) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "a result has at most %zu rows; use longer buckets, a shorter range or fewer columns",
            TC_MAX_RESULT_ROWS);
    }
    TC_TRY(TC_NEW(block->borders, count + 1));
    if (query->borders.count > 0) {
        memcpy(block->borders, query->borders.items, (count + 1) * sizeof *block->borders);
        block->bucket_count = count;
        return TC_OK;
    }
    if (!query->has_every) {
        block->borders[0] = range.from;
        block->borders[++block->bucket_count] = range.to;
        return TC_OK;
    }
    block->borders[0] = TC_MAX(tc_grid_start(&grid, cells.from), permitted.from);
    for (int64_t cell = cells.from; cell < cells.to; cell++) {
        /* A zone can skip a whole day. */
        int64_t end = TC_MIN(tc_grid_start(&grid, cell + 1), permitted.to);
        if (end > block->borders[block->bucket_count]) {
            block->borders[++block->bucket_count] = end;
        }
    }
    return TC_OK;
}

/* Each column uses the newest histogram that has it. */
static tc_status add_histogram_passes(tc_stream_query *stream_query)
{
    const tc_state *state = stream_query->job.state;
    tc_column_set left = stream_query->columns;
    for (uint32_t series = tc_state_series_count(state); series-- > 0;) {
        const tc_series *view = tc_state_series(state, series);
        tc_pass pass = {.parts = view->parts & ~(uint32_t)TC_PART_COUNT, .bounds = view->bounds};
        bool used = false;
        for (size_t column = 0;
             (view->parts & TC_PART_HISTOGRAM) != 0 && column < tc_state_column_count(state);
             column++) {
            size_t group = column / TC_GROUP_COLUMNS;
            uint16_t bit = (uint16_t)(1U << column % TC_GROUP_COLUMNS);
            if (left.masks[group] & bit & tc_series_mask(view, TC_MAX_COLUMNS, group)) {
                left.masks[group] ^= bit;
                pass.columns.masks[group] |= bit;
                tc_result_block_set_bins(stream_query->block, stream_query->slots[column],
                                         TC_BIN_COUNT(view->parts), view->bounds);
                used = true;
            }
        }
        if (used) {
            TC_TRY(TC_PUSH(&stream_query->passes, pass));
        }
    }
    for (size_t column = 0; column < tc_state_column_count(state); column++) {
        if (tc_column_set_has(&left, column)) {
            return TC_FAIL_FOR(TC_CAUSE_NEEDS_DIGEST, TC_ERR_INVALID,
                               "column '%s' has no histogram", tc_state_column_name(state, column));
        }
    }
    return TC_OK;
}

/* Those of the wanted parts that a view has. The running totals stay with the points at their ends.
 */
static uint32_t separable_parts(uint32_t wanted, uint32_t stored)
{
    uint32_t running = TC_PART_INTEGRAL | TC_PART_INCREASE;
    uint32_t bound = wanted & running ? wanted & (running | TC_PART_FIRST | TC_PART_LAST) : 0;
    return wanted & stored & ((bound & ~stored) != 0 ? ~bound : UINT32_MAX);
}

/* One view answers all of a pass. So where a granted view has only some of a pass's columns or
 * parts, the rest gets a pass of its own, for another grant to answer. */
static tc_status split_passes(tc_stream_query *stream_query, const tc_series *view)
{
    for (size_t i = 0; i < stream_query->passes.count; i++) {
        tc_pass *pass = &stream_query->passes.items[i], inside = *pass, rest = *pass;
        bool some = false, pass_is_whole = pass->beside || (pass->parts & TC_PART_HISTOGRAM) != 0;
        for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
            inside.columns.masks[group] &= tc_series_mask(view, TC_MAX_COLUMNS, group);
            rest.columns.masks[group] ^= inside.columns.masks[group];
            some |= inside.columns.masks[group] != 0;
        }
        if (some && !tc_series_has(view, 0, &pass->columns)) {
            *pass = inside;
            TC_TRY(TC_PUSH(&stream_query->passes, rest));
        }
        rest = inside;
        inside.parts = separable_parts(inside.parts, view->parts);
        rest.parts ^= inside.parts;
        if (some && inside.parts != 0 && rest.parts != 0 && !pass_is_whole) {
            stream_query->passes.items[i] = inside;
            TC_TRY(TC_PUSH(&stream_query->passes, rest));
        }
    }
    return TC_OK;
}

static bool may_read_least(const tc_stream_query *stream_query)
{
    const tc_state *state = stream_query->job.state;
    tc_range times =
        tc_range_clip(tc_layout_permitted(stream_query),
                      (tc_range){stream_query->block->borders[0],
                                 stream_query->block->borders[stream_query->block->bucket_count]});
    bool in_all = true, in_range = false;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_grant(state, grant)) != NULL;) {
        tc_range granted = tc_readable_of_grant(state, grant, times);
        in_all &= grant->kind != TC_GRANT_RESOLUTION ||
                  (tc_state_series(state, grant->series)->parts & TC_PART_MIN) != 0;
        in_range |=
            grant->kind == TC_GRANT_RANGE && granted.from <= times.from && granted.to >= times.to;
    }
    return in_all || in_range;
}

static tc_status add_passes(tc_stream_query *stream_query)
{
    const tc_query *query = stream_query->shared->query;
    uint32_t parts = stream_query->shared->parts;
    /* The count tells how many points were left out, and the least whether an increase needs a
     * recount, but a resolution may lack them. */
    uint32_t helpful =
        (tc_readable_next_resolution(stream_query->job.state, NULL) == NULL ? TC_PART_COUNT : 0U) |
        ((parts & TC_PART_INCREASE) != 0 && may_read_least(stream_query) ? TC_PART_MIN : 0U);
    const tc_pass passes[] = {
        {.parts = (parts & TC_USUAL_PARTS) | helpful, .columns = stream_query->columns},
        {.parts = parts & TC_PART_REGRESSION, .columns = stream_query->columns},
        {.parts = parts & TC_PART_POINTS, .columns = stream_query->columns},
        {.parts = parts & (TC_PART_INTEGRAL | TC_PART_INCREASE) ? TC_PART_FIRST | TC_PART_LAST : 0,
         .columns = stream_query->columns,
         .beside = true},
    };
    for (size_t i = 0; i < TC_COUNT(passes) && stream_query->block->columns.keys.count > 0; i++) {
        if (passes[i].parts != 0) {
            TC_TRY(TC_PUSH(&stream_query->passes, passes[i]));
        }
    }
    const tc_state *state = stream_query->job.state;
    for (const tc_grant_terms *grant = NULL;
         (grant = tc_readable_next_resolution(state, grant)) != NULL;) {
        TC_TRY(split_passes(stream_query, tc_state_series(state, grant->series)));
    }
    return tc_query_needs_bins(query) ? add_histogram_passes(stream_query) : TC_OK;
}

tc_status tc_layout_make(tc_stream_query *stream_query)
{
    const tc_query *query = stream_query->shared->query;
    tc_result_block *block = stream_query->block;
    tc_range limit = stream_query->readable.limit, permitted = tc_layout_permitted(stream_query);
    bool asks_nothing = tc_range_is_empty(stream_query->asked);
    if (!asks_nothing &&
        (tc_range_is_empty(permitted) || permitted.from < limit.from || permitted.to > limit.to)) {
        return tc_disclosure_deny(stream_query->job.state, "the query");
    }
    block->zone = tc_zone_retain(query->zone != NULL ? query->zone
                                                     : stream_query->job.state->definition->zone);
    TC_TRY(tc_text_copy(tc_bytes_text(tc_stream_name(stream_query->job.stream)), &block->stream));
    TC_TRY(name_columns(stream_query));
    TC_TRY(make_borders(stream_query));
    stream_query->shared->rows += tc_result_block_rows(block);
    TC_TRY(tc_result_block_allocate(block, query));
    TC_TRY(add_passes(stream_query));
    stream_query->laid_out = true;
    return TC_OK;
}
