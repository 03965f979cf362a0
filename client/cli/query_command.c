/* query_command: timecrypt query. */
#include "base/map.h"
#include "base/name.h"
#include "client/cli/plot.h"
#include "client/cli/report.h"

#include <stdio.h>

typedef struct {
    tc_invocation *call;
    tc_query *query;
    tc_result *result;
    tc_measures measures;
    unsigned style, profile;
    bool plots, histogram;
    bool sizes_plot; /* it has to choose the buckets */
    int64_t from_ns, to_ns;
    tc_map strangers; /* the ids of the owners that a wildcard matched, and who are not contacts */
} asking;

static tc_status widen_plot(asking *a, tc_stream *stream)
{
    int64_t first_ns, end_ns, from_ns, to_ns;
    TC_TRY(tc_stream_extent(stream, &first_ns, &end_ns));
    TC_TRY(tc_cli_range(a->call, stream, &from_ns, &to_ns));
    a->from_ns = TC_MIN(a->from_ns, from_ns != TC_TIME_MIN ? from_ns : first_ns);
    a->to_ns = TC_MAX(a->to_ns, to_ns != TC_TIME_MAX ? to_ns : end_ns);
    return TC_OK;
}

static tc_status add_stream(asking *a, tc_stream *stream)
{
    if (a->sizes_plot) {
        TC_TRY(widen_plot(a, stream));
    }
    return tc_query_add_stream(a->query, stream);
}

/* Anyone can share a stream whose name a wildcard matches. */
static tc_status add_strangers_stream(asking *a, tc_stream *stream)
{
    const char *name = tc_stream_name(stream);
    tc_status status = a->sizes_plot ? widen_plot(a, stream) : TC_OK;
    if (status == TC_ERR_UNAVAILABLE) {
        TC_TRY(status);
    }
    TC_TRY(tc_map_add(&a->strangers, tc_bytes_at(name, strcspn(name, "/")), &(size_t){0}));
    return tc_query_add_optional_stream(a->query, stream);
}

static tc_status add_matching(asking *a, const char *pattern)
{
    bool contacts_only = tc_cli_value(a->call, "contacts-only") != NULL;
    bool names_owner = tc_name_after_owner(pattern) > pattern &&
                       tc_name_find(pattern, "*") >= tc_name_after_owner(pattern);
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open(a->call->client, pattern, &list));
    tc_query_set_skip_deleted(a->query, true);
    tc_status status = TC_OK;
    size_t count = 0;
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        bool is_strangers = tc_stream_is_from_stranger(stream);
        if (!is_strangers || !contacts_only) {
            TC_THEN(status, is_strangers && !names_owner ? add_strangers_stream(a, stream)
                                                         : add_stream(a, stream));
            count++;
        }
    }
    if (status == TC_OK && !contacts_only) {
        tc_cli_warn_of_refusals(list);
    }
    tc_stream_list_close(list);
    return status == TC_OK && count == 0
               ? TC_FAIL(TC_ERR_NOT_FOUND, "no stream matches %s", pattern)
               : status;
}

static tc_status add_named(asking *a, const char *name, tc_stream *stream)
{
    if (stream == NULL) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
    }
    if (tc_stream_is_from_stranger(stream) && tc_cli_value(a->call, "contacts-only") != NULL) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the owner of %s is not a contact, and --contacts-only leaves it out", name);
    }
    return add_stream(a, stream);
}

static void warn_of_strangers(const asking *a)
{
    for (size_t i = 0; i < a->strangers.keys.count; i++) {
        fprintf(stderr,
                "timecrypt: warning: the pattern matches streams of %s, who is not a contact; "
                "see --contacts-only, timecrypt contact and timecrypt decline\n",
                tc_map_text(&a->strangers, i));
    }
    for (size_t i = 0; i < tc_result_omission_count(a->result); i++) {
        tc_error_set("left out: %s", tc_result_omission(a->result, i));
        tc_cli_warn(tc_last_error());
    }
}

static tc_status add_streams(asking *a)
{
    tc_names names = {0};
    tc_stream **streams;
    TC_TRY(TC_NEW(streams, a->call->arguments.operands.count));
    tc_status status = TC_OK;
    TC_EACH (name, &a->call->arguments.operands) {
        TC_THEN(status, tc_cli_is_pattern(*name) ? add_matching(a, *name) : TC_PUSH(&names, *name));
    }
    TC_THEN(status, tc_stream_open_many(a->call->client, names.items, names.count, streams));
    for (size_t i = 0; i < names.count; i++) {
        TC_THEN(status, add_named(a, names.items[i], streams[i]));
        tc_stream_close(streams[i]);
    }
    free((void *)streams);
    TC_VEC_FREE(&names);
    return status;
}

