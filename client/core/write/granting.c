#include "client/core/write/granting.h"

#include "base/clock.h"
#include "client/core/stream/disclosure.h"
#include "client/core/stream/fence.h"
#include "client/core/values/statistic.h"
#include "client/core/write/view.h"

/* Resolves one end, 0 for the start, onto a border of the grid. */
static tc_status place_end(const tc_grant_request *grant, size_t end, const tc_grid *grid,
                           int64_t *time_ns)
{
    const tc_zone *zone = grant->zone != NULL ? grant->zone : grid->zone;
    const char *text = grant->texts[end];
    if (text != NULL) {
        TC_TRY(tc_time_parse(zone, text, time_ns));
    }
    if (tc_grid_is_border(grid, *time_ns)) {
        return TC_OK;
    }
    tc_range around =
        tc_grid_times(grid, tc_grid_touched(grid, (tc_range){*time_ns, *time_ns + 1}));
    if (grant->rounds_inward[end]) {
        *time_ns = end == 0 ? around.to : around.from;
        return TC_OK;
    }
    char texts[4][TC_TEXT_BYTES];
    tc_time_format(zone, *time_ns, texts[0]);
    tc_period_format(grid->period, texts[1]);
    tc_time_format(zone, around.from, texts[2]);
    tc_time_format(zone, around.to, texts[3]);
    return TC_FAIL(TC_ERR_INVALID, "%s is not a border of the %s %s; the nearest are %s and %s",
                   texts[0], texts[1], grant->kind == TC_GRANT_RESOLUTION ? "buckets" : "windows",
                   texts[2], texts[3]);
}

/* A writer "from now" can start at once, unless that would disclose earlier points. A device's keys
 * open none. */
static tc_status place_write_start(const tc_grant_request *grant, const tc_state *state,
                                   const tc_grid *grid, int64_t *time_ns)
{
    int64_t asked_ns = *time_ns;
    TC_TRY(place_end(grant, 0, grid, time_ns));
    if (grant->texts[0] == NULL && *time_ns > asked_ns) {
        int64_t window = tc_grid_cell(grid, asked_ns);
        bool is_empty = !tc_state_is_table(state) &&
                        tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), window) == NULL &&
                        !tc_state_tail_in(state, (tc_range){window, window + 1});
        *time_ns = is_empty || grant->is_device ? tc_grid_start(grid, window) : *time_ns;
    }
    return TC_OK;
}

/* A device's generation is followed by another, so that nobody else encrypts in it. */
static tc_status start_generation(tc_arena *arena, tc_stream_config *config, tc_grant_terms *terms)
{
    uint32_t next = (uint32_t)(config->nonces.len / sizeof(tc_block)),
             of_frames = tc_stream_config_frame_generation(config, &(int64_t){0});
    if (terms->is_device && of_frames < next - 1) {
        terms->own_generation = of_frames;
        return TC_OK;
    }
    terms->own_generation = terms->own_generation > 0 ? terms->own_generation : next;
    TC_TRY(tc_stream_config_add_generation(arena, config));
    return terms->is_device ? tc_stream_config_add_generation(arena, config)
                            : tc_fences_check_count(config);
}

static tc_status check_others(const tc_stream_config *config, const tc_grant_terms *terms)
{
    TC_EACH (held, &config->grants) {
        if (!TC_SAME(held->reader, terms->reader) || held->revoked) {
            continue;
        }
        if ((held->kind == TC_GRANT_RELAY) != (terms->kind == TC_GRANT_RELAY)) {
            return TC_FAIL(TC_ERR_INVALID, "a relay holds no keys, so it can have no other grant; "
                                           "revoke the first, or use another identity");
        }
        if (held->kind == TC_GRANT_WRITE && terms->kind == TC_GRANT_WRITE &&
            (held->times.from != terms->times.from || held->is_device != terms->is_device)) {
            return TC_FAIL(TC_ERR_INVALID,
                           "that writer has a write grant from another time; revoke it first");
        }
    }
    return TC_OK;
}

