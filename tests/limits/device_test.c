/* The limits that only a program reaches: a device's rows, and a relay's frames. */
#include "tests/device/rig.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>
#include <sys/resource.h>

enum {
    MOST_ROWS = 65535,
    MOST_FRAMES = 65536,
    PEAK_MIB = 512 /* of the device, the relay and the server together */
};

static tc_stream *stream;

static void start(void)
{
    const rlim_t cap = (rlim_t)4 << 30;
    cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){cap, cap}), 0);
    start_fixture();
    stream = rig_stream(&owner, "s", TC_ATTESTATION_NONE);
    rig_provision(stream, 1);
}

static void stop(void)
{
    tc_stream_close(stream);
    rig_free();
    stop_fixture();
}

static void expect_stored(size_t frames, int points)
{
    struct rusage usage;
    cr_assert_eq(strspn(rig_relay(&owner, NULL, 0, false), "s"), frames);
    cr_assert_eq(stat_of(stream, "a", TC_STAT_COUNT, ALL_TIME), points);
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    fprintf(stderr, "%zu frames, MiB: %ld\n", frames, usage.ru_maxrss >> 10);
    cr_assert_leq(usage.ru_maxrss >> 10, PEAK_MIB);
}

TestSuite(limits, .init = start, .fini = stop);

Test(limits, the_rows_of_a_window)
{
    static uint8_t memory[TC_DEVICE_MEMORY_BYTES(RIG_COLUMNS, MOST_ROWS + 1, 1, 0)];
    tc_device *device;
    uint64_t seed = 1;
    cr_assert_eq(tc_device_open(memory, sizeof memory, RIG_COLUMNS, MOST_ROWS + 1, &device),
                 TC_DEVICE_INVALID);
    cr_assert_eq(tc_device_open(memory, sizeof memory, RIG_COLUMNS, MOST_ROWS, &device),
                 TC_DEVICE_OK);
    for (int row = 0; row <= MOST_ROWS; row++) {
        int32_t number = (int32_t)random_below(&seed, INT32_MAX);
        tc_device_status status =
            tc_device_add(device, START + row * TC_NS_PER_MS, (int32_t[]){number, ~number, row});
        TC_ASSERT(status == (row < MOST_ROWS ? TC_DEVICE_OK : TC_DEVICE_WINDOW_FULL));
    }
    cr_assert_eq(tc_device_send(device), TC_DEVICE_OK);
    tc_device_close(device);
    expect_stored(1, MOST_ROWS);
}

Test(limits, the_frames_of_a_call)
{
    static const void *frames[MOST_FRAMES + 1];
    static size_t lens[MOST_FRAMES + 1];
    tc_device *device;
    tc_relay *relay;
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    for (int hour = 0; hour < MOST_FRAMES; hour++) {
        rig_send_hour(device, hour - MOST_FRAMES, 1);
    }
    tc_device_close(device);
    OK(tc_relay_new(owner.client, &relay));
    EXPECT_STATUS(TC_ERR_LIMIT, tc_relay_send(relay, frames, lens, MOST_FRAMES + 1, NULL, NULL));
    cr_assert_not_null(strstr(tc_last_error(), "65536 frames"));
    tc_relay_free(relay);
    expect_stored(MOST_FRAMES, MOST_FRAMES);
}
