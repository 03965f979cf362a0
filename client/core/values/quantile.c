#include "client/core/values/quantile.h"

#include <float.h>

static double between(double from, double to, double weight)
{
    return weight > 0 ? fmin(from + (to - from) * weight, to) : from;
}

/* A fraction such as 0.07 is rounded, which must not move its quantile off a point. */
static double position_of(uint64_t count, double fraction)
{
    double position = (double)(count - 1) * fraction, whole = round(position);
    return fabs(position - whole) <= 2 * DBL_EPSILON * whole ? whole : position;
}

tc_quantile tc_quantile_exact(tc_value_set *values, double fraction)
{
    if (values->count == 0) {
        return (tc_quantile){NAN, NAN, NAN};
    }
    double position = position_of(values->count, fraction), below, above;
    size_t rank = (size_t)position;
    tc_value_set_select(values, rank, &below, &above);
    double value = between(below, above, position - (double)rank);
    return (tc_quantile){value, value, value};
}

/* The value of a rank, taking a bin's values as evenly spread. */
static tc_quantile estimate(const tc_aggregate *aggregate, uint32_t bin_count, uint64_t rank)
{
    double min = tc_value_to_double(aggregate->min), max = tc_value_to_double(aggregate->max);
    if (rank == 0 || rank + 1 >= aggregate->count) {
        return rank == 0 ? (tc_quantile){min, min, min} : (tc_quantile){max, max, max};
    }
    const tc_bins *bins = aggregate->bins;
    uint32_t bin = 0;
    for (; bin <= bin_count && rank >= bins->counts[bin]; bin++) {
        rank -= bins->counts[bin];
    }
    double low = fmax(tc_bins_edge(bins->bounds, bin_count, bin), min);
    double high = fmin(tc_bins_edge(bins->bounds, bin_count, bin + 1), max);
    return (tc_quantile){between(low, high, ((double)rank + 0.5) / (double)bins->counts[bin]), low,
                         high};
}

tc_quantile tc_quantile_approximate(const tc_aggregate *aggregate, uint32_t bin_count,
                                    double fraction)
{
    if (aggregate->count == 0) {
        return (tc_quantile){NAN, NAN, NAN};
    }
    double position = position_of(aggregate->count, fraction), weight = position - floor(position);
    /* A count that a dishonest writer made up can round to 2^64. */
    uint64_t rank = position < 0x1p64 ? (uint64_t)position : aggregate->count - 1;
    tc_quantile a = estimate(aggregate, bin_count, rank);
    tc_quantile b = estimate(aggregate, bin_count, rank + 1);
    return (tc_quantile){between(a.value, b.value, weight), between(a.low, b.low, weight),
                         between(a.high, b.high, weight)};
}
