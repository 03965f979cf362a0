/* TimeCrypt through the SDK with its defaults, and with the streams, such as "bench.a,host=0", that
 * `timecrypt import bench` would make of the workload's lines. */
#include <stdlib.h>

#include "base/cadence.h"
#include "base/clock.h"
#include "bench/compare/system.h"
#include "bench/driver.h"

enum {
    BATCH_ROWS = 10000,
    SCANNED_ROWS = 2048,
    MOST_HOSTS = 100,
    MOST_COLUMNS = 12,
    NAME_BYTES = 48
};

typedef struct {
    tc_client *client;
    tc_stream *streams[MOST_HOSTS];
} session;

static void *connect_to(const char *address)
{
    session *s = tc_driver_new(1, sizeof *s);
    s->client = tc_driver_connect(NULL, address);
    return s;
}

/* Without options, the streams must exist. */
static void open_streams(session *s, const tc_workload *workload, const tc_stream_options *options)
{
    char texts[MOST_HOSTS][NAME_BYTES];
    const char *names[MOST_HOSTS];
    const tc_stream_options *each[MOST_HOSTS];
    TC_ASSERT(workload->hosts <= MOST_HOSTS && workload->columns <= MOST_COLUMNS);
    for (size_t host = 0; host < workload->hosts; host++) {
        snprintf(texts[host], NAME_BYTES, "bench.%s,host=%zu", workload->name, host);
        names[host] = texts[host];
        each[host] = options;
    }
    tc_driver_must(options != NULL
                       ? tc_stream_create_many(s->client, names, each, workload->hosts, s->streams)
                       : tc_stream_open_many(s->client, names, workload->hosts, s->streams));
    for (size_t host = 0; host < workload->hosts; host++) {
        if (s->streams[host] == NULL) {
            tc_driver_fail("%s has not been loaded", names[host]);
        }
    }
}

static void write_host(tc_writer *writer, tc_stream *stream, const tc_workload *workload,
                       size_t host, const int64_t *times_ns)
{
    tc_column *columns[MOST_COLUMNS];
    for (size_t column = 0; column < workload->columns; column++) {
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "v%02zu", column);
        tc_driver_must(tc_writer_column(writer, stream, name, &columns[column]));
    }
    for (size_t row = 0; row < workload->rows; row += BATCH_ROWS) {
        for (size_t column = 0; column < workload->columns; column++) {
            tc_driver_must(tc_column_append_many(columns[column], times_ns + row,
                                                 tc_workload_column(workload, host, column) + row,
                                                 TC_MIN((size_t)BATCH_ROWS, workload->rows - row)));
        }
    }
}

static double load(void *connection, const tc_workload *workload)
{
    session *s = connection;
    int64_t *times_ns = tc_driver_new(workload->rows, sizeof *times_ns);
    for (size_t row = 0; row < workload->rows; row++) {
        times_ns[row] = tc_workload_time_ms(workload, row) * TC_NS_PER_MS;
    }
    tc_cadence cadence = {0};
    tc_cadence_add(&cadence, (uint64_t)(workload->step_ms * TC_NS_PER_MS));
    tc_stream_options *options;
    tc_driver_must(tc_stream_options_new(&options));
    tc_driver_must(
        tc_stream_options_set_window(options, tc_cadence_window(&cadence, workload->columns)));

    double start = tc_driver_seconds();
    open_streams(s, workload, options);
    tc_writer *writer;
    tc_driver_must(tc_writer_new(s->client, &writer));
    for (size_t host = 0; host < workload->hosts; host++) {
        write_host(writer, s->streams[host], workload, host, times_ns);
    }
    tc_driver_must(tc_writer_finish(writer, 0));
    double seconds = tc_driver_seconds() - start;

    tc_writer_free(writer);
    tc_stream_options_free(options);
    free(times_ns);
    return seconds;
}

static void scan_points(tc_stream *stream, int64_t from_ns, int64_t to_ns, tc_answer *answer)
{
    int64_t times_ns[SCANNED_ROWS];
    tc_scalar values[SCANNED_ROWS];
    tc_scan *scan;
    tc_driver_must(tc_scan_open(stream, NULL, 0, from_ns, to_ns, &scan));
    for (size_t count = 1; count > 0;) {
        tc_driver_must(
            tc_scan_next_many(scan, SCANNED_ROWS, times_ns, &(tc_scalar *){values}, NULL, &count));
        tc_driver_must(TC_RESERVE(answer, 2 * count));
        for (size_t row = 0; row < count; row++) {
            int64_t time_s = times_ns[row] / TC_NS_PER_S;
            answer->items[answer->count + 2 * row] = (double)time_s;
            answer->items[answer->count + 2 * row + 1] = values[row].d;
        }
        answer->count += 2 * count;
    }
    tc_scan_close(scan);
}

static void run_query(session *s, size_t hosts, const tc_question *question, tc_answer *answer)
{
    bool is_median = question->asking == TC_ASKING_MEDIAN;
    tc_query *query;
    tc_result *result;
    tc_driver_must(tc_query_new(s->client, &query));
    for (size_t host = 0; host < hosts; host++) {
        tc_driver_must(tc_query_add_stream(query, s->streams[host]));
    }
    tc_query_set_combine(query, hosts > 1);
    tc_driver_must(is_median ? tc_query_add_quantile(query, 0.5)
                             : tc_query_add_stat(query, TC_STAT_MEAN));
    tc_driver_must(tc_query_set_range(query, question->from_ms * TC_NS_PER_MS,
                                      question->to_ms * TC_NS_PER_MS));
    tc_driver_must(tc_query_set_every(query, question->days > 0 ? "1d" : NULL));
    tc_driver_must(tc_query_run(query, &result));
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        tc_driver_must(TC_PUSH(answer, is_median ? tc_result_quantile(result, row, 0, NULL, NULL)
                                                 : tc_result_double(result, row, TC_STAT_MEAN)));
    }
    tc_result_free(result);
    tc_query_free(query);
}

static double ask(void *connection, const tc_workload *workload, const tc_question *question,
                  tc_answer *answer)
{
    session *s = connection;
    if (s->streams[0] == NULL) {
        open_streams(s, workload, NULL);
    }
    double start = tc_driver_seconds();
    if (question->asking == TC_ASKING_POINTS) {
        scan_points(s->streams[0], question->from_ms * TC_NS_PER_MS, question->to_ms * TC_NS_PER_MS,
                    answer);
    } else {
        run_query(s, workload->hosts, question, answer);
    }
    return tc_driver_seconds() - start;
}

const tc_system tc_system_timecrypt = {"timecrypt", connect_to, load, ask};
