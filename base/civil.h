/* civil: the proleptic Gregorian calendar, in days since 1970-01-01. */
#ifndef TC_BASE_CIVIL_H
#define TC_BASE_CIVIL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t year;
    int month, day; /* from 1 */
} tc_date;

/* Division and remainder that round towards minus infinity, for a positive divisor. */
static inline int64_t tc_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t tc_floor_mod(int64_t value, int64_t divisor)
{
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

int tc_civil_month_days(int64_t year, int month);
bool tc_civil_is_valid(tc_date date);
int64_t tc_civil_days(tc_date date);
tc_date tc_civil_date(int64_t days);

#ifndef TC_DEVICE
/* Joins seconds and nanoseconds. False outside the times that a point can have. */
static inline bool tc_civil_join(int64_t seconds, int64_t nanoseconds, int64_t *time_ns)
{
    __int128 joined = (__int128)seconds * 1000000000 + nanoseconds;
    *time_ns = (int64_t)joined;
    return joined >= INT64_MIN && joined < INT64_MAX;
}
#endif

#endif
