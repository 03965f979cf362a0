/* load NAME STREAMS [POINTS]: writes synthetic points to NAME.0000 and so on, with the SDK.
 *
 * With POINTS it gives each stream that many, which take 8 bytes each and do not compress, and
 * ends. Otherwise it writes round after round, and checks each stream's count and sum after each.
 * A byte on standard input makes it compare every point and wait for another byte; the end of the
 * input ends it. It prints these lines:
 *
 *   ack MS POINTS          a flush was acknowledged at that monotonic time, making so many in all
 *   error STATUS MESSAGE   a call failed, and is tried again if the status allows that
 *   checked POINTS         each acknowledged point is stored, once, and no other is
 *   wrong MESSAGE          an answer was wrong, and it ends */
#include "base/clock.h"
#include <timecrypt.h>

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_STREAMS = 1024,
    PAUSE_MS = 40,
    LATE_EVERY = 4,
    BATCH_EVERY = 8,
    BATCH_POINTS = 2000,
    /* More than one message between nodes holds. */
    HUGE_EVERY = 100,
    HUGE_POINTS = 300000,
    MAX_HUGE = 3
};

#define STEP_NS INT64_C(1000000000)
#define START_NS (INT64_C(1700000000) * STEP_NS)

/* It has a point at each step in [first, end). Late points extend that backwards. */
typedef struct {
    tc_stream *stream;
    tc_column *column;
    char name[64];
    int64_t first, end;
    uint64_t sum;
} series;

static struct {
    tc_client *client;
    tc_writer *writer;
    series all[MAX_STREAMS];
    size_t count;
    uint64_t points;
    unsigned dropped_bits; /* so that a double holds a sum exactly */
} load;

static bool has_failed(tc_status status)
{
    if (status != TC_OK) {
        printf("error %d %s\n", status, tc_last_error());
    }
    if (status != TC_OK && status != TC_ERR_UNAVAILABLE && status != TC_ERR_NO_SPACE) {
        _exit(EXIT_FAILURE);
    }
    return status != TC_OK;
}

#define INSIST(call)                                                                               \
    while (has_failed(call))                                                                       \
    poll(NULL, 0, PAUSE_MS)

static void require(bool holds, const series *s, const char *what)
{
    if (!holds) {
        printf("wrong %s: %s\n", s->name, what);
        _exit(EXIT_FAILURE);
    }
}

/* SplitMix64's finaliser. */
static int64_t value_at(const series *s, int64_t step)
{
    uint64_t x = ((uint64_t)step * MAX_STREAMS + (uint64_t)(s - load.all)) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (int64_t)((x ^ x >> 31) >> load.dropped_bits);
}

static void append(series *s, int64_t step)
{
    INSIST(tc_column_append_int(s->column, START_NS + step * STEP_NS, value_at(s, step)));
    s->sum += (uint64_t)value_at(s, step);
    load.points++;
}

static void extend(series *s, long points)
{
    for (long i = 0; i < points; i++) {
        append(s, s->end++);
    }
}

static void flush(void)
{
    INSIST(tc_writer_flush(load.writer, 0));
    printf("ack %" PRId64 " %" PRIu64 "\n", tc_clock_monotonic_ms(), load.points);
}

static long batch_points(size_t round)
{
    if (round % HUGE_EVERY == 1 && round / HUGE_EVERY < MAX_HUGE) {
        return HUGE_POINTS;
    }
    return round % BATCH_EVERY == 0 ? BATCH_POINTS : 0;
}

static void write_round(size_t round)
{
    for (size_t i = 0; i < load.count; i++) {
        bool has_turn = i == round / BATCH_EVERY % load.count;
        extend(&load.all[i], 1 + (has_turn ? batch_points(round) : 0));
        if ((round + i) % LATE_EVERY == 0) {
            append(&load.all[i], --load.all[i].first);
        }
    }
    flush();
}

