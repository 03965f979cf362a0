#include "bench/driver.h"

#include "base/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void tc_driver_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

void tc_driver_must(tc_status status)
{
    if (status != TC_OK) {
        tc_driver_fail("%s", tc_last_error());
    }
}

void tc_driver_expect(const char *what, double answer, double expected)
{
    if (!(fabs(answer - expected) <= 1e-6)) {
        tc_driver_fail("%s: the answer is %.17g, but should be %.17g", what, answer, expected);
    }
}

void *tc_driver_new(size_t count, size_t item_bytes)
{
    void *items = calloc(count > 0 ? count : 1, item_bytes);
    if (items == NULL) {
        tc_driver_fail("out of memory");
    }
    return items;
}

double tc_driver_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (*end != '\0' || !(number > 0 && number < 1e15)) {
        tc_driver_fail("not a positive number: %s", text);
    }
    return number;
}

double tc_driver_seconds(void)
{
    return (double)tc_clock_monotonic_ns() / 1e9;
}

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double tc_driver_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

tc_client *tc_driver_connect(const char *home, const char *servers)
{
    tc_identity *identity;
    tc_client *client;
    tc_driver_must(tc_identity_load(home, &identity));
    tc_driver_must(tc_client_open(identity, servers, &client));
    tc_driver_must(tc_client_check(client, false));
    return client;
}
