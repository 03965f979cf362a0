/* What a reader's keys open, with the server's checks out of the way. Each test also shows that the
 * same attempts succeed on what was granted. */
#include "tests/sdk/backup.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/fixture.h"

static person reader;
static tc_stream *stream;
static tc_aggregate opened[TC_GROUP_COLUMNS];

static void set_up(void)
{
    start_fixture();
    person_new(&server, &reader);
    eavesdropper_begin(&owner.client->keys, &reader.client->keys);
    server.faulty.observe = eavesdropper_observe;
}

static void tear_down(void)
{
    tc_stream_close(stream);
    eavesdropper_end();
    person_free(&reader);
    stop_fixture();
}

TestSuite(secrecy, .init = set_up, .fini = tear_down);

static void write_days(int64_t first, int64_t count, int64_t value, bool finish)
{
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    OK(append_ramp(writer, stream, (ramp){"a", START + first * DAY, HOUR, count * 24, value}));
    OK(append_ramp(writer, stream, (ramp){"b", START + first * DAY, HOUR, count * 24, -value}));
    OK(finish ? tc_writer_finish(writer, 0) : tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

static void create(const char *epoch)
{
    tc_stream_options *options;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_window(options, "6h"));
    OK(epoch != NULL ? tc_stream_options_set_epoch(options, epoch) : TC_OK);
    OK(tc_stream_create(owner.client, "s", options, &stream));
    tc_stream_options_free(options);
    write_days(0, 70, 1, true);
}

/* Returns whether it warned. */
static bool give(tc_grant_kind kind, tc_range times, const char *resolution, const char *column)
{
    tc_grant *grant = new_grant(kind, times, resolution);
    OK(column != NULL ? tc_grant_add_column(grant, column) : TC_OK);
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    bool warned = tc_grant_warnings(grant)[0] != '\0';
    tc_grant_free(grant);
    return warned;
}

static tc_stream *open_shared(void)
{
    tc_buf name = {0};
    tc_buf_printf(&name, "%s/s", tc_identity_id(owner.identity));
    tc_stream *shared = open_stream(&reader, tc_buf_text(&name));
    tc_buf_free(&name);
    return shared;
}

enum {
    ANY_SERIES = -1
};

/* Exactly those ciphertexts open that lie wholly in `times`, in that series, and before the item
 * with this number. Returns how many do. */
static size_t expect_open(tc_range times, int64_t series, size_t before_item)
{
    size_t count = 0;
    TC_EACH (item, eavesdropper_all()) {
        const tc_record *record = &item->record;
        tc_range own = tc_grid_times(tc_state_grid(item->state, record->track.series),
                                     (tc_range){record->window, record->window + 1});
        bool granted = own.from >= times.from && own.to <= times.to &&
                       (size_t)(item - eavesdropper_all()->items) < before_item &&
                       (series == ANY_SERIES || series == record->track.series);
        if (eavesdropper_unseals(item, opened) != granted ||
            (!item->is_segment && eavesdropper_decrypts(item) != granted)) {
            cr_assert_fail("window %d of series %d %s", (int)record->window,
                           (int)record->track.series, granted ? "stays shut" : "opens");
        }
        count += granted;
    }
    return count;
}

Test(secrecy, a_range_opens_nothing_before_or_after_it_in_any_version)
{
    create(NULL);
    tc_range week = {START + 10 * DAY + 6 * HOUR, START + 17 * DAY + 6 * HOUR};
    give(TC_GRANT_RANGE, week, NULL, NULL);
    cr_assert_eq(expect_open(week, ANY_SERIES, SIZE_MAX), 28 + 6);
    write_days(9, 10, 500, true);
    write_days(70, 1, 1, false);
    cr_assert_eq(expect_open(week, ANY_SERIES, SIZE_MAX), 2 * (28 + 6));
}

Test(secrecy, a_resolution_opens_nothing_finer_and_no_other_column_or_statistic)
{
    create(NULL);
    tc_range days = {START + 5 * DAY, START + 40 * DAY};
    give(TC_GRANT_RESOLUTION, days, "1d", "b");
    uint32_t view = tc_state_series_count(stream->state) - 1;
    write_days(70, 1, 1, false);
    cr_assert_eq(expect_open(days, view, SIZE_MAX), 35);

    /* A count, two limbs of a sum and two tags; and a summary of one byte that says nothing. */
    TC_EACH (item, eavesdropper_all()) {
        if (item->record.track.series == view && eavesdropper_unseals(item, opened)) {
            cr_assert(item->record.digest.len == 5 * TC_FIELD_BYTES &&
                      item->record.summary.len == 1 + 16);
            cr_assert(item->record.chunk.len == 0 && !opened[0].present && !opened[1].present);
        }
    }
    tc_stream *shared = open_shared();
    tc_range day = {days.from, days.from + DAY};
    cr_assert_eq(stat_of(shared, "b", TC_STAT_MEAN, day), 5 * 24 + 10.5);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(shared, "a", TC_STAT_MEAN, day, &(double){0}));
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(shared, "b", TC_STAT_MAX, day, &(double){0}));
    tc_stream_close(shared);
}

