#include "client/gateway/select/coverage.h"

static const tc_range all_time = {TC_TIME_MIN, TC_TIME_MAX};

static uint32_t stats_of(const tc_coverage *coverage)
{
    uint32_t stats = 0;
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        stats |= tc_coverage_has_stat(coverage, stat) ? TC_STAT_BIT(stat) : 0;
    }
    return stats;
}

static tc_stretch stretch_of(tc_stream *stream, const tc_coverage *coverage)
{
    tc_stretch stretch = {.coarseness = tc_coverage_coarseness(coverage),
                          .grid.zone = tc_stream_zone(stream),
                          .points_from_ns = tc_coverage_points_from(coverage),
                          .stats = stats_of(coverage)};
    const char *resolution = tc_coverage_resolution(coverage, &stretch.grid.origin_ns);
    TC_ASSERT(resolution[0] == '\0' || tc_period_parse(resolution, &stretch.grid.period) == TC_OK);
    tc_coverage_range(coverage, &stretch.times.from, &stretch.times.to);
    return stretch;
}

static void note_any(void *found, const tc_coverage *coverage)
{
    (void)coverage;
    *(bool *)found = true;
}

bool tc_select_may_read(tc_stream *stream, const char *column)
{
    bool found = false;
    tc_stream_each_coverage(stream, column, all_time.from, all_time.to, note_any, &found);
    return found;
}

static void note_points(void *found, const tc_coverage *coverage)
{
    *(bool *)found |= tc_coverage_coarseness(coverage) != TC_COARSE_BY_GRANT;
}

bool tc_select_may_read_text(tc_stream *stream)
{
    bool found = false;
    tc_stream_each_coverage(stream, NULL, all_time.from, all_time.to, note_points, &found);
    return found;
}

static void note_stats(void *stats, const tc_coverage *coverage)
{
    tc_range times;
    tc_coverage_range(coverage, &times.from, &times.to);
    if (!tc_range_is_empty(times)) {
        *(uint32_t *)stats |= stats_of(coverage);
    }
}

uint32_t tc_select_stats(tc_stream *stream, const char *column)
{
    uint32_t stats = 0;
    tc_stream_each_coverage(stream, column, all_time.from, all_time.to, note_stats, &stats);
    return stats;
}

/* ---- By the grants ---- */

typedef struct {
    tc_stream *stream;
    tc_stretches list;
    tc_status status;
} granted;

static void add_granted(void *context, const tc_coverage *coverage)
{
    granted *g = context;
    tc_stretch stretch = stretch_of(g->stream, coverage);
    if (stretch.coarseness == TC_COARSE_BY_DECAY) {
        stretch.coarseness = TC_COARSE_NOWHERE;
        stretch.grid.period = (tc_period){0};
    }
    TC_THEN(g->status, TC_PUSH(&g->list, stretch));
}

static int by_time(const void *a, const void *b)
{
    return TC_COMPARE(((const tc_stretch *)a)->times.from, ((const tc_stretch *)b)->times.from);
}

static int by_fineness(const void *a, const void *b)
{
    int order = TC_COMPARE(tc_period_nominal_ns(((const tc_stretch *)a)->grid.period),
                           tc_period_nominal_ns(((const tc_stretch *)b)->grid.period));
    return order != 0 ? order : by_time(a, b);
}

/* One for each grant, the finest first. Free the list whatever the status. */
static granted list_granted(tc_stream *stream, const char *column, tc_range times)
{
    granted g = {.stream = stream};
    tc_stream_each_coverage(stream, column, times.from, times.to, add_granted, &g);
    TC_SORT(&g.list, by_fineness);
    return g;
}

static uint64_t width_of(tc_range times)
{
    return (uint64_t)times.to - (uint64_t)times.from;
}

tc_status tc_select_longest(tc_stream *stream, const char *column, uint32_t stats, tc_range times,
                            tc_stretch *longest)
{
    granted g = list_granted(stream, column, times);
    tc_stretch joined = {0};
    bool found = false;
    TC_EACH (next, &g.list) {
        if (column != NULL ? (stats & ~next->stats) != 0 : next->coarseness == TC_COARSE_BY_GRANT) {
            continue;
        }
        if (found && tc_period_equal(next->grid.period, joined.grid.period) &&
            next->times.from <= joined.times.to) {
            joined.times.to = TC_MAX(joined.times.to, next->times.to);
        } else {
            joined = *next;
        }
        if (!found || width_of(joined.times) > width_of(longest->times)) {
            *longest = joined;
        }
        found = true;
    }
    TC_VEC_FREE(&g.list);
    TC_TRY(g.status);
    return found ? TC_OK : TC_ERR_DENIED;
}

tc_status tc_select_claim(const tc_stretch *stretch, bool cuts_buckets, tc_stretches *claimed)
{
    size_t earlier = claimed->count;
    for (size_t i = 0; i <= earlier; i++) {
        tc_stretch share = *stretch;
        share.times = tc_range_clip(
            share.times, (tc_range){i > 0 ? claimed->items[i - 1].times.to : TC_TIME_MIN,
                                    i < earlier ? claimed->items[i].times.from : TC_TIME_MAX});
        if (!cuts_buckets && share.coarseness == TC_COARSE_BY_GRANT &&
            !tc_range_is_empty(share.times)) {
            tc_range whole = tc_grid_times(&share.grid, tc_grid_inside(&share.grid, share.times));
            share.times = tc_range_clip(share.times, whole);
        }
        TC_TRY(tc_range_is_empty(share.times) ? TC_OK : TC_PUSH(claimed, share));
    }
    TC_SORT(claimed, by_time);
    return TC_OK;
}

tc_status tc_select_finest(tc_stream *stream, const char *column, tc_stat stat, bool cuts_buckets,
                           tc_stretches *finest)
{
    granted g = list_granted(stream, column, all_time);
    TC_EACH (stretch, &g.list) {
        if (stretch->stats & TC_STAT_BIT(stat)) {
            TC_THEN(g.status, tc_select_claim(stretch, cuts_buckets, finest));
        }
    }
    /* Each has the statistics of all grants that have its buckets. */
    TC_EACH (share, finest) {
        TC_EACH (peer, &g.list) {
            if (tc_period_equal(peer->grid.period, share->grid.period) &&
                peer->times.from <= share->times.from && peer->times.to >= share->times.to) {
                share->stats |= peer->stats;
            }
        }
    }
    TC_VEC_FREE(&g.list);
    return g.status;
}

/* ---- Decay ---- */

typedef struct {
    tc_stream *stream;
    tc_stretch *left;
    bool found;
} decay_search;

static void note_decay(void *context, const tc_coverage *coverage)
{
    decay_search *search = context;
    if (tc_coverage_coarseness(coverage) == TC_COARSE_BY_DECAY) {
        tc_stretch stretch = stretch_of(search->stream, coverage);
        if (!tc_range_is_empty(stretch.times)) {
            *search->left = stretch;
            search->found = true;
        }
    }
}

bool tc_select_decay(tc_stream *stream, int64_t time_ns, tc_stretch *left)
{
    decay_search search = {stream, .left = left};
    tc_stream_each_coverage(stream, NULL, time_ns, time_ns + (time_ns < TC_TIME_MAX), note_decay,
                            &search);
    return search.found;
}
