/* driver: what the benchmarks' drivers share. A failure or a wrong answer spoils a measurement, so
 * these end the program instead of returning a status. */
#ifndef TC_BENCH_DRIVER_H
#define TC_BENCH_DRIVER_H

#include "timecrypt.h"

_Noreturn void tc_driver_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void tc_driver_must(tc_status status);

/* Fails unless an answer is within a millionth of the generator's. */
void tc_driver_expect(const char *what, double answer, double expected);

/* Zeroed memory. */
void *tc_driver_new(size_t count, size_t item_bytes);

/* The positive number that an argument spells. */
double tc_driver_number(const char *text);

/* The monotonic clock. */
double tc_driver_seconds(void);

/* Sorts the values. */
double tc_driver_median(double *values, size_t count);

/* A connected client. NULL arguments mean what they do in the SDK. */
tc_client *tc_driver_connect(const char *home, const char *servers);

#endif
