/* histogram: quantiles and fractions of classic histograms, whose buckets are series with the label
 * "le" that count all observations up to that bound. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_HISTOGRAM_H
#define TC_CLIENT_GATEWAY_PROMQL_HISTOGRAM_H

#include "client/gateway/promql/functions.h"

tc_pq_implementation tc_pq_call_histogram_quantile, tc_pq_call_histogram_fraction;

#endif
