/* functions: the table of PromQL's functions and aggregations. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_FUNCTIONS_H
#define TC_CLIENT_GATEWAY_PROMQL_FUNCTIONS_H

#include "client/gateway/promql/over_time.h"
#include "client/gateway/promql/vector.h"

/* The arguments of one call. Each is evaluated, unless it is a string or a range. The function may
 * take their series. */
typedef struct {
    const tc_pq_node *node;
    tc_pq_vector *arguments;
} tc_pq_call;

/* Fills an empty vector. */
typedef tc_status tc_pq_implementation(const tc_pq_call *call, tc_pq_vector *result);

/* What the index must give for a function of a range. Zero if it cannot stand in for the points. */
typedef enum {
    TC_PQ_NEEDS_POINTS,
    TC_PQ_NEEDS_COUNT,
    TC_PQ_NEEDS_PRESENCE,
    TC_PQ_NEEDS_SUM,
    TC_PQ_NEEDS_MEAN,
    TC_PQ_NEEDS_LEAST,
    TC_PQ_NEEDS_GREATEST,
    TC_PQ_NEEDS_LAST,
    TC_PQ_NEEDS_VARIANCE,
    TC_PQ_NEEDS_DEVIATION
} tc_pq_need;

typedef struct tc_pq_function {
    const char *name;
    /* A tc_pq_type for each. A question mark lets the last be left out, and a star also repeated.
     */
    const char *arguments;
    tc_pq_implementation *run; /* of a range: applied to the result of `reduce`, if it is set */
    tc_pq_reducer *reduce;     /* of a range, or of a group */
    double (*map)(double);     /* what `run` does to each value */
    tc_pq_need need;
    bool aggregates, gives_scalar;
    const char *refusal; /* why it is not supported */
} tc_pq_function;

/* An aggregation's name may be in any case. NULL if there is none. */
const tc_pq_function *tc_pq_function_find(const char *name);

#endif
