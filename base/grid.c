#include "base/grid.h"

#include "base/civil.h"
#include "base/field.h"
#include "base/text_cursor.h"
#include "base/wide.h"
#include "base/zone.h"

#include <inttypes.h>
#include <stdio.h>

#define NS_PER_DAY (TC_S_PER_DAY * TC_NS_PER_S)

enum {
    MAX_PERIOD_DAYS = 73200,
    FIRST_MONDAY = -3,
    FAR_DAYS = 200000
};

/* For each unit the longest comes first, which is the one to print. */
static const struct {
    const char *suffix;
    tc_period period;
} suffixes[] = {
    {"y", {TC_UNIT_MONTHS, 12}},
    {"mo", {TC_UNIT_MONTHS, 1}},
    {"w", {TC_UNIT_WEEKS, 1}},
    {"d", {TC_UNIT_DAYS, 1}},
    {"h", {TC_UNIT_NS, 3600 * TC_NS_PER_S}},
    {"m", {TC_UNIT_NS, 60 * TC_NS_PER_S}},
    {"min", {TC_UNIT_NS, 60 * TC_NS_PER_S}},
    {"s", {TC_UNIT_NS, TC_NS_PER_S}},
    {"ms", {TC_UNIT_NS, TC_NS_PER_MS}},
    {"us", {TC_UNIT_NS, 1000}},
    {"ns", {TC_UNIT_NS, 1}},
};

static const int64_t nominal_ns[] = {1, NS_PER_DAY, 7 * NS_PER_DAY, 30 * NS_PER_DAY};

bool tc_period_is_valid(tc_period period)
{
    return period.unit <= TC_UNIT_MONTHS && period.count > 0 &&
           period.count <= MAX_PERIOD_DAYS * NS_PER_DAY / nominal_ns[period.unit];
}

int64_t tc_period_nominal_ns(tc_period period)
{
    return period.count * nominal_ns[period.unit];
}

tc_status tc_period_parse(const char *text, tc_period *period)
{
    tc_cursor cursor = tc_cursor_over(tc_bytes_text(text));
    int64_t count = tc_text_digits(&cursor, 1, 18);
    for (size_t i = 0; i < TC_COUNT(suffixes); i++) {
        period->unit = suffixes[i].period.unit;
        if (tc_bytes_equal(cursor.rest, tc_bytes_text(suffixes[i].suffix)) &&
            !__builtin_mul_overflow(count, suffixes[i].period.count, &period->count) &&
            tc_period_is_valid(*period)) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_INVALID,
                   "'%.80s' is not a length of time: use a whole number and ns, us, ms, s, m, h, "
                   "d, w, mo or y, up to 200y",
                   text);
}

void tc_period_format(tc_period period, char text[TC_TEXT_BYTES])
{
    size_t i = 0;
    while (suffixes[i].period.unit != period.unit || period.count % suffixes[i].period.count != 0) {
        i++;
    }
    snprintf(text, TC_TEXT_BYTES, "%" PRId64 "%s", period.count / suffixes[i].period.count,
             suffixes[i].suffix);
}

bool tc_period_move(tc_period period, int64_t sign, int64_t from_ns, int64_t *time_ns)
{
    if (period.unit != TC_UNIT_MONTHS) {
        return !__builtin_add_overflow(from_ns, sign * tc_period_nominal_ns(period), time_ns) &&
               *time_ns < TC_TIME_MAX;
    }
    tc_date date = tc_civil_date(tc_floor_div(from_ns, NS_PER_DAY));
    int64_t month = date.year * 12 + date.month - 1 + sign * period.count;
    date.year = tc_floor_div(month, 12);
    date.month = (int)tc_floor_mod(month, 12) + 1;
    date.day = TC_MIN(date.day, tc_civil_month_days(date.year, date.month));
    return tc_civil_join(tc_civil_days(date) * TC_S_PER_DAY, tc_floor_mod(from_ns, NS_PER_DAY),
                         time_ns);
}

static int64_t within_calendar(tc_i128 count)
{
    return (int64_t)TC_MAX(TC_MIN(count, FAR_DAYS), -FAR_DAYS);
}

static tc_i128 exact_start(const tc_grid *grid, int64_t cell)
{
    tc_i128 units = (tc_i128)cell * grid->period.count;
    int64_t day = within_calendar(units);
    if (grid->period.unit == TC_UNIT_NS) {
        return grid->origin_ns + units;
    }
    if (grid->period.unit == TC_UNIT_WEEKS) {
        day = day * 7 + FIRST_MONDAY;
    } else if (grid->period.unit == TC_UNIT_MONTHS) {
        day = tc_civil_days(
            (tc_date){1970 + tc_floor_div(day, 12), (int)tc_floor_mod(day, 12) + 1, 1});
    }
    return (tc_i128)tc_zone_resolve(grid->zone, day * TC_S_PER_DAY).earlier_s * TC_NS_PER_S;
}

int64_t tc_grid_start(const tc_grid *grid, int64_t cell)
{
    return tc_saturate(exact_start(grid, cell));
}

int64_t tc_grid_cell(const tc_grid *grid, int64_t time_ns)
{
    int64_t count = grid->period.count;
    if (grid->period.unit == TC_UNIT_NS) {
        tc_i128 since = (tc_i128)time_ns - grid->origin_ns;
        return tc_saturate(since / count - (since % count < 0));
    }
    int64_t time_s = tc_floor_div(time_ns, TC_NS_PER_S);
    int64_t units = tc_floor_div(time_s + tc_zone_offset(grid->zone, time_s), TC_S_PER_DAY);
    if (grid->period.unit == TC_UNIT_WEEKS) {
        units = tc_floor_div(units - FIRST_MONDAY, 7);
    } else if (grid->period.unit == TC_UNIT_MONTHS) {
        tc_date date = tc_civil_date(units);
        units = (date.year - 1970) * 12 + date.month - 1;
    }
    /* Clocks that go back over midnight show yesterday again, in a day that has begun. */
    int64_t cell = tc_floor_div(units, count);
    while (exact_start(grid, cell + 1) <= time_ns) {
        cell++;
    }
    return cell;
}

tc_grid tc_grid_near(tc_period period, const tc_zone *zone, int64_t time_ns)
{
    tc_grid days = {.period = {TC_UNIT_DAYS, 1}, .zone = zone};
    return (tc_grid){period, tc_grid_start(&days, tc_grid_cell(&days, time_ns)), zone};
}

bool tc_grid_is_border(const tc_grid *grid, int64_t time_ns)
{
    return time_ns == TC_TIME_MAX || tc_grid_start(grid, tc_grid_cell(grid, time_ns)) == time_ns;
}

tc_range tc_grid_times(const tc_grid *grid, tc_range cells)
{
    return (tc_range){tc_grid_start(grid, cells.from), tc_grid_start(grid, cells.to)};
}

tc_range tc_grid_touched(const tc_grid *grid, tc_range times)
{
    return (tc_range){tc_grid_cell(grid, times.from),
                      tc_saturate((tc_i128)tc_grid_cell(grid, times.to - 1) + 1)};
}

tc_range tc_grid_inside(const tc_grid *grid, tc_range times)
{
    tc_range cells = tc_grid_touched(grid, times);
    tc_range spanned = tc_grid_times(grid, cells);
    cells.from += spanned.from < times.from;
    cells.to -= spanned.to > times.to;
    return cells;
}
