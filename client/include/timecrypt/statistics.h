/* The statistics that queries and grants name.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_STATISTICS_H
#define TIMECRYPT_STATISTICS_H

#include "timecrypt/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tc_stat {
    TC_STAT_COUNT = 0,
    TC_STAT_SUM = 1,
    TC_STAT_MEAN = 2,
    TC_STAT_MIN = 3,
    TC_STAT_MAX = 4,
    TC_STAT_FIRST = 5,
    TC_STAT_LAST = 6,
    TC_STAT_VARIANCE = 7, /* of a sample */
    TC_STAT_STDDEV = 8,
    TC_STAT_VARIANCE_POP = 9, /* of the population */
    TC_STAT_STDDEV_POP = 10,
    TC_STAT_SLOPE = 11,     /* of the least-squares line, per second */
    TC_STAT_INTERCEPT = 12, /* that line's value at the bucket's start */
    /* These two also use the nearest points outside the range, where the caller may read them. */
    TC_STAT_TIME_MEAN = 13, /* each value holds until the next point */
    TC_STAT_INCREASE = 14,  /* of a counter; a move towards zero by over a tenth is a reset */
} tc_stat;

/* "count", "variance_pop" and so on; NULL past the last statistic. */
TC_API const char *tc_stat_name(tc_stat stat);

#ifdef __cplusplus
}
#endif

#endif
