#include "bench/compare/question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/driver.h"
#include "bench/walk.h"

#define DAY_S INT64_C(86400)

static int64_t below(uint64_t *random, int64_t limit)
{
    return (int64_t)(tc_splitmix(random) % (uint64_t)limit);
}

tc_question tc_question_draw(const tc_workload *workload, const char *kind, uint64_t *random)
{
    int64_t start_ms = tc_workload_time_ms(workload, 0);
    int64_t end_ms = tc_workload_time_ms(workload, workload->rows);
    int64_t span_s = (end_ms - start_ms) / 1000, length_s;
    tc_asking asking = TC_ASKING_MEANS;
    bool is_single = workload->hosts * workload->columns == 1;
    if (strcmp(kind, "whole") == 0) {
        return (tc_question){asking, start_ms, end_ms, 0};
    }
    if (strcmp(kind, "day") == 0 && span_s >= DAY_S) {
        return (tc_question){asking, start_ms, start_ms + DAY_S * 1000, 0};
    }
    if (strcmp(kind, "daily_means") == 0 && is_single) {
        int64_t days = span_s / DAY_S;
        return (tc_question){asking, start_ms, start_ms + days * DAY_S * 1000, days};
    }
    if (strcmp(kind, "long_range") == 0) {
        length_s = span_s * 60 / 365 + below(random, span_s * 120 / 365);
    } else if (strcmp(kind, "short_range") == 0 && span_s > 3600) {
        length_s = 3600;
    } else if (strcmp(kind, "unaligned_day") == 0 && span_s > DAY_S) {
        length_s = DAY_S;
    } else if (strcmp(kind, "median") == 0 && is_single) {
        /* The systems agree on the median of an odd count. */
        asking = TC_ASKING_MEDIAN, length_s = (span_s * 30 / 365) | 1;
    } else if (strcmp(kind, "export") == 0 && is_single) {
        asking = TC_ASKING_POINTS, length_s = span_s * 7 / 365;
    } else {
        tc_driver_fail("workload %s has no question %s", workload->name, kind);
    }
    int64_t from_ms = start_ms + below(random, span_s - length_s) * 1000;
    return (tc_question){asking, from_ms, from_ms + length_s * 1000, 0};
}

/* The first row at or after a time. */
static size_t row_at(const tc_workload *workload, int64_t time_ms)
{
    int64_t elapsed_ms = time_ms - tc_workload_time_ms(workload, 0);
    return (size_t)((elapsed_ms + workload->step_ms - 1) / workload->step_ms);
}

static double mean(const tc_workload *workload, size_t column, size_t first, size_t rows)
{
    int64_t cents = 0;
    for (size_t host = 0; host < workload->hosts; host++) {
        const double *values = tc_workload_column(workload, host, column) + first;
        for (size_t row = 0; row < rows; row++) {
            cents += (int64_t)(values[row] * 100 + copysign(0.5, values[row]));
        }
    }
    return (double)cents / 100 / (double)(rows * workload->hosts);
}

static void check_median(const double *values, size_t rows, const char *system, double answer)
{
    size_t lower = 0, higher = 0;
    for (size_t row = 0; row < rows; row++) {
        lower += values[row] < answer - 1e-6;
        higher += values[row] > answer + 1e-6;
    }
    if (isnan(answer) || lower > rows / 2 || higher > rows / 2) {
        tc_driver_fail("%s: %.17g is not the median", system, answer);
    }
}

static int by_time(const void *a, const void *b)
{
    return TC_COMPARE(*(const double *)a, *(const double *)b);
}

void tc_question_check(const tc_workload *workload, const tc_question *question, const char *system,
                       tc_answer *answer)
{
    size_t first = row_at(workload, question->from_ms);
    size_t rows = row_at(workload, question->to_ms) - first;
    size_t buckets = (size_t)TC_MAX(question->days, 1);
    size_t count = question->asking == TC_ASKING_POINTS ? 2 * rows : workload->columns * buckets;
    if (answer->count != count) {
        tc_driver_fail("%s: %zu numbers instead of %zu", system, answer->count, count);
    }
    if (question->asking == TC_ASKING_MEDIAN) {
        check_median(workload->values + first, rows, system, answer->items[0]);
    } else if (question->asking == TC_ASKING_POINTS) {
        qsort(answer->items, rows, 2 * sizeof *answer->items, by_time);
        for (size_t i = 0; i < rows; i++) {
            tc_driver_expect(system, answer->items[2 * i],
                             (double)tc_workload_time_ms(workload, first + i) / 1000);
            tc_driver_expect(system, answer->items[2 * i + 1], workload->values[first + i]);
        }
    } else {
        for (size_t i = 0, each = rows / buckets; i < count; i++) {
            tc_driver_expect(system, answer->items[i],
                             mean(workload, i / buckets, first + i % buckets * each, each));
        }
    }
}
