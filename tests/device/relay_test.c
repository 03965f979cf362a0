/* Frames on their way to the server, through a relay without keys. */
#include "client/core/stream/frame.h"

#include "tests/device/rig.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

#define RELAY(who, ...)                                                                            \
    rig_relay(who, (size_t[]){__VA_ARGS__}, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), false)

static person relay;
static tc_stream *stream;
static tc_device *device;

static void begin(tc_attestation scheme, uint32_t batch)
{
    stream = rig_stream(&owner, "s", scheme);
    rig_provision(stream, batch);
    rig_grant(stream, &relay, TC_GRANT_RELAY);
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
}

static void set_up(void)
{
    start_fixture();
    person_new(&server, &relay);
}

static void tear_down(void)
{
    tc_stream_close(stream);
    rig_free();
    person_free(&relay);
    stop_fixture();
}

TestSuite(relay, .init = set_up, .fini = tear_down);

static double total(void)
{
    return stat_of(stream, "a", TC_STAT_SUM, ALL_TIME);
}

/* To someone new. Takes the grant. */
static void grant_and_revoke(tc_grant *grant)
{
    person reader;
    person_new(&server, &reader);
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    OK(tc_stream_revoke(stream, tc_identity_id(reader.identity)));
    tc_grant_free(grant);
    person_free(&reader);
}

static tc_stream *shared_with(const person *who)
{
    tc_stream_list *list;
    OK(tc_stream_list_open(who->client, NULL, &list));
    tc_stream *shared = tc_stream_retain(tc_stream_list_get(list, 0));
    tc_stream_list_close(list);
    return shared;
}

Test(relay, lost_repeated_and_reordered_frames_add_up_to_those_that_came)
{
    enum {
        HOURS = 200
    };
    uint64_t seed = 2;
    bool came[HOURS] = {false};
    double sum = 0;
    begin(TC_ATTESTATION_NONE, 1);
    for (int hour = 0; hour < HOURS; hour++) {
        rig_send_hour(device, hour, hour * hour);
    }
    for (int round = 0; round < 12; round++) {
        size_t places[30];
        char expected[TC_COUNT(places) + 1] = "";
        for (size_t i = 0; i < TC_COUNT(places); i++) {
            size_t hour = places[i] = (size_t)random_below(&seed, HOURS);
            expected[i] = came[hour] ? 'r' : 's';
            sum += came[hour] ? 0 : (double)(hour * hour);
            came[hour] = true;
        }
        cr_assert_str_eq(rig_relay(&relay, places, TC_COUNT(places), false), expected);
        cr_assert_eq(total(), sum);
    }
    rig_relay(&relay, NULL, 0, false);
    cr_expect_eq(stat_of(stream, "c", TC_STAT_COUNT, ALL_TIME), HOURS);
    cr_expect_eq(run_count(stream, TC_BASE_SERIES), 1);
}

Test(relay, has_no_key_and_can_neither_read_nor_write_points)
{
    double value;
    begin(TC_ATTESTATION_NONE, 1);
    rig_send_hour(device, 0, 5);
    cr_assert_str_eq(RELAY(&relay, 0), "s");
    tc_stream *shared = shared_with(&relay);
    const tc_keyring *keys = &shared->state->definition->keyring;
    cr_expect_eq(tc_stream_access(shared), TC_ACCESS_RELAY);
    cr_expect_arr_eq(keys->generations, &(tc_generation_keys){0}, sizeof(tc_generation_keys));
    cr_expect(!keys->has_secrets && keys->granted_count == 0 &&
              tc_stream_column_count(shared) == 0);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(shared, "a", TC_STAT_SUM, ALL_TIME, &value));
    EXPECT_STATUS(TC_ERR_DENIED, write_ramp(shared, (ramp){"a", START, 1, 1, 0}, true));
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_delete_range(shared, START, START + DAY));

    /* With the link key it can commit a changed frame, which is then caught. */
    rig_send_hour(device, 1, 5);
    tc_buf *bytes = &rig_frames.items[1];
    tc_frame frame;
    OK(tc_frame_read(tc_buf_view(bytes), &frame));
    bytes->data[frame.record.digest.data - bytes->data + 16] ^= 1;
    tc_block mac = tc_frame_link_mac(&keys->link_key, frame.content);
    memcpy(bytes->data + frame.content.len, &mac, sizeof mac);
    cr_expect_str_eq(RELAY(&owner, 1), "i");
    cr_expect_str_eq(RELAY(&relay, 1), "s");
    EXPECT_STATUS(TC_ERR_VERIFY,
                  ask_stat(stream, "a", TC_STAT_SUM, (tc_range){START, START + 2 * HOUR}, &value));
    OK(tc_stream_repair(stream, NULL, NULL));
    cr_expect_eq(total(), 5);
    tc_stream_close(shared);
}

