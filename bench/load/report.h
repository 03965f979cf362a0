/* report: a run's outcome on standard output, as a table or as one line of JSON. */
#ifndef TC_BENCH_LOAD_REPORT_H
#define TC_BENCH_LOAD_REPORT_H

#include "bench/load/run.h"

TC_MUST_CHECK tc_status tc_load_report(const tc_load_options *options, const tc_load_target *target,
                                       const tc_load_outcome *outcome);

#endif
