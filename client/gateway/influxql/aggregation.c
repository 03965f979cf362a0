#include "client/gateway/influxql/aggregation.h"

#include "base/clock.h"
#include "base/number.h"

/* What follows a function's first argument. */
typedef enum {
    NOTHING,
    UNIT, /* optional */
    COUNT,
    PERCENT,
    KEYS_AND_COUNT
} signature;

static const struct {
    const char *name;
    signature rest;
    uint32_t stats;
} functions[] = {
    [TC_QL_COUNT] = {"count", NOTHING, 1U << TC_STAT_COUNT},
    [TC_QL_SUM] = {"sum", NOTHING, 1U << TC_STAT_SUM},
    [TC_QL_MEAN] = {"mean", NOTHING, 1U << TC_STAT_MEAN},
    [TC_QL_SPREAD] = {"spread", NOTHING, 1U << TC_STAT_MIN | 1U << TC_STAT_MAX},
    [TC_QL_STDDEV] = {"stddev", NOTHING, 1U << TC_STAT_STDDEV | 1U << TC_STAT_COUNT},
    [TC_QL_MEDIAN] = {"median", NOTHING, 0},
    [TC_QL_MODE] = {"mode", NOTHING, 0},
    [TC_QL_DISTINCT] = {"distinct", NOTHING, 0},
    [TC_QL_INTEGRAL] = {"integral", UNIT, 0},
    [TC_QL_MIN] = {"min", NOTHING, 1U << TC_STAT_MIN},
    [TC_QL_MAX] = {"max", NOTHING, 1U << TC_STAT_MAX},
    [TC_QL_FIRST] = {"first", NOTHING, 1U << TC_STAT_FIRST},
    [TC_QL_LAST] = {"last", NOTHING, 1U << TC_STAT_LAST},
    [TC_QL_PERCENTILE] = {"percentile", PERCENT, 0},
    [TC_QL_TOP] = {"top", KEYS_AND_COUNT, 0},
    [TC_QL_BOTTOM] = {"bottom", KEYS_AND_COUNT, 0},
    [TC_QL_DERIVATIVE] = {"derivative", UNIT, 0},
    [TC_QL_NON_NEGATIVE_DERIVATIVE] = {"non_negative_derivative", UNIT, 0},
    [TC_QL_DIFFERENCE] = {"difference", NOTHING, 0},
    [TC_QL_NON_NEGATIVE_DIFFERENCE] = {"non_negative_difference", NOTHING, 0},
    [TC_QL_MOVING_AVERAGE] = {"moving_average", COUNT, 0},
    [TC_QL_CUMULATIVE_SUM] = {"cumulative_sum", NOTHING, 0},
    [TC_QL_ELAPSED] = {"elapsed", UNIT, 0},
};

tc_ql_function tc_ql_function_of(const tc_ql_expr *call)
{
    for (size_t i = 0; i < TC_COUNT(functions); i++) {
        if (functions[i].name != NULL && tc_ql_is_call(call, functions[i].name)) {
            return (tc_ql_function)i;
        }
    }
    return TC_QL_POINTS;
}

static bool is_positive(const tc_ql_expr *expr, tc_ql_kind kind)
{
    return expr != NULL && expr->kind == kind && expr->number.type == TC_TYPE_INT &&
           expr->number.as.i > 0;
}

static tc_status read_arguments(const tc_ql_expr *call, tc_ql_step *step,
                                tc_ql_aggregation *aggregation)
{
    static const char *const usages[] = {
        [NOTHING] = "one field",
        [UNIT] = "a field, and perhaps a positive duration",
        [COUNT] = "a field and a whole number above 1",
        [PERCENT] = "a field and a number",
        [KEYS_AND_COUNT] = "a field, perhaps tags, and a positive whole number",
    };
    signature rest = functions[step->function].rest;
    tc_ql_expr *const second = call->left != NULL ? call->left->next : NULL, *last = second;
    for (; rest == KEYS_AND_COUNT && last != NULL && last->kind == TC_QL_NAME; last = last->next) {
        aggregation->keys = second;
        aggregation->key_count++;
    }
    bool fits = rest == NOTHING   ? last == NULL
                : rest == UNIT    ? last == NULL || is_positive(last, TC_QL_DURATION)
                : rest == PERCENT ? last != NULL && last->kind == TC_QL_NUMBER
                                  : last != NULL && is_positive(last, TC_QL_NUMBER) &&
                                        (rest != COUNT || last->number.as.i > 1);
    if (call->left == NULL || !fits || (last != NULL && last->next != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "%s() takes %s", call->text, usages[rest]);
    }
    if (last != NULL && rest == PERCENT) {
        aggregation->percent = tc_value_to_double(last->number);
    } else if (last != NULL) {
        step->argument = last->number.as.i;
    }
    return TC_OK;
}

static tc_status read_transformed(const tc_ql_expr *call, tc_ql_step step, int64_t interval_ns,
                                  tc_ql_aggregation *aggregation)
{
    if (call->left->kind == TC_QL_CALL) {
        TC_TRY(interval_ns > 0 ? tc_ql_aggregation_read(call->left, interval_ns, aggregation)
                               : TC_FAIL(TC_ERR_INVALID,
                                         "%s aggregate requires a GROUP BY interval", call->text));
    } else if (interval_ns > 0) {
        return TC_FAIL(TC_ERR_INVALID, "aggregate function required inside the call to %s",
                       call->text);
    }
    if (aggregation->step_count == TC_QL_MAX_STEPS) {
        return TC_FAIL(TC_ERR_LIMIT, "transformations nest at most %d deep", TC_QL_MAX_STEPS);
    }
    aggregation->steps[aggregation->step_count++] = step;
    aggregation->lead += interval_ns > 0 && step.function != TC_QL_CUMULATIVE_SUM;
    return TC_OK;
}

tc_status tc_ql_aggregation_read(const tc_ql_expr *call, int64_t interval_ns,
                                 tc_ql_aggregation *aggregation)
{
    tc_ql_step step = {.function = tc_ql_function_of(call)};
    if (step.function == TC_QL_POINTS) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the function %.80s() is not supported by TimeCrypt's gateway", call->text);
    }
    step.argument = step.function == TC_QL_ELAPSED                        ? 1
                    : step.function == TC_QL_INTEGRAL || interval_ns == 0 ? TC_NS_PER_S
                                                                          : interval_ns;
    TC_TRY(read_arguments(call, &step, aggregation));
    aggregation->field = call->left;
    if (step.function >= TC_QL_DERIVATIVE) {
        TC_TRY(read_transformed(call, step, interval_ns, aggregation));
    } else if (step.function == TC_QL_COUNT && tc_ql_is_call(call->left, "distinct")) {
        TC_TRY(tc_ql_aggregation_read(call->left, interval_ns, aggregation));
        aggregation->reduction.function = TC_QL_COUNT_DISTINCT;
    } else {
        aggregation->reduction = step;
        aggregation->stats = functions[step.function].stats;
    }
    return aggregation->field->kind == TC_QL_NAME
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "expected field argument in %s()", call->text);
}
