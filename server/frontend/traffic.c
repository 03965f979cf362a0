#include "server/frontend/traffic.h"

#include <stdio.h>

enum {
    LABELS_BYTES = 64
};

static const char *const methods[TC_TRAFFIC_METHODS] = {
    "read", "commit", "list", "infer", "status", "health_check", "health_watch", "unknown"};

/* In the order of tc_status, and then one for any that is newer than this list. */
static const char *const statuses[] = {
    "ok",     "invalid",  "limit",  "not_found", "denied", "verify",     "unavailable", "no_space",
    "exists", "conflict", "format", "io",        "memory", "incomplete", "other"};

static tc_counter calls[TC_TRAFFIC_METHODS][TC_COUNT(statuses)], commits[TC_COUNT(statuses)], reads;
static tc_histogram call_times[TC_TRAFFIC_METHODS], batch_times;

static size_t index_of(tc_status status)
{
    return TC_MIN((size_t)status, TC_COUNT(statuses) - 1);
}

const char *tc_traffic_status_name(tc_status status)
{
    return statuses[index_of(status)];
}

void tc_traffic_count_call(tc_traffic_method method, tc_status status, int64_t began_us)
{
    tc_histogram_record(&call_times[method], tc_metrics_now_us() - began_us);
    tc_counter_add(&calls[method][index_of(status)], 1);
}

void tc_traffic_count_commits(const tc_outcome *outcomes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_counter_add(&commits[index_of(outcomes[i].status)], 1);
    }
}

void tc_traffic_count_reads(size_t count, int64_t began_us)
{
    tc_histogram_record(&batch_times, tc_metrics_now_us() - began_us);
    tc_counter_add(&reads, count);
}

/* Zeroes are reported too, or Prometheus would not see the first failure as an increase. */
static void put_by_status(tc_buf *out, const char *name, const char *label_start,
                          const tc_counter *counters)
{
    for (size_t i = 0; i < TC_COUNT(statuses); i++) {
        char labels[2 * LABELS_BYTES];
        snprintf(labels, sizeof labels, "%s=\"%s\"", label_start, statuses[i]);
        tc_metrics_sample(out, name, labels, tc_counter_value(&counters[i]));
    }
}

static void collect_calls(tc_buf *out)
{
    char labels[LABELS_BYTES];
    const char *name = "timecrypt_requests_total";
    tc_metrics_describe(out, name, "counter", "Calls that have ended.");
    for (size_t i = 0; i < TC_TRAFFIC_METHODS; i++) {
        snprintf(labels, sizeof labels, "method=\"%s\",status", methods[i]);
        put_by_status(out, name, labels, calls[i]);
    }
    name = "timecrypt_request_duration_seconds";
    tc_metrics_describe(out, name, "histogram", "How long calls were open.");
    for (size_t i = 0; i < TC_TRAFFIC_METHODS; i++) {
        snprintf(labels, sizeof labels, "method=\"%s\"", methods[i]);
        tc_metrics_histogram(out, name, labels, &call_times[i]);
    }
}

void tc_traffic_collect(tc_buf *out)
{
    collect_calls(out);
    const char *name = "timecrypt_stream_commits_total";
    tc_metrics_describe(out, name, "counter", "Commits to one stream whose outcome is known.");
    put_by_status(out, name, "outcome", commits);
    name = "timecrypt_stream_reads_total";
    tc_metrics_describe(out, name, "counter", "Reads of one stream that were answered.");
    tc_metrics_sample(out, name, NULL, tc_counter_value(&reads));
    name = "timecrypt_read_batch_duration_seconds";
    tc_metrics_describe(out, name, "histogram", "How long it took to answer one batch of reads.");
    tc_metrics_histogram(out, name, NULL, &batch_times);
}

void tc_traffic_collect_load(tc_rpc_server *server, tc_buf *out)
{
    tc_rpc_load load = tc_rpc_server_load(server);
    tc_metrics_single(out, "timecrypt_calls_running", "gauge", "Calls being served.",
                      (double)load.calls_running);
    tc_metrics_single(out, "timecrypt_request_bytes", "gauge", "Memory that their requests hold.",
                      (double)load.request_bytes);
    tc_metrics_single(out, "timecrypt_overload_refusals_total", "counter",
                      "Calls refused for lack of a slot or of memory.", (double)load.refused_total);
}
