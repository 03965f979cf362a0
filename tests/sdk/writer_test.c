#include "tests/sdk/fixture.h"

#include <pthread.h>

TestSuite(writer, .init = start_fixture, .fini = stop_fixture);

Test(writer, a_flush_costs_the_same_late_in_a_window_as_early)
{
    tc_stream *stream = create_stream(&owner, "s", "1d", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    int64_t early_bytes = 0, rewrites = 0;
    for (int64_t i = 0; i < 300; i++) {
        server.faulty.commit_bytes = server.faulty.reads = server.faulty.commits = 0;
        OK(append_ramp(writer, stream, (ramp){"v", START + i * MINUTE, TC_NS_PER_S, 10, 0}));
        OK(tc_writer_flush(writer, 0));
        cr_assert_eq(server.faulty.commits, 1);
        rewrites += server.faulty.reads;
        early_bytes = i == 1 ? server.faulty.commit_bytes : early_bytes;
    }
    cr_assert_eq(rewrites, 1); /* of the first 256 segments into one */
    cr_assert_leq(server.faulty.commit_bytes, early_bytes + 4);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 300 * 45);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

Test(writer, arrays_that_each_rise_may_overlap_repeat_and_go_back)
{
    enum {
        SLOTS = 400,
        MOST = 20
    };
    tc_stream *stream = create_stream(&owner, "s", "1m", "UTC");
    tc_writer *writer;
    tc_column *column;
    OK(tc_writer_new(owner.client, &writer));
    OK(tc_writer_column(writer, stream, "v", &column));
    tc_writer_set_queue_limit(writer, 100);
    uint64_t seed = 1;
    double latest[SLOTS] = {0}, sum = 0;
    for (int64_t block = 1, next = 0; block <= 200; block++) {
        int64_t times[MOST], count = 1 + random_below(&seed, MOST);
        double values[MOST];
        int64_t back = random_below(&seed, 4) > 0 ? 0 : 1 + random_below(&seed, 2) * 30;
        next = TC_MAX(next - back, 0);
        for (int64_t i = 0; i < count; i++, next++) {
            times[i] = START + next % SLOTS * TC_NS_PER_S;
            sum += (double)block - latest[next % SLOTS];
            values[i] = latest[next % SLOTS] = (double)block;
        }
        OK(count == 1 ? tc_column_append(column, times[0], values[0])
                      : tc_column_append_many(column, times, values, (size_t)count));
    }
    OK(tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), SLOTS);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), sum);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

Test(writer, a_full_tail_is_compacted)
{
    tc_stream *stream = create_stream(&owner, "s", "1d", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_status status = TC_OK;
    for (int64_t i = 0; i < TC_MAX_TAIL_SEGMENTS + 2; i++) {
        TC_THEN(status, append_ramp(writer, stream, (ramp){"v", START + i, 1, 1, 1}));
        TC_THEN(status, tc_writer_flush(writer, 0));
    }
    OK(status);
    cr_assert_eq(stream->state->tail.segments, 2);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), TC_MAX_TAIL_SEGMENTS + 2);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

Test(writer, a_job_that_starts_afresh_for_each_window_leaves_few_runs)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    for (int64_t i = 0; i < 600; i++) {
        OK(write_ramp(stream, (ramp){"v", START + i * HOUR, MINUTE, 2, 1}, true));
    }
    cr_assert_lt(run_count(stream, TC_BASE_SERIES), 22);
    cr_assert_lt(run_count(stream, TC_DAY_VIEW), 15);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 1800);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, (tc_range){START + 1, START + HOUR + 1}), 3);
    tc_stream_close(stream);
}

Test(writer, short_gaps_stay_in_a_run_and_a_correction_splits_it)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, 5 * HOUR, 100, 0}, true));
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 1);
    OK(write_ramp(stream, (ramp){"v", START + 50 * HOUR, 1, 1, -1}, true));
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 3);
    OK(write_ramp(stream, (ramp){"v", START + 1000 * HOUR, 6 * HOUR, 5, 0}, true));
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 8);
    tc_stream_close(stream);
}

Test(writer, a_commit_stays_small_in_a_stream_of_many_runs)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, 6 * HOUR, 5000, 0}, true));
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 5000);
    server.faulty.commit_bytes = server.faulty.commits = 0;
    OK(write_ramp(stream, (ramp){"v", START + 6000 * HOUR, 1, 1, 0}, true));
    cr_assert_lt(server.faulty.commit_bytes / server.faulty.commits, 8000);
    tc_stream *cold = open_stream(&owner, "s");
    cr_assert_eq(stat_of(cold, "v", TC_STAT_SUM, ALL_TIME), 4999.0 * 5000 / 2 - 1000);
    tc_stream_close(cold);
    tc_stream_close(stream);
}

Test(writer, unchanged_windows_are_not_rewritten)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 600, 0}, true));
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_bulk(writer, true);
    server.faulty.commits = 0;
    OK(append_ramp(writer, stream, (ramp){"v", START, MINUTE, 600, 0}));
    OK(tc_writer_finish(writer, 0));
    cr_assert_eq(server.faulty.commits, 0);
    OK(append_ramp(writer, stream, (ramp){"v", START + 598 * MINUTE, MINUTE, 5, 0}));
    OK(tc_writer_finish(writer, 0));
    cr_assert(tc_writer_added(writer) == 3 && tc_writer_changed(writer) == 2 &&
              tc_writer_unchanged(writer) == 600);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

static bool is_pending(tc_stream *stream, uint32_t series, int64_t time_ns)
{
    const tc_run *run = tc_runs_at(tc_state_runs(stream->state, series),
                                   tc_grid_cell(tc_state_grid(stream->state, series), time_ns));
    cr_assert_not_null(run);
    return tc_run_is_pending(run);
}

