#include "bench/load/report.h"

#include "base/clock.h"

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

static void print_usage(const char *who, tc_usage usage, double seconds, const char *when)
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

static void print_json_kinds(const tc_load_outcome *outcome)
{
    const char *separator = "";
    for (size_t kind = 0; kind < TC_LOAD_KINDS; kind++) {
        const tc_load_tally *tally = &outcome->kinds[kind];
        if (tc_latency_count(&tally->latency) > 0) {
            printf("%s\"%s\":{\"done\":%" PRIu64 ",\"per_second\":%.3f,\"errors\":%" PRIu64,
                   separator, tc_load_kind_names[kind], done_of(tally),
                   (double)done_of(tally) / outcome->seconds, (uint64_t)tally->errors);
            for (size_t i = 0; i < TC_COUNT(percentiles); i++) {
                printf(",\"%s\":%.6f", percentiles[i].key, milliseconds(tally, i));
            }
            printf("}");
            separator = ",";
        }
    }
}

static void print_json(const tc_load_options *options, const char *name,
                       const tc_load_outcome *outcome, totals all)
{
    printf("{\"format\":%d,\"name\":\"%s\",\"seconds\":%.6f,\"operations\":%" PRIu64
           ",\"operations_per_second\":%.3f,\"points\":%" PRIu64 ",\"points_per_second\":%.3f",
           JSON_FORMAT, name, outcome->seconds, all.done, (double)all.done / outcome->seconds,
           all.points, (double)all.points / outcome->seconds);
    printf(",\"errors\":%" PRIu64 ",\"wrong_answers\":%" PRIu64 ",\"unsent\":%" PRIu64
           ",\"latency\":\"%s\",\"kinds\":{",
           all.errors, (uint64_t)outcome->wrong, all.unsent,
           options->rate > 0 ? "from_due_time" : "service_time");
    print_json_kinds(outcome);
    printf("},\"client\":{\"cpu_seconds\":%.6f,\"peak_memory_bytes\":%.0f}", outcome->client.cpu_s,
           outcome->client.memory_bytes);
    if (outcome->has_servers) {
        printf(",\"servers\":{\"cpu_seconds\":%.6f,\"memory_bytes\":%.0f}", outcome->servers.cpu_s,
               outcome->servers.memory_bytes);
    }
    printf("}\n");
}

void tc_load_report(const tc_load_options *options, const tc_load_target *target,
                    const tc_load_outcome *outcome)
{
    totals all = {.points =
                      done_of(&outcome->kinds[TC_LOAD_WRITE]) * options->points * options->columns};
    for (size_t kind = 0; kind < TC_LOAD_KINDS; kind++) {
        all.done += done_of(&outcome->kinds[kind]);
        all.errors += outcome->kinds[kind].errors;
        all.unsent += outcome->kinds[kind].unsent;
    }
    (options->json ? print_json : print_table)(options, target->name, outcome, all);
}
