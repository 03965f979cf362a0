/* question: what the systems are asked, and the generator's answer.
 *
 *   whole            each column's mean over all the data
 *   long_range       the mean of 60 to 180 days of a year, from any second
 *   daily_means      the mean of each day
 *   short_range      the mean of one hour, from any second
 *   day              each column's mean over all hosts, for the first calendar day
 *   unaligned_day    the same for 24 hours from any second
 *   median           the exact median of 30 days of a year
 *   export           the points of 7 days of a year
 */
#ifndef TC_BENCH_COMPARE_QUESTION_H
#define TC_BENCH_COMPARE_QUESTION_H

#include "base/vec.h"
#include "bench/compare/workload.h"

typedef enum {
    TC_ASKING_MEANS, /* by column, and then by bucket */
    TC_ASKING_MEDIAN,
    TC_ASKING_POINTS, /* each as its time in seconds and its value, in any order */
} tc_asking;

/* All but the means of one bucket are for workloads of one series. */
typedef struct {
    tc_asking asking;
    int64_t from_ms, to_ms;
    int64_t days; /* the count of daily buckets, or 0 for one bucket */
} tc_question;

typedef TC_VEC(double) tc_answer;

tc_question tc_question_draw(const tc_workload *workload, const char *kind, uint64_t *random);

/* Ends the program if the answer is wrong. */
void tc_question_check(const tc_workload *workload, const tc_question *question, const char *system,
                       tc_answer *answer);

#endif
