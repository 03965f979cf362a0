/* evaluate: the values of expressions, and the series that a condition leaves. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_EVALUATE_H
#define TC_CLIENT_GATEWAY_INFLUXQL_EVALUATE_H

#include "client/gateway/influxql/time_series.h"

typedef struct {
    tc_ql_request *request;
    const tc_series_name *series; /* NULL where a row has no point behind it */
    const tc_value *fields;       /* by slot */
    const tc_value *aggregations; /* likewise: the results of calls */
    bool is_condition; /* a missing tag is then empty, and without `fields` they are unknown */
} tc_ql_scope;

/* A comparison gives 1 or 0. */
TC_MUST_CHECK tc_status tc_ql_evaluate(const tc_ql_scope *scope, const tc_ql_expr *expr,
                                       tc_ql_value *value);

static inline bool tc_ql_is_true(tc_ql_value value)
{
    return value.kind == TC_QL_IS_NUMBER && value.number.type == TC_TYPE_INT &&
           value.number.as.i != 0;
}

/* None if either is. Integers stay integers, but for a quotient or an overflow. x / 0 is 0. */
tc_value tc_ql_arithmetic(tc_ql_operator op, tc_value left, tc_value right);

/* How many arguments a function of single values, such as abs, takes; 0 for any other name. */
size_t tc_ql_math_arity(const char *name);

/* Settles whether a name is one of the `known` fields or a tag. A field gets its slot in `used`. */
TC_MUST_CHECK tc_status tc_ql_bind_name(const tc_map *known, tc_map *used, tc_ql_expr *name);

/* Binds a condition, which may be NULL, and drops the series for which it cannot hold. */
TC_MUST_CHECK tc_status tc_ql_filter(tc_ql_request *request, const tc_map *known, tc_map *used,
                                     tc_ql_expr *condition, tc_ql_sources *sources);

#endif
