/* Random writes, corrections, deletions, restarts, lost replies and racing writers, against a plain
 * array that holds what the stream should. */
#include "crypto/secret/heac.h"
#include "tests/sdk/pad_watch.h"
#include "tests/support/service.h"

#include <stdio.h>

/* Slots lie 47 minutes apart across the end of summer time, and the last few in the future. */
enum {
    SLOTS = 2000,
    FUTURE_SLOTS = 30,
    COLUMNS = 18,
    ACTORS = 3,
    STEPS = 220
};
#define STEP_NS (47 * MINUTE + 1)
#define FIRST_NS (START + 270 * DAY)
#define FUTURE_NS (START + 73000 * DAY)

typedef struct {
    person who;
    tc_stream *stream;
    tc_writer *writer;
} actor;

static struct {
    uint64_t random, server_random;
    service server;
    actor actors[ACTORS];
    tc_value values[SLOTS][COLUMNS];
    bool has_column[COLUMNS];
    int64_t columns, newest_slot;

    /* What the server does to the commits of the present step. */
    int faults_left;
    actor *rival;
    int64_t rival_slot;
    int races, lost_replies;
} model;

static int64_t below(int64_t bound)
{
    return random_below(&model.random, bound);
}

static int64_t time_of(int64_t slot)
{
    return (slot < SLOTS - FUTURE_SLOTS ? FIRST_NS : FUTURE_NS) + slot * STEP_NS;
}

static const char *name_of(int64_t column, char name[TC_TEXT_BYTES])
{
    snprintf(name, TC_TEXT_BYTES, "c%02d", (int)column);
    return name;
}

static tc_status put(actor *by, int64_t slot, int64_t column, int64_t cents)
{
    char name[TC_TEXT_BYTES];
    tc_column *handle;
    tc_value value =
        cents % 300 == 0 ? tc_value_int(cents / 100) : tc_value_double((double)cents / 100);
    model.values[slot][column] = value;
    model.has_column[column] = true;
    TC_TRY(tc_writer_column(by->writer, by->stream, name_of(column, name), &handle));
    return value.type == TC_TYPE_INT ? tc_column_append_int(handle, time_of(slot), value.as.i)
                                     : tc_column_append(handle, time_of(slot), value.as.d);
}

/* ---- Faults ---- */

static bool strikes(void)
{
    return model.faults_left > 0 && random_below(&model.server_random, 4) == 0 &&
           model.faults_left-- > 0;
}

static tc_status before_commit(faulty *self)
{
    (void)self;
    actor *rival = model.rival;
    if (rival != NULL && strikes()) {
        model.rival = NULL;
        model.races++;
        TC_ASSERT(put(rival, model.rival_slot, 0, model.races) == TC_OK &&
                  tc_writer_flush(rival->writer, 0) == TC_OK);
    }
    return strikes() ? TC_FAIL(TC_ERR_UNAVAILABLE, "the request was lost") : TC_OK;
}

static tc_status after_commit(faulty *self, tc_outcome *outcomes, size_t count)
{
    (void)self;
    if (count > 0 && strikes()) {
        outcomes[0].status = TC_ERR_CONFLICT; /* which invites encrypting the same windows again */
    }
    bool lost = strikes();
    model.lost_replies += lost;
    return lost ? TC_FAIL(TC_ERR_UNAVAILABLE, "the reply was lost") : TC_OK;
}

/* The rival writes just after the step's own slots, so that their order does not matter. */
static void arm_faults(const actor *by, int64_t end_slot)
{
    model.faults_left = below(2) == 0 ? 3 : 0;
    model.rival = end_slot < SLOTS ? &model.actors[(by - model.actors + 1) % ACTORS] : NULL;
    model.rival_slot = end_slot;
}

/* ---- Steps ---- */

static void start_writer(actor *by)
{
    by->stream = open_stream(&by->who, "model");
    OK(tc_writer_new(by->who.client, &by->writer));
    tc_writer_set_queue_limit(by->writer, below(3) == 0 ? 40 : 100000);
    tc_writer_set_bulk(by->writer, below(4) == 0);
}

static void stop_writer(actor *by)
{
    tc_writer_free(by->writer);
    tc_stream_close(by->stream);
}

