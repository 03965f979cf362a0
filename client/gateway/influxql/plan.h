/* plan: a SELECT made ready to run, with its wildcards expanded and its names bound. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_PLAN_H
#define TC_CLIENT_GATEWAY_INFLUXQL_PLAN_H

#include "client/gateway/influxql/aggregation.h"
#include "client/gateway/influxql/evaluate.h"
#include "client/gateway/influxql/times.h"

typedef struct tc_ql_plan {
    tc_ql_request *request;
    tc_ql_statement *statement;
    /* A subquery's rows become series among the sources of its outer plan. */
    struct tc_ql_plan *outer, *first_inner, *next;
    tc_range outer_range;
    tc_ql_sources sources;
    tc_range range;
    tc_ql_interval interval;
    const char **dimensions; /* the tag keys of GROUP BY, sorted */
    size_t dimension_count;

    TC_VEC(tc_ql_expr *) outputs;
    const char **columns;                   /* the time's name, and then the outputs' */
    TC_VEC(tc_ql_aggregation) aggregations; /* none for raw points */
    tc_map fields; /* numbers the slots; those that only the condition has come last */
    size_t selected_fields;
    bool has_names; /* fields or tags are selected outside any aggregation */
} tc_ql_plan;

/* The series that make one series of the result. */
typedef struct {
    const tc_ql_time_series *series;
    size_t count;
} tc_ql_group;

/* Needs the plan's first two members, and the rest zeroed. It leaves the condition to be applied.
 * Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_ql_plan_make(tc_ql_plan *plan);
void tc_ql_plan_free(tc_ql_plan *plan);

/* Whether rows have the time of the selected point, and not of a bucket. */
static inline bool tc_ql_plan_selects_point(const tc_ql_plan *plan)
{
    return plan->aggregations.count == 1 && tc_ql_is_selector(plan->aggregations.items) &&
           plan->interval.length_ns == 0;
}

/* Makes the outputs and names the columns, once the dimensions are known. It is in outputs.c. */
TC_MUST_CHECK tc_status tc_ql_plan_outputs(tc_ql_plan *plan);

#endif
