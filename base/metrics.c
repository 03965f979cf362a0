#include "base/metrics.h"

#include "base/clock.h"
#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    US_PER_S = 1000 * 1000,
    MAX_STAT_BYTES = 4096,
    /* Fields of /proc/self/stat, as proc(5) numbers them. */
    STAT_NAME = 2,
    STAT_THREADS = 20,
    STAT_RESIDENT_PAGES = 24
};

static const int64_t bounds_us[TC_HISTOGRAM_BUCKETS - 1] = {
    100,   250,    500,    1000,   2500,    5000,    10000,   25000,
    50000, 100000, 250000, 500000, 1000000, 2500000, 5000000, 10000000};

static int64_t started_ns;

/* Before main, and constant afterwards, since a change would look like a restart. */
__attribute__((constructor)) static void note_start(void)
{
    started_ns = tc_clock_now_ns();
}

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * US_PER_S + now.tv_nsec / 1000;
}

int64_t tc_metrics_now_us(void)
{
    return read_clock_us(CLOCK_MONOTONIC);
}

void tc_histogram_record(tc_histogram *histogram, int64_t duration_us)
{
    size_t bucket = 0;
    while (bucket < TC_COUNT(bounds_us) && duration_us > bounds_us[bucket]) {
        bucket++;
    }
    tc_counter_add(&histogram->buckets[bucket], 1);
    tc_counter_add(&histogram->sum_us, (uint64_t)TC_MAX(duration_us, 0));
}

void tc_metrics_describe(tc_buf *out, const char *name, const char *type, const char *help)
{
    tc_buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_sample(tc_buf *out, const char *name, const char *suffix, const char *labels,
                       double value)
{
    tc_buf_printf(out, "%s%s", name, suffix);
    if (labels != NULL) {
        tc_buf_printf(out, "{%s}", labels);
    }
    if (isfinite(value)) {
        /* Whole numbers are exact up to 2^53, and fractions show no rounding noise. */
        tc_buf_printf(out, " %.*g\n", value == floor(value) ? 17 : 15, value);
    } else {
        tc_buf_printf(out, " %s\n", isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
    }
}

void tc_metrics_sample(tc_buf *out, const char *name, const char *labels, double value)
{
    put_sample(out, name, "", labels, value);
}

void tc_metrics_histogram(tc_buf *out, const char *name, const char *labels,
                          const tc_histogram *histogram)
{
    /* The count is the buckets' total, so the two agree while other threads record. */
    double count = 0;
    for (size_t i = 0; i < TC_HISTOGRAM_BUCKETS; i++) {
        count += tc_counter_value(&histogram->buckets[i]);
        tc_buf_printf(out, "%s_bucket{%s%s", name, labels != NULL ? labels : "",
                      labels != NULL ? "," : "");
        if (i < TC_COUNT(bounds_us)) {
            tc_buf_printf(out, "le=\"%g\"} %.0f\n", (double)bounds_us[i] / US_PER_S, count);
        } else {
            tc_buf_printf(out, "le=\"+Inf\"} %.0f\n", count);
        }
    }
    put_sample(out, name, "_sum", labels, tc_counter_value(&histogram->sum_us) / US_PER_S);
    put_sample(out, name, "_count", labels, count);
}

/* NaN if there is no such field. The process's name may hold spaces and brackets. */
static double stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = STAT_NAME; at != NULL && field < number; field++) {
        at = strchr(at + 1, ' ');
    }
    return at != NULL ? strtod(at, NULL) : NAN;
}

void tc_metrics_process(tc_buf *out)
{
    tc_metrics_describe(out, "timecrypt_build_info", "gauge", "The release, as a label.");
    tc_metrics_sample(out, "timecrypt_build_info", "version=\"" TC_VERSION "\"", 1);
    tc_metrics_single(out, "timecrypt_process_start_time_seconds", "gauge",
                      "When the process started, in Unix time.", (double)started_ns / TC_NS_PER_S);
    tc_metrics_single(out, "timecrypt_process_cpu_seconds_total", "counter",
                      "User and system CPU time.",
                      (double)read_clock_us(CLOCK_PROCESS_CPUTIME_ID) / US_PER_S);
    tc_buf stat = {0};
    if (tc_file_read("/proc/self/stat", MAX_STAT_BYTES, &stat) == TC_OK) {
        const char *text = tc_buf_text(&stat);
        tc_metrics_single(out, "timecrypt_process_resident_memory_bytes", "gauge",
                          "Resident memory.",
                          stat_field(text, STAT_RESIDENT_PAGES) * (double)sysconf(_SC_PAGESIZE));
        tc_metrics_single(out, "timecrypt_process_threads", "gauge", "Threads of the process.",
                          stat_field(text, STAT_THREADS));
    }
    tc_buf_free(&stat);
}
