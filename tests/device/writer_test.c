/* The device writer against the SDK's, and under power cuts. */
#include "client/core/stream/frame.h"
#include "client/device/image.h"
#include "tests/device/rig.h"
#include "tests/sdk/fixture.h"

static void tear_down(void)
{
    rig_free();
    stop_fixture();
}

TestSuite(device, .init = start_fixture, .fini = tear_down);

static int32_t draw_number(uint64_t *seed, int64_t style, int32_t last)
{
    switch (style) {
    case 0:
        return (int32_t)(uint32_t)tc_splitmix(seed);
    case 1:
        return random_below(seed, 2) ? INT32_MIN : INT32_MAX;
    case 2:
        return last / 2;
    default:
        return last % 100000 + (int32_t)random_below(seed, 41) - 20;
    }
}

static void add_to_both(tc_device *device, tc_column **columns, int64_t time_ns,
                        const int32_t *numbers)
{
    cr_assert_eq(tc_device_add(device, time_ns, numbers), TC_DEVICE_OK);
    OK(tc_column_append_int(columns[0], time_ns, numbers[0]));
    OK(tc_column_append(columns[1], time_ns, numbers[1] / 1e2));
    OK(tc_column_append(columns[2], time_ns, numbers[2] / 1e9));
}

static void expect_same_statistics(tc_stream *a, tc_stream *b, const char *every)
{
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_add_stream(query, a));
    OK(tc_query_add_stream(query, b));
    OK(tc_query_set_every(query, every));
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        OK(tc_query_add_stat(query, stat));
    }
    OK(tc_query_run(query, &result));
    size_t half = tc_result_row_count(result) / 2;
    cr_assert_geq(half, RIG_COLUMNS);
    for (size_t row = 0; row < half; row++) {
        for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
            char texts[2][TC_TEXT_BYTES];
            tc_result_text(result, row, stat, texts[0]);
            tc_result_text(result, row + half, stat, texts[1]);
            cr_assert_str_eq(texts[0], texts[1], "%s in row %zu: %s, %s", tc_stat_name(stat), row,
                             texts[0], texts[1]);
        }
    }
    tc_result_free(result);
    tc_query_free(query);
}

Test(device, gives_every_statistic_that_the_sdk_gives_for_the_same_points)
{
    uint64_t seed = 1;
    tc_stream *stream = rig_stream(&owner, "device", TC_ATTESTATION_NONE),
              *twin = rig_stream(&owner, "sdk", TC_ATTESTATION_NONE);
    tc_device *device;
    tc_writer *writer;
    tc_column *columns[RIG_COLUMNS];
    rig_provision(stream, 1);
    cr_assert_eq(rig_start(3, &device), TC_DEVICE_OK);
    OK(tc_writer_new(owner.client, &writer));
    for (size_t i = 0; i < RIG_COLUMNS; i++) {
        OK(tc_writer_column(writer, twin, rig_columns[i], &columns[i]));
    }
    int32_t numbers[RIG_COLUMNS] = {0};
    /* Across 1970, with gaps, and with full windows of the least compressible rows. */
    for (int64_t hour = -30; hour < 30; hour += 1 + (random_below(&seed, 5) == 0)) {
        int64_t rows = hour % 4 == 0 ? RIG_ROWS : 1 + random_below(&seed, 20),
                style = random_below(&seed, 4);
        for (int64_t row = 0, step = HOUR / rows; row < rows; row++) {
            for (size_t i = 0; i < RIG_COLUMNS; i++) {
                numbers[i] = draw_number(&seed, style, numbers[i]);
            }
            add_to_both(device, columns,
                        hour * HOUR + row * step + (hour % 3 ? random_below(&seed, step) : 0),
                        numbers);
        }
        for (bool more = hour % 5 == 0; more;) {
            cr_assert_eq(tc_device_prepare(device, hour * HOUR, &more), TC_DEVICE_OK);
        }
    }
    cr_assert_eq(tc_device_send(device), TC_DEVICE_OK);
    OK(tc_writer_finish(writer, 0));
    cr_assert_eq(strspn(rig_relay(&owner, NULL, 0, false), "s"), rig_frames.count);
    for (int published = 0; published < 2; published++) {
        expect_same_statistics(stream, twin, "1h");
        expect_same_statistics(stream, twin, "1d");
        expect_same_statistics(stream, twin, "17m");
        OK(tc_stream_publish(stream));
    }
    tc_writer_free(writer);
    tc_stream_close(stream);
    tc_stream_close(twin);
}

