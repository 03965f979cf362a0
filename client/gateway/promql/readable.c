#include "client/gateway/promql/readable.h"

#include <stdio.h>

typedef struct {
    char text[2 * TC_TEXT_BYTES + 16];
} time_phrase;

static time_phrase phrase_for(const tc_pq_source *source, tc_range times)
{
    time_phrase phrase;
    char from[TC_TEXT_BYTES] = "", to[TC_TEXT_BYTES] = "";
    if (times.from > TC_TIME_MIN) {
        tc_time_format(tc_stream_zone(source->stream), times.from, from);
    }
    if (times.to < TC_TIME_MAX) {
        tc_time_format(tc_stream_zone(source->stream), times.to, to);
    }
    snprintf(phrase.text, sizeof phrase.text, "%s%s%s%s", from[0] != '\0' ? " from " : "", from,
             to[0] != '\0' ? " before " : "", to);
    return phrase;
}

static const char *metric_of(const tc_pq_source *source)
{
    return tc_pq_labels_get(source->labels, TC_METRIC_LABEL);
}

tc_status tc_pq_readable_warn(const tc_pq_source *source, const tc_stretch *stretch,
                              const char *consequence, tc_pq_account *account)
{
    char period[TC_TEXT_BYTES];
    bool has_decayed = stretch->coarseness == TC_COARSE_BY_DECAY;
    tc_period_format(stretch->grid.period, period);
    return tc_pq_note(
        &account->warnings, "%.200s: because of %s, there are only buckets of %s in %s%s: %s",
        metric_of(source), has_decayed ? "decay" : "the grant", period,
        tc_zone_name(stretch->grid.zone),
        phrase_for(source,
                   (tc_range){TC_TIME_MIN, has_decayed ? stretch->points_from_ns : TC_TIME_MAX})
            .text,
        consequence);
}

typedef struct {
    const tc_pq_source *source;
    tc_range times;
    tc_stretches *found;
} search;

static bool has_data(const search *s, tc_range times)
{
    times = tc_range_clip(times, s->times);
    return tc_stream_may_have_points(s->source->stream, s->source->column, times.from, times.to);
}

/* The handle may be older than the points, so it is no judge of where those are. */
static tc_status add_part(const search *s, tc_stretch stretch, tc_range part)
{
    stretch.times = tc_range_clip(stretch.times, part);
    bool counts = !tc_range_is_empty(tc_range_clip(stretch.times, s->times)) &&
                  (stretch.coarseness != TC_COARSE_BY_DECAY || has_data(s, stretch.times));
    return counts ? TC_PUSH(s->found, stretch) : TC_OK;
}

/* Where points may be read, decay leaves days, then windows, then points. */
static tc_status add_granted(const search *s, tc_stretch granted)
{
    int64_t borders_ns[3] = {TC_TIME_MIN, TC_TIME_MIN, TC_TIME_MIN};
    if (!tc_pq_is_coarse(&granted)) {
        tc_stream_decayed(s->source->stream, &borders_ns[2], &borders_ns[1]);
    }
    for (size_t i = 0; i < 2; i++) {
        tc_range part = tc_range_clip(granted.times, (tc_range){borders_ns[i], borders_ns[i + 1]});
        tc_stretch left;
        if (!tc_range_is_empty(part) && tc_select_decay(s->source->stream, part.to - 1, &left)) {
            left.times = part;
            TC_TRY(add_part(s, left, part));
        }
    }
    return add_part(s, granted, (tc_range){borders_ns[2], TC_TIME_MAX});
}

tc_status tc_pq_readable_find(const tc_pq_source *source, tc_stat stat, tc_range times,
                              tc_pq_account *account, tc_stretches *stretches)
{
    search s = {source, times, stretches};
    tc_stretches granted = {0};
    stretches->count = 0;
    tc_status status = tc_select_finest(source->stream, source->column, stat, false, &granted);
    for (size_t i = 0; i <= granted.count && status == TC_OK; i++) {
        tc_range denied = {i > 0 ? granted.items[i - 1].times.to : TC_TIME_MIN,
                           i < granted.count ? granted.items[i].times.from : TC_TIME_MAX};
        if (!tc_range_is_empty(denied) && has_data(&s, denied)) {
            status =
                tc_pq_note(&account->warnings,
                           "%.200s: the answer leaves out what no grant allows for this query%s",
                           metric_of(source), phrase_for(source, denied).text);
        }
        TC_THEN(status, i < granted.count ? add_granted(&s, granted.items[i]) : TC_OK);
    }
    TC_VEC_FREE(&granted);
    return status;
}
