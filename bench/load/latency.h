/* latency: when operations are due, and a histogram of how long they took.
 *
 * A generator that waits for each answer sends nothing while the server stalls, so the stall would
 * count once instead of against every operation that it held up: coordinated omission. With a rate,
 * operations are therefore due on a fixed schedule, and latency counts from then. */
#ifndef TC_BENCH_LOAD_LATENCY_H
#define TC_BENCH_LOAD_LATENCY_H

#include <stdatomic.h>
#include <stdint.h>

enum {
    TC_LATENCY_STEP_BITS = 7, /* each power of two has 128 bins, so they are under 1% wide */
    TC_LATENCY_BINS = (64 - TC_LATENCY_STEP_BITS) << TC_LATENCY_STEP_BITS
};

typedef struct {
    int64_t start_ns;
    uint64_t rate; /* operations a second; 0 for flat out */
} tc_schedule;

/* Zeroed, it is empty. Threads may share one. */
typedef struct {
    _Atomic uint64_t bins[TC_LATENCY_BINS];
    _Atomic int64_t max_ns;
} tc_latency;

/* The time from which an operation's latency counts. Flat out, that is now. */
int64_t tc_schedule_due_ns(const tc_schedule *schedule, uint64_t operation, int64_t now_ns);

void tc_latency_add(tc_latency *latency, int64_t duration_ns);
uint64_t tc_latency_count(const tc_latency *latency);

/* The time within which this many thousandths ended, rounded up to a bin's end; 0 if empty. */
int64_t tc_latency_within_ns(const tc_latency *latency, unsigned thousandths);

#endif
