#include "client/gateway/dashboard/parts.h"

#include "base/field.h"
#include "client/gateway/dashboard/steps.h"

/* The shortest view, in buckets of the floor or in nanoseconds. */
enum {
    LEAST_CELLS = 4
};

typedef TC_VEC(tc_part) part_list;

typedef struct {
    tc_stream *stream;
    const char *column;
    part_list permits;
    tc_status status;
} gathering;

static void gather(void *context, const tc_permit *permit)
{
    gathering *g = context;
    if (!tc_permit_has_column(permit, g->column)) {
        return;
    }
    tc_part part = {{TC_TIME_MIN, TC_TIME_MAX}, .floor.zone = tc_stream_zone(g->stream)};
    tc_permit_clip(permit, &part.times.from, &part.times.to);
    for (int stat = 0; tc_stat_name((tc_stat)stat) != NULL; stat++) {
        part.stats |= tc_permit_has_stat(permit, stat) ? TC_STAT_BIT(stat) : 0;
    }
    if (tc_permit_resolution(permit)[0] != '\0') {
        part.cause = TC_FLOOR_GRANT;
        TC_THEN(g->status, tc_period_parse(tc_permit_resolution(permit), &part.floor.period));
        /* Any border will do as the origin, and clipping finds one. */
        int64_t end_ns = TC_TIME_MAX;
        tc_permit_clip(permit, &part.floor.origin_ns, &end_ns);
        if (part.times.to != TC_TIME_MAX) {
            part.floor.origin_ns = part.times.to;
        }
    }
    TC_THEN(g->status, tc_range_is_empty(part.times) ? TC_OK : TC_PUSH(&g->permits, part));
}

static int64_t floor_ns(const tc_part *part)
{
    return tc_period_nominal_ns(part->floor.period);
}

static int by_fineness(const void *a, const void *b)
{
    return TC_COMPARE(floor_ns(a), floor_ns(b));
}

static int by_time(const void *a, const void *b)
{
    return TC_COMPARE(((const tc_part *)a)->times.from, ((const tc_part *)b)->times.from);
}

static tc_stat choose_line(const part_list *permits)
{
    static const tc_stat wanted[] = {TC_STAT_MEAN, TC_STAT_INCREASE, TC_STAT_TIME_MEAN,
                                     TC_STAT_SUM,  TC_STAT_MAX,      TC_STAT_MIN,
                                     TC_STAT_LAST, TC_STAT_FIRST};
    uint32_t stats = 0;
    TC_EACH (permit, permits) {
        stats |= permit->stats;
    }
    for (size_t i = 0; i < TC_COUNT(wanted); i++) {
        if (stats & TC_STAT_BIT(wanted[i])) {
            return wanted[i];
        }
    }
    return TC_STAT_COUNT;
}

/* Adds the whole cells of a permit that lie in a free range. */
static tc_status claim(const part_list *permits, tc_part part, tc_range free, part_list *claimed)
{
    part.times = tc_range_clip(part.times, free);
    if (part.cause == TC_FLOOR_GRANT && !tc_range_is_empty(part.times)) {
        tc_range whole = tc_grid_times(&part.floor, tc_grid_inside(&part.floor, part.times));
        part.times = tc_range_clip(part.times, whole);
    }
    TC_EACH (peer, permits) {
        if (tc_period_equal(peer->floor.period, part.floor.period) &&
            peer->times.from <= part.times.from && peer->times.to >= part.times.to) {
            part.stats |= peer->stats;
        }
    }
    return tc_range_is_empty(part.times) ? TC_OK : TC_PUSH(claimed, part);
}

/* Shares out all of time among the permits. */
static tc_status carve(part_list *permits, tc_stat line, part_list *claimed)
{
    TC_SORT(permits, by_fineness);
    TC_EACH (permit, permits) {
        size_t earlier = claimed->count;
        for (size_t i = 0; i <= earlier && (permit->stats & TC_STAT_BIT(line)) != 0; i++) {
            tc_range free = {i > 0 ? claimed->items[i - 1].times.to : TC_TIME_MIN,
                             i < earlier ? claimed->items[i].times.from : TC_TIME_MAX};
            TC_TRY(tc_range_is_empty(free) ? TC_OK : claim(permits, *permit, free, claimed));
        }
        TC_SORT(claimed, by_time);
    }
    return TC_OK;
}

/* A part that reaches into decayed time is read as coarsely as its start. */
static tc_status apply_decay(tc_stream *stream, int64_t from_ns, tc_part *part)
{
    int64_t points_ns, windows_ns;
    tc_stream_decayed(stream, &points_ns, &windows_ns);
    if (part->cause != TC_FLOOR_NONE || from_ns >= TC_MAX(points_ns, windows_ns)) {
        return TC_OK;
    }
    part->cause = TC_FLOOR_DECAY;
    part->floor.origin_ns = points_ns;
    return tc_period_parse(from_ns < windows_ns ? "1d" : tc_stream_window(stream),
                           &part->floor.period);
}

/* Also gives the span of the shortest view that makes sense here. */
static tc_status cut(tc_stream *stream, const part_list *claimed, tc_parts *parts,
                     tc_i128 *least_ns)
{
    int64_t finest_ns = INT64_MAX;
    parts->list.count = 0;
    TC_EACH (whole, claimed) {
        tc_part part = *whole;
        part.times = tc_range_clip(whole->times, parts->view);
        if (tc_range_is_empty(part.times)) {
            continue;
        }
        TC_TRY(apply_decay(stream, part.times.from, &part));
        if (part.cause != TC_FLOOR_NONE) {
            tc_range cells = tc_grid_touched(&part.floor, part.times);
            part.times = tc_range_clip(tc_grid_times(&part.floor, cells), whole->times);
        }
        finest_ns = TC_MIN(finest_ns, floor_ns(&part));
        TC_TRY(TC_PUSH(&parts->list, part));
    }
    *least_ns = (tc_i128)LEAST_CELLS * (parts->list.count > 0 ? TC_MAX(finest_ns, 1) : 1);
    return TC_OK;
}

static tc_status fit(tc_stream *stream, const part_list *claimed, tc_parts *parts)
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
    gathering g = {stream, .column = column};
    part_list claimed = {0};
    tc_stream_each_permit(stream, gather, &g);
    *parts = (tc_parts){.view = view, .line = choose_line(&g.permits)};
    tc_status status = g.status;
    TC_THEN(status, g.permits.count > 0
                        ? carve(&g.permits, parts->line, &claimed)
                        : TC_FAIL(TC_ERR_DENIED, "the column '%s' is not shared with you", column));
    TC_THEN(status, fit(stream, &claimed, parts));
    TC_VEC_FREE(&g.permits);
    TC_VEC_FREE(&claimed);
    return status;
}
