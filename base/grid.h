/* grid: cuts time into numbered cells, for a series' windows and a query's buckets.
 *
 * Elapsed lengths count from an origin. Days and months count from 1970-01-01 in a zone, and weeks
 * from the Monday before it. A day starts at the first instant that the zone's clocks reach it. */
#ifndef TC_BASE_GRID_H
#define TC_BASE_GRID_H

#include "base/clock.h"
#include "base/status.h"

/* These numbers are stored. */
typedef enum {
    TC_UNIT_NS = 0,
    TC_UNIT_DAYS = 1,
    TC_UNIT_WEEKS = 2,
    TC_UNIT_MONTHS = 3
} tc_unit;

typedef struct {
    tc_unit unit;
    int64_t count;
} tc_period;

typedef struct {
    tc_period period;
    int64_t origin_ns; /* for TC_UNIT_NS */
    const tc_zone *zone;
} tc_grid;

/* A half-open range of times or of cells. */
typedef struct {
    int64_t from, to;
} tc_range;

static inline bool tc_range_is_empty(tc_range range)
{
    return range.from >= range.to;
}

static inline bool tc_range_has(tc_range range, int64_t at)
{
    return at >= range.from && at < range.to;
}

static inline tc_range tc_range_clip(tc_range range, tc_range limit)
{
    return (tc_range){TC_MAX(range.from, limit.from), TC_MIN(range.to, limit.to)};
}

/* The smallest range that contains both. */
static inline tc_range tc_range_hull(tc_range a, tc_range b)
{
    if (tc_range_is_empty(a) || tc_range_is_empty(b)) {
        return tc_range_is_empty(a) ? b : a;
    }
    return (tc_range){TC_MIN(a.from, b.from), TC_MAX(a.to, b.to)};
}

/* Reads "15m", "1d", "1mo" and so on, up to 200 years. */
TC_MUST_CHECK tc_status tc_period_parse(const char *text, tc_period *period);
void tc_period_format(tc_period period, char text[TC_TEXT_BYTES]);
bool tc_period_is_valid(tc_period period);

/* The length with days of 24 hours and months of 30 days. */
int64_t tc_period_nominal_ns(tc_period period);

static inline bool tc_period_equal(tc_period a, tc_period b)
{
    return a.unit == b.unit && a.count == b.count;
}

/* Moves a time forward (1) or back (-1) by elapsed time, or by months of the UTC calendar.
 * False if the result is not a time. */
bool tc_period_move(tc_period period, int64_t sign, int64_t from_ns, int64_t *time_ns);

/* A grid whose origin is the local midnight at or before `time_ns`. */
tc_grid tc_grid_near(tc_period period, const tc_zone *zone, int64_t time_ns);

/* The cell that holds a time. */
int64_t tc_grid_cell(const tc_grid *grid, int64_t time_ns);

/* Where a cell starts, held within TC_TIME_MIN and TC_TIME_MAX. */
int64_t tc_grid_start(const tc_grid *grid, int64_t cell);

/* Whether a cell starts there. The two ends of time count as borders. */
bool tc_grid_is_border(const tc_grid *grid, int64_t time_ns);

/* The times that some cells span. */
tc_range tc_grid_times(const tc_grid *grid, tc_range cells);

/* The cells that a non-empty range of times touches, and those that lie wholly inside it. */
tc_range tc_grid_touched(const tc_grid *grid, tc_range times);
tc_range tc_grid_inside(const tc_grid *grid, tc_range times);

#endif
