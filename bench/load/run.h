/* run: the threads that preload the streams and then put them under the measured load.
 *
 * Thread t of n owns every nth stream and every nth operation of the schedule, so it knows exactly
 * what its streams hold. A failed operation is counted and the run goes on. A wrong answer ends it,
 * and so do several failures in a row. */
#ifndef TC_BENCH_LOAD_RUN_H
#define TC_BENCH_LOAD_RUN_H

#include "bench/load/latency.h"
#include "bench/load/process_usage.h"
#include "bench/load/target.h"

typedef struct {
    tc_latency latency; /* of all operations, these included */
    _Atomic uint64_t errors, unsent;
} tc_load_tally;

/* It covers the measured phase only. */
typedef struct {
    bool measured; /* whether the run got that far */
    double seconds;
    tc_load_tally kinds[TC_LOAD_KINDS];
    _Atomic uint64_t wrong; /* of the errors */
    tc_process_usage client, servers;
    bool has_servers;
} tc_load_outcome;

/* `outcome` starts zeroed. Returns a wrong answer if there was one, else the first failure. */
TC_MUST_CHECK tc_status tc_load_run(const tc_load_options *options, const tc_load_target *target,
                                    tc_load_outcome *outcome);

/* Ends the run early. A signal handler may call it. */
void tc_load_stop(void);

#endif
