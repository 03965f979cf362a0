#include "client/gateway/promql/calls.h"

#include <math.h>

#include "base/text.h"

tc_status tc_pq_constant(double value, tc_pq_vector *result)
{
    double *values;
    TC_TRY(tc_pq_vector_add(result, (tc_pq_labels){0}, &values));
    for (size_t step = 0; step < result->steps.count; step++) {
        values[step] = value;
    }
    return TC_OK;
}

tc_status tc_pq_check_quantile(const tc_pq_vector *fraction)
{
    for (size_t step = 0; step < fraction->steps.count; step++) {
        double value = fraction->items[0].values[step];
        if (!(value >= 0 && value <= 1)) {
            return tc_pq_note(&fraction->account->warnings,
                              "PromQL warning: quantile value should be between 0 and 1, got %g",
                              value);
        }
    }
    return TC_OK;
}

tc_status tc_pq_call_pi(const tc_pq_call *call, tc_pq_vector *result)
{
    (void)call;
    return tc_pq_constant(M_PI, result);
}

tc_status tc_pq_call_time(const tc_pq_call *call, tc_pq_vector *result)
{
    (void)call;
    double *values;
    TC_TRY(tc_pq_vector_add(result, (tc_pq_labels){0}, &values));
    for (size_t step = 0; step < result->steps.count; step++) {
        values[step] = (double)tc_pq_time_at(result->steps, step) / 1000;
    }
    return TC_OK;
}

tc_status tc_pq_call_vector(const tc_pq_call *call, tc_pq_vector *result)
{
    return tc_pq_vector_take(&call->arguments[0], result);
}

tc_status tc_pq_call_scalar(const tc_pq_call *call, tc_pq_vector *result)
{
    double *values;
    TC_TRY(tc_pq_vector_add(result, (tc_pq_labels){0}, &values));
    TC_EACH (series, &call->arguments[0]) {
        for (size_t step = 0; step < result->steps.count; step++) {
            values[step] = tc_pq_is_absent(series->values[step]) ? values[step]
                           : tc_pq_is_absent(values[step])       ? series->values[step]
                                                                 : NAN;
        }
    }
    for (size_t step = 0; step < result->steps.count; step++) {
        values[step] = tc_pq_is_absent(values[step]) ? NAN : values[step];
    }
    return TC_OK;
}

/* ---- Value by value ---- */

typedef double value_change(const tc_pq_call *call, size_t step, double value);

static tc_status change_values(const tc_pq_call *call, value_change *change, tc_pq_vector *result)
{
    TC_TRY(call->node->operand_count > 0 ? tc_pq_vector_take(&call->arguments[0], result)
                                         : tc_pq_call_time(call, result));
    TC_EACH (series, result) {
        TC_TRY(tc_pq_spend(result->account, result->steps.count));
        for (size_t step = 0; step < result->steps.count; step++) {
            if (!tc_pq_is_absent(series->values[step])) {
                series->values[step] = change(call, step, series->values[step]);
            }
        }
    }
    return tc_pq_vector_drop_names(result);
}

static double scalar_at(const tc_pq_call *call, size_t argument, size_t step)
{
    return call->arguments[argument].items[0].values[step];
}

static double mapped(const tc_pq_call *call, size_t step, double value)
{
    (void)step;
    return call->node->function->map(value);
}

tc_status tc_pq_call_map(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, mapped, result);
}

/* Unlike fmin, it passes a NaN on. */
static double at_most(double limit, double value)
{
    return isnan(limit) || isnan(value) ? NAN : fmin(limit, value);
}

static double clamp(double least, double greatest, double value)
{
    return greatest < least ? tc_pq_absent() : -at_most(-least, -at_most(greatest, value));
}

static double clamped(const tc_pq_call *call, size_t step, double value)
{
    return clamp(scalar_at(call, 1, step), scalar_at(call, 2, step), value);
}

static double clamped_above(const tc_pq_call *call, size_t step, double value)
{
    return clamp(-INFINITY, scalar_at(call, 1, step), value);
}

static double clamped_below(const tc_pq_call *call, size_t step, double value)
{
    return clamp(scalar_at(call, 1, step), INFINITY, value);
}

tc_status tc_pq_call_clamp(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, clamped, result);
}

tc_status tc_pq_call_clamp_max(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, clamped_above, result);
}

tc_status tc_pq_call_clamp_min(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, clamped_below, result);
}

/* Halves go up. Dividing by the inverse keeps multiples of 0.1 and the like exact. */
static double rounded(const tc_pq_call *call, size_t step, double value)
{
    double inverse = call->node->operand_count > 1 ? 1 / scalar_at(call, 1, step) : 1;
    return floor(value * inverse + 0.5) / inverse;
}

tc_status tc_pq_call_round(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, rounded, result);
}

/* Of a selector, the evaluator has put the samples' own times in place of their values. */
static double stamped(const tc_pq_call *call, size_t step, double value)
{
    return call->node->operands[0]->kind == TC_PQ_SELECTOR
               ? value
               : (double)tc_pq_time_at(call->arguments[0].steps, step) / 1000;
}

tc_status tc_pq_call_timestamp(const tc_pq_call *call, tc_pq_vector *result)
{
    return change_values(call, stamped, result);
}

/* ---- Series ---- */

static tc_status sort(const tc_pq_call *call, bool falling, tc_pq_vector *result)
{
    TC_TRY(tc_pq_vector_take(&call->arguments[0], result));
    if (result->steps.count == 1) {
        tc_pq_vector_sort_by_value(result, falling);
    }
    return TC_OK;
}

