/* process_usage: the CPU time and memory of this process, and of servers by their metrics. */
#ifndef TC_BENCH_LOAD_PROCESS_USAGE_H
#define TC_BENCH_LOAD_PROCESS_USAGE_H

#include "base/address.h"

typedef struct {
    double cpu_s; /* user and system */
    double memory_bytes;
} tc_process_usage;

/* Its memory is the most that has been resident. */
tc_process_usage tc_process_usage_own(void);

/* The servers' total. Its memory is what is resident now. */
TC_MUST_CHECK tc_status tc_process_usage_of_servers(const tc_address *addresses, size_t count,
                                                    tc_process_usage *usage);

#endif
