#include "client/core/write/table_layout.h"
#include "base/clock.h"
#include "crypto/public/envelope.h"

enum {
    /* Data decays a window at a time, so it is kept at most a 28th longer than its policy says. */
    WINDOWS_TO_A_POLICY = 28,
    /* As an import chooses. Reading a point decodes its column's whole window. */
    COLUMN_WINDOW_POINTS = 4096
};

#define HOUR_NS (3600 * TC_NS_PER_S)

tc_status tc_table_layout_settings(const tc_stream_config *config, tc_stream_config *settings)
{
    TC_TRY(tc_stream_config_copy(config, settings));
    settings->series.items[TC_BASE_SERIES].grid = tc_stream_config_nominal_grid(config);
    settings->kind = TC_KIND_STREAM;
    settings->nominal_window = (tc_period){0};
    settings->move = (tc_move){0};
    return TC_OK;
}

void tc_table_layout_apply(tc_period window, tc_stream_config *settings)
{
    tc_grid *grid = &settings->series.items[TC_BASE_SERIES].grid;
    settings->kind = TC_KIND_TABLE;
    settings->format = TC_STREAM_FORMAT_2;
    settings->nominal_window = grid->period;
    grid->period = window;
}

bool tc_table_layout_admits(const tc_stream_config *config)
{
    bool has_hours =
        tc_period_nominal_ns(tc_stream_config_nominal_grid(config).period) <= 60 * TC_NS_PER_S;
    bool admits = config->attestation == TC_ATTESTATION_NONE &&
                  config->series.count == (size_t)TC_DAY_VIEW + 1 + has_hours;
    TC_EACH (grant, &config->grants) {
        admits &= grant->kind == TC_GRANT_RANGE;
    }
    return admits;
}

static bool has_grants_of(const tc_stream_config *config, const tc_stream_config *other)
{
    TC_EACH (wanted, &other->grants) {
        bool found =
            wanted->revoked || tc_has_expired(wanted->expiry_s, tc_clock_now_ns() / TC_NS_PER_S);
        TC_EACH (held, &config->grants) {
            found |= !held->revoked && TC_SAME(held->reader, wanted->reader) &&
                     held->times.from == wanted->times.from && held->times.to == wanted->times.to &&
                     held->expiry_s == wanted->expiry_s && held->is_private == wanted->is_private;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static bool have_same_borders(tc_grid a, tc_grid b)
{
    return tc_period_equal(a.period, b.period) &&
           (a.period.count == 0 || a.period.unit != TC_UNIT_NS ||
            tc_grid_is_border(&a, b.origin_ns));
}

bool tc_table_layout_agrees(const tc_stream_config *a, const tc_stream_config *b)
{
    return strcmp(tc_zone_name(a->zone), tc_zone_name(b->zone)) == 0 &&
           have_same_borders(tc_stream_config_nominal_grid(a), tc_stream_config_nominal_grid(b)) &&
           have_same_borders(a->epochs, b->epochs) &&
           tc_period_equal(a->keep_points, b->keep_points) &&
           tc_period_equal(a->keep_windows, b->keep_windows) &&
           tc_period_equal(a->keep_views, b->keep_views) && has_grants_of(a, b) &&
           has_grants_of(b, a);
}

bool tc_table_layout_allows(const tc_stream_config *config, tc_period window)
{
    tc_grid grid = tc_stream_config_nominal_grid(config);
    if (tc_period_equal(grid.period, window)) {
        return true;
    }
    /* Windows that outlast their points must give what nominal ones would. */
    bool allows = config->epochs.period.count == 0 &&
                  tc_period_equal(config->keep_points, config->keep_windows) &&
                  (config->keep_points.count == 0 ||
                   tc_period_nominal_ns(config->keep_points) / WINDOWS_TO_A_POLICY >= window.count);
    grid.period = window;
    TC_EACH (grant, &config->grants) {
        allows &= tc_grid_is_border(&grid, grant->times.from) &&
                  tc_grid_is_border(&grid, grant->times.to);
    }
    return allows;
}

tc_period tc_table_layout_window(const tc_stream_config *config, int64_t longest_ns)
{
    static const int64_t lengths_ns[] = {TC_LONG_TABLE_WINDOW_NS, TC_USUAL_TABLE_WINDOW_NS,
                                         HOUR_NS};
    tc_period nominal = tc_stream_config_nominal_grid(config).period;
    for (size_t i = 0; nominal.unit == TC_UNIT_NS && i < TC_COUNT(lengths_ns); i++) {
        tc_period window = {TC_UNIT_NS, lengths_ns[i] / nominal.count * nominal.count};
        if (window.count > 0 && window.count <= longest_ns &&
            tc_table_layout_allows(config, window)) {
            return window;
        }
    }
    return nominal;
}

tc_period tc_table_layout_window_for(const tc_stream_config *config, double points_per_ns)
{
    bool is_slow = points_per_ns * (double)TC_LONG_TABLE_WINDOW_NS <= COLUMN_WINDOW_POINTS;
    return tc_table_layout_window(config, is_slow
                                              ? TC_LONG_TABLE_WINDOW_NS
                                              : (int64_t)(COLUMN_WINDOW_POINTS / points_per_ns));
}
