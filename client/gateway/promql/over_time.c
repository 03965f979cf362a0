#include "client/gateway/promql/over_time.h"

#include <math.h>

#include "client/gateway/promql/vector.h"

/* Neumaier's compensated sum. Zeroed, it is 0. */
typedef struct {
    double total, error;
} sum;

static void add(sum *s, double value)
{
    double total = s->total + value;
    s->error = isinf(total)                    ? 0
               : fabs(s->total) >= fabs(value) ? s->error + ((s->total - total) + value)
                                               : s->error + ((value - total) + s->total);
    s->total = total;
}

static double value_of(sum s)
{
    return s.total + s.error;
}

static sum sum_of_parts(const tc_pq_window *window, double parts)
{
    sum s = {0};
    for (size_t i = 0; i < window->count; i++) {
        add(&s, window->values[i] / parts);
    }
    return s;
}

double tc_pq_sum(const tc_pq_window *window)
{
    return window->count == 1 ? window->values[0] : value_of(sum_of_parts(window, 1));
}

/* If the sum overflows, each value is divided first, by a power of two so that this is exact. */
double tc_pq_mean(const tc_pq_window *window)
{
    double count = (double)window->count, scale = 1;
    sum s = sum_of_parts(window, 1);
    if (!isfinite(s.total)) {
        scale = 0x1p64;
        s = sum_of_parts(window, scale);
    }
    return (s.total / count + s.error / count) * scale;
}

double tc_pq_count(const tc_pq_window *window)
{
    return (double)window->count;
}

/* Both pass over NaN, unless there is nothing else. */
double tc_pq_least(const tc_pq_window *window)
{
    double least = window->values[0];
    for (size_t i = 1; i < window->count; i++) {
        least = window->values[i] < least || isnan(least) ? window->values[i] : least;
    }
    return least;
}

double tc_pq_greatest(const tc_pq_window *window)
{
    double greatest = window->values[0];
    for (size_t i = 1; i < window->count; i++) {
        greatest = window->values[i] > greatest || isnan(greatest) ? window->values[i] : greatest;
    }
    return greatest;
}

double tc_pq_last(const tc_pq_window *window)
{
    return window->values[window->count - 1];
}

double tc_pq_last_time(const tc_pq_window *window)
{
    return tc_pq_is_absent(tc_pq_last(window)) ? tc_pq_absent()
                                               : (double)window->times_ms[window->count - 1] / 1000;
}

double tc_pq_one(const tc_pq_window *window)
{
    (void)window;
    return 1;
}

/* Of the population, by Welford's method. */
double tc_pq_variance(const tc_pq_window *window)
{
    sum mean = {0}, squares = {0};
    for (size_t i = 0; i < window->count; i++) {
        double distance = window->values[i] - value_of(mean);
        add(&mean, distance / (double)(i + 1));
        add(&squares, distance * (window->values[i] - value_of(mean)));
    }
    return value_of(squares) / (double)window->count;
}

double tc_pq_deviation(const tc_pq_window *window)
{
    return sqrt(tc_pq_variance(window));
}

static int nan_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return isnan(a) || isnan(b) ? TC_COMPARE(!isnan(a), !isnan(b)) : TC_COMPARE(a, b);
}

double tc_pq_quantile(const tc_pq_window *window)
{
    double fraction = window->parameter;
    if (!(fraction >= 0 && fraction <= 1)) {
        return fraction * INFINITY;
    }
    memcpy(window->scratch, window->values, window->count * sizeof *window->values);
    qsort(window->scratch, window->count, sizeof *window->scratch, nan_first);
    double rank = fraction * (double)(window->count - 1), weight = rank - floor(rank);
    size_t below = (size_t)rank;
    return window->scratch[below] * (1 - weight) +
           window->scratch[TC_MIN(below + 1, window->count - 1)] * weight;
}

double tc_pq_changes(const tc_pq_window *window)
{
    size_t count = 0;
    for (const double *at = window->values + 1; at < window->values + window->count; at++) {
        count += at[0] != at[-1] && !(isnan(at[0]) && isnan(at[-1]));
    }
    return (double)count;
}