Test(relay, leaves_a_stream_with_a_tail_to_writers)
{
    begin(TC_ATTESTATION_NONE, 1);
    OK(write_ramp(stream, (ramp){"a", START, 1, 1, 7}, false));
    rig_send_hour(device, 1, 5);
    cr_expect_str_eq(RELAY(&relay, 0), "h");
    cr_expect_str_eq(RELAY(&owner, 0), "s");
    cr_expect_eq(total(), 12);
}

Test(relay, cannot_bring_back_what_was_deleted)
{
    begin(TC_ATTESTATION_NONE, 1);
    for (int hour = 0; hour < 3; hour++) {
        rig_send_hour(device, hour, 1 << hour);
    }
    cr_assert_str_eq(RELAY(&relay, 0, 1), "ss");
    OK(tc_stream_delete_range(stream, START, START + HOUR));
    cr_expect_str_eq(RELAY(&relay, 0, 2), "hs");
    cr_expect_eq(total(), 6);
}

Test(relay, a_log_of_many_pages_is_read_and_then_taken_over_by_a_writer)
{
    enum {
        FRAMES = 3 * TC_RELAY_PAGE_ENTRIES + 5
    };
    begin(TC_ATTESTATION_NONE, 1);
    for (size_t i = 0; i < FRAMES; i++) {
        rig_send_hour(device, 2 * (int64_t)i, 1);
        cr_assert_str_eq(RELAY(&relay, i), "s");
        cr_assert(i % 20 != 0 || total() == (double)i + 1);
    }
    cr_assert_eq(total(), FRAMES);
    cr_assert_eq(stream->state->relay_log.count, FRAMES);
    OK(tc_stream_publish(stream));
    cr_assert(stream->state->written == NULL && !stream->state->trees[0]->has_untagged);
    cr_assert_eq(total(), FRAMES);
}

/* Each version of a day shows its reader the frame that made the difference. */
Test(relay, late_frames_change_a_shared_bucket_once_until_the_owner_asks)
{
    const tc_range day = {START, START + DAY};
    person reader;
    person_new(&server, &reader);
    begin(TC_ATTESTATION_NONE, 1);
    tc_grant *grant = new_grant(TC_GRANT_RESOLUTION, ALL_TIME, "1d");
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    tc_grant_free(grant);
    tc_stream *daily = shared_with(&reader);
    const int64_t hours[] = {0, 1, 2, 3, 30};
    for (size_t i = 0; i < TC_COUNT(hours); i++) {
        rig_send_hour(device, hours[i], 1 << i);
    }
    cr_assert_str_eq(RELAY(&relay, 0, 4), "ss");
    OK(tc_stream_publish(stream));
    cr_assert_eq(stat_of(daily, "a", TC_STAT_SUM, day), 1);
    cr_assert_str_eq(RELAY(&relay, 1), "s");
    OK(tc_stream_publish(stream));
    cr_assert_eq(stat_of(daily, "a", TC_STAT_SUM, day), 3);
    for (size_t late = 2; late <= 3; late++) {
        double value;
        cr_assert_str_eq(RELAY(&relay, late), "s");
        OK(tc_stream_publish(stream));
        cr_assert(ask_stat(daily, "a", TC_STAT_SUM, day, &value) != TC_OK || isnan(value));
        cr_assert_eq(tc_stream_held_buckets(stream), 1);
    }
    cr_assert_eq(stat_of(stream, "a", TC_STAT_SUM, day), 15);
    OK(tc_stream_publish_held(stream));
    cr_assert_eq(stat_of(daily, "a", TC_STAT_SUM, day), 15);
    tc_stream_close(daily);
    person_free(&reader);
}

Test(relay, stores_no_frame_that_is_cut_or_altered)
{
    begin(TC_ATTESTATION_ED25519, 1);
    rig_send_hour(device, 0, 5);
    for (size_t kind = 0; kind < 2; kind++) {
        tc_buf sound = rig_frames.items[kind];
        for (size_t at = 0; at < sound.len; at++) {
            tc_port_emit(sound.data, at, true);
            sound.data[at] ^= 1;
            tc_port_emit(sound.data, sound.len, true);
            sound.data[at] ^= 1;
        }
    }
    size_t *places, count = rig_frames.count - 2;
    OK(TC_NEW(places, count));
    for (size_t i = 0; i < count; i++) {
        places[i] = i + 2;
    }
    cr_expect_eq(strspn(rig_relay(&relay, places, count, false), "hi"), count);
    cr_expect_str_eq(RELAY(&relay, 1, 0), "ss");
    free(places);
}

