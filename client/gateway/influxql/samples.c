#include "client/gateway/influxql/samples.h"

#include "base/number.h"

static bool has_value(const tc_ql_sample *sample)
{
    return sample->value.type != TC_TYPE_NONE;
}

/* Integers are filled with integers, and texts with empty ones. */
static tc_value like(tc_value model, tc_value value)
{
    return model.type == TC_TYPE_TEXT ? tc_value_text("")
           : model.type == TC_TYPE_INT && value.type == TC_TYPE_DOUBLE && fabs(value.as.d) < 0x1p63
               ? tc_value_int((int64_t)value.as.d)
               : value;
}

static double elapsed_ns(const tc_ql_sample *from, const tc_ql_sample *to)
{
    return (double)((tc_i128)to->time_ns - from->time_ns);
}

/* For an empty bucket between two samples, either of which may be NULL. One that is unpublished has
 * no value, so nothing is carried across it. */
static tc_value filler(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                       const tc_ql_sample *before, const tc_ql_sample *after,
                       const tc_ql_sample *empty)
{
    const tc_ql_statement *statement = plan->statement;
    const tc_ql_sample *previous = statement->descending ? after : before;
    const tc_ql_sample *either = before != NULL ? before : after;
    tc_ql_function function = aggregation->reduction.function;
    if (statement->fill == TC_QL_FILL_NUMBER && either != NULL) {
        return like(either->value, statement->fill_number);
    }
    if (statement->fill == TC_QL_FILL_PREVIOUS && previous != NULL) {
        return previous->value;
    }
    if (statement->fill == TC_QL_FILL_LINEAR && before != NULL && after != NULL &&
        isfinite(tc_value_to_double(before->value) + tc_value_to_double(after->value))) {
        double from = tc_value_to_double(before->value), to = tc_value_to_double(after->value);
        /* In whole intervals, so that a day of 23 hours is a step like any other. */
        double length_ns = (double)plan->interval.length_ns;
        double slope = (to - from) / fmax(round(elapsed_ns(before, after) / length_ns), 1);
        double steps = round(elapsed_ns(before, empty) / length_ns);
        return like(before->value, tc_value_double(slope * steps + from));
    }
    bool counts = function == TC_QL_COUNT || function == TC_QL_COUNT_DISTINCT;
    return statement->fill == TC_QL_FILL_NULL && counts ? tc_value_int(0) : (tc_value){0};
}

static tc_status fill(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                      const tc_ql_buckets *buckets, tc_ql_samples *samples)
{
    tc_ql_samples filled = {0};
    size_t count = tc_ql_bucket_count(buckets), next = 0;
    TC_TRY(TC_RESERVE(&filled, count));
    for (size_t bucket = 0; bucket < count; bucket++) {
        tc_ql_sample sample = {.time_ns = tc_ql_label(buckets, bucket)};
        const tc_ql_sample *before = next > 0 ? &samples->items[next - 1] : NULL;
        const tc_ql_sample *after = next < samples->count ? &samples->items[next] : NULL;
        if (after != NULL && after->time_ns == sample.time_ns) {
            filled.items[filled.count++] = samples->items[next++];
        } else if (before != NULL || plan->range.from != TC_QL_ALL_TIME.from) {
            sample.value = filler(plan, aggregation, before, after, &sample);
            filled.items[filled.count++] = sample;
        }
    }
    TC_VEC_FREE(samples);
    *samples = filled;
    return TC_OK;
}

