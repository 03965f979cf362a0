/* metrics: counters, latency histograms and gauges in Prometheus's text format, version 0.0.4.
 *
 * A module defines a counter or a histogram where it uses it, and reports it from its collector:
 *
 *   static tc_counter retries;
 *   tc_counter_add(&retries, 1);
 *
 *   tc_metrics_describe(out, "timecrypt_retries_total", "counter", "Calls that were repeated.");
 *   tc_metrics_sample(out, "timecrypt_retries_total", NULL, tc_counter_value(&retries));
 *
 * Describe a name once, right before all its samples. Names start with timecrypt_. Labels never
 * hold an identity, a stream id or any text from a client. */
#ifndef TC_BASE_METRICS_H
#define TC_BASE_METRICS_H

#include "base/bytes.h"

#include <stdatomic.h>

#define TC_HISTOGRAM_BUCKETS 17

/* Zeroed ones are ready. Any thread may update them, without a lock. */
typedef struct {
    atomic_uint_fast64_t count;
} tc_counter;

typedef struct {
    tc_counter buckets[TC_HISTOGRAM_BUCKETS]; /* from 100 us to 10 s, and the rest */
    tc_counter sum_us;
} tc_histogram;

/* Appends whole metrics. It runs on the monitor's thread, and must not wait for a peer. */
typedef void tc_metrics_collector(void *context, tc_buf *out);

static inline void tc_counter_add(tc_counter *counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&counter->count, amount, memory_order_relaxed);
}

static inline double tc_counter_value(const tc_counter *counter)
{
    return (double)atomic_load_explicit(&counter->count, memory_order_relaxed);
}

/* The monotonic clock, for timing what a histogram records. */
int64_t tc_metrics_now_us(void);
void tc_histogram_record(tc_histogram *histogram, int64_t duration_us);

/* `type` is "gauge", "counter" or "histogram"; `help` is one line without a backslash. */
void tc_metrics_describe(tc_buf *out, const char *name, const char *type, const char *help);

/* `labels` is NULL or already formatted, such as shard="3",role="primary". */
void tc_metrics_sample(tc_buf *out, const char *name, const char *labels, double value);

/* Describes and reports a metric that has no labels. */
static inline void tc_metrics_single(tc_buf *out, const char *name, const char *type,
                                     const char *help, double value)
{
    tc_metrics_describe(out, name, type, help);
    tc_metrics_sample(out, name, NULL, value);
}

/* The buckets, the sum and the count, in seconds. */
void tc_metrics_histogram(tc_buf *out, const char *name, const char *labels,
                          const tc_histogram *histogram);

/* The release, and this process's memory, CPU time, threads and start time. */
void tc_metrics_process(tc_buf *out);

#endif
