#include "bench/load/report.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    JSON_FORMAT = 1,
    MEGABYTE = 1000000
};

static const struct {
    const char *heading, *key;
    unsigned thousandths;
} percentiles[] = {{"p50 ms", "p50_ms", 500},
                   {"p90 ms", "p90_ms", 900},
                   {"p99 ms", "p99_ms", 990},
                   {"p99.9 ms", "p999_ms", 999},
                   {"max ms", "max_ms", 1000}};

typedef struct {
    uint64_t done, points, errors, unsent;
} totals;

static uint64_t done_of(const tc_load_tally *tally)
{
    return tc_latency_count(&tally->latency) - tally->errors - tally->unsent;
}

static double milliseconds(const tc_load_tally *tally, size_t percentile)
{
    return (double)tc_latency_within_ns(&tally->latency, percentiles[percentile].thousandths) /
           TC_NS_PER_MS;
}

static void print_rows(const tc_load_outcome *outcome)
{
    printf("%-9s %10s %10s %7s", "operation", "done", "a second", "errors");
    for (size_t i = 0; i < TC_COUNT(percentiles); i++) {
        printf(" %9s", percentiles[i].heading);
    }
    for (size_t kind = 0; kind < TC_LOAD_KINDS; kind++) {
        const tc_load_tally *tally = &outcome->kinds[kind];
        if (tc_latency_count(&tally->latency) > 0) {
            printf("\n%-9s %10" PRIu64 " %10.1f %7" PRIu64, tc_load_kind_names[kind],
                   done_of(tally), (double)done_of(tally) / outcome->seconds,
                   (uint64_t)tally->errors);
            for (size_t i = 0; i < TC_COUNT(percentiles); i++) {
                printf(" %9.3f", milliseconds(tally, i));
            }
        }
    }
    printf("\n\n");
}

static void print_usage(const char *who, tc_process_usage usage, double seconds, const char *when)
{
    printf("%-9s %.2f s of CPU (%.0f%% of a core), %.0f MB %s\n", who, usage.cpu_s,
           100 * usage.cpu_s / seconds, usage.memory_bytes / MEGABYTE, when);
}

static void print_table(const tc_load_options *options, const char *name,
                        const tc_load_outcome *outcome, totals all)
{
    print_rows(outcome);
    printf("total     %" PRIu64 " operations in %.2f s: %.1f a second, and %.0f points a second\n",
           all.done, outcome->seconds, (double)all.done / outcome->seconds,
           (double)all.points / outcome->seconds);
    printf("errors    %" PRIu64 ", of which %" PRIu64 " were wrong answers\n", all.errors,
           (uint64_t)outcome->wrong);
    if (options->rate > 0) {
        printf("latency   from when each was due; %" PRIu64 " were still unsent at the end\n",
               all.unsent);
    } else {
        printf("latency   service time only, since the load was flat out; see --rate\n");
    }
    print_usage("client", outcome->client, outcome->seconds, "at its peak");
    if (outcome->has_servers) {
        print_usage("servers", outcome->servers, outcome->seconds, "at the end");
    }
    if (options->keep) {
        printf("kept      %s,n=*\n", name);
    }
}

/* Six decimals are more than was measured. */
static void put_figure(const char *key, double figure, tc_json *json)
{
    tc_json_value(json, key, tc_value_double(round(figure * 1e6) / 1e6));
}

static void put_kinds(const tc_load_outcome *outcome, tc_json *json)
{
    tc_json_begin_object(json, "kinds");
    for (size_t kind = 0; kind < TC_LOAD_KINDS; kind++) {
        const tc_load_tally *tally = &outcome->kinds[kind];
        if (tc_latency_count(&tally->latency) > 0) {
            tc_json_begin_object(json, tc_load_kind_names[kind]);
            tc_json_count(json, "done", done_of(tally));
            put_figure("per_second", (double)done_of(tally) / outcome->seconds, json);
            tc_json_count(json, "errors", tally->errors);
            for (size_t i = 0; i < TC_COUNT(percentiles); i++) {
                put_figure(percentiles[i].key, milliseconds(tally, i), json);
            }
            tc_json_end(json);
        }
    }
    tc_json_end(json);
}

static void put_usage(const char *who, const char *memory_key, tc_process_usage usage,
                      tc_json *json)
{
    tc_json_begin_object(json, who);
    put_figure("cpu_seconds", usage.cpu_s, json);
    tc_json_count(json, memory_key, (uint64_t)usage.memory_bytes);
    tc_json_end(json);
}

static tc_status print_json(const tc_load_options *options, const char *name,
                            const tc_load_outcome *outcome, totals all)
{
    tc_buf out = {0};
    tc_json json;
    tc_json_open(&out, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_count(&json, "format", JSON_FORMAT);
    tc_json_text(&json, "name", name);
    put_figure("seconds", outcome->seconds, &json);
    tc_json_count(&json, "operations", all.done);
    put_figure("operations_per_second", (double)all.done / outcome->seconds, &json);
    tc_json_count(&json, "points", all.points);
    put_figure("points_per_second", (double)all.points / outcome->seconds, &json);
    tc_json_count(&json, "errors", all.errors);
    tc_json_count(&json, "wrong_answers", outcome->wrong);
    tc_json_count(&json, "unsent", all.unsent);
    tc_json_text(&json, "latency", options->rate > 0 ? "from_due_time" : "service_time");
    put_kinds(outcome, &json);
    put_usage("client", "peak_memory_bytes", outcome->client, &json);
    if (outcome->has_servers) {
        put_usage("servers", "memory_bytes", outcome->servers, &json);
    }
    tc_json_end(&json);
    tc_json_close(&json);
    return tc_json_print(&out);
}

tc_status tc_load_report(const tc_load_options *options, const tc_load_target *target,
                         const tc_load_outcome *outcome)
{
    totals all = {.points =
                      done_of(&outcome->kinds[TC_LOAD_WRITE]) * options->points * options->columns};
    for (size_t kind = 0; kind < TC_LOAD_KINDS; kind++) {
        all.done += done_of(&outcome->kinds[kind]);
        all.errors += outcome->kinds[kind].errors;
        all.unsent += outcome->kinds[kind].unsent;
    }
    if (options->json) {
        return print_json(options, target->name, outcome, all);
    }
    print_table(options, target->name, outcome, all);
    return TC_OK;
}
