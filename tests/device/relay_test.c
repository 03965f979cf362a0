/* Frames on their way to the server, through a relay without keys. */
#include "client/core/stream/frame.h"
#include "client/sdk/write/upkeep.h"
#include "tests/device/rig.h"
#include "tests/sdk/fixture.h"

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
    tc_stream_close(shared);
}

static tc_status plan_nothing(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)change, (void)state, (void)asks;
    *idle = false;
    return TC_OK;
}

static tc_status sign_again(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)change, (void)source;
    draft->changed = true;
    return TC_OK;
}

Test(relay, cannot_vouch_for_a_tail)
{
    double value;
    begin(TC_ATTESTATION_NONE, 1);
    OK(write_ramp(stream, (ramp){"a", START, 1, 1, 7}, false));
    rig_send_hour(device, 1, 5);
    cr_expect_str_eq(RELAY(&relay, 0), "h");
    cr_expect_str_eq(RELAY(&owner, 0), "s");
    cr_expect_eq(total(), 12);

    static const tc_change_type type = {plan_nothing, sign_again, tc_change_settle_once, true};
    tc_stream *shared = shared_with(&relay);
    tc_change change;
    tc_change_init(&change, &type, shared, true);
    OK(tc_change_run(&change));
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(stream, "a", TC_STAT_SUM, ALL_TIME, &value));
    tc_stream_close(shared);
}

/* Renames the columns with what a reader has, and signs as someone who is no writer. */
static tc_status swap_names(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)change, (void)source;
    tc_keyring *keys = &draft->next->definition->keyring;
    keys->generations[0].label_key = stream->state->definition->keyring.generations[0].label_key;
    for (size_t i = RIG_COLUMNS, column; i-- > 0;) {
        TC_TRY(tc_draft_column(draft, rig_columns[i], &column));
    }
    return TC_OK;
}

Test(relay, cannot_rename_columns_with_a_readers_help)
{
    static const tc_change_type type = {plan_nothing, swap_names, tc_change_settle_once, true};
    double value;
    begin(TC_ATTESTATION_NONE, 1);
    rig_send_hour(device, 0, 5);
    cr_assert_str_eq(RELAY(&relay, 0), "s");
    tc_stream *shared = shared_with(&relay);
    tc_change change;
    tc_change_init(&change, &type, shared, true);
    OK(tc_change_run(&change));
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(stream, "a", TC_STAT_SUM, ALL_TIME, &value));
    cr_expect_not_null(strstr(tc_last_error(), "column names"));
    tc_stream_close(shared);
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
    cr_expect_eq(tc_state_runs(stream->state, TC_BASE_SERIES)->items[1].generation, 1);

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
    OK(tc_stream_revoke(stream, tc_identity_id(relay.identity)));
    rig_grant(stream, &relay, TC_GRANT_RELAY);
    cr_expect_str_eq(RELAY(&relay, 0, 1), "rh");
    cr_expect_str_eq(rig_relay(&owner, (size_t[]){1}, 1, true), "s");
    OK(audit(&(uint64_t){0}));
}