static tc_status audit(uint64_t *windows)
{
    tc_audit *found;
    TC_TRY(tc_stream_audit(stream, TC_TIME_MIN, TC_TIME_MAX, &found));
    *windows = tc_audit_windows(found);
    tc_audit_free(found);
    return TC_OK;
}

Test(relay, signatures_may_come_early_late_or_never_until_the_key_is_used_up)
{
    uint64_t windows;
    begin(TC_ATTESTATION_LMS, 3);
    for (int hour = 0; hour < 6; hour++) {
        rig_send_hour(device, hour, hour);
        for (bool more = hour > 2; more;) {
            cr_assert_eq(tc_device_prepare(device, START + hour * HOUR, &more), TC_DEVICE_OK);
        }
    }
    cr_expect_str_eq(RELAY(&relay, 3), "s");
    cr_expect_str_eq(RELAY(&relay, 2, 0, 4, 5, 6), "sssss");
    EXPECT_STATUS(TC_ERR_VERIFY, audit(&windows));
    cr_expect_str_eq(RELAY(&relay, 7, 7), "ss");
    OK(audit(&windows));
    cr_expect_eq(windows, 5);

    /* A correction has the owner's signature, which the device's must not replace. */
    OK(write_ramp(stream, (ramp){"a", START, 1, 1, 7}, true));
    cr_expect_str_eq(RELAY(&relay, 3, 1), "ss");
    OK(audit(&windows));

    rig_drop_frames();
    for (int hour = 6; tc_device_signatures_left(device) > 0; hour++) {
        rig_send_hour(device, hour, hour);
    }
    rig_send_hour(device, 1000, 0);
    cr_expect_eq(tc_device_sign(device), TC_DEVICE_NOT_SIGNED);
    cr_expect_eq(strspn(rig_relay(&relay, NULL, 0, false), "s"), 30 * 4 + 1);
    OK(tc_stream_set_attestation(stream, TC_ATTESTATION_LMS, &windows));
    cr_expect_eq(windows, 1);
    OK(audit(&windows));
    cr_expect_eq(windows, 32 * 3 + 1);
}

Test(relay, a_writer_adds_what_a_relay_holds_and_replaces_nothing)
{
    person stranger;
    person_new(&server, &stranger);
    begin(TC_ATTESTATION_NONE, 1);
    rig_send_hour(device, 0, 1);
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    cr_assert_eq(tc_device_add(device, START, (int32_t[]){10, 10, 10}), TC_DEVICE_OK);
    rig_send_hour(device, 0, 100);
    cr_expect_str_eq(RELAY(&stranger, 0), "h");
    cr_expect_str_eq(RELAY(&relay, 0, 1, 0), "shr");
    cr_expect_str_eq(RELAY(&owner, 1, 1, 0), "srr");
    cr_expect_eq(total(), 11);

    /* A revoked reader could open what the old keys seal. */
    rig_grant(stream, &stranger, TC_GRANT_RANGE);
    cr_expect_str_eq(RELAY(&stranger, 0), "h");
    OK(tc_stream_revoke(stream, tc_identity_id(stranger.identity)));
    rig_send_hour(device, 1, 1000);
    cr_expect_str_eq(RELAY(&relay, 2), "h");
    cr_expect_str_eq(RELAY(&owner, 2), "h");
    cr_expect_str_eq(rig_relay(&relay, (size_t[]){2}, 1, true), "h");
    cr_expect_str_eq(rig_relay(&owner, (size_t[]){2}, 1, true), "s");
    cr_expect_eq(total(), 1011);
    cr_expect_eq(tc_state_runs(stream->state, TC_BASE_SERIES)->items[1].generation,
                 tc_definition_generation(stream->state->definition));

    rig_provision(stream, 1);
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    rig_send_hour(device, 2, 10000);
    cr_expect_str_eq(RELAY(&relay, 3), "s");
    cr_expect_eq(total(), 11011);
    person_free(&stranger);
}

Test(relay, holds_signatures_from_before_a_revocation)
{
    begin(TC_ATTESTATION_ED25519, 1);
    rig_send_hour(device, 0, 1);
    cr_expect_str_eq(RELAY(&relay, 0), "s");
    grant_and_revoke(new_grant(TC_GRANT_RANGE, ALL_TIME, NULL));
    cr_expect_str_eq(RELAY(&relay, 0, 1), "rh");
    cr_expect_str_eq(rig_relay(&owner, (size_t[]){1}, 1, true), "s");
    OK(audit(&(uint64_t){0}));
}

