/* heap: keeps a long-running program's memory near what it holds.
 *
 * glibc gives each thread a heap, and shrinks one only from its end. Caches and buffers are made by
 * any thread, so in time every heap would grow to the size of them all. */
#ifndef TC_BASE_HEAP_H
#define TC_BASE_HEAP_H

#include "base/worker.h"

/* Returns free pages to the system every ten seconds, until the worker is stopped. */
TC_MUST_CHECK tc_status tc_heap_start_trimming(tc_worker *worker);

#endif
