/* experiment: the experiments, and what they share. Each checks its answers, and prints its figures
 * as lines of a value and a name. All data is synthetic. */
#ifndef TC_BENCH_EXPERIMENTS_EXPERIMENT_H
#define TC_BENCH_EXPERIMENTS_EXPERIMENT_H

#include "base/clock.h"
#include "base/status.h"
#include "bench/driver.h"
#include "bench/walk.h"

/* 2023-05-01, a Monday. */
#define TC_EXPERIMENT_START_NS (INT64_C(1682899200) * TC_NS_PER_S)
#define TC_EXPERIMENT_MINUTE_NS (60 * TC_NS_PER_S)
#define TC_EXPERIMENT_DAY_NS (TC_S_PER_DAY * TC_NS_PER_S)

typedef struct {
    double scale;
    const char *directory; /* for homes and databases */
    char **servers;
} tc_experiment_setup;

typedef void tc_experiment(const tc_experiment_setup *setup);

tc_experiment tc_experiment_index, tc_experiment_keys, tc_experiment_epochs, tc_experiment_health,
    tc_experiment_trend, tc_experiment_energy, tc_experiment_copies, tc_experiment_late_flush,
    tc_experiment_late_point, tc_experiment_scan, tc_experiment_lattice, tc_experiment_inference;

void tc_experiment_report(double value, const char *name_format, ...) TC_PRINTF(2);

/* At least 1. */
size_t tc_experiment_scaled(const tc_experiment_setup *setup, size_t count);

typedef struct {
    tc_identity *identity;
    tc_client *client;
    tc_writer *writer;
} tc_user;

/* Connects a new identity to one of the servers. */
tc_user tc_experiment_user(const tc_experiment_setup *setup, size_t server);
void tc_experiment_leave(tc_user *user);

/* Makes `count` streams, named NAME,n=0 and so on. `epoch` may be NULL. */
tc_stream **tc_experiment_streams(const tc_user *user, const char *name, size_t count,
                                  const char *window, const char *epoch);
void tc_experiment_close(tc_stream **streams, size_t count);

/* Queues values for the column "v", evenly spaced from TC_EXPERIMENT_START_NS. */
void tc_experiment_write(const tc_user *user, tc_stream *stream, int64_t step_ns,
                         const double *values, size_t count);

/* Asks for one statistic of the column "v", from TC_EXPERIMENT_START_NS on. */
tc_query *tc_experiment_query(const tc_user *user, tc_stream **streams, size_t count, tc_stat stat,
                              int64_t length_ns);

/* Runs a query, and returns the median of its milliseconds. Each time its rows must have the
 * `expected` values, once multiplied by `unit`. */
double tc_experiment_time(tc_query *query, size_t runs, tc_stat stat, double unit,
                          const double *expected, size_t rows);

/* Of values with two decimals, without a growing error. */
double tc_experiment_sum(const double *values, size_t count);

#endif
