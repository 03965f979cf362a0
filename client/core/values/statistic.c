#include "client/core/values/statistic.h"

static const struct {
    const char *name;
    uint32_t parts;
} statistics[] = {
    [TC_STAT_COUNT] = {"count", TC_PART_COUNT},
    [TC_STAT_SUM] = {"sum", TC_PART_COUNT | TC_PART_SUM},
    [TC_STAT_MEAN] = {"mean", TC_PART_COUNT | TC_PART_SUM},
    [TC_STAT_MIN] = {"min", TC_PART_MIN},
    [TC_STAT_MAX] = {"max", TC_PART_MAX},
    [TC_STAT_FIRST] = {"first", TC_PART_FIRST},
    [TC_STAT_LAST] = {"last", TC_PART_LAST},
    [TC_STAT_VARIANCE] = {"variance", TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES},
    [TC_STAT_STDDEV] = {"stddev", TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES},
    [TC_STAT_VARIANCE_POP] = {"variance_pop", TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES},
    [TC_STAT_STDDEV_POP] = {"stddev_pop", TC_PART_COUNT | TC_PART_SUM | TC_PART_SQUARES},
    [TC_STAT_SLOPE] = {"slope", TC_PART_COUNT | TC_PART_SUM | TC_PART_REGRESSION},
    [TC_STAT_INTERCEPT] = {"intercept", TC_PART_COUNT | TC_PART_SUM | TC_PART_REGRESSION},
    [TC_STAT_TIME_MEAN] = {"time_mean", TC_PART_FIRST | TC_PART_LAST | TC_PART_INTEGRAL},
    [TC_STAT_INCREASE] = {"increase", TC_PART_FIRST | TC_PART_LAST | TC_PART_INCREASE},
};

const char *tc_stat_name(tc_stat stat)
{
    return (size_t)stat < TC_COUNT(statistics) ? statistics[stat].name : NULL;
}

uint32_t tc_statistic_parts(tc_stat stat)
{
    return (size_t)stat < TC_COUNT(statistics) ? statistics[stat].parts : 0;
}

static tc_value defined(double value)
{
    return isnan(value) ? (tc_value){0} : tc_value_double(value);
}

/* (n * squares - sum^2) / (n * (n - lost)), in integers until the last step. */
static double variance(const tc_aggregate *of, int lost)
{
    tc_wide spread = tc_wide_sub(tc_wide_mul(tc_wide_from(of->count), of->squares),
                                 tc_wide_mul(of->sum, of->sum));
    return tc_wide_ratio(spread, tc_wide_product((tc_i128)of->count * TC_FIXED_ONE,
                                                 ((tc_i128)of->count - lost) * TC_FIXED_ONE));
}

static tc_wide time_spread(const tc_aggregate *of)
{
    return tc_wide_sub(tc_wide_mul(tc_wide_from(of->count), of->time_squares),
                       tc_wide_mul(of->times, of->times));
}

/* Least squares, per second. */
static double slope(const tc_aggregate *of)
{
    tc_wide count = tc_wide_from(of->count);
    tc_wide covariance =
        tc_wide_sub(tc_wide_mul(count, of->products), tc_wide_mul(of->times, of->sum));
    return tc_wide_ratio(covariance,
                         tc_wide_mul(tc_wide_from(TC_FIXED_ONE / TC_NS_PER_S), time_spread(of)));
}

static double mean(const tc_aggregate *of)
{
    return tc_wide_ratio(of->sum, tc_wide_from((tc_i128)of->count * TC_FIXED_ONE));
}

/* With times counted from `at_ns`, and in integers until the last step. */
static double intercept(const tc_aggregate *of, int64_t at_ns)
{
    tc_wide at = tc_wide_from(at_ns), count = tc_wide_from(of->count);
    tc_wide times = tc_wide_sub(of->times, tc_wide_mul(count, at));
    tc_wide squares = tc_wide_sub(of->time_squares, tc_wide_mul(at, tc_wide_add(of->times, times)));
    tc_wide products = tc_wide_sub(of->products, tc_wide_mul(at, of->sum));
    return tc_wide_ratio(tc_wide_sub(tc_wide_mul(of->sum, squares), tc_wide_mul(times, products)),
                         tc_wide_mul(tc_wide_from(TC_FIXED_ONE), time_spread(of)));
}

tc_value tc_statistic_value(const tc_aggregate *aggregate, tc_stat stat)
{
    switch (stat) {
    case TC_STAT_SLOPE:
        return defined(slope(aggregate));
    case TC_STAT_INTERCEPT:
        return defined(intercept(aggregate, aggregate->start_ns));
    case TC_STAT_TIME_MEAN:
        return defined(tc_wide_ratio(
            aggregate->integral, tc_wide_product((tc_i128)aggregate->covered_ns, TC_FIXED_ONE)));
    case TC_STAT_INCREASE:
        return defined(tc_wide_ratio(
            aggregate->increase,
            tc_wide_from(aggregate->present && !aggregate->lacks_increase ? TC_FIXED_ONE : 0)));
    case TC_STAT_COUNT:
        return tc_value_int((int64_t)aggregate->count);
    case TC_STAT_SUM:
        return defined(
            tc_wide_ratio(aggregate->sum, tc_wide_from(aggregate->count > 0 ? TC_FIXED_ONE : 0)));
    case TC_STAT_MEAN:
        return defined(mean(aggregate));
    case TC_STAT_MIN:
        return aggregate->min;
    case TC_STAT_MAX:
        return aggregate->max;
    case TC_STAT_FIRST:
        return aggregate->first;
    case TC_STAT_LAST:
        return aggregate->last;
    case TC_STAT_VARIANCE:
    case TC_STAT_VARIANCE_POP:
        return defined(variance(aggregate, stat == TC_STAT_VARIANCE));
    case TC_STAT_STDDEV:
    case TC_STAT_STDDEV_POP:
        return defined(sqrt(variance(aggregate, stat == TC_STAT_STDDEV)));
    }
    return (tc_value){0};
}

size_t tc_statistic_text(const tc_aggregate *aggregate, tc_stat stat, char text[TC_TEXT_BYTES])
{
    if ((stat == TC_STAT_SUM && aggregate->count > 0) ||
        (stat == TC_STAT_INCREASE && aggregate->present && !aggregate->lacks_increase)) {
        return tc_wide_format(stat == TC_STAT_SUM ? aggregate->sum : aggregate->increase,
                              TC_FIXED_DECIMALS, text, TC_TEXT_BYTES);
    }
    return tc_value_format_plain(tc_statistic_value(aggregate, stat), text);
}