double tc_pq_resets(const tc_pq_window *window)
{
    size_t count = 0;
    for (const double *at = window->values + 1; at < window->values + window->count; at++) {
        count += at[0] < at[-1];
    }
    return (double)count;
}

/* ---- Rates ---- */

static double seconds(int64_t from_ms, int64_t to_ms)
{
    return (double)(to_ms - from_ms) / 1000;
}

/* The change from the first sample to the last, stretched to the ends of the range. Where the
 * series seems to start or end inside it, that is by half an interval; a counter goes back only to
 * zero. */
static double extrapolate(const tc_pq_window *window, bool is_counter, double per_seconds)
{
    size_t last = window->count - 1;
    const double *values = window->values;
    double sampled = seconds(window->times_ms[0], window->times_ms[last]),
           change = values[last] - values[0];
    if (sampled == 0) {
        return tc_pq_absent();
    }
    for (size_t i = 1; is_counter && i <= last; i++) {
        change += values[i] < values[i - 1] ? values[i - 1] : 0;
    }
    double interval = sampled / (double)last,
           before = seconds(window->after_ms, window->times_ms[0]),
           after = seconds(window->times_ms[last], window->until_ms);
    before = before >= 1.1 * interval ? interval / 2 : before;
    after = after >= 1.1 * interval ? interval / 2 : after;
    if (is_counter && change > 0 && values[0] >= 0) {
        before = fmin(before, sampled * (values[0] / change));
    }
    return change * ((sampled + before + after) / sampled / per_seconds);
}

double tc_pq_rate(const tc_pq_window *window)
{
    return extrapolate(window, true, seconds(window->after_ms, window->until_ms));
}

double tc_pq_increase(const tc_pq_window *window)
{
    return extrapolate(window, true, 1);
}

double tc_pq_delta(const tc_pq_window *window)
{
    return extrapolate(window, false, 1);
}

/* Between the last two samples. Zero if there are not two times. */
static double last_interval(const tc_pq_window *window)
{
    return window->count > 1
               ? seconds(window->times_ms[window->count - 2], window->times_ms[window->count - 1])
               : 0;
}

double tc_pq_instant_delta(const tc_pq_window *window)
{
    return last_interval(window) > 0 ? tc_pq_last(window) - window->values[window->count - 2]
                                     : tc_pq_absent();
}

double tc_pq_instant_rate(const tc_pq_window *window)
{
    double change = tc_pq_instant_delta(window);
    return tc_pq_is_absent(change)
               ? change
               : (change < 0 ? tc_pq_last(window) : change) / last_interval(window);
}

/* ---- Lines ---- */

typedef struct {
    double slope, intercept;
} line;

/* By least squares, with time in seconds from the origin. */
static line fit(const tc_pq_window *window, int64_t origin_ms)
{
    if (tc_pq_changes(window) == 0 && !isnan(window->values[0])) {
        return isinf(window->values[0]) ? (line){NAN, NAN} : (line){0, window->values[0]};
    }
    sum xs = {0}, products = {0}, squares = {0};
    for (size_t i = 0; i < window->count; i++) {
        double x = seconds(origin_ms, window->times_ms[i]);
        add(&xs, x);
        add(&products, x * window->values[i]);
        add(&squares, x * x);
    }
    double count = (double)window->count, x = value_of(xs), y = tc_pq_sum(window),
           slope = (value_of(products) - x * y / count) / (value_of(squares) - x * x / count);
    return (line){slope, y / count - slope * x / count};
}

double tc_pq_derivative(const tc_pq_window *window)
{
    return window->count > 1 ? fit(window, window->times_ms[0]).slope : tc_pq_absent();
}

double tc_pq_prediction(const tc_pq_window *window)
{
    line fitted = fit(window, window->now_ms);
    return window->count > 1 ? fitted.slope * window->parameter + fitted.intercept : tc_pq_absent();
}
