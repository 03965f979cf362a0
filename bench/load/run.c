#include "bench/load/run.h"

#include "base/vec.h"
#include "bench/load/checked_query.h"
#include "bench/walk.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum {
    APPEND_POINTS = 1024,
    PRELOAD_QUEUE_POINTS = 1 << 18,
    MAX_FAILURES_IN_A_ROW = 4, /* the SDK has retried each until its timeout */
    LONGEST_SLEEP_MS = 100,
    COLUMN_NAME_BYTES = 24
};

typedef struct {
    const tc_load_options *options;
    const tc_load_target *target;
    tc_load_outcome *outcome;
    tc_generator generator;
    char (*columns)[COLUMN_NAME_BYTES];
    int64_t *stored;     /* points in each column, by stream */
    tc_writer **writers; /* one for each stream, as independent sources would have */
    tc_schedule schedule;
    int64_t deadline_ns;

    pthread_mutex_t lock; /* for the rest */
    tc_status status;
    char reason[TC_ERROR_BYTES];
} load;

typedef struct {
    load *load;
    size_t number;
    pthread_t thread;
    uint64_t random;
    unsigned failures; /* in a row */
} worker;

static atomic_bool stopping;

void tc_load_stop(void)
{
    stopping = true;
}

static void sleep_until(int64_t due_ns)
{
    for (int64_t left_ns; !stopping && (left_ns = due_ns - tc_clock_monotonic_ns()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = TC_MIN(left_ns, LONGEST_SLEEP_MS * TC_NS_PER_MS)},
                  NULL);
    }
}

static void note_failure(load *l, tc_status status)
{
    pthread_mutex_lock(&l->lock);
    if (l->status == TC_OK || (status == TC_ERR_VERIFY && l->status != TC_ERR_VERIFY)) {
        l->status = status;
        snprintf(l->reason, sizeof l->reason, "%s", tc_last_error());
    }
    pthread_mutex_unlock(&l->lock);
}

/* Each column starts at its own place on the generator, so that a mix-up shows. */
static int64_t first_place(const load *l, size_t stream, size_t column)
{
    const uint64_t stride = 40499;
    return (int64_t)((stream * l->options->columns + column) * stride % TC_GENERATOR_LAP);
}

static tc_status append(const load *l, tc_writer *writer, size_t stream, int64_t first,
                        size_t count)
{
    int64_t times[APPEND_POINTS];
    double values[APPEND_POINTS];
    for (size_t i = 0; i < count; i++) {
        times[i] = l->options->origin_ns + (first + (int64_t)i) * l->options->interval_ns;
    }
    for (size_t i = 0; i < l->options->columns; i++) {
        tc_column *column;
        tc_generator_read(&l->generator, first_place(l, stream, i) + first, count, values);
        TC_TRY(tc_writer_column(writer, l->target->streams[stream], l->columns[i], &column));
        TC_TRY(tc_column_append_many(column, times, values, count));
    }
    return TC_OK;
}

/* After a failure the stream's next write has the same points, which is harmless. */
static tc_status write_points(load *l, tc_writer *writer, size_t stream, uint64_t count)
{
    int64_t at = l->stored[stream], end = at + (int64_t)count;
    if (end > tc_load_max_points(l->options)) {
        tc_load_stop();
        return TC_FAIL(TC_ERR_LIMIT, "the points have reached the end of time; lower --interval");
    }
    tc_status status = TC_OK;
    for (; at < end && status == TC_OK; at += APPEND_POINTS) {
        status = append(l, writer, stream, at, (size_t)TC_MIN(end - at, APPEND_POINTS));
    }
    if (TC_THEN(status, tc_writer_flush(writer, 0)) == TC_OK) {
        l->stored[stream] = end;
    } else {
        tc_writer_discard(writer, l->target->streams[stream]);
    }
    return status;
}

static tc_status preload_stream(load *l, size_t stream)
{
    tc_writer *writer;
    TC_TRY(tc_writer_new(l->target->client, &writer));
    tc_writer_set_bulk(writer, true);
    uint64_t step = TC_MAX(PRELOAD_QUEUE_POINTS / l->options->columns, (uint64_t)APPEND_POINTS);
    tc_status status = TC_OK;
    for (uint64_t left = l->options->preload; left > 0 && status == TC_OK && !stopping;) {
        uint64_t count = TC_MIN(left, step);
        status = write_points(l, writer, stream, count);
        left -= count;
    }
    tc_writer_free(writer);
    return status;
}

static void *preload(void *argument)
{
    worker *w = argument;
    load *l = w->load;
    for (size_t i = w->number; i < l->options->streams; i += l->options->threads) {
        tc_status status = preload_stream(l, i);
        if (status != TC_OK) {
            note_failure(l, status);
            tc_load_stop();
        }
    }
    return NULL;
}

static tc_status write_next(load *l, size_t stream)
{
    tc_writer **writer = &l->writers[stream];
    if (*writer == NULL) {
        TC_TRY(tc_writer_new(l->target->client, writer));
        tc_writer_set_bulk(*writer, l->options->bulk);
    }
    return write_points(l, *writer, stream, l->options->points);
}

static tc_status query(worker *w, size_t stream, tc_load_kind kind, int64_t *end_ns)
{
    const load *l = w->load;
    size_t column = tc_splitmix(&w->random) % l->options->columns;
    tc_subject subject = {l->options,
                          &l->generator,
                          l->target->streams[stream],
                          l->columns[column],
                          first_place(l, stream, column),
                          l->stored[stream]};
    tc_checked_query question = tc_checked_query_draw(&subject, kind, &w->random);
    tc_result *result;
    tc_status status = tc_checked_query_ask(l->target->client, &subject, &question, &result);
    *end_ns = tc_clock_monotonic_ns();
    TC_THEN(status, tc_checked_query_check(&subject, &question, result));
    tc_result_free(result);
    return status;
}

