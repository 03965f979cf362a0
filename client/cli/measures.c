#include "client/cli/measures.h"

#include "base/number.h"

#include <stdio.h>

static tc_measure measure_of(tc_stat stat)
{
    tc_measure measure = {.kind = TC_MEASURE_STAT, .stat = stat};
    snprintf(measure.name, sizeof measure.name, "%s", tc_stat_name(stat));
    return measure;
}

static bool take_suffix(tc_bytes *text, const char *suffix)
{
    size_t len = strlen(suffix);
    bool has =
        text->len > len && tc_text_is(tc_bytes_at(text->data + text->len - len, len), suffix);
    text->len -= has ? len : 0;
    return has;
}

static bool parse_quantile(tc_bytes name, tc_measure *measure)
{
    enum {
        LONGEST_NAME = 20
    };
    if (name.len < 2 || name.len > LONGEST_NAME) {
        return false;
    }
    snprintf(measure->name, sizeof measure->name, "%.*s", TC_QUOTE(name));
    measure->kind = take_suffix(&name, "_low")    ? TC_MEASURE_LOW
                    : take_suffix(&name, "_high") ? TC_MEASURE_HIGH
                                                  : TC_MEASURE_QUANTILE;
    tc_value percent = tc_value_int(50);
    bool known = tc_text_is(name, "median") ||
                 ((name.data[0] | 0x20) == 'p' && tc_is_digit(name.data[1]) &&
                  tc_number_parse(tc_bytes_at(name.data + 1, name.len - 1), '.', &percent));
    measure->fraction = tc_value_to_double(percent) / 100;
    return known && measure->fraction <= 1;
}

static tc_status add_named(tc_bytes name, bool with_bounds, tc_measures *measures)
{
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        if (tc_text_is(name, tc_stat_name(stat))) {
            return TC_PUSH(measures, measure_of(stat));
        }
    }
    tc_measure measure = {0};
    if (tc_text_is(name, "first_time") || tc_text_is(name, "last_time")) {
        measure =
            (tc_measure){.kind = TC_MEASURE_TIME,
                         .stat = tc_text_is(name, "first_time") ? TC_STAT_FIRST : TC_STAT_LAST};
        snprintf(measure.name, sizeof measure.name, "%s_time", tc_stat_name(measure.stat));
        return TC_PUSH(measures, measure);
    }
    if (!parse_quantile(name, &measure)) {
        tc_buf known = {0};
        for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
            tc_buf_printf(&known, "%s, ", tc_stat_name(stat));
        }
        tc_error_set(
            "'%.*s' is not a statistic; there are %sfirst_time, last_time, median and p0 to p100",
            TC_QUOTE(name), tc_buf_text(&known));
        tc_buf_free(&known);
        return TC_ERR_INVALID;
    }
    TC_TRY(TC_PUSH(measures, measure));
    for (int side = 0; side < 2 && with_bounds && measure.kind == TC_MEASURE_QUANTILE; side++) {
        tc_measure bound = {.kind = side == 0 ? TC_MEASURE_LOW : TC_MEASURE_HIGH,
                            .fraction = measure.fraction};
        snprintf(bound.name, sizeof bound.name, "%.20s_%s", measure.name,
                 side == 0 ? "low" : "high");
        TC_TRY(TC_PUSH(measures, bound));
    }
    return TC_OK;
}

tc_status tc_measures_parse(const tc_invocation *call, bool with_bounds, tc_measures *measures)
{
    TC_EACH (list, tc_cli_values(call, "stats")) {
        const char *at = *list;
        do {
            at += strspn(at, " ");
            size_t len = strcspn(at, ",");
            TC_TRY(add_named(tc_bytes_at(at, len), with_bounds, measures));
            at += len;
        } while (*at++ != '\0');
    }
    return TC_OK;
}

tc_status tc_measures_ask(tc_measures *measures, tc_query *query)
{
    size_t quantiles = 0;
    TC_EACH (measure, measures) {
        if (measure->kind <= TC_MEASURE_TIME) {
            TC_TRY(tc_query_add_stat(query, measure->stat));
            continue;
        }
        const tc_measure *same = measures->items;
        while (same->kind <= TC_MEASURE_TIME || same->fraction != measure->fraction) {
            same++;
        }
        measure->quantile = same < measure ? same->quantile : quantiles++;
        if (same >= measure) {
            TC_TRY(tc_query_add_quantile(query, measure->fraction));
        }
    }
    return TC_OK;
}

tc_status tc_measures_of(const tc_result *result, tc_measures *measures)
{
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        if (tc_result_has_stat(result, stat)) {
            TC_TRY(TC_PUSH(measures, measure_of(stat)));
        }
    }
    return TC_OK;
}

double tc_measure_value(const tc_measure *measure, const tc_result *result, size_t row)
{
    if (measure->kind <= TC_MEASURE_TIME) {
        return measure->kind == TC_MEASURE_STAT ? tc_result_double(result, row, measure->stat)
                                                : NAN;
    }
    double low, high, value = tc_result_quantile(result, row, measure->quantile, &low, &high);
    return measure->kind == TC_MEASURE_LOW ? low : measure->kind == TC_MEASURE_HIGH ? high : value;
}

size_t tc_measure_text(const tc_measure *measure, const tc_result *result, size_t row,
                       char text[TC_TEXT_BYTES])
{
    if (measure->kind == TC_MEASURE_STAT) {
        return tc_result_text(result, row, measure->stat, text);
    }
    int64_t time_ns =
        measure->kind == TC_MEASURE_TIME ? tc_result_time(result, row, measure->stat) : TC_TIME_MAX;
    if (time_ns != TC_TIME_MAX) {
        return tc_time_format(tc_result_zone(result, row), time_ns, text);
    }
    double value = tc_measure_value(measure, result, row);
    return tc_value_format_plain(isnan(value) ? (tc_value){0} : tc_value_double(value), text);
}
