/* usage: the CPU time and memory of this process, and of servers by their metrics. */
#ifndef TC_BENCH_LOAD_USAGE_H
#define TC_BENCH_LOAD_USAGE_H

#include "base/address.h"

typedef struct {
    double cpu_s; /* user and system */
    double memory_bytes;
} tc_usage;

/* Its memory is the most that has been resident. */
tc_usage tc_usage_own(void);

/* The servers' total. Its memory is what is resident now. */
TC_MUST_CHECK tc_status tc_usage_of_servers(const tc_address *addresses, size_t count,
                                            tc_usage *usage);

#endif