static void check_totals(void)
{
    tc_query *query;
    tc_result *result;
    INSIST(tc_query_new(load.client, &query));
    INSIST(tc_query_add_stat(query, TC_STAT_COUNT));
    INSIST(tc_query_add_stat(query, TC_STAT_SUM));
    for (size_t i = 0; i < load.count; i++) {
        INSIST(tc_query_add_stream(query, load.all[i].stream));
    }
    INSIST(tc_query_run(query, &result));
    require(tc_result_row_count(result) == load.count, load.all, "a stream has no row");
    for (size_t row = 0; row < load.count; row++) {
        const series *s = &load.all[row];
        require(tc_result_double(result, row, TC_STAT_COUNT) == (double)(s->end - s->first), s,
                "the count");
        require(tc_result_double(result, row, TC_STAT_SUM) == (double)s->sum, s, "the sum");
    }
    tc_result_free(result);
    tc_query_free(query);
}

static tc_status check_points(const series *s)
{
    tc_scan *scan;
    const tc_value *values;
    int64_t step = s->first, time_ns;
    tc_status status = tc_scan_open(s->stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan);
    while (status == TC_OK && (status = tc_scan_next(scan, &time_ns, &values)) == TC_OK &&
           values != NULL) {
        require(time_ns == START_NS + step * STEP_NS, s, "a point is missing or repeated");
        require(values->type == TC_TYPE_INT && values->as.i == value_at(s, step++), s, "a value");
    }
    require(status != TC_OK || step == s->end, s, "the number of points");
    tc_scan_close(scan);
    return status;
}

/* Waits between rounds. False at the end of the input. A round takes several times as long under
 * a sanitizer, and so does the pause, so that the load takes a like share of the time. */
static bool obey(void)
{
    char byte;
    int pause_ms = getenv("TIMECRYPT_TEST_SANITIZED") != NULL ? 5 * PAUSE_MS : PAUSE_MS;
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, pause_ms) <= 0) {
        return true;
    }
    if (read(STDIN_FILENO, &byte, 1) != 1) {
        return false;
    }
    for (size_t i = 0; i < load.count; i++) {
        INSIST(check_points(&load.all[i]));
    }
    printf("checked %" PRIu64 "\n", load.points);
    return read(STDIN_FILENO, &byte, 1) == 1;
}

static void open_streams(const char *name)
{
    static const char *names[MAX_STREAMS];
    static tc_stream *streams[MAX_STREAMS];
    for (size_t i = 0; i < load.count; i++) {
        snprintf(load.all[i].name, sizeof load.all[i].name, "%s.%04zu", name, i);
        names[i] = load.all[i].name;
    }
    INSIST(tc_stream_create_many(load.client, names, NULL, load.count, streams));
    INSIST(tc_writer_new(load.client, &load.writer));
    for (size_t i = 0; i < load.count; i++) {
        load.all[i].stream = streams[i];
        INSIST(tc_writer_column(load.writer, streams[i], "v", &load.all[i].column));
    }
}

int main(int argc, char **argv)
{
    load.count = argc == 3 || argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    if (load.count == 0 || load.count > MAX_STREAMS) {
        fputs("usage: load NAME STREAMS [POINTS]\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    tc_identity *identity;
    INSIST(tc_identity_load(NULL, &identity));
    INSIST(tc_client_open(identity, NULL, &load.client));
    open_streams(argv[1]);
    load.dropped_bits = argc == 4 ? 1 : 34;
    for (size_t i = 0; argc == 4 && i < load.count; i++) {
        extend(&load.all[i], strtol(argv[3], NULL, 10));
    }
    flush();
    for (size_t round = 0; argc == 3 && obey(); round++) {
        write_round(round);
        check_totals();
    }
    tc_writer_free(load.writer);
    for (size_t i = 0; i < load.count; i++) {
        tc_stream_close(load.all[i].stream);
    }
    tc_client_close(load.client);
    tc_identity_free(identity);
    return EXIT_SUCCESS;
}
