#include "base/cadence.h"

#include "base/grid.h"

/* The second is a quarter of what a window may hold, so the rate can rise. */
enum {
    MOST_ROWS = 4000,
    MOST_POINTS = 1 << 20
};

void tc_cadence_add(tc_cadence *cadence, uint64_t gap_ns)
{
    int bits = gap_ns == 0 ? 0 : 64 - __builtin_clzll(gap_ns);
    cadence->counts[bits]++;
    cadence->sums_ns[bits] += (double)gap_ns;
}

const char *tc_cadence_window(const tc_cadence *cadence, uint64_t columns)
{
    static const char *const windows[] = {
        "1d", "12h", "6h", "3h",    "1h",    "30m",   "15m",  "5m",   "2m",   "1m",  "30s", "15s",
        "5s", "2s",  "1s", "500ms", "200ms", "100ms", "50ms", "20ms", "10ms", "5ms", "2ms"};
    uint64_t total = 0, usual = 0;
    for (size_t bits = 0; bits < TC_COUNT(cadence->counts); bits++) {
        total += cadence->counts[bits];
    }
    double sum_ns = 0;
    for (size_t bits = 0;
         bits < TC_COUNT(cadence->counts) && (usual < total - total / 100 || sum_ns == 0); bits++) {
        usual += cadence->counts[bits];
        sum_ns += cadence->sums_ns[bits];
    }
    if (sum_ns == 0) {
        return "1h";
    }
    double rows = (double)TC_MIN((uint64_t)MOST_ROWS, MOST_POINTS / TC_MAX(columns, UINT64_C(1)));
    for (size_t i = 0; i < TC_COUNT(windows); i++) {
        tc_period period;
        if (tc_period_parse(windows[i], &period) == TC_OK &&
            (double)tc_period_nominal_ns(period) <= rows * sum_ns / (double)usual) {
            return windows[i];
        }
    }
    return "1ms";
}