static void operate(worker *w, size_t stream, tc_load_kind kind, int64_t due_ns)
{
    load *l = w->load;
    tc_status status;
    int64_t end_ns;
    if (kind == TC_LOAD_WRITE) {
        status = write_next(l, stream);
        end_ns = tc_clock_monotonic_ns();
    } else {
        status = query(w, stream, kind, &end_ns);
    }
    tc_latency_add(&l->outcome->kinds[kind].latency, end_ns - due_ns);
    if (status != TC_OK) {
        l->outcome->kinds[kind].errors++;
        note_failure(l, status);
    }
    l->outcome->wrong += status == TC_ERR_VERIFY;
    w->failures = status == TC_OK ? 0 : w->failures + 1;
    if (status == TC_ERR_VERIFY || w->failures == MAX_FAILURES_IN_A_ROW) {
        tc_load_stop();
    }
}

static void *work(void *argument)
{
    worker *w = argument;
    load *l = w->load;
    const tc_load_options *options = l->options;
    uint64_t threads = options->threads, round = (options->points > 0) + options->queries;
    uint64_t own_streams = (options->streams - w->number + threads - 1) / threads;
    for (uint64_t turn = 0; !stopping; turn++) {
        uint64_t operation = turn * threads + w->number;
        int64_t now_ns = tc_clock_monotonic_ns();
        int64_t due_ns = tc_schedule_due_ns(&l->schedule, operation, now_ns);
        if (due_ns >= l->deadline_ns ||
            (options->operations > 0 && operation >= options->operations)) {
            break;
        }
        size_t stream = turn / round % own_streams * threads + w->number;
        /* A stream whose writes have all failed has nothing to ask about. */
        bool writes = options->points > 0 && (turn % round == 0 || l->stored[stream] == 0);
        tc_load_kind kind =
            writes ? TC_LOAD_WRITE : tc_checked_query_draw_kind(options, &w->random);
        if (now_ns >= l->deadline_ns) {
            l->outcome->kinds[kind].unsent++;
            tc_latency_add(&l->outcome->kinds[kind].latency, now_ns - due_ns);
            continue;
        }
        sleep_until(due_ns);
        if (!stopping) {
            operate(w, stream, kind, due_ns);
        }
    }
    return NULL;
}

static void run_threads(load *l, worker *workers, void *(*body)(void *))
{
    size_t started = 0;
    for (; started < l->options->threads; started++) {
        int error = pthread_create(&workers[started].thread, NULL, body, &workers[started]);
        if (error != 0) {
            note_failure(l, TC_FAIL(TC_ERR_MEMORY, "cannot start a thread: %s", strerror(error)));
            tc_load_stop();
            break;
        }
    }
    while (started > 0) {
        pthread_join(workers[--started].thread, NULL);
    }
}

static tc_status measure(load *l, worker *workers)
{
    const tc_load_options *options = l->options;
    tc_load_outcome *outcome = l->outcome;
    tc_process_usage servers;
    TC_TRY(tc_process_usage_of_servers(options->metrics, options->metrics_count, &servers));
    tc_process_usage client = tc_process_usage_own();
    l->schedule = (tc_schedule){tc_clock_monotonic_ns(), options->rate};
    l->deadline_ns =
        options->duration_ns > 0 ? l->schedule.start_ns + options->duration_ns : INT64_MAX;

    run_threads(l, workers, work);

    outcome->measured = true;
    outcome->seconds = (double)(tc_clock_monotonic_ns() - l->schedule.start_ns) / TC_NS_PER_S;
    outcome->client = tc_process_usage_own();
    outcome->client.cpu_s -= client.cpu_s;
    TC_TRY(
        tc_process_usage_of_servers(options->metrics, options->metrics_count, &outcome->servers));
    outcome->servers.cpu_s -= servers.cpu_s;
    outcome->has_servers = options->metrics_count > 0;
    return TC_OK;
}

static tc_status preload_and_measure(load *l, worker *workers)
{
    uint64_t seed = l->options->seed;
    tc_generator_init(&l->generator, seed);
    for (size_t i = 0; i < l->options->columns; i++) {
        snprintf(l->columns[i], sizeof l->columns[i], "c%zu", i);
    }
    for (size_t i = 0; i < l->options->threads; i++) {
        workers[i] = (worker){l, i, .random = tc_splitmix(&seed)};
    }
    run_threads(l, workers, preload);
    tc_status status =
        stopping ? TC_FAIL(TC_ERR_IO, "interrupted before measuring began") : measure(l, workers);
    return l->status != TC_OK ? TC_FAIL(l->status, "%s", l->reason) : status;
}

tc_status tc_load_run(const tc_load_options *options, const tc_load_target *target,
                      tc_load_outcome *outcome)
{
    load *l;
    worker *workers = NULL;
    TC_TRY(TC_NEW(l, 1));
    l->options = options;
    l->target = target;
    l->outcome = outcome;
    pthread_mutex_init(&l->lock, NULL);

    tc_status status = TC_NEW(l->columns, options->columns);
    TC_THEN(status, TC_NEW(l->stored, options->streams));
    TC_THEN(status, TC_NEW(l->writers, options->streams));
    TC_THEN(status, TC_NEW(workers, options->threads));
    TC_THEN(status, preload_and_measure(l, workers));

    for (size_t i = 0; l->writers != NULL && i < options->streams; i++) {
        tc_writer_free(l->writers[i]);
    }
    free((void *)l->writers);
    free(workers);
    free(l->stored);
    free(l->columns);
    pthread_mutex_destroy(&l->lock);
    free(l);
    return status;
}
