/* query_command: timecrypt query. */
#include "base/name.h"
#include "client/cli/command.h"
#include "client/cli/listing.h"
#include "client/cli/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LABEL_COLUMNS = 4
};

typedef struct {
    tc_invocation *call;
    tc_query *query;
    tc_result *result;
    TC_VEC(tc_stat) stats;
    unsigned style;
    bool sizes_plot; /* it has to choose the buckets */
    int64_t from_ns, to_ns;
} asking;

static tc_status add_stat(asking *a, tc_bytes name)
{
    tc_buf known = {0};
    tc_stat stat = 0;
    for (; tc_stat_name(stat) != NULL && !tc_text_is(name, tc_stat_name(stat)); stat++) {
        tc_buf_printf(&known, "%s%s", stat > 0 ? ", " : "", tc_stat_name(stat));
    }
    tc_status status = tc_stat_name(stat) != NULL
                           ? tc_query_add_stat(a->query, stat)
                           : TC_FAIL(TC_ERR_INVALID, "'%.*s' is not a statistic; there are %s",
                                     TC_QUOTE(name), tc_buf_text(&known));
    tc_buf_free(&known);
    return status == TC_OK ? TC_PUSH(&a->stats, stat) : status;
}

static tc_status add_stats(asking *a, const char *list)
{
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        size_t len = strcspn(at, ",");
        TC_TRY(add_stat(a, tc_bytes_at(at, len)));
        at += len;
        if (*at == '\0') {
            return TC_OK;
        }
    }
}

static tc_status add_stream(asking *a, tc_stream *stream)
{
    if (a->sizes_plot) {
        int64_t first_ns, end_ns, from_ns, to_ns;
        TC_TRY(tc_stream_extent(stream, &first_ns, &end_ns));
        TC_TRY(tc_cli_range(a->call, stream, &from_ns, &to_ns));
        a->from_ns = TC_MIN(a->from_ns, from_ns != TC_TIME_MIN ? from_ns : first_ns);
        a->to_ns = TC_MAX(a->to_ns, to_ns != TC_TIME_MAX ? to_ns : end_ns);
    }
    return tc_query_add_stream(a->query, stream);
}

static tc_status add_matching(asking *a, const char *pattern)
{
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open(a->call->client, pattern, &list));
    tc_status status = tc_stream_list_count(list) > 0
                           ? TC_OK
                           : TC_FAIL(TC_ERR_NOT_FOUND, "no stream matches %s", pattern);
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        TC_THEN(status, add_stream(a, tc_stream_list_get(list, i)));
    }
    tc_stream_list_close(list);
    return status;
}

static tc_status add_streams(asking *a)
{
    tc_names names = {0};
    tc_stream **streams;
    TC_TRY(TC_NEW(streams, a->call->operands.count));
    tc_status status = TC_OK;
    TC_EACH (name, &a->call->operands) {
        TC_THEN(status, *tc_name_find(*name, "*") != '\0' ? add_matching(a, *name)
                                                          : TC_PUSH(&names, *name));
    }
    TC_THEN(status, tc_stream_open_many(a->call->client, names.items, names.count, streams));
    for (size_t i = 0; i < names.count; i++) {
        TC_THEN(status, streams[i] != NULL
                            ? add_stream(a, streams[i])
                            : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", names.items[i]));
        tc_stream_close(streams[i]);
    }
    free((void *)streams);
    TC_VEC_FREE(&names);
    return status;
}

static const char *cell_of(const void *context, size_t row, size_t column, char text[TC_TEXT_BYTES])
{
    const asking *a = context;
    const tc_result *result = a->result;
    if (column < 2) {
        return column == 0 ? tc_result_stream(result, row) : tc_result_column(result, row);
    }
    if (column < LABEL_COLUMNS) {
        int64_t time_ns = column == 2 ? tc_result_start(result, row) : tc_result_end(result, row);
        tc_time_format(tc_result_zone(result, row), time_ns, text);
        return tc_result_end(result, row) == TC_TIME_MIN ? "" : text;
    }
    /* The table is for reading, so it rounds long fractions. The other formats never do. */
    enum {
        TABLE_DIGITS = 10
    };
    tc_stat stat = a->stats.items[column - LABEL_COLUMNS];
    size_t len = tc_result_text(result, row, stat, text);
    if (a->style <= TC_STYLE_ALIGNED && len > TABLE_DIGITS + 4 && strchr(text, '.') != NULL) {
        snprintf(text, TC_TEXT_BYTES, "%.*g", TABLE_DIGITS, tc_result_double(result, row, stat));
    }
    return text;
}

static tc_status print_rows(const asking *a)
{
    tc_listing_column *columns;
    TC_TRY(TC_NEW(columns, LABEL_COLUMNS + a->stats.count));
    columns[0] = (tc_listing_column){"stream", TC_LISTING_NAME};
    columns[1] = (tc_listing_column){"column", TC_LISTING_NAME};
    columns[2] = (tc_listing_column){"start", TC_LISTING_WORD};
    columns[3] = (tc_listing_column){"end", TC_LISTING_WORD};
    for (size_t i = 0; i < a->stats.count; i++) {
        columns[LABEL_COLUMNS + i] =
            (tc_listing_column){tc_stat_name(a->stats.items[i]), TC_LISTING_NUMBER};
    }
    tc_listing table = {columns, LABEL_COLUMNS + a->stats.count, tc_result_row_count(a->result),
                        cell_of, a};
    tc_status status = tc_listing_print(&table, (tc_listing_style)a->style);
    free(columns);
    return status;
}

static void warn_of_gaps(const tc_result *result)
{
    uint64_t left_out = 0;
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        left_out += tc_result_left_out(result, row);
    }
    if (left_out > 0) {
        fprintf(stderr,
                "timecrypt: warning: the statistics leave out %" PRIu64
                " value%s: NaN, infinite or beyond 2^63\n",
                left_out, left_out == 1 ? "" : "s");
    }
}

