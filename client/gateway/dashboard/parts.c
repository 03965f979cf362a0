#include "client/gateway/dashboard/parts.h"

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
        TC_TRY(TC_PUSH(&parts->list, part));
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

tc_status tc_parts_find(tc_stream *stream, const char *column, tc_range view, tc_parts *parts)
{
    uint32_t stats = tc_select_stats(stream, column);
    *parts = (tc_parts){.view = view, .line = choose_line(stats)};
    if (stats == 0) {
        return TC_FAIL(TC_ERR_DENIED, "the column '%s' is not shared with you", column);
    }
    tc_stretches claimed = {0};
    tc_status status = tc_select_finest(stream, column, parts->line, &claimed);
    TC_THEN(status, fit(stream, &claimed, parts));
    TC_VEC_FREE(&claimed);
    return status;
}
