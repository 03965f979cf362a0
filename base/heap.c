#include "base/heap.h"

#include <malloc.h>

enum {
    TRIM_INTERVAL_MS = 10000
};

static int64_t trim(void *context)
{
    (void)context;
    malloc_trim(0);
    return TRIM_INTERVAL_MS;
}

tc_status tc_heap_start_trimming(tc_worker *worker)
{
    return tc_worker_start(worker, trim, NULL);
}