Test(device, refuses_what_would_be_wrong)
{
    static const int32_t row[RIG_COLUMNS] = {1, 2, 3};
    tc_stream *stream = rig_stream(&owner, "s", TC_ATTESTATION_NONE);
    tc_device *device;
    uint8_t small[4096];
    rig_provision(stream, 1);
    cr_expect_eq(tc_device_open(small, sizeof small, RIG_COLUMNS, RIG_ROWS, &device),
                 TC_DEVICE_NO_MEMORY);
    cr_expect_eq(tc_device_open(small, sizeof small, 2, 1, &device), TC_DEVICE_OTHER_COLUMNS);
    for (rig_entropy = ENTROPY_NONE; rig_entropy <= ENTROPY_STUCK; rig_entropy++) {
        cr_expect_eq(rig_start(1, &device), TC_DEVICE_NO_ENTROPY);
        cr_expect_null(device);
    }
    rig_entropy = ENTROPY_GOOD;
    flash_fail_at(1, 1);
    cr_expect_eq(rig_start(1, &device), TC_DEVICE_FLASH_FAILED);

    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    for (int i = 0; i <= RIG_ROWS; i++) {
        cr_assert_eq(tc_device_add(device, START + i, row),
                     i < RIG_ROWS ? TC_DEVICE_OK : TC_DEVICE_WINDOW_FULL);
    }
    cr_expect_eq(tc_device_add(device, START + RIG_ROWS - 1, row), TC_DEVICE_BAD_TIME);
    cr_expect_eq(tc_device_add(device, TC_TIME_MAX, row), TC_DEVICE_BAD_TIME);
    cr_expect_eq(tc_device_send(device), TC_DEVICE_OK);
    cr_expect_eq(tc_device_add(device, START + MINUTE, row), TC_DEVICE_BAD_TIME);
    cr_expect_eq(tc_device_add(device, TC_TIME_MIN, row), TC_DEVICE_BAD_TIME);
    cr_expect_str_eq(rig_relay(&owner, NULL, 0, false), "s");
    cr_expect_eq(stat_of(stream, "a", TC_STAT_COUNT, ALL_TIME), RIG_ROWS);

    tc_buf image = {0};
    tc_buf_put(&image, flash_contents());
    for (size_t at = 0; at < sizeof(tc_image_settings); at++) {
        image.data[at] ^= 2;
        flash_load(tc_buf_view(&image));
        cr_assert_eq(rig_start(1, &device), at == offsetof(tc_image_settings, format)
                                                ? TC_DEVICE_NEW_FORMAT
                                                : TC_DEVICE_NO_IMAGE);
        image.data[at] ^= 2;
    }
    /* Nor does a right check make settings usable that provisioning would not write. */
    tc_image_settings made, odd[7];
    memcpy(&made, image.data, sizeof made);
    for (size_t i = 0; i < TC_COUNT(odd); i++) {
        odd[i] = made;
    }
    odd[0].stream.decimals[1] = 19;
    odd[1].stream.batch = 0;
    odd[2].stream.batch = 65;
    odd[3].stream.scheme = 3;
    odd[4].stream.columns = 17;
    tc_store_u64(odd[5].stream.window_ns, 0);
    tc_store_u64(odd[6].stream.window_ns, UINT64_MAX);
    for (size_t i = 0; i < TC_COUNT(odd); i++) {
        odd[i].check = tc_image_check(&odd[i]);
        memcpy(image.data, &odd[i], sizeof made);
        flash_load(tc_buf_view(&image));
        cr_assert_eq(rig_start(1, &device), TC_DEVICE_NO_IMAGE, "case %zu", i);
    }
    tc_buf_free(&image);
    tc_stream_close(stream);
}

/* Returns whether the power stayed on. */
static bool start_and_send(void)
{
    tc_device *device;
    if (setjmp(flash_power_cut) != 0) {
        return false;
    }
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    rig_send_hour(device, 0, 1);
    return true;
}

/* The worst case: the clock and the generator both start the same each time. */
Test(device, no_power_cut_repeats_a_salt_even_if_the_generator_repeats)
{
    const size_t starts = 2 * TC_PORT_SECTOR_BYTES / TC_PORT_UNIT_BYTES + 50;
    tc_stream *stream = rig_stream(&owner, "s", TC_ATTESTATION_NONE);
    uint64_t cuts = 0;
    rig_provision(stream, 1);
    rig_entropy = ENTROPY_REPEATS;
    for (size_t start = 0; start < starts; start++) {
        /* Each start is cut at each of its flash writes, before it is let through. */
        for (uint64_t nth = 1; flash_cut_at(nth, cuts), !start_and_send(); nth++) {
            cuts++;
        }
    }
    flash_cut_at(0, 0);
    tc_map salts = {0};
    TC_EACH (bytes, &rig_frames) {
        tc_frame frame;
        size_t number;
        OK(tc_frame_read(tc_buf_view(bytes), &frame));
        OK(tc_map_add(&salts, TC_BYTES_OF(frame.run.salt), &number));
    }
    cr_expect_geq(cuts, starts);
    cr_expect_geq(flash_count().erases, 2);
    cr_expect_eq(salts.keys.count, starts);
    tc_map_free(&salts);
    tc_stream_close(stream);
}