static void expect_nothing_opens_after_revoking(tc_grant_kind kind, const char *resolution)
{
    create(NULL);
    give(kind, ALL_TIME, resolution, NULL);
    int64_t series =
        resolution != NULL ? (int64_t)tc_state_series_count(stream->state) - 1 : ANY_SERIES;
    write_days(70, 1, 1, false);
    OK(tc_stream_revoke(stream, tc_identity_id(reader.identity)));
    size_t before = eavesdropper_all()->count;

    /* The open window goes on, an old one is corrected, and new ones come. */
    OK(write_ramp(stream, (ramp){"a", START + 71 * DAY - MINUTE, 1, 1, 7}, false));
    write_days(20, 1, 900, false);
    write_days(71, 25, 1, true);
    cr_assert_gt(eavesdropper_all()->count, before + 100);
    cr_assert_geq(expect_open(ALL_TIME, series, before), 70);
}

Test(secrecy, a_revoked_reader_opens_nothing_written_afterwards)
{
    expect_nothing_opens_after_revoking(TC_GRANT_RANGE, NULL);
}

Test(secrecy, a_revoked_resolution_opens_nothing_written_afterwards)
{
    expect_nothing_opens_after_revoking(TC_GRANT_RESOLUTION, "1d");
}

Test(secrecy, a_revoked_writer_opens_nothing_written_afterwards)
{
    expect_nothing_opens_after_revoking(TC_GRANT_WRITE, NULL);
}

/* The reader is revoked after the backup, and may also be granted only after it. The generation
 * and the view that the server loses have numbers that are then used again. */
static void expect_nothing_opens_after_recovering(tc_grant_kind kind, const char *resolution,
                                                  bool granted_before)
{
    backup copy;
    create(NULL);
    int64_t series =
        resolution != NULL ? (int64_t)tc_state_series_count(stream->state) : ANY_SERIES;
    if (granted_before) {
        give(kind, ALL_TIME, resolution, NULL);
    }
    write_days(70, 1, 1, false);
    uint64_t version = stream->state->version;
    backup_take(&server, &copy);
    for (int twice = 0; twice < 2; twice++) {
        give(kind, ALL_TIME, resolution, NULL);
        OK(tc_stream_revoke(stream, tc_identity_id(reader.identity)));
    }
    backup_restore(&copy, &server);
    eavesdropper_rewind(version);
    size_t before = eavesdropper_all()->count;

    tc_stream_close(stream);
    OK(tc_client_recover(owner.client, "s", NULL, NULL));
    stream = open_stream(&owner, "s");
    cr_assert_eq(tc_definition_generation(stream->state->definition), 1);
    OK(tc_stream_add_regression(stream, NULL, 0));
    OK(write_ramp(stream, (ramp){"a", START + 71 * DAY - MINUTE, 1, 1, 7}, false));
    write_days(20, 1, 900, false);
    write_days(71, 25, 1, true);
    cr_assert_gt(eavesdropper_all()->count, before + 100);
    cr_assert_geq(expect_open(ALL_TIME, series, before), 70);
}

Test(secrecy, a_reader_revoked_after_a_backup_opens_nothing_written_after_the_recovery)
{
    expect_nothing_opens_after_recovering(TC_GRANT_RANGE, NULL, true);
}

Test(secrecy, a_writer_revoked_after_a_backup_opens_nothing_written_after_the_recovery)
{
    expect_nothing_opens_after_recovering(TC_GRANT_WRITE, NULL, true);
}

Test(secrecy, the_keys_of_a_lost_view_open_nothing_in_the_view_that_takes_its_number)
{
    expect_nothing_opens_after_recovering(TC_GRANT_RESOLUTION, "1d", false);
}

static void expect_gap(const char *epoch, tc_range gap, bool leaks)
{
    create(epoch);
    cr_assert(!give(TC_GRANT_RANGE, (tc_range){START, gap.from}, NULL, NULL));
    cr_assert_eq(give(TC_GRANT_RANGE, (tc_range){gap.to, START + 70 * DAY}, NULL, NULL), leaks);
    const uint32_t series[] = {TC_BASE_SERIES, TC_DAY_VIEW};
    for (size_t i = 0; i < TC_COUNT(series); i++) {
        cr_assert_eq(eavesdropper_decrypts_total(
                         series[i], tc_grid_touched(tc_state_grid(stream->state, series[i]), gap)),
                     leaks);
    }
    tc_stream *shared = open_shared();
    cr_assert_eq(stat_of(shared, "a", TC_STAT_COUNT, (tc_range){START + HOUR, gap.from}),
                 (double)(gap.from - START) / HOUR - 1);
    cr_assert_eq(stat_of(stream, "a", TC_STAT_SUM, ALL_TIME), 1680 * 1681 / 2.0);
    tc_stream_close(shared);
}