tc_status tc_granting_expiry(const tc_grant_request *grant, const tc_zone *zone, int64_t *expiry_s)
{
    int64_t expiry_ns = grant->expiry_s * TC_NS_PER_S;
    if (grant->expiry_text != NULL) {
        TC_TRY(tc_time_parse(grant->zone != NULL ? grant->zone : zone, grant->expiry_text,
                             &expiry_ns));
    }
    *expiry_s = expiry_ns / TC_NS_PER_S;
    return grant->expiry_s == 0 || expiry_ns > tc_clock_now_ns()
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the grant would already have expired");
}

tc_status tc_granting_add(const tc_grant_request *grant, const tc_state *state, tc_arena *arena,
                          tc_stream_config *config, tc_grant_terms *terms, bool *changed)
{
    *terms = (tc_grant_terms){grant->reader, grant->kind, .times = grant->times,
                              .is_private = grant->is_private, .is_device = grant->is_device};
    TC_TRY(tc_granting_expiry(grant, config->zone, &terms->expiry_s));
    tc_grid grid = tc_stream_config_nominal_grid(config);
    if (grant->kind == TC_GRANT_RESOLUTION) {
        tc_series view = {.grid.period = grant->resolution,
                          .parts =
                              grant->parts != 0 ? grant->parts : tc_statistic_parts(TC_STAT_MEAN)};
        TC_TRY(tc_view_list_columns(state, grant->columns, grant->column_count, arena,
                                    &view.column_masks));
        TC_TRY(tc_view_choose(state, view, config, &terms->series));
        grid = config->series.items[terms->series].grid;
    }
    TC_TRY(grant->kind == TC_GRANT_WRITE
               ? place_write_start(grant, state, &grid, &terms->times.from)
               : place_end(grant, 0, &grid, &terms->times.from));
    TC_TRY(place_end(grant, 1, &grid, &terms->times.to));
    if (tc_range_is_empty(terms->times)) {
        return TC_FAIL(TC_ERR_INVALID, "the range holds no whole %s",
                       grant->kind == TC_GRANT_RESOLUTION ? "bucket" : "window");
    }
    if (tc_range_is_empty(tc_stream_config_grant_times(config, terms))) {
        return TC_FAIL(TC_ERR_INVALID, "the grant would expire before it opens any data");
    }
    if (tc_range_is_empty(
            tc_disclosure_times(&config->series.items[terms->series], terms->times))) {
        return TC_FAIL(TC_ERR_INCOMPLETE,
                       "buckets this fine are no longer possible: the range has decayed");
    }
    TC_TRY(check_others(config, terms));
    /* Only format 2 can hold a relay to adding frames. */
    bool upgrades = (terms->kind == TC_GRANT_RELAY || tc_grant_needs_format_2(terms)) &&
                    config->format < TC_STREAM_FORMAT_2;
    config->format = upgrades ? TC_STREAM_FORMAT_2 : config->format;
    TC_EACH (held, &config->grants) {
        if (TC_SAME(held->reader, terms->reader) && held->kind == terms->kind &&
            held->is_device == terms->is_device && held->series == terms->series &&
            held->times.from == terms->times.from && held->times.to == terms->times.to) {
            /* A grant that was private stays so, unless it had ended. */
            terms->is_private |= held->is_private && !held->revoked;
            *changed |= held->revoked || upgrades || held->expiry_s != terms->expiry_s ||
                        held->is_private != terms->is_private;
            bool starts = held->revoked && tc_grant_is_timed(held);
            /* The reader's keys reach further than it is now to read. */
            bool ends_sooner = !held->revoked && terms->expiry_s != 0 &&
                               (held->expiry_s == 0 || terms->expiry_s < held->expiry_s);
            tc_grant_take_key(held->revoked ? NULL : held, held);
            held->revoked = false;
            held->expiry_s = terms->expiry_s;
            held->is_private = terms->is_private;
            return starts                         ? start_generation(arena, config, held)
                   : ends_sooner && arena != NULL ? tc_stream_config_add_generation(arena, config)
                                                  : TC_OK;
        }
    }
    if (config->grants.count == TC_MAX_GRANTS) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d grants, revoked ones included",
                       TC_MAX_GRANTS);
    }
    *changed = true;
    TC_TRY(TC_PUSH(&config->grants, *terms));
    tc_status status =
        terms->is_device || tc_grant_is_timed(terms)
            ? start_generation(arena, config, &config->grants.items[config->grants.count - 1])
            : TC_OK;
    config->grants.count -= status != TC_OK;
    return status;
}
