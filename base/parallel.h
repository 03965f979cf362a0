/* parallel: runs numbered tasks on several cores, and waits for them.
 *
 * The caller's thread takes part. Others are started for one run and end with it, so an idle
 * process has none. All runs together use at most one further thread for each core but one, and
 * TIMECRYPT_THREADS sets a lower number of cores. */
#ifndef TC_BASE_PARALLEL_H
#define TC_BASE_PARALLEL_H

#include "base/status.h"

typedef tc_status tc_parallel_task(void *context, size_t number);

/* How many threads a run may have, at least 1. */
size_t tc_parallel_width(void);

/* Tasks start in order, and none starts after one has failed. Returns the failure of the task with
 * the lowest number, with its message. Each thread has the caller's canceller. */
TC_MUST_CHECK tc_status tc_parallel_run(size_t count, tc_parallel_task *task, void *context);

#endif
