/* summary: what the functions that the index serves need to know of some samples. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_SUMMARY_H
#define TC_CLIENT_GATEWAY_PROMQL_SUMMARY_H

#include "client/gateway/promql/functions.h"
#include "timecrypt.h"

/* Zeroed, it is of no samples. */
typedef struct {
    double count, sum, squares; /* of the distances from the mean */
    double least, greatest, last;
} tc_pq_summary;

/* The samples from one border up to the next: the one on the first border, and the others. */
typedef struct {
    tc_pq_summary border, inside;
    bool is_unpublished;
} tc_pq_segment;

static inline tc_pq_summary tc_pq_summary_of(double value)
{
    return (tc_pq_summary){1, value, value - value, value, value, value};
}

/* Adds later samples. */
void tc_pq_summary_add(tc_pq_summary *summary, const tc_pq_summary *later);

/* tc_pq_absent() without samples. */
double tc_pq_summary_answer(const tc_pq_summary *summary, tc_pq_need need);

/* All of a row counts as inside. */
tc_pq_segment tc_pq_segment_of_bucket(const tc_result *result, size_t row);

/* Sets the point on the border apart. False if only the points can give what is needed exactly. */
bool tc_pq_segment_of_row(const tc_result *result, size_t row, tc_pq_need need,
                          tc_pq_segment *segment);

#endif