Test(relay, only_a_revoked_key_to_future_points_strands_a_device)
{
    person reader;
    person_new(&server, &reader);
    begin(TC_ATTESTATION_NONE, 1);
    rig_grant(stream, &reader, TC_GRANT_RANGE);
    grant_and_revoke(new_grant(TC_GRANT_RANGE, (tc_range){START, START + DAY}, NULL));
    grant_and_revoke(new_grant(TC_GRANT_RESOLUTION, ALL_TIME, "1d"));
    grant_and_revoke(new_grant(TC_GRANT_RELAY, ALL_TIME, NULL));
    rig_send_hour(device, 30, 7);
    cr_expect_str_eq(RELAY(&relay, 0), "s");
    tc_stream *shared = shared_with(&reader);
    cr_expect_eq(stat_of(shared, "a", TC_STAT_SUM, ALL_TIME), 7);
    grant_and_revoke(new_grant(TC_GRANT_RANGE, (tc_range){START, TC_TIME_MAX}, NULL));
    rig_send_hour(device, 31, 70);
    cr_expect_str_eq(RELAY(&relay, 1), "h");
    cr_expect_eq(stat_of(shared, "a", TC_STAT_SUM, ALL_TIME), 7);
    tc_stream_close(shared);
    person_free(&reader);
}

Test(relay, a_device_has_keys_to_nothing_else_and_fills_no_earlier_window)
{
    stream = rig_stream(&owner, "s", TC_ATTESTATION_ED25519);
    OK(write_ramp(stream, (ramp){"a", START + 5 * HOUR, HOUR, 2, 1}, true));
    rig_provision(stream, 1);
    rig_grant(stream, &relay, TC_GRANT_RELAY);
    cr_assert_eq(rig_start(1, &device), TC_DEVICE_OK);
    rig_send_hour(device, 2, 10);
    rig_send_hour(device, 8, 100);
    cr_expect_str_eq(RELAY(&relay, 0, 2), "hs");
    OK(write_ramp(stream, (ramp){"a", START + 2 * DAY, HOUR, 1, 1000}, true));
    cr_expect_eq(total(), 1103);

    const tc_state *state = stream->state;
    const tc_grant_terms *grant = &state->definition->config.grants.items[0];
    cr_expect_not(
        tc_envelope_find_member(&state->definition->envelope, &grant->reader, &(tc_member){0}),
        "its signing key opens no box, and cannot commit");
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        TC_EACH (run, tc_state_runs(state, series)) {
            bool is_frame =
                series == TC_BASE_SERIES &&
                tc_grid_start(tc_state_grid(state, series), run->windows.from) == START + 8 * HOUR;
            cr_expect_eq(run->generation == grant->own_generation, is_frame);
        }
    }
}

Test(relay, a_timed_writer_cannot_drop_frames_from_before_its_time)
{
    person phone;
    person_new(&server, &phone);
    begin(TC_ATTESTATION_NONE, 1);
    tc_grant *grant = new_grant(TC_GRANT_WRITE, (tc_range){START + DAY, TC_TIME_MAX}, NULL);
    OK(tc_stream_grant(stream, tc_identity_id(phone.identity), grant));
    tc_grant_free(grant);
    tc_stream *shared = shared_with(&phone);
    tc_state *before = tc_stream_state(shared);
    rig_send_hour(device, 0, 7);
    rig_send_hour(device, 1, 70);
    cr_expect_str_eq(RELAY(&relay, 0), "s");
    cr_expect_eq(total(), 7);
    cr_expect_str_eq(RELAY(&relay, 1), "s");
    cr_expect_eq(total(), 77);
    EXPECT_STATUS(TC_ERR_DENIED, write_ramp(shared, (ramp){"a", START + DAY, 1, 1, 1}, false));

    tc_draft draft;
    OK(tc_draft_begin(&phone.client->keys, before, &draft));
    rebase_draft(&server, &draft);
    OK(tc_draft_finish(&draft));
    EXPECT_STATUS(TC_ERR_DENIED,
                  commit_checked(&server, &phone.client->keys.public_key, draft.commit));
    OK(commit_unchecked(&server, draft.commit, false));
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(stream, "a", TC_STAT_SUM, ALL_TIME, &(double){0}));
    tc_draft_free(&draft);
    tc_state_release(before);
    tc_stream_close(shared);
    person_free(&phone);
}
