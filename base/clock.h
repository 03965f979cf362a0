/* clock: the wall clock, the monotonic clock and pauses. */
#ifndef TC_BASE_CLOCK_H
#define TC_BASE_CLOCK_H

#include <stdint.h>

#define TC_NS_PER_MS INT64_C(1000000)
#define TC_NS_PER_S INT64_C(1000000000)
#define TC_S_PER_DAY INT64_C(86400)

int64_t tc_clock_now_ns(void);
int64_t tc_clock_monotonic_ns(void);
int64_t tc_clock_monotonic_ms(void);
void tc_clock_sleep_ms(int64_t duration_ms);

#endif