Test(writer, a_bucket_is_published_once_the_data_has_passed_it_or_is_finished)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    int64_t future_ns = tc_clock_now_ns() + 100 * DAY;
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 24, 0}, false));
    OK(write_ramp(stream, (ramp){"v", future_ns, 1, 1, 0}, false));
    cr_assert(is_pending(stream, TC_DAY_VIEW, START));
    OK(write_ramp(stream, (ramp){"v", START + DAY, 1, 1, 0}, false));
    cr_assert(!is_pending(stream, TC_DAY_VIEW, START) &&
              is_pending(stream, TC_DAY_VIEW, START + DAY));
    cr_assert(is_pending(stream, TC_MONTH_VIEW, START));
    OK(write_ramp(stream, (ramp){"v", 0, 1, 0, 0}, true));
    cr_assert(!is_pending(stream, TC_DAY_VIEW, START + DAY) &&
              !is_pending(stream, TC_MONTH_VIEW, START));
    cr_assert(is_pending(stream, TC_DAY_VIEW, future_ns));
    tc_stream_close(stream);
}

Test(writer, kept_duplicates_survive_a_full_queue)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_keep_duplicates(writer, true);
    tc_writer_set_queue_limit(writer, 7);
    for (int64_t i = 0; i < 30; i++) {
        OK(append_ramp(writer, stream, (ramp){"v", START + i * 10 * MINUTE, 0, i, 0}));
    }
    OK(tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 435);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

static tc_status refuse_service(faulty *self)
{
    (void)self;
    return TC_FAIL(TC_ERR_UNAVAILABLE, "not now");
}

Test(writer, points_stay_queued_while_the_server_is_away)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_queue_limit(writer, 100);
    tc_client_set_timeout(owner.client, 200);
    server.faulty.before_commit = refuse_service;
    EXPECT_STATUS(TC_ERR_UNAVAILABLE,
                  append_ramp(writer, stream, (ramp){"v", START, MINUTE, 500, 0}));
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_writer_flush(writer, 0));
    server.faulty.before_commit = NULL;
    tc_client_set_timeout(owner.client, 0);
    OK(tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 100);
    tc_writer_free(writer);
    tc_stream_close(stream);
}

Test(writer, a_deleted_stream_fails_alone_and_a_namesake_starts_empty)
{
    tc_stream *doomed = create_stream(&owner, "doomed", "1h", "UTC"),
              *kept = create_stream(&owner, "kept", "1h", "UTC");
    OK(write_ramp(doomed, (ramp){"old", START, HOUR, 50, 0}, false));
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    OK(append_ramp(writer, doomed, (ramp){"v", START, HOUR, 3, 0}));
    OK(append_ramp(writer, kept, (ramp){"v", START, HOUR, 4, 0}));
    tc_stream *other = open_stream(&owner, "doomed");
    OK(tc_stream_delete(other));
    tc_stream_close(other);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(kept, "v", TC_STAT_COUNT, ALL_TIME), 4);

    other = create_stream(&owner, "doomed", "1d", "Asia/Tokyo");
    OK(tc_writer_flush(writer, 0));
    cr_assert_eq(stat_of(other, "v", TC_STAT_COUNT, ALL_TIME), 3);
    cr_assert_eq(tc_stream_column_count(other), 1);
    tc_writer_free(writer);
    tc_stream_close(other);
    tc_stream_close(doomed);
    tc_stream_close(kept);
}

Test(writer, an_overfull_window_is_refused_and_can_be_discarded)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    tc_writer_set_queue_limit(writer, SIZE_MAX);
    OK(append_ramp(writer, stream, (ramp){"v", START, 1, TC_MAX_WINDOW_POINTS + 1, 0}));
    EXPECT_STATUS(TC_ERR_LIMIT, tc_writer_flush(writer, 0));
    tc_writer_discard(writer, stream);
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    tc_stream_close(stream);
}

enum {
    THREADS = 4,
    ROUNDS = 60
};

typedef struct {
    tc_stream *stream;
    int64_t number;
    char error[TC_ERROR_BYTES];
} worker;

/* Every point has the value 1, so any one snapshot has a mean of 1. */
static void *write_and_read(void *argument)
{
    worker *self = argument;
    tc_status status = TC_OK;
    double mean = 1;
    for (int64_t i = 0; i < ROUNDS && status == TC_OK && mean == 1; i++) {
        status = write_ramp(self->stream,
                            (ramp){"v", START + i * 7 % ROUNDS * 5 * HOUR + self->number, 1, 1, 1},
                            i % 9 == 0);
        TC_THEN(status,
                ask_stat(self->stream, "v", i % 2 ? TC_STAT_MEAN : TC_STAT_MAX, ALL_TIME, &mean));
    }
    strncpy(self->error,
            status != TC_OK ? tc_last_error()
            : mean != 1     ? "a wrong answer"
                            : "",
            sizeof self->error - 1);
    return NULL;
}

Test(writer, an_honest_server_under_concurrent_writers_raises_no_alarm)
{
    person twin;
    person_twin(&server, &owner, &twin);
    tc_stream *streams[] = {create_stream(&owner, "s", "1h", "UTC"), open_stream(&twin, "s")};
    pthread_t threads[THREADS];
    static worker workers[THREADS];
    for (int64_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.stream = streams[i % 2], .number = i};
        cr_assert_eq(pthread_create(&threads[i], NULL, write_and_read, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_expect_str_eq(workers[i].error, "", "%s", workers[i].error);
    }
    cr_assert_eq(stat_of(streams[0], "v", TC_STAT_COUNT, ALL_TIME), THREADS * ROUNDS);
    tc_stream_close(streams[0]);
    tc_stream_close(streams[1]);
    person_free(&twin);
}
