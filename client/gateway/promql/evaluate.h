/* evaluate: works out a query at all of its steps.
 *
 * A first pass finds the ranges that each selector needs. One bulk read then serves them all, and a
 * second pass computes the rest. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_EVALUATE_H
#define TC_CLIENT_GATEWAY_PROMQL_EVALUATE_H

#include "client/gateway/promql/reading.h"

enum {
    TC_PQ_LOOKBACK_MS = 300000,
    TC_PQ_SUBQUERY_STEP_MS = 60000,
    TC_PQ_MAX_SUBQUERY_STEPS = 5000000
};

/* Set the first five members. */
typedef struct {
    tc_client *client;
    tc_pq_account *account;
    const tc_pq_selection *selection;
    tc_pq_steps steps;
    int64_t lookback_ms;

    /* The answer: for a bare selector with a range, its samples; else a vector, unless it is a
     * string. */
    tc_pq_vector result;
    const tc_pq_reading *samples;

    struct tc_pq_leaf *leaves; /* for each selector */
} tc_pq_evaluation;

/* Call tc_pq_evaluation_free whatever this returns. */
TC_MUST_CHECK tc_status tc_pq_evaluate(const tc_pq_node *root, tc_pq_evaluation *evaluation);
void tc_pq_evaluation_free(tc_pq_evaluation *evaluation);

#endif
