#include "client/cli/report.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

static const tc_listing_column labels[] = {{"stream", TC_LISTING_NAME},
                                           {"column", TC_LISTING_NAME},
                                           {"start", TC_LISTING_WORD},
                                           {"end", TC_LISTING_WORD}};
#define LABEL_COLUMNS TC_COUNT(labels)

typedef struct {
    const tc_result *result;
    const tc_measures *measures;
    tc_listing_style style;
    size_t *first_lines; /* of each row's bins */
    const char *profile; /* the title of its column; NULL for none */
    const tc_cohort *cohort;
    tc_buf *missing; /* room for a row's missing members */
} report;

static const char *label_of(const tc_result *result, size_t row, size_t column,
                            char text[TC_TEXT_BYTES])
{
    if (column < 2) {
        return column == 0 ? tc_result_stream(result, row) : tc_result_column(result, row);
    }
    int64_t time_ns = column == 2 ? tc_result_start(result, row) : tc_result_end(result, row);
    tc_time_format(tc_result_zone(result, row), time_ns, text);
    return tc_result_end(result, row) == TC_TIME_MIN ? "" : text;
}

static const char *missing_of(const report *r, size_t row)
{
    enum {
        NAMED_IN_TABLES = 3
    };
    size_t count = 0, most = r->style <= TC_STYLE_ALIGNED ? NAMED_IN_TABLES : SIZE_MAX;
    bool lacks_any = tc_result_is_unpublished(r->result, row);
    r->missing->len = 0;
    for (size_t i = 0; lacks_any && i < tc_cohort_member_count(r->cohort); i++) {
        if (tc_result_lacks_member(r->result, row, i) && count++ < most) {
            tc_buf_printf(r->missing, "%s%s",
                          count == 1                  ? ""
                          : r->style == TC_STYLE_JSON ? "\n"
                                                      : " ",
                          tc_cohort_member_name(r->cohort, i));
        }
    }
    if (count > most) {
        tc_buf_printf(r->missing, " and %zu more", count - most);
    }
    return tc_buf_text(r->missing);
}

static const char *statistic_of(const void *context, size_t row, size_t column,
                                char text[TC_TEXT_BYTES])
{
    const report *r = context;
    if (column < LABEL_COLUMNS) {
        return label_of(r->result, row, column, text);
    }
    if (r->profile != NULL && column-- == LABEL_COLUMNS) {
        snprintf(text, TC_TEXT_BYTES, "%d", tc_result_profile_part(r->result, row));
        return text;
    }
    if (column == LABEL_COLUMNS + r->measures->count) {
        return missing_of(r, row);
    }
    /* The table is for reading, so it rounds long fractions. The other formats never do. */
    enum {
        TABLE_DIGITS = 10
    };
    const tc_measure *measure = &r->measures->items[column - LABEL_COLUMNS];
    size_t len = tc_measure_text(measure, r->result, row, text);
    if (r->style <= TC_STYLE_ALIGNED && measure->kind != TC_MEASURE_TIME &&
        len > TABLE_DIGITS + 4 && strchr(text, '.') != NULL) {
        snprintf(text, TC_TEXT_BYTES, "%.*g", TABLE_DIGITS,
                 tc_measure_value(measure, r->result, row));
    }
    return text;
}

static tc_status print_statistics(report r)
{
    tc_listing_column *columns;
    size_t count = LABEL_COLUMNS;
    TC_TRY(TC_NEW(columns, count + r.measures->count + 2));
    memcpy(columns, labels, sizeof labels);
    if (r.profile != NULL) {
        columns[count++] = (tc_listing_column){r.profile, TC_LISTING_NUMBER};
    }
    TC_EACH (measure, r.measures) {
        columns[count++] = (tc_listing_column){
            measure->name, measure->kind == TC_MEASURE_TIME ? TC_LISTING_WORD : TC_LISTING_NUMBER};
    }
    columns[count] = (tc_listing_column){"missing", TC_LISTING_NAMES};
    tc_buf missing = {0};
    r.missing = &missing;
    tc_listing listing = {columns, count + (r.cohort != NULL), tc_result_row_count(r.result),
                          statistic_of, &r};
    tc_status status = tc_listing_print(&listing, r.style);
    TC_THEN(status, tc_buf_status(&missing));
    tc_buf_free(&missing);
    free(columns);
    return status;
}

