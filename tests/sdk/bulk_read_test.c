/* Reading many streams' points at once. */
#include "tests/sdk/fixture.h"

TestSuite(bulk_read, .init = start_fixture, .fini = stop_fixture);

typedef struct {
    size_t count;
    int64_t last_ns;
} tally;

static tc_status take_ramp(void *context, const int64_t *times_ns, const double *values,
                           size_t count)
{
    tally *t = context;
    for (size_t i = 0; i < count; i++) {
        cr_assert(times_ns[i] > t->last_ns && isfinite(values[i]));
        t->last_ns = times_ns[i];
    }
    t->count += count;
    return TC_OK;
}

Test(bulk_read, gives_each_range_its_points_also_after_a_move_or_a_deletion)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    tc_stream *streams[TC_COUNT(names)];
    person elsewhere;
    OK(create_streams(&owner, names, TC_COUNT(names), true, streams));
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        OK(write_ramp(streams[i], (ramp){"v", START, 10 * MINUTE, 1000, 1}, false));
    }
    person_elsewhere(&server, &owner, &elsewhere);
    tc_stream *moved = open_stream(&elsewhere, "c"), *deleted = open_stream(&elsewhere, "d");
    OK(tc_stream_stand_alone(moved));
    OK(tc_stream_delete(deleted));

    tc_bulk_read *read;
    tally tallies[6] = {0};
    OK(tc_bulk_read_new(owner.client, &read));
    EXPECT_STATUS(TC_ERR_INVALID, tc_bulk_read_narrow(read, HOUR, MINUTE));
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        OK(tc_bulk_read_add(read, streams[i], "v", START + 1, TC_TIME_MAX, &tallies[i]));
    }
    OK(tc_bulk_read_add(read, streams[0], "absent", TC_TIME_MIN, TC_TIME_MAX, &tallies[4]));
    OK(tc_bulk_read_add(read, streams[0], "v", START, START + 100 * HOUR, &tallies[5]));
    OK(tc_bulk_read_narrow(read, 10 * HOUR, 25 * MINUTE));
    OK(tc_bulk_read_run(read, take_ramp));
    const size_t expected[] = {999, 999, 999, 0, 0, 30};
    for (size_t i = 0; i < TC_COUNT(tallies); i++) {
        cr_expect_eq(tallies[i].count, expected[i], "%zu has %zu", i, tallies[i].count);
    }
    cr_expect_eq(tallies[5].last_ns, START + 90 * HOUR + 20 * MINUTE);
    cr_expect(tc_stream_may_have_points(streams[0], "v", START, START + 1));
    cr_expect(!tc_stream_may_have_points(streams[0], "v", TC_TIME_MIN, START - 48 * HOUR));

    tc_bulk_read_free(read);
    tc_stream_close(moved);
    tc_stream_close(deleted);
    person_free(&elsewhere);
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        tc_stream_close(streams[i]);
    }
}
