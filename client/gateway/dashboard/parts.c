#include "client/gateway/dashboard/parts.h"

#include "base/civil.h"
#include "base/field.h"
#include "client/gateway/dashboard/steps.h"

/* The shortest view, in the finest buckets or in nanoseconds. */
enum {
    LEAST_CELLS = 4
};

static tc_stat choose_line(uint32_t stats)
{
    static const tc_stat wanted[] = {TC_STAT_MEAN, TC_STAT_INCREASE, TC_STAT_TIME_MEAN,
                                     TC_STAT_SUM,  TC_STAT_MAX,      TC_STAT_MIN,
                                     TC_STAT_LAST, TC_STAT_FIRST};
    for (size_t i = 0; i < TC_COUNT(wanted); i++) {
        if (stats & TC_STAT_BIT(wanted[i])) {
            return wanted[i];
        }
    }
    return TC_STAT_COUNT;
}

/* A part that reaches into decayed time is read as coarsely as its start. */
static void apply_decay(tc_stream *stream, tc_stretch *part)
{
    tc_stretch left;
    if (part->coarseness == TC_COARSE_NOWHERE && tc_select_decay(stream, part->times.from, &left)) {
        part->coarseness = left.coarseness;
        part->grid = left.grid;
    }
}

/* The start of time has no midnight before it, to count buckets from. */
static void trim_start_of_time(tc_stretch *part)
{
    const int64_t first_ns = TC_TIME_MIN + 2 * TC_S_PER_DAY * TC_NS_PER_S;
    if (part->coarseness != TC_COARSE_NOWHERE && part->times.from < first_ns) {
        part->times.from = TC_MIN(
            tc_grid_start(&part->grid, tc_grid_cell(&part->grid, first_ns) + 1), part->times.to);
    }
}

/* Also gives the span of the shortest view that makes sense here. */
static tc_status cut(tc_stream *stream, const tc_stretches *claimed, tc_parts *parts,
                     tc_i128 *least_ns)
{
    int64_t finest_ns = INT64_MAX;
    parts->list.count = 0;
    TC_EACH (whole, claimed) {
        tc_stretch part = *whole;
        part.times = tc_range_clip(whole->times, parts->view);
        if (tc_range_is_empty(part.times)) {
            continue;
        }
        apply_decay(stream, &part);
        if (part.coarseness != TC_COARSE_NOWHERE) {
            tc_range cells = tc_grid_touched(&part.grid, part.times);
            part.times = tc_range_clip(tc_grid_times(&part.grid, cells), whole->times);
        }
        finest_ns = TC_MIN(finest_ns, tc_period_nominal_ns(part.grid.period));
        trim_start_of_time(&part);
        TC_TRY(tc_range_is_empty(part.times) ? TC_OK : TC_PUSH(&parts->list, part));
    }
    *least_ns = (tc_i128)LEAST_CELLS * (parts->list.count > 0 ? TC_MAX(finest_ns, 1) : 1);
    return TC_OK;
}

static tc_status fit(tc_stream *stream, const tc_stretches *claimed, tc_parts *parts)
{
    tc_i128 least_ns;
    TC_TRY(cut(stream, claimed, parts, &least_ns));
    tc_i128 lacking_ns = least_ns - tc_steps_span(parts->view);
    parts->at_limit = lacking_ns >= 0;
    if (lacking_ns <= 0) {
        return TC_OK;
    }
    tc_i128 from_ns = TC_MAX(parts->view.from - lacking_ns / 2, TC_TIME_MIN);
    parts->view = (tc_range){(int64_t)from_ns, (int64_t)TC_MIN(from_ns + least_ns, TC_TIME_MAX)};
    tc_i128 widened_least_ns;
    TC_TRY(cut(stream, claimed, parts, &widened_least_ns));
    parts->at_limit = widened_least_ns >= least_ns;
    return TC_OK;
}

tc_status tc_parts_find(tc_parts *parts, bool trims)
{
    uint32_t stats = tc_select_stats(parts->stream, parts->column);
    parts->line = choose_line(stats);
    if (stats == 0) {
        return TC_FAIL(TC_ERR_DENIED, "the column '%s' is not shared with you", parts->column);
    }
    tc_stretches claimed = {0};
    tc_status status = tc_select_finest(parts->stream, parts->column, parts->line, true, &claimed);
    if (trims && claimed.count > 0) {
        tc_range inner =
            tc_range_clip(parts->view, tc_range_hull(claimed.items[0].times,
                                                     claimed.items[claimed.count - 1].times));
        parts->view = tc_range_is_empty(inner) ? parts->view : inner;
    }
    TC_THEN(status, fit(parts->stream, &claimed, parts));
    TC_VEC_FREE(&claimed);
    return status;
}

tc_stretch tc_parts_whole(const tc_stretch *part)
{
    tc_stretch whole = *part;
    if (part->coarseness == TC_COARSE_BY_GRANT) {
        whole.times = tc_grid_times(&part->grid, tc_grid_touched(&part->grid, part->times));
    }
    return whole;
}

tc_status tc_parts_ask(const tc_parts *parts, const tc_stretch *stretch, tc_period step,
                       tc_result **result)
{
    char every[TC_TEXT_BYTES], zone[TC_TEXT_BYTES];
    tc_query *query;
    TC_TRY(tc_query_new(parts->client, &query));
    tc_status status = tc_query_add_stream(query, parts->stream);
    TC_THEN(status, tc_query_add_column(query, parts->column));
    TC_THEN(status, tc_query_set_range(query, stretch->times.from, stretch->times.to));
    TC_THEN(status, tc_query_add_stat(query, parts->line));
    for (tc_stat stat = 0; stat <= TC_STAT_MAX; stat++) {
        if (status == TC_OK && stretch->stats & TC_STAT_BIT(stat)) {
            status = tc_query_add_stat(query, stat);
        }
    }
    if (step.count > 0) {
        tc_period_format(step, every);
        TC_THEN(status, tc_query_set_every(query, every));
        if (stretch->coarseness != TC_COARSE_NOWHERE &&
            tc_steps_align(step, &stretch->grid, stretch->times.from, zone)) {
            TC_THEN(status, tc_query_set_zone(query, zone));
        }
    }
    TC_THEN(status, tc_query_run(query, result));
    tc_query_free(query);
    return status;
}