tc_status tc_report_statistics(const tc_result *result, const char *profile,
                               const tc_measures *measures, tc_listing_style style)
{
    return print_statistics((report){result, measures, style, .profile = profile});
}

tc_status tc_report_cohort(const tc_result *result, const tc_cohort *cohort,
                           const tc_measures *measures, tc_listing_style style)
{
    return print_statistics((report){result, measures, style, .cohort = cohort});
}

static const char *bin_of(const void *context, size_t line, size_t column, char text[TC_TEXT_BYTES])
{
    const report *r = context;
    size_t row = 0;
    for (size_t end = tc_result_row_count(r->result); end - row > 1;) {
        size_t middle = row + (end - row) / 2;
        *(r->first_lines[middle] <= line ? &row : &end) = middle;
    }
    if (column < LABEL_COLUMNS) {
        return label_of(r->result, row, column, text);
    }
    double values[3];
    values[2] =
        (double)tc_result_bin(r->result, row, line - r->first_lines[row], &values[0], &values[1]);
    double value = values[column - LABEL_COLUMNS];
    tc_value_format_plain(isfinite(value) ? tc_value_double(value) : (tc_value){0}, text);
    return text;
}

tc_status tc_report_histograms(const tc_result *result, tc_listing_style style)
{
    const tc_listing_column columns[] = {labels[0],
                                         labels[1],
                                         labels[2],
                                         labels[3],
                                         {"low", TC_LISTING_NUMBER},
                                         {"high", TC_LISTING_NUMBER},
                                         {"count", TC_LISTING_NUMBER}};
    size_t rows = tc_result_row_count(result);
    report r = {.result = result};
    TC_TRY(TC_NEW(r.first_lines, rows + 1));
    for (size_t row = 0; row < rows; row++) {
        r.first_lines[row + 1] = r.first_lines[row] + tc_result_bin_count(result, row);
    }
    tc_status status = tc_listing_print(
        &(tc_listing){columns, TC_COUNT(columns), r.first_lines[rows], bin_of, &r}, style);
    free(r.first_lines);
    return status;
}

static void warn_of_counters(const tc_result *result)
{
    size_t lacking = 0, undone = 0, first = 0;
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        lacking += tc_result_lacks_increase(result, row);
        first = undone == 0 ? row : first;
        undone += tc_result_undone_reset(result, row) != TC_TIME_MAX;
    }
    if (lacking > 0) {
        fprintf(stderr,
                "timecrypt: warning: the increase cannot be had for %zu row%s: with negative "
                "values it needs the points, which have decayed or are not granted\n",
                lacking, TC_PLURAL(lacking));
    }
    if (undone > 0) {
        char time[TC_TEXT_BYTES];
        tc_time_format(tc_result_zone(result, first), tc_result_undone_reset(result, first), time);
        fprintf(stderr,
                "timecrypt: warning: in %s, column '%s' has a reset at %s that was undone by the "
                "next point; if that reading is false, the increase is too large until you delete "
                "it (%zu row%s in all)\n",
                tc_result_stream(result, first), tc_result_column(result, first), time, undone,
                TC_PLURAL(undone));
    }
}

void tc_report_gaps(const tc_result *result)
{
    uint64_t left_out = 0, unpublished = 0;
    warn_of_counters(result);
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        left_out += tc_result_left_out(result, row);
        unpublished += tc_result_is_unpublished(result, row);
    }
    if (left_out > 0) {
        fprintf(stderr,
                "timecrypt: warning: the statistics leave out %" PRIu64
                " value%s: NaN, infinite or beyond 2^63\n",
                left_out, left_out == 1 ? "" : "s");
    }
    if (unpublished > 0) {
        fprintf(stderr,
                "timecrypt: warning: %" PRIu64
                " row%s empty because the data is not yet published\n",
                unpublished, unpublished == 1 ? " is" : "s are");
    }
}