tc_status tc_pq_call_sort(const tc_pq_call *call, tc_pq_vector *result)
{
    return sort(call, false, result);
}

tc_status tc_pq_call_sort_falling(const tc_pq_call *call, tc_pq_vector *result)
{
    return sort(call, true, result);
}

/* The labels that a selector requires to equal something, unless a later matcher names them again.
 */
static tc_status required_labels(const tc_pq_node *node, tc_arena *arena, tc_pq_labels *labels)
{
    tc_pq_labels met = {0};
    for (size_t i = 0; i < node->matcher_count; i++) {
        const tc_matcher *matcher = &node->matchers[i];
        const char *name = (const char *)matcher->label.data;
        bool sets = matcher->pattern == NULL && !matcher->negated &&
                    tc_pq_labels_get(met, name)[0] == '\0' && strcmp(name, TC_METRIC_LABEL) != 0;
        TC_TRY(
            tc_pq_labels_set(arena, name, sets ? (const char *)matcher->value.data : "", labels));
        TC_TRY(sets ? tc_pq_labels_set(arena, name, "met", &met) : TC_OK);
    }
    return TC_OK;
}

tc_status tc_pq_call_absent(const tc_pq_call *call, tc_pq_vector *result)
{
    TC_TRY(tc_pq_constant(1, result));
    TC_TRY(required_labels(call->node->operands[0], &result->account->arena,
                           &result->items[0].labels));
    TC_EACH (series, &call->arguments[0]) {
        for (size_t step = 0; step < result->steps.count; step++) {
            if (!tc_pq_is_absent(series->values[step])) {
                result->items[0].values[step] = tc_pq_absent();
            }
        }
    }
    tc_pq_vector_prune(result);
    return TC_OK;
}

/* ---- Labels ---- */

tc_status tc_pq_check_label_name(const char *name)
{
    return name[0] != '\0' && tc_text_is_well_formed(tc_bytes_text(name))
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "invalid label name \"%.80s\"", name);
}

static const char *text_of(const tc_pq_call *call, size_t argument)
{
    return call->node->operands[argument]->text;
}

/* Sets the label that the second argument names to the text in the account's key. */
static tc_status set_from_key(const tc_pq_call *call, tc_pq_account *account, tc_pq_series *series)
{
    tc_bytes value = tc_bytes_at(tc_buf_text(&account->key), account->key.len);
    TC_TRY(tc_buf_status(&account->key));
    TC_TRY(tc_arena_keep(&account->arena, &value));
    TC_TRY(tc_pq_spend(account, value.len));
    return tc_pq_labels_set(&account->arena, text_of(call, 1), (const char *)value.data,
                            &series->labels);
}

enum {
    MAX_MADE_LABEL_BYTES = 1 << 20
};

/* So that one cannot be doubled again and again. */
static tc_status check_growth(const tc_buf *label)
{
    return label->len <= MAX_MADE_LABEL_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a label that a query makes has at most %d MiB",
                         MAX_MADE_LABEL_BYTES >> 20);
}

static tc_status replace_label(const tc_pq_call *call, tc_pattern *pattern, tc_pq_account *account,
                               tc_pq_series *series)
{
    const char *source = tc_pq_labels_get(series->labels, text_of(call, 3));
    bool matches;
    TC_TRY(tc_pattern_match(pattern, source, &matches));
    if (!matches) {
        return TC_OK;
    }
    account->key.len = 0;
    tc_pattern_expand(pattern, source, text_of(call, 2), MAX_MADE_LABEL_BYTES, &account->key);
    TC_TRY(check_growth(&account->key));
    return set_from_key(call, account, series);
}

tc_status tc_pq_call_label_replace(const tc_pq_call *call, tc_pq_vector *result)
{
    tc_pattern *pattern;
    TC_TRY(tc_pq_check_label_name(text_of(call, 1)));
    TC_TRY(tc_pq_vector_take(&call->arguments[0], result));
    TC_TRY(tc_pattern_new(tc_bytes_text(text_of(call, 4)), true, &pattern));
    tc_status status = TC_OK;
    TC_EACH (series, result) {
        TC_THEN(status, replace_label(call, pattern, result->account, series));
    }
    tc_pattern_free(pattern);
    return TC_THEN(status, tc_pq_vector_settle(result));
}

tc_status tc_pq_call_label_join(const tc_pq_call *call, tc_pq_vector *result)
{
    enum {
        FIRST_SOURCE = 3
    };
    tc_buf *joined = &result->account->key;
    for (size_t i = 1; i < call->node->operand_count; i++) {
        TC_TRY(i == 2 ? TC_OK : tc_pq_check_label_name(text_of(call, i)));
    }
    TC_TRY(tc_pq_vector_take(&call->arguments[0], result));
    TC_EACH (series, result) {
        joined->len = 0;
        for (size_t i = FIRST_SOURCE; i < call->node->operand_count; i++) {
            tc_buf_put(joined, tc_bytes_text(i > FIRST_SOURCE ? text_of(call, 2) : ""));
            tc_buf_put(joined, tc_bytes_text(tc_pq_labels_get(series->labels, text_of(call, i))));
            TC_TRY(check_growth(joined));
        }
        TC_TRY(tc_pq_spend(result->account, call->node->operand_count));
        TC_TRY(set_from_key(call, result->account, series));
    }
    return tc_pq_vector_settle(result);
}
