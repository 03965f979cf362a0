#include "client/core/stream/disclosure.h"

#include "client/core/stream/epoch.h"
#include "client/core/values/statistic.h"

static void put_time(const tc_state *state, const char *before, int64_t time_ns, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_time_format(state->definition->zone, time_ns, text);
    tc_buf_printf(out, "%s%s", before, text);
}

static void put_range(const tc_state *state, tc_range times, tc_buf *out)
{
    if (times.from == TC_TIME_MIN) {
        tc_buf_printf(out, "from the beginning");
    } else {
        put_time(state, "from ", times.from, out);
    }
    if (times.to == TC_TIME_MAX) {
        tc_buf_printf(out, " on, future data included");
    } else {
        put_time(state, " until ", times.to, out);
    }
}

static void put_period(const tc_series *series, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_period_format(series->grid.period, text);
    tc_buf_printf(out, "%s", text);
}

static void put_view(const tc_state *state, const tc_series *view, tc_buf *out)
{
    const char *separator = "";
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        if ((tc_statistic_parts(stat) & ~view->parts) == 0) {
            tc_buf_printf(out, "%s%s", separator, tc_stat_name(stat));
            separator = ", ";
        }
    }
    tc_column_set columns;
    tc_series_columns(view, tc_state_column_count(state), &columns);
    separator = " of ";
    for (size_t column = 0; view->column_masks.len > 0 && column < tc_state_column_count(state);
         column++) {
        if (tc_column_set_has(&columns, column)) {
            tc_buf_printf(out, "%s'%s'", separator, tc_map_text(&state->columns->names, column));
            separator = ", ";
        }
    }
    tc_buf_printf(out, "%s for each ", view->column_masks.len == 0 ? " of every column" : "");
    put_period(view, out);
}

tc_range tc_disclosure_times(const tc_series *series, tc_range times)
{
    if (series->first > -TC_MAX_WINDOW) {
        times.from = TC_MAX(times.from, tc_grid_start(&series->grid, series->first));
    }
    return times;
}

void tc_disclosure_brief(const tc_state *state, const tc_grant_terms *grant, tc_buf *out)
{
    if (grant->kind == TC_GRANT_WRITE) {
        tc_buf_printf(out, grant->is_device ? "sending a device's frames"
                                            : "reading, writing and deleting every point");
        if (grant->times.from > TC_TIME_MIN) {
            put_time(state, " from ", grant->times.from, out);
            tc_buf_printf(out, " on");
        }
        tc_buf_printf(out, "%s",
                      grant->is_device && grant->own_generation == 0
                          ? ", with keys that are out of date"
                          : "");
    } else if (grant->kind == TC_GRANT_RELAY) {
        tc_buf_printf(out, "committing devices' frames, and reading nothing");
    } else {
        const tc_series *series = tc_state_series(state, grant->series);
        if (grant->kind == TC_GRANT_RANGE) {
            tc_buf_printf(out, "every point of every column");
        } else {
            put_view(state, series, out);
        }
        tc_buf_printf(out, ", ");
        put_range(state,
                  tc_disclosure_times(
                      series, tc_stream_config_grant_times(&state->definition->config, grant)),
                  out);
    }
    if (grant->expiry_s != 0) {
        put_time(state, ", expiring at ", grant->expiry_s * TC_NS_PER_S, out);
    }
    tc_buf_printf(out, "%s", grant->is_private ? ", in private" : "");
}

void tc_disclosure_notes(const tc_state *state, const tc_grant_terms *grant, tc_buf *out)
{
    const tc_series *view = tc_state_series(state, grant->series);
    if (grant->kind == TC_GRANT_RELAY) {
        tc_buf_printf(
            out,
            "A relay sees the stream's name, zone and grants, and what the server sees.\n"
            "It can withhold or delay frames, but cannot forge, change or hide what is stored.\n");
        return;
    }
    if (grant->kind != TC_GRANT_RESOLUTION) {
        tc_buf_printf(out, "That includes values that were later corrected or deleted, if the "
                           "server kept them.\n");
    } else {
        if (view->parts & (TC_PART_FIRST | TC_PART_LAST)) {
            tc_buf_printf(out, "That includes each bucket's %s, with the time.\n",
                          !(view->parts & TC_PART_LAST)    ? "first point"
                          : !(view->parts & TC_PART_FIRST) ? "last point"
                                                           : "first and last points");
        }
        if (view->parts & TC_PART_REGRESSION) {
            tc_buf_printf(out, "That includes the mean and the spread of each bucket's times.\n");
        }
        tc_buf_printf(out, "A bucket with one point discloses its value, and a correction to a "
                           "shared bucket discloses its difference.\n");
        if (view->first > -TC_MAX_WINDOW) {
            put_time(state, "Because of decay, the buckets start at ",
                     tc_grid_start(&view->grid, view->first), out);
            tc_buf_printf(out, ".\n");
        }
    }
    tc_buf_printf(out, "They also see the stream's name, zone, column names and grants; which "
                       "windows and buckets hold data;\n"
                       "and how many points the newest window has.\n");
}

static bool has_points(const tc_state *state, const tc_spans *spans, tc_range times)
{
    tc_range windows = tc_grid_touched(tc_state_grid(state, TC_BASE_SERIES), times);
    bool has = false;
    TC_EACH (span, spans) {
        has |= span->track.series == TC_BASE_SERIES && span->windows.from <= windows.from &&
               span->windows.to >= windows.to;
    }
    return has;
}