static void write_some(actor *by)
{
    int64_t first = below(2) == 0 ? model.newest_slot : below(TC_MAX(model.newest_slot, 1));
    first = below(20) == 0 ? SLOTS - 1 - below(FUTURE_SLOTS) : first;
    int64_t length = 1 + below(below(2) == 0 ? 3 : 90), end = TC_MIN(first + length, SLOTS),
            sparseness = 1 + below(4);
    model.columns += model.columns < COLUMNS && below(5) == 0;
    model.newest_slot =
        end < SLOTS - FUTURE_SLOTS ? TC_MAX(model.newest_slot, end - below(2)) : model.newest_slot;
    arm_faults(by, end);
    for (int64_t left = (end - first) * model.columns / sparseness + 1; left > 0; left--) {
        int64_t slot = first + below(end - first), column = below(model.columns);
        OK(put(by, slot, column, below(200000) - 100000));
    }
    OK(below(4) == 0 ? tc_writer_finish(by->writer, 0) : tc_writer_flush(by->writer, 0));
}

static void delete_some(actor *by)
{
    int64_t first = below(model.newest_slot + 1), length = 1 + below(below(4) == 0 ? 200 : 6);
    int64_t end = TC_MIN(first + length, SLOTS);
    arm_faults(by, end);
    memset(model.values[first], 0, (size_t)(end - first) * sizeof model.values[0]);
    int64_t from_ns = time_of(first) - below(STEP_NS);
    OK(tc_stream_delete_range(by->stream, from_ns, time_of(end - 1) + 1 + below(STEP_NS)));
}

/* ---- Checks ---- */

static bool same_value(tc_value a, tc_value b)
{
    return a.type == b.type && (a.type == TC_TYPE_NONE || a.as.i == b.as.i);
}

static void check_row(const tc_result *result, size_t row, bool with_summary)
{
    int64_t column = strtol(tc_result_column(result, row) + 1, NULL, 10), count = 0, sum = 0;
    tc_range times = {tc_result_start(result, row), tc_result_end(result, row)};
    tc_i128 squares = 0;
    tc_value ends[4] = {{0}}; /* min, max, first, last */
    for (int64_t slot = 0; slot < SLOTS && time_of(slot) < times.to; slot++) {
        tc_value value = model.values[slot][column];
        if (value.type != TC_TYPE_NONE && time_of(slot) >= times.from) {
            double real = tc_value_to_double(value);
            int64_t cents = llround(real * 100);
            ends[0] = count == 0 || real < tc_value_to_double(ends[0]) ? value : ends[0];
            ends[1] = count == 0 || real > tc_value_to_double(ends[1]) ? value : ends[1];
            ends[2] = count++ == 0 ? value : ends[2];
            ends[3] = value;
            sum += cents;
            squares += (tc_i128)cents * cents;
        }
    }
    bool right = tc_result_value(result, row, TC_STAT_COUNT).as.i == count;
    if (count > 0) {
        /* Quotients of integers below 2^53 are correctly rounded, as the answers must be. */
        right = right && tc_result_double(result, row, TC_STAT_SUM) == (double)sum / 100 &&
                tc_result_double(result, row, TC_STAT_MEAN) == (double)sum / (double)(100 * count);
        double variance =
            (double)(squares * count - (tc_i128)sum * sum) / (double)(10000 * count * count);
        right = right && fabs(tc_result_double(result, row, TC_STAT_VARIANCE_POP) - variance) <=
                             variance * 1e-15;
    }
    for (int i = 0; with_summary && i < 4; i++) {
        right =
            right && same_value(tc_result_value(result, row, (tc_stat)(TC_STAT_MIN + i)), ends[i]);
    }
    if (!right) {
        cr_assert_fail("column %d is wrong from %lld to %lld", (int)column, (long long)times.from,
                       (long long)times.to);
    }
}

static void check_query(const actor *by)
{
    static const char *const lengths[] = {NULL, NULL, "1d", "1w", "1mo", "19h"};
    const char *every = lengths[below(TC_COUNT(lengths))];
    bool with_summary = below(2) == 0;
    tc_range times = {FIRST_NS + below(model.newest_slot * STEP_NS + 1), 0};
    times.to = times.from + below(below(2) == 0 ? 3 * DAY : 70 * DAY);
    times = every == NULL && below(3) == 0 ? ALL_TIME : times;
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(by->who.client, &query));
    OK(tc_query_add_stream(query, by->stream));
    OK(tc_query_set_range(query, times.from, times.to));
    OK(tc_query_set_every(query, every));
    OK(tc_query_set_zone(query, below(4) == 0 ? "Asia/Kathmandu" : NULL));
    for (tc_stat stat = 0; stat <= TC_STAT_VARIANCE_POP; stat++) {
        OK(with_summary || stat < TC_STAT_MIN || stat > TC_STAT_LAST
               ? tc_query_add_stat(query, stat)
               : TC_OK);
    }
    for (int64_t column = 0, some = below(2); some && column < COLUMNS; column++) {
        char name[TC_TEXT_BYTES];
        OK(model.has_column[column] && below(4) == 0
               ? tc_query_add_column(query, name_of(column, name))
               : TC_OK);
    }
    OK(tc_query_run(query, &result));
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        check_row(result, row, with_summary);
    }
    tc_result_free(result);
    tc_query_free(query);
}