/* None where the step has no result for this sample. */
static tc_value change(tc_ql_step step, const tc_ql_sample *previous, const tc_ql_sample *sample)
{
    if (step.function == TC_QL_ELAPSED) {
        tc_i128 units = ((tc_i128)sample->time_ns - previous->time_ns) / step.argument;
        return units == (int64_t)units ? tc_value_int((int64_t)units)
                                       : tc_value_double((double)units);
    }
    tc_value value = tc_ql_arithmetic(TC_QL_SUBTRACT, sample->value, previous->value);
    if (tc_value_to_double(value) < 0 && (step.function == TC_QL_NON_NEGATIVE_DERIVATIVE ||
                                          step.function == TC_QL_NON_NEGATIVE_DIFFERENCE)) {
        return (tc_value){0};
    }
    if (step.function == TC_QL_DERIVATIVE || step.function == TC_QL_NON_NEGATIVE_DERIVATIVE) {
        double units = fabs(elapsed_ns(previous, sample)) / (double)step.argument;
        return tc_ql_arithmetic(TC_QL_DIVIDE, value, tc_value_double(units));
    }
    return value;
}

/* Steps pass over empty buckets. An unpublished one stays, and nothing is reckoned across it. */
static tc_status transform(tc_ql_step step, tc_ql_samples *samples)
{
    tc_ql_samples made = {0};
    size_t seen = 0; /* the samples with values move to the front of the samples */
    tc_value sum = tc_value_int(0);
    TC_TRY(TC_RESERVE(&made, samples->count));
    TC_EACH (at, samples) {
        tc_ql_sample sample = *at, result = {at->time_ns, .is_unpublished = at->is_unpublished};
        const tc_ql_sample *previous = seen > 0 ? &samples->items[seen - 1] : NULL;
        if (sample.is_unpublished) {
            seen = 0;
            sum = step.function == TC_QL_CUMULATIVE_SUM ? (tc_value){0} : tc_value_int(0);
        } else if (!has_value(&sample)) {
            continue;
        } else if (step.function == TC_QL_CUMULATIVE_SUM) {
            result.value = sum = tc_ql_arithmetic(TC_QL_ADD, sum, sample.value);
        } else if (step.function == TC_QL_MOVING_AVERAGE) {
            size_t width = (size_t)step.argument;
            if (seen >= width) {
                sum = tc_ql_arithmetic(TC_QL_SUBTRACT, sum, samples->items[seen - width].value);
            }
            sum = tc_ql_arithmetic(TC_QL_ADD, sum, sample.value);
            if (seen + 1 >= width) {
                result.value = tc_ql_arithmetic(TC_QL_DIVIDE, sum, tc_value_int(step.argument));
            }
        } else if (previous != NULL) {
            /* Of several series' points at one time, only the first counts. */
            if (previous->time_ns == sample.time_ns && step.function != TC_QL_ELAPSED) {
                continue;
            }
            result.value = change(step, previous, &sample);
        }
        if (has_value(&sample)) {
            samples->items[seen++] = sample;
        }
        if (has_value(&result) || result.is_unpublished) {
            made.items[made.count++] = result;
        }
    }
    TC_VEC_FREE(samples);
    *samples = made;
    return TC_OK;
}

tc_status tc_ql_samples_finish(const tc_ql_plan *plan, const tc_ql_aggregation *aggregation,
                               const tc_ql_buckets *buckets, tc_ql_samples *samples)
{
    tc_ql_function function = aggregation->reduction.function;
    if (samples->count == 0) {
        return TC_OK;
    }
    if (plan->interval.length_ns > 0 && plan->statement->fill != TC_QL_FILL_NONE &&
        function != TC_QL_DISTINCT && function != TC_QL_INTEGRAL &&
        !tc_ql_is_ranking(aggregation)) {
        TC_TRY(fill(plan, aggregation, buckets, samples));
    }
    for (size_t i = 0; plan->statement->descending && i < samples->count / 2; i++) {
        tc_ql_sample sample = samples->items[i];
        samples->items[i] = samples->items[samples->count - 1 - i];
        samples->items[samples->count - 1 - i] = sample;
    }
    for (size_t i = 0; i < aggregation->step_count; i++) {
        TC_TRY(transform(aggregation->steps[i], samples));
    }
    return TC_OK;
}
