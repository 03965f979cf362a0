/* system: a store under test. Each operation returns the seconds from its first request to its
 * last acknowledgement. Making a peer's input and parsing its reply are left out of them. */
#ifndef TC_BENCH_COMPARE_SYSTEM_H
#define TC_BENCH_COMPARE_SYSTEM_H

#include "bench/compare/question.h"

typedef struct {
    const char *name;
    void *(*connect)(const char *address);
    double (*load)(void *connection, const tc_workload *workload);
    double (*ask)(void *connection, const tc_workload *workload, const tc_question *question,
                  tc_answer *answer);
} tc_system;

extern const tc_system tc_system_timecrypt, tc_system_victoria, tc_system_clickhouse,
    tc_system_rollup, tc_system_duckdb;

/* VictoriaMetrics' native format is what it exports: these save it, and time its import. */
void tc_system_victoria_save(void *connection, FILE *out);
double tc_system_victoria_restore(void *connection, FILE *in);

#endif