static void check_points(const actor *by)
{
    static tc_value read[SLOTS][COLUMNS];
    memset(read, 0, sizeof read);
    tc_scan *scan;
    OK(tc_scan_open(by->stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    int64_t time_ns, slot = 0;
    const tc_value *values;
    tc_status status;
    bool right = true;
    while ((status = tc_scan_next(scan, &time_ns, &values)) == TC_OK && values != NULL && right) {
        while (slot < SLOTS && time_of(slot) != time_ns) {
            slot++;
        }
        right = slot < SLOTS;
        for (size_t i = 0; right && i < tc_scan_column_count(scan); i++) {
            read[slot][strtol(tc_scan_column_name(scan, i) + 1, NULL, 10)] = values[i];
        }
        slot++;
    }
    OK(status);
    tc_scan_close(scan);
    for (size_t i = 0; right && i < (size_t)SLOTS * COLUMNS; i++) {
        right = same_value(read[i / COLUMNS][i % COLUMNS], model.values[i / COLUMNS][i % COLUMNS]);
    }
    cr_assert(right, "the points differ from the model");
}

static void run_model(uint64_t seed, const char *window)
{
    model.random = seed;
    model.server_random = ~seed;
    model.columns = 1;
    service_start(&model.server);
    person_new(&model.server, &model.actors[0].who);
    person_twin(&model.server, &model.actors[0].who, &model.actors[1].who);
    person_elsewhere(&model.server, &model.actors[0].who, &model.actors[2].who);
    tc_stream_close(create_stream(&model.actors[0].who, "model", window, "Europe/Amsterdam"));
    for (size_t i = 0; i < ACTORS; i++) {
        start_writer(&model.actors[i]);
    }
    model.server.faulty.before_commit = before_commit;
    model.server.faulty.after_commit = after_commit;

    for (int step = 1; step <= STEPS; step++) {
        actor *by = &model.actors[below(3) == 0 ? below(ACTORS) : 0];
        int64_t choice = below(40);
        if (choice == 0) {
            service_restart(&model.server);
        } else if (choice < 4) {
            stop_writer(by);
            start_writer(by);
        } else {
            (choice < 9 ? delete_some : write_some)(by);
        }
        check_query(&model.actors[below(ACTORS)]);
        if (step % 20 == 0) {
            check_points(&model.actors[below(ACTORS)]);
        }
    }
    cr_assert_gt(model.races, 5);
    cr_assert_gt(model.lost_replies, 5);
    cr_assert_gt(pad_watch_uses(), 1000);
    cr_assert_eq(pad_watch_reuses(), 0);
    for (size_t i = 0; i < ACTORS; i++) {
        stop_writer(&model.actors[i]);
        person_free(&model.actors[i].who);
    }
    service_stop(&model.server);
}

Test(model, holds_with_windows_of_an_hour)
{
    run_model(1, "1h");
}

Test(model, holds_with_windows_that_straddle_days)
{
    run_model(2, "7h");
}

Test(model, holds_with_windows_of_a_calendar_day)
{
    run_model(3, "1d");
}

Test(model, holds_with_sparse_windows_and_an_hour_view)
{
    run_model(4, "1m");
}

Test(model, holds_with_windows_longer_than_a_view)
{
    run_model(5, "1w");
}

Test(model, would_notice_a_pad_that_is_used_twice)
{
    static tc_heac_vector z, mask, plain;
    uint8_t digest[2 * TC_FIELD_BYTES];
    for (plain.at[0] = 0; plain.at[0] < 2; plain.at[0]++) {
        tc_heac_encrypt(&(tc_heac_shape){0, 1, 2}, &z, &mask, &plain, digest);
    }
    cr_assert_eq(pad_watch_reuses(), 1);
}
