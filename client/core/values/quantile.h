/* quantile: quantiles, interpolated at (n - 1)p, from values or from a histogram. */
#ifndef TC_CLIENT_CORE_VALUES_QUANTILE_H
#define TC_CLIENT_CORE_VALUES_QUANTILE_H

#include "client/core/values/aggregate.h"
#include "client/core/values/value_set.h"

/* The true quantile lies in [low, high]. All three are NaN if there is no value. */
typedef struct {
    double value, low, high;
} tc_quantile;

tc_quantile tc_quantile_exact(tc_value_set *values, double fraction);

/* From an aggregate with its bins, min and max. */
tc_quantile tc_quantile_approximate(const tc_aggregate *aggregate, uint32_t bin_count,
                                    double fraction);

#endif