static tc_status describe(asking *a)
{
    tc_invocation *call = a->call;
    bool approximate = tc_cli_value(call, "approx") != NULL;
    unsigned fill;
    TC_TRY(tc_cli_choice(call, "fill", &fill));
    TC_TRY(tc_query_set_fill(a->query, fill > 0 ? (tc_fill)(fill - 1) : TC_FILL_NONE));
    tc_query_set_approximate(a->query, approximate);
    tc_query_set_histogram(a->query, a->histogram);
    tc_query_set_combine(a->query, tc_cli_value(call, "combine") != NULL);
    TC_TRY(tc_measures_parse(call, approximate && a->style <= TC_STYLE_ALIGNED, &a->measures));
    TC_TRY(tc_measures_ask(&a->measures, a->query));
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_TRY(tc_query_add_column(a->query, *name));
    }
    TC_TRY(tc_query_set_range_text(a->query, tc_cli_value(call, "from"), tc_cli_value(call, "to")));
    TC_TRY(tc_query_set_zone(a->query, tc_cli_value(call, "tz")));
    TC_TRY(tc_query_set_every(a->query, tc_cli_value(call, "every")));
    TC_TRY(a->profile > 0 ? tc_query_set_profile(a->query, (tc_profile)a->profile) : TC_OK);
    TC_TRY(tc_cli_value(call, "group-by") != NULL
               ? tc_query_set_group_by(a->query, tc_cli_value(call, "group-by"))
               : TC_OK);
    a->sizes_plot = a->plots && tc_cli_value(call, "every") == NULL;
    TC_TRY(add_streams(a));
    return a->sizes_plot ? tc_query_set_every(
                               a->query, tc_plot_every(a->from_ns, TC_MAX(a->from_ns, a->to_ns)))
                         : TC_OK;
}

static tc_status ask(asking *a)
{
    a->plots = tc_cli_value(a->call, "plot") != NULL;
    a->histogram = tc_cli_value(a->call, "histogram") != NULL;
    TC_TRY(tc_cli_choice(a->call, "format", &a->style));
    if (a->plots && a->style > TC_STYLE_ALIGNED) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--plot draws in the terminal, so it does not go with --format");
    }
    if (a->histogram && (a->plots || tc_cli_value(a->call, "stats") != NULL)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--histogram prints bins, so it does not go with --stats or --plot");
    }
    TC_TRY(tc_cli_choice(a->call, "profile", &a->profile));
    if (a->profile > 0 && (a->plots || a->histogram || tc_cli_value(a->call, "every") != NULL ||
                           tc_cli_value(a->call, "fill") != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "--profile makes its own rows, so it does not go with "
                                       "--every, --fill, --plot or --histogram");
    }
    if (tc_cli_value(a->call, "group-by") != NULL && tc_cli_value(a->call, "combine") != NULL) {
        return TC_FAIL(TC_ERR_INVALID,
                       "--combine pools all streams, so it does not go with --group-by");
    }
    TC_TRY(tc_cli_connect(a->call));
    TC_TRY(tc_query_new(a->call->client, &a->query));
    TC_TRY(describe(a));
    TC_TRY(tc_query_run(a->query, &a->result));
    warn_of_strangers(a);
    tc_report_gaps(a->result);
    if (a->histogram) {
        return tc_report_histograms(a->result, (tc_listing_style)a->style);
    }
    if (a->measures.count == 0) {
        TC_TRY(tc_measures_of(a->result, &a->measures));
    }
    const tc_measure *first = a->measures.items;
    bool count_leads =
        a->measures.count > 1 && first->kind == TC_MEASURE_STAT && first->stat == TC_STAT_COUNT;
    if (a->plots && first[count_leads].kind == TC_MEASURE_TIME) {
        return TC_FAIL(TC_ERR_INVALID, "--plot draws numbers, and %s is a time",
                       first[count_leads].name);
    }
    return a->plots ? tc_plot_print(a->result, first + count_leads)
                    : tc_report_statistics(a->result, tc_cli_value(a->call, "profile"),
                                           &a->measures, (tc_listing_style)a->style);
}

static tc_status run_query(tc_invocation *call)
{
    asking a = {.call = call, .from_ns = TC_TIME_MAX, .to_ns = TC_TIME_MIN};
    tc_status status = ask(&a);
    tc_result_free(a.result);
    tc_query_free(a.query);
    TC_VEC_FREE(&a.measures);
    tc_map_free(&a.strangers);
    return status;
}

const tc_command tc_query_command = {
    .run = run_query,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "query",
            .operands = "STREAM...",
            .summary = "compute exact, verified statistics",
            .details =
                "Prints a row for each stream, column and bucket. In a name, * matches any text.\n"
                "A time T is RFC 3339, a date, now or -7d; the range includes --from and excludes "
                "--to.\n"
                "Statistics: count, sum, mean, min, max, first, last, variance, stddev, "
                "variance_pop, "
                "stddev_pop,\n"
                "slope, intercept, time_mean, increase, first_time, last_time, median, and p0 to "
                "p100 with\n"
                "bounds such as p95_low.\n\n"
                "  timecrypt query meter --every 1mo --stats sum,max --from 2024-01-01",
            .list_items = TC_STAT_NAMES " first_time last_time median",
            .flags =
                {
                    {"column", "NAME", "only this column; may be repeated"},
                    {"stats", "LIST", "statistics, with commas (default: count,mean,min,max)"},
                    {"from", "T", "the start (default: the first point)"},
                    {"to", "T", "the end (default: just after the last point)"},
                    {"every", "LENGTH", "buckets such as 15m, 1h, 1d, 1w, 1mo or 1y"},
                    {"tz", "ZONE", "the zone of times and buckets (default: the stream's)"},
                    {"format", TC_LISTING_STYLES,
                     "the output; only the table rounds (default: table)"},
                    {"combine", NULL, "pool the streams into one row for each column and bucket"},
                    {"group-by", "LABEL", "pool the streams that share its value"},
                    {"profile", "hour|weekday|month", "pool the range by that part of local time"},
                    {"contacts-only", NULL,
                     "only your own streams and your contacts', whatever the pattern"},
                    {"fill", "none|previous|linear", "the values of empty buckets (default: none)"},
                    {"approx", NULL, "take quantiles from histograms (see timecrypt digest)"},
                    {"histogram", NULL, "print each bucket's histogram instead"},
                    {"plot", NULL, "draw the first statistic other than count"},
                },
        },
};