static tc_status describe(asking *a, bool plots)
{
    tc_invocation *call = a->call;
    TC_EACH (list, tc_cli_values(call, "stats")) {
        TC_TRY(add_stats(a, *list));
    }
    TC_TRY(a->stats.count == 0 ? add_stats(a, "count,mean,min,max") : TC_OK);
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_TRY(tc_query_add_column(a->query, *name));
    }
    TC_TRY(tc_query_set_range_text(a->query, tc_cli_value(call, "from"), tc_cli_value(call, "to")));
    TC_TRY(tc_query_set_zone(a->query, tc_cli_value(call, "tz")));
    TC_TRY(tc_query_set_every(a->query, tc_cli_value(call, "every")));
    a->sizes_plot = plots && tc_cli_value(call, "every") == NULL;
    TC_TRY(add_streams(a));
    return a->sizes_plot ? tc_query_set_every(
                               a->query, tc_plot_every(a->from_ns, TC_MAX(a->from_ns, a->to_ns)))
                         : TC_OK;
}

static tc_status ask(asking *a)
{
    bool plots = tc_cli_value(a->call, "plot") != NULL;
    TC_TRY(tc_cli_choice(a->call, "format", &a->style));
    if (plots && a->style > TC_STYLE_ALIGNED) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--plot draws in the terminal, so it does not go with --format");
    }
    TC_TRY(tc_cli_connect(a->call));
    TC_TRY(tc_query_new(a->call->client, &a->query));
    TC_TRY(describe(a, plots));
    TC_TRY(tc_query_run(a->query, &a->result));
    warn_of_gaps(a->result);
    bool count_leads = a->stats.count > 1 && a->stats.items[0] == TC_STAT_COUNT;
    return plots ? tc_plot_print(a->result, a->stats.items[count_leads]) : print_rows(a);
}

static tc_status run_query(tc_invocation *call)
{
    asking a = {.call = call, .from_ns = TC_TIME_MAX, .to_ns = TC_TIME_MIN};
    tc_status status = ask(&a);
    tc_result_free(a.result);
    tc_query_free(a.query);
    TC_VEC_FREE(&a.stats);
    return status;
}

const tc_command tc_query_command = {
    "query",
    "STREAM...",
    1,
    SIZE_MAX,
    "compute exact, verified statistics",
    "Prints a row for each stream, column and bucket. In a name, * matches any text.\n"
    "A time T is RFC 3339, a date, now or -7d; the range includes --from and excludes --to.\n"
    "Statistics: count, sum, mean, min, max, first, last, variance, stddev, variance_pop, "
    "stddev_pop.\n\n"
    "  timecrypt query meter --every 1mo --stats sum,max --from 2024-01-01",
    run_query,
    {
        {"column", "NAME", "only this column; may be repeated"},
        {"stats", "LIST", "statistics, with commas (default: count,mean,min,max)"},
        {"from", "T", "the start (default: the first point)"},
        {"to", "T", "the end (default: just after the last point)"},
        {"every", "LENGTH", "buckets such as 15m, 1h, 1d, 1w, 1mo or 1y"},
        {"tz", "ZONE", "the zone of times and buckets (default: the stream's)"},
        {"format", TC_LISTING_STYLES, "the output; only the table rounds (default: table)"},
        {"plot", NULL, "draw the first statistic other than count"},
    }};
