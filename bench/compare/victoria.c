/* VictoriaMetrics, with a series such as a_v00{host="0"} for each column of each host. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/compare/http.h"
#include "bench/compare/system.h"
#include "bench/driver.h"

#define LINE_ROWS 10000
#define NUDGE_MS 10 /* less than any workload's step */

static void print_line(const tc_workload *workload, size_t host, size_t column, size_t first,
                       FILE *out)
{
    size_t end = TC_MIN(first + LINE_ROWS, workload->rows);
    fprintf(out,
            "{\"metric\":{\"__name__\":\"%s_v%02zu\",\"host\":\"%zu\"},\"values\":", workload->name,
            column, host);
    for (size_t row = first; row < end; row++) {
        fputc_unlocked(row == first ? '[' : ',', out);
        tc_workload_print_number(llround(tc_workload_column(workload, host, column)[row] * 100), 2,
                                 out);
    }
    fputs("],\"timestamps\":", out);
    for (size_t row = first; row < end; row++) {
        fputc_unlocked(row == first ? '[' : ',', out);
        tc_workload_print_number(tc_workload_time_ms(workload, row), 0, out);
    }
    fputs("]}\n", out);
}

/* As JSON lines, which is not its fastest way in. */
static double load(void *connection, const tc_workload *workload)
{
    tc_peer_http *http = connection;
    for (size_t series = 0; series < workload->hosts * workload->columns; series++) {
        for (size_t first = 0; first < workload->rows; first += LINE_ROWS) {
            print_line(workload, series / workload->columns, series % workload->columns, first,
                       http->body);
        }
    }
    return tc_peer_http_post(http, "/api/v1/import");
}

void tc_system_victoria_save(void *connection, FILE *out)
{
    tc_peer_http *http = connection;
    fputs("match[]={host!=\"\"}&start=1", http->body);
    tc_peer_http_post(http, "/api/v1/export/native");
    fwrite(http->reply.items, 1, http->reply.count, out);
}

double tc_system_victoria_restore(void *connection, FILE *in)
{
    tc_peer_http *http = connection;
    char block[BUFSIZ];
    for (size_t bytes; (bytes = fread(block, 1, sizeof block, in)) > 0;) {
        fwrite(block, 1, bytes, http->body);
    }
    return tc_peer_http_post(http, "/api/v1/import/native");
}

static double export_points(tc_peer_http *http, const tc_workload *workload,
                            const tc_question *question, tc_answer *answer)
{
    fprintf(http->body, "match[]=%s_v00&format=__timestamp__:unix_s,__value__&start=%.3f&end=%.3f",
            workload->name, (double)question->from_ms / 1000,
            (double)(question->to_ms - NUDGE_MS) / 1000);
    double seconds = tc_peer_http_post(http, "/api/v1/export/csv");
    for (char *at = http->reply.items; at < http->reply.items + http->reply.count; at++) {
        tc_driver_must(TC_PUSH(answer, strtod(at, &at)));
    }
    return seconds;
}

static double ask(void *connection, const tc_workload *workload, const tc_question *question,
                  tc_answer *answer)
{
    tc_peer_http *http = connection;
    if (question->asking == TC_ASKING_POINTS) {
        return export_points(http, workload, question, answer);
    }
    int64_t bucket_ms = (question->to_ms - question->from_ms) / TC_MAX(question->days, 1);
    if (workload->hosts * workload->columns > 1) {
        fprintf(http->body,
                "query=sort_by_label(avg(avg_over_time({__name__=~\"%s_.*\"}[%" PRId64
                "ms]))by(__name__),\"__name__\")",
                workload->name, bucket_ms);
    } else {
        fprintf(http->body, "query=%s_over_time(%s_v00[%" PRId64 "ms])",
                question->asking == TC_ASKING_MEDIAN ? "median" : "avg", workload->name, bucket_ms);
    }
    /* Its ranges include their end and not their start, so they are moved back a little. */
    double first_s = (double)(question->from_ms + bucket_ms - NUDGE_MS) / 1000;
    double last_s = (double)(question->to_ms - NUDGE_MS) / 1000;
    if (question->days > 0) {
        fprintf(http->body, "&nocache=1&step=1d&start=%.3f&end=%.3f", first_s, last_s);
    } else {
        fprintf(http->body, "&nocache=1&time=%.3f", last_s);
    }
    double seconds =
        tc_peer_http_post(http, question->days > 0 ? "/api/v1/query_range" : "/api/v1/query");
    /* A sample is [TIME,"VALUE"]. */
    for (char *at = http->reply.items; (at = strchr(at, '[')) != NULL;) {
        char *time = at + 1;
        (void)strtod(time, &at);
        if (at > time && strncmp(at, ",\"", 2) == 0) {
            tc_driver_must(TC_PUSH(answer, strtod(at + 2, &at)));
        }
    }
    return seconds;
}

const tc_system tc_system_victoria = {"victoria", tc_peer_http_connect, load, ask};