Test(secrecy, without_epochs_two_ranges_reveal_the_total_between_and_warn)
{
    expect_gap(NULL, (tc_range){START + 31 * DAY, START + 35 * DAY}, true);
}

Test(secrecy, inside_one_epoch_they_still_do)
{
    expect_gap("1mo", (tc_range){START + 32 * DAY, START + 35 * DAY}, true);
}

Test(secrecy, no_total_opens_from_an_epoch_border)
{
    expect_gap("1mo", (tc_range){START + 31 * DAY, START + 35 * DAY}, false);
}

Test(secrecy, no_total_opens_up_to_an_epoch_border)
{
    expect_gap("1mo", (tc_range){START + 27 * DAY, START + 31 * DAY}, false);
}

Test(secrecy, no_total_opens_across_an_epoch_border)
{
    expect_gap("1mo", (tc_range){START + 29 * DAY, START + 34 * DAY}, false);
}

Test(secrecy, a_bucket_that_contains_an_epoch_border_has_borders_at_both_ends)
{
    create("1mo");

    tc_grid grid = tc_grid_near((tc_period){TC_UNIT_DAYS, 3}, tc_stream_zone(stream), START);
    tc_range gap = tc_grid_times(
        &grid, tc_grid_touched(&grid, (tc_range){START + 31 * DAY, START + 32 * DAY}));
    cr_assert_lt(gap.from, START + 31 * DAY);
    give(TC_GRANT_RESOLUTION, (tc_range){TC_TIME_MIN, gap.from}, "3d", NULL);
    cr_assert(!give(TC_GRANT_RESOLUTION, (tc_range){gap.to, TC_TIME_MAX}, "3d", NULL));
    uint32_t view = tc_state_series_count(stream->state) - 1;
    int64_t bucket = tc_grid_cell(tc_state_grid(stream->state, view), START + 31 * DAY);
    cr_assert(!eavesdropper_decrypts_total(view, (tc_range){bucket, bucket + 1}));
    cr_assert(eavesdropper_decrypts_total(view, (tc_range){bucket - 1, bucket}));
}

Test(secrecy, a_grant_holds_at_most_two_log_n_nodes_for_each_series_and_generation)
{
    create(NULL);
    uint64_t seed = 7;
    for (int i = 0; i < 25; i++) {
        int64_t windows = 2 + random_below(&seed, INT64_C(1) << random_below(&seed, 17));
        int64_t from_ns = START - random_below(&seed, windows) * 6 * HOUR;
        give(TC_GRANT_RANGE, (tc_range){from_ns, from_ns + windows * 6 * HOUR}, NULL, NULL);
        const tc_keyring *keys = eavesdropper_newest_keys();
        cr_assert(keys->granted_count > 0 && !keys->has_secrets);
        for (const tc_granted_keys *span = keys->granted;
             span < keys->granted + keys->granted_count; span++) {
            cr_assert(span == keys->granted || span[-1].series != span->series ||
                      span[-1].generation != span->generation);
            cr_assert_leq((double)span->node_count, 2 * log2((double)windows));
        }
        OK(tc_stream_revoke(stream, tc_identity_id(reader.identity)));
    }
}

Test(secrecy, a_reader_who_polls_a_lagging_writer_sees_one_version_of_each_bucket)
{
    stream = create_stream(&owner, "s", "1d", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    OK(append_ramp(writer, stream, (ramp){"a", START, 1, 1, 1}));
    OK(tc_writer_flush(writer, 0));
    give(TC_GRANT_RESOLUTION, ALL_TIME, "1h", NULL);
    uint32_t view = tc_state_series_count(stream->state) - 1;
    tc_stream *shared = open_shared();
    for (int64_t step = 1; step < 150; step++) {
        OK(append_ramp(writer, stream, (ramp){"a", START + step * 20 * MINUTE, 1, 1, 1}));
        OK(tc_writer_flush(writer, 0));
        int64_t hour_ns = START + step / 3 * HOUR;
        EXPECT_STATUS(
            TC_ERR_INCOMPLETE,
            ask_stat(shared, "a", TC_STAT_SUM, (tc_range){hour_ns, hour_ns + HOUR}, &(double){0}));
        cr_assert_eq(stat_of(shared, "a", TC_STAT_COUNT, (tc_range){START - HOUR, hour_ns}),
                     (double)(step - step % 3));
    }
    size_t versions = 0;
    TC_EACH (item, eavesdropper_all()) {
        versions += item->record.track.series == view;
    }
    cr_assert_eq(versions, 49);
    tc_stream_close(shared);
    tc_writer_free(writer);
}
