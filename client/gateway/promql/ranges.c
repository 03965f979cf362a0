#include "client/gateway/promql/ranges.h"

#include "client/gateway/prometheus/prometheus.h"

static int64_t just_after(int64_t time_ms)
{
    int64_t time_ns = tc_prometheus_ns(time_ms);
    return time_ns + (time_ns > TC_TIME_MIN && time_ns < TC_TIME_MAX);
}

tc_range tc_pq_times_between(int64_t after_ms, int64_t until_ms)
{
    return (tc_range){just_after(after_ms), just_after(until_ms)};
}

tc_range tc_pq_ranges_span(const tc_pq_ranges *ranges)
{
    return ranges->ends.count == 0
               ? (tc_range){0}
               : tc_pq_times_between(ranges->ends.start_ms - ranges->length_ms,
                                     tc_pq_time_at(ranges->ends, ranges->ends.count - 1));
}

tc_status tc_pq_samples_reserve(tc_pq_samples *samples, size_t count, tc_pq_account *account)
{
    TC_TRY(tc_pq_check_room(account, count));
    TC_TRY(tc_pq_spend(account, count));
    TC_TRY(TC_RESERVE(&samples->times_ms, count));
    return TC_RESERVE(&samples->values, count);
}

/* It waits until that halves them, so that each is moved about once. */
static void drop_first(tc_pq_samples *samples, size_t count, tc_pq_account *account)
{
    size_t kept = samples->values.count - count;
    if (count > 0 && count >= kept) {
        memmove(samples->times_ms.items, samples->times_ms.items + count, kept * sizeof(int64_t));
        memmove(samples->values.items, samples->values.items + count, kept * sizeof(double));
        samples->times_ms.count = samples->values.count = kept;
        account->values -= count;
    }
}

/* How many of the samples are at or before a time, given that `least` are. */
static size_t count_until(const tc_pq_samples *samples, size_t least, int64_t time_ms)
{
    const int64_t *times = samples->times_ms.items;
    size_t stride = 1, most = samples->times_ms.count;
    for (; stride <= most - least && times[least + stride - 1] <= time_ms; stride *= 2) {
        least += stride;
    }
    while ((stride /= 2) > 0) {
        least += stride <= most - least && times[least + stride - 1] <= time_ms ? stride : 0;
    }
    return least;
}

static tc_status reduce_step(tc_pq_samples *samples, const tc_pq_ranges *ranges,
                             tc_pq_window *window, tc_pq_labels labels, tc_pq_vector *vector)
{
    size_t step = samples->next_step;
    TC_TRY(samples->results == NULL ? tc_pq_vector_add(vector, labels, &samples->results) : TC_OK);
    if (step > 0 && ranges->ends.step_ms == 0 && ranges->parameters == NULL) {
        samples->results[step] = samples->results[step - 1];
        return TC_OK;
    }
    window->now_ms = tc_pq_time_at(vector->steps, step);
    if (ranges->parameters != NULL) {
        window->parameter = ranges->parameters[step];
        TC_TRY(TC_RESERVE(&vector->account->scratch, window->count));
        window->scratch = vector->account->scratch.items;
    }
    samples->results[step] = ranges->reduce(window);
    return tc_pq_spend(vector->account, window->count);
}

tc_status tc_pq_samples_reduce(tc_pq_samples *samples, const tc_pq_ranges *ranges,
                               int64_t before_ms, tc_pq_labels labels, tc_pq_vector *vector)
{
    size_t first = 0, end = 0;
    for (; samples->next_step < ranges->ends.count && first < samples->values.count;
         samples->next_step++) {
        int64_t until_ms = tc_pq_time_at(ranges->ends, samples->next_step),
                after_ms = until_ms - ranges->length_ms;
        first = count_until(samples, first, after_ms);
        if (until_ms >= before_ms) {
            break;
        }
        end = count_until(samples, TC_MAX(first, end), until_ms);
        tc_pq_window window = {samples->times_ms.items + first, samples->values.items + first,
                               end - first, after_ms, .until_ms = until_ms};
        TC_TRY(window.count > 0 ? reduce_step(samples, ranges, &window, labels, vector)
                                : tc_pq_spend(vector->account, 0));
    }
    drop_first(samples, first, vector->account);
    return TC_OK;
}

void tc_pq_samples_free(tc_pq_samples *samples, tc_pq_account *account)
{
    account->values -= samples->values.count;
    TC_VEC_FREE(&samples->times_ms);
    TC_VEC_FREE(&samples->values);
}
