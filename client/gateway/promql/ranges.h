/* ranges: reduces a series' samples in the range of each step. Samples arrive in rising time, and
 * are kept only as long as a later step needs them. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_RANGES_H
#define TC_CLIENT_GATEWAY_PROMQL_RANGES_H

#include "base/grid.h"
#include "client/gateway/promql/functions.h"

/* Step k has the samples after ends[k] - length, up to and with ends[k]. */
typedef struct {
    tc_pq_steps ends; /* with @ they are all one time */
    int64_t length_ms;
    tc_pq_reducer *reduce;
    const double *parameters; /* for each step; NULL if there are none */
} tc_pq_ranges;

/* The times of the points that are samples after one time and up to another. A point between two
 * milliseconds counts for the later one. */
tc_range tc_pq_times_between(int64_t after_ms, int64_t until_ms);

/* The same for the first range's start and the last one's end. */
tc_range tc_pq_ranges_span(const tc_pq_ranges *ranges);

/* Zeroed, it has none. The account has to pay for those that it keeps. */
typedef struct {
    TC_VEC(int64_t) times_ms;
    TC_VEC(double) values;
    size_t next_step;
    double *results; /* in the vector, once there is one */
} tc_pq_samples;

TC_MUST_CHECK tc_status tc_pq_samples_reserve(tc_pq_samples *samples, size_t count,
                                              tc_pq_account *account);

/* There must be room. */
static inline void tc_pq_samples_add(tc_pq_samples *samples, int64_t time_ms, double value,
                                     tc_pq_account *account)
{
    samples->times_ms.items[samples->times_ms.count++] = time_ms;
    samples->values.items[samples->values.count++] = value;
    account->values++;
}

/* Reduces the ranges that end before a time into a series of the vector, which it adds if need be.
 */
TC_MUST_CHECK tc_status tc_pq_samples_reduce(tc_pq_samples *samples, const tc_pq_ranges *ranges,
                                             int64_t before_ms, tc_pq_labels labels,
                                             tc_pq_vector *vector);

void tc_pq_samples_free(tc_pq_samples *samples, tc_pq_account *account);

#endif