static void warn_of_gaps(const tc_state *state, const tc_spans *spans, tc_buf *out)
{
    TC_VEC(tc_range) told = {0};
    for (size_t i = 1; i < spans->count; i++) {
        const tc_span *left = &spans->items[i - 1], *right = &spans->items[i];
        const tc_series *series = tc_state_series(state, left->track.series);
        tc_range gap = {left->windows.to, right->windows.from},
                 times = tc_grid_times(&series->grid, gap);
        bool leaks = left->track.series == right->track.series &&
                     (series->parts & TC_DIGEST_PARTS) != 0 &&
                     tc_epoch_next_border(&state->definition->config.epochs, &series->grid,
                                          gap.from - 1) > gap.to;
        /* Ranges that meet within a bucket leave a gap in its view, but not in the points. */
        leaks = leaks && !has_points(state, spans, times);
        /* A gap between range grants shows again in each view, widened to whole buckets. */
        TC_EACH (earlier, &told) {
            tc_range widened = tc_grid_touched(&series->grid, *earlier);
            leaks = leaks && (widened.from != gap.from || widened.to != gap.to);
        }
        if (leaks) {
            out->failed |= TC_PUSH(&told, times) != TC_OK;
            tc_buf_printf(out, "together, this reader's grants also reveal the totals of the gap ");
            put_range(state, times, out);
            tc_buf_printf(out, "; an epoch border in the gap would prevent that\n");
        }
    }
    TC_VEC_FREE(&told);
}

/* Whether `other` knows of a border inside one of the buckets of `coarse`, without knowing that
 * bucket whole. Subtracting then isolates a part of it. */
static bool cuts(const tc_state *state, const tc_grant_terms *coarse, const tc_grant_terms *other)
{
    enum {
        SAMPLED_BORDERS = 500
    };
    const tc_grid *grid = tc_state_grid(state, coarse->series),
                  *finer = tc_state_grid(state, other->series);
    tc_range both = tc_range_clip(coarse->times, other->times);
    if (coarse->kind != TC_GRANT_RESOLUTION || tc_range_is_empty(both)) {
        return false;
    }
    if (tc_period_nominal_ns(finer->period) > tc_period_nominal_ns(grid->period) &&
        other->kind == TC_GRANT_RESOLUTION) {
        return false; /* the pair is looked at the other way round too */
    }
    bool cut = !tc_grid_is_border(grid, both.from) || !tc_grid_is_border(grid, both.to);
    /* Grids that agree in one season or era can differ in another, so this looks at the start of
     * the overlap, and at the time of the stream's creation. */
    const int64_t starts_ns[] = {both.from,
                                 TC_MIN(state->definition->config.epochs.origin_ns, both.to)};
    for (size_t which = 0; which < TC_COUNT(starts_ns) && other->kind == TC_GRANT_RESOLUTION;
         which++) {
        int64_t cell = tc_grid_cell(grid, starts_ns[which]);
        for (int64_t i = -SAMPLED_BORDERS;
             i < SAMPLED_BORDERS && !cut && starts_ns[which] > TC_TIME_MIN; i++) {
            int64_t border_ns = tc_grid_start(grid, cell + i);
            cut = tc_range_has(both, border_ns) && !tc_grid_is_border(finer, border_ns);
        }
    }
    return cut;
}

static bool share_a_column(const tc_series *a, const tc_series *b)
{
    bool share = false;
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        share |= (tc_series_mask(a, TC_MAX_COLUMNS, group) &
                  tc_series_mask(b, TC_MAX_COLUMNS, group)) != 0;
    }
    return share;
}

static void warn_of_differences(const tc_state *state, const tc_public_key *reader, tc_buf *out)
{
    const tc_stream_config *config = &state->definition->config;
    TC_EACH (coarse, &config->grants) {
        TC_EACH (other, &config->grants) {
            if (TC_SAME(coarse->reader, *reader) && TC_SAME(other->reader, *reader) &&
                cuts(state, coarse, other) &&
                share_a_column(tc_state_series(state, coarse->series),
                               tc_state_series(state, other->series))) {
                tc_buf_printf(out,
                              "together, this reader's grants reveal differences finer than the ");
                put_period(tc_state_series(state, coarse->series), out);
                tc_buf_printf(out, " buckets, where these are cut by the grant of ");
                tc_disclosure_brief(state, other, out);
                tc_buf_printf(out, "%s\n",
                              other->revoked || coarse->revoked ? " (one of the two is revoked)"
                                                                : "");
                break;
            }
        }
    }
}

tc_status tc_disclosure_warnings(const tc_state *state, const tc_public_key *reader, tc_buf *out)
{
    tc_spans spans = {0};
    tc_status status = tc_stream_config_spans(&state->definition->config, reader, &spans);
    warn_of_gaps(state, &spans, out);
    warn_of_differences(state, reader, out);
    TC_VEC_FREE(&spans);
    return status == TC_OK ? tc_buf_status(out) : status;
}

tc_status tc_disclosure_deny(const tc_state *state, const char *what)
{
    tc_buf allowed = {0};
    bool has_buckets = false;
    TC_EACH (grant, &state->definition->config.grants) {
        if (grant->is_held) {
            tc_buf_printf(&allowed, "%s", allowed.len > 0 ? "; and " : "");
            tc_disclosure_brief(state, grant, &allowed);
            has_buckets |= grant->kind == TC_GRANT_RESOLUTION;
        }
    }
    tc_error_set("%s is beyond what you were granted: %s%s", what, tc_buf_text(&allowed),
                 has_buckets ? ". Ranges and buckets must start and end on the borders of those"
                             : "");
    tc_buf_free(&allowed);
    return TC_ERR_DENIED;
}
