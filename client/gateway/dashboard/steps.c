#include "client/gateway/dashboard/steps.h"

#include "base/civil.h"

#include <stdio.h>
#include <stdlib.h>

#define NS_PER_MINUTE (60 * TC_NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

/* How many times fewer buckets are worth it, to have cheap ones. */
enum {
    CHEAP_FACTOR = 8
};

tc_period tc_steps_round(tc_range range, size_t most)
{
    static const struct {
        tc_period unit;
        int64_t counts[10];
    } lengths[] = {
        {{TC_UNIT_NS, 1}, {1, 2, 5, 10, 20, 50, 100, 200, 500}},
        {{TC_UNIT_NS, 1000}, {1, 2, 5, 10, 20, 50, 100, 200, 500}},
        {{TC_UNIT_NS, TC_NS_PER_MS}, {1, 2, 5, 10, 20, 50, 100, 200, 500}},
        {{TC_UNIT_NS, TC_NS_PER_S}, {1, 2, 5, 10, 15, 30}},
        {{TC_UNIT_NS, NS_PER_MINUTE}, {1, 2, 5, 10, 15, 30}},
        {{TC_UNIT_NS, NS_PER_HOUR}, {1, 2, 3, 6, 12}},
        {{TC_UNIT_DAYS, 1}, {1, 2}},
        {{TC_UNIT_WEEKS, 1}, {1, 2}},
        {{TC_UNIT_MONTHS, 1}, {1, 3, 6}},
        {{TC_UNIT_MONTHS, 12}, {1, 2, 5, 10, 20, 50, 100}},
    };
    uint64_t least_ns = (tc_steps_span(range) - 1) / most + 1;
    tc_period step = {0};
    for (size_t i = 0; i < TC_COUNT(lengths); i++) {
        for (const int64_t *count = lengths[i].counts; *count != 0; count++) {
            step = (tc_period){lengths[i].unit.unit, lengths[i].unit.count * *count};
            if ((uint64_t)tc_period_nominal_ns(step) >= least_ns) {
                return step;
            }
        }
    }
    return step;
}

tc_period tc_steps_cheap(tc_range range, size_t most, tc_period window)
{
    bool has_hours = tc_period_nominal_ns(window) <= NS_PER_MINUTE;
    const tc_period stored[] = {window,
                                has_hours ? (tc_period){TC_UNIT_NS, NS_PER_HOUR} : window,
                                {TC_UNIT_DAYS, 1},
                                {TC_UNIT_MONTHS, 1}};
    tc_period step = tc_steps_round(range, most), best = step;
    int64_t best_ns = INT64_MAX;
    for (size_t i = 0; i < TC_COUNT(stored); i++) {
        int64_t length_ns = tc_period_nominal_ns(stored[i]);
        if (length_ns >= tc_period_nominal_ns(step) && length_ns < best_ns &&
            tc_steps_span(range) / (uint64_t)length_ns >= most / CHEAP_FACTOR) {
            best = stored[i];
            best_ns = length_ns;
        }
    }
    return best;
}

static bool nests(tc_period step, const tc_grid *floor, tc_range range)
{
    if (step.unit == TC_UNIT_NS) {
        return floor->period.unit == TC_UNIT_NS && step.count % floor->period.count == 0;
    }
    tc_grid grid = {step, .zone = floor->zone};
    tc_range cells = tc_grid_touched(&grid, range);
    for (int64_t cell = cells.from + 1; cell < cells.to; cell++) {
        if (!tc_grid_is_border(floor, tc_grid_start(&grid, cell))) {
            return false;
        }
    }
    return true;
}

tc_period tc_steps_above(tc_period step, const tc_grid *floor, tc_range range)
{
    int64_t step_ns = tc_period_nominal_ns(step), floor_ns = tc_period_nominal_ns(floor->period);
    if (step_ns > floor_ns && nests(step, floor, range)) {
        return step;
    }
    return (tc_period){floor->period.unit, floor->period.count * ((step_ns - 1) / floor_ns + 1)};
}

bool tc_steps_align(tc_period step, const tc_grid *floor, int64_t from_ns, char zone[TC_TEXT_BYTES])
{
    if (step.unit != TC_UNIT_NS || floor->period.unit != TC_UNIT_NS ||
        tc_grid_is_border(floor, tc_grid_near(step, floor->zone, from_ns).origin_ns)) {
        return false;
    }
    /* An offset has whole minutes. Cells of whole milliseconds meet one within this many. */
    int64_t cell = tc_grid_cell(floor, from_ns), tries = NS_PER_MINUTE / TC_NS_PER_MS;
    while (tries-- > 0 && tc_grid_start(floor, cell) % NS_PER_MINUTE != 0) {
        cell--;
    }
    const int64_t half_day = INT64_C(12) * 60;
    int minutes =
        (int)(tc_floor_mod(half_day - tc_grid_start(floor, cell) / NS_PER_MINUTE, 2 * half_day) -
              half_day);
    snprintf(zone, TC_TEXT_BYTES, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60,
             abs(minutes) % 60);
    return true;
}
