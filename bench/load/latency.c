#include "bench/load/latency.h"

#include "base/clock.h"
#include "base/status.h"

int64_t tc_schedule_due_ns(const tc_schedule *schedule, uint64_t operation, int64_t now_ns)
{
    uint64_t rate = schedule->rate;
    return rate == 0 ? now_ns
                     : schedule->start_ns + (int64_t)(operation / rate * TC_NS_PER_S +
                                                      operation % rate * TC_NS_PER_S / rate);
}

static size_t bin_of(uint64_t duration_ns)
{
    int top = 63 - __builtin_clzll(duration_ns | 1);
    unsigned shift = (unsigned)TC_MAX(top - TC_LATENCY_STEP_BITS, 0);
    return ((size_t)shift << TC_LATENCY_STEP_BITS) + (duration_ns >> shift);
}

static int64_t last_of(size_t bin)
{
    size_t shift = TC_MAX(bin >> TC_LATENCY_STEP_BITS, (size_t)1) - 1;
    return (int64_t)(((bin - (shift << TC_LATENCY_STEP_BITS) + 1) << shift) - 1);
}

void tc_latency_add(tc_latency *latency, int64_t duration_ns)
{
    TC_ASSERT(duration_ns >= 0);
    latency->bins[bin_of((uint64_t)duration_ns)]++;
    int64_t max_ns = latency->max_ns;
    while (max_ns < duration_ns &&
           !atomic_compare_exchange_weak(&latency->max_ns, &max_ns, duration_ns)) {
    }
}

uint64_t tc_latency_count(const tc_latency *latency)
{
    uint64_t count = 0;
    for (size_t bin = 0; bin < TC_LATENCY_BINS; bin++) {
        count += latency->bins[bin];
    }
    return count;
}

int64_t tc_latency_within_ns(const tc_latency *latency, unsigned thousandths)
{
    uint64_t rank = (tc_latency_count(latency) * thousandths + 999) / 1000, seen = 0;
    size_t bin = 0;
    while ((seen += latency->bins[bin]) < rank) {
        bin++;
    }
    return TC_MIN(last_of(bin), latency->max_ns);
}
