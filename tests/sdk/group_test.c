/* Who can read through a group, as its members change. */
#include "client/sdk/session/key_logs.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/people.h"

static person clinic;
static char group[TC_ID_BYTES];

static void set_up(void)
{
    people_start();
    person_new(&server, &clinic);
    eavesdropper_begin(&owner.client->keys, &doctor.client->keys);
    server.faulty.observe = eavesdropper_observe;
    OK(tc_client_create_group(clinic.client, "ward", group));
    OK(tc_client_add_group_member(clinic.client, "ward", id_of(&doctor)));
    OK(write_day(&owner, "heart", 0));
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), -1);
}

static void tear_down(void)
{
    person_free(&clinic);
    people_stop();
}

TestSuite(group, .init = set_up, .fini = tear_down);

Test(group, only_its_members_read_and_a_new_one_reads_the_past)
{
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24);
    cr_assert_eq(count_of(&clinic, shared_name(&owner, "heart")), -1);
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), -1);
    /* The owner has not yet noticed the group's new key. */
    OK(tc_client_remove_group_member(clinic.client, "ward", id_of(&doctor)));
    OK(tc_client_add_group_member(clinic.client, "ward", id_of(&other)));
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), 24);
    EXPECT_STATUS(TC_ERR_DENIED, tc_client_add_group_member(other.client, "ward", id_of(&doctor)));
}

Test(group, a_removed_member_is_refused_and_opens_nothing_that_is_written_afterwards)
{
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    OK(tc_client_add_group_member(clinic.client, "ward", id_of(&other)));
    tc_stream *leaver = open_stream(&doctor, shared_name(&owner, "heart")),
              *stayer = open_stream(&other, shared_name(&owner, "heart"));
    size_t before = eavesdropper_all()->count;
    cr_assert_eq(count_open(0), before);
    OK(tc_client_remove_group_member(clinic.client, "ward", id_of(&doctor)));
    EXPECT_STATUS(TC_ERR_NOT_FOUND, ask_stat(leaver, "v", TC_STAT_COUNT, ALL_TIME, &(double){0}));
    restart(&owner);
    OK(write_day(&owner, "heart", 1));
    cr_assert_eq(count_open(before), 0);
    cr_assert_eq(stat_of(stayer, "v", TC_STAT_COUNT, ALL_TIME), 48, "an open handle follows");
    tc_stream_close(leaver);
    tc_stream_close(stayer);
}

Test(group, a_server_cannot_take_back_a_removal_that_an_owner_has_seen)
{
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    tc_session *past;
    OK(server.node.backend.open_session(&server.node.backend, &other.client->keys.public_key,
                                        &past));
    OK(tc_client_remove_group_member(clinic.client, "ward", id_of(&doctor)));
    restart(&owner);
    OK(write_day(&owner, "heart", 1));
    server.faulty.key_logs = past;
    restart(&owner);
    size_t before = eavesdropper_all()->count;
    OK(write_day(&owner, "sleep", 0));
    give_all(&owner, "sleep", group, TC_GRANT_RANGE);
    cr_assert_eq(count_open(before), 0);
    server.faulty.key_logs = NULL;
    past->close(past);
}

Test(group, a_members_own_grants_and_the_groups_add_up)
{
    OK(write_day(&owner, "heart", 1));
    OK(write_day(&owner, "heart", 2));
    OK(give(&owner, "heart", group,
            new_grant(TC_GRANT_RANGE, (tc_range){START + DAY, START + 2 * DAY}, NULL)));
    OK(give(&owner, "heart", id_of(&doctor),
            new_grant(TC_GRANT_RANGE, (tc_range){START, START + DAY}, NULL)));
    tc_stream *stream = open_stream(&doctor, shared_name(&owner, "heart"));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, (tc_range){START + HOUR, START + 47 * HOUR}),
                 600 - 1 - 24);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(stream, "v", TC_STAT_SUM,
                                          (tc_range){START, START + 3 * DAY}, &(double){0}));
    tc_stream_close(stream);
}

Test(group, adding_a_member_again_after_their_rotation_shuts_their_thief_out)
{
    person thief;
    person_elsewhere(&server, &doctor, &thief);
    eavesdropper_begin(&owner.client->keys, &thief.client->keys);
    cr_assert_eq(count_of(&thief, shared_name(&owner, "heart")), -1);
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    size_t before = eavesdropper_all()->count;
    cr_assert_eq(count_open(0), before);
    pin(&doctor);
    rotate(&doctor);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24);
    OK(tc_client_add_group_member(clinic.client, "ward", id_of(&doctor)));
    restart(&owner);
    OK(write_day(&owner, "heart", 1));
    cr_assert_eq(count_open(before), 0);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 48);
    person_free(&thief);
}

Test(group, cannot_write_nor_be_a_member_nor_take_a_name_twice)
{
    char second[TC_ID_BYTES];
    EXPECT_STATUS(TC_ERR_INVALID,
                  give(&owner, "heart", group, new_grant(TC_GRANT_WRITE, ALL_TIME, NULL)));
    EXPECT_STATUS(TC_ERR_EXISTS, tc_client_create_group(clinic.client, "ward", second));
    OK(tc_client_create_group(clinic.client, "clinic", second));
    EXPECT_STATUS(TC_ERR_INVALID, tc_client_add_group_member(clinic.client, "clinic", group));
    EXPECT_STATUS(TC_ERR_INVALID,
                  tc_client_remove_group_member(clinic.client, "clinic", id_of(&doctor)));
    EXPECT_STATUS(TC_ERR_INVALID,
                  tc_client_add_group_member(clinic.client, id_of(&owner), id_of(&doctor)));
}

Test(group, one_that_is_declined_shows_nothing)
{
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    OK(tc_client_set_declined(doctor.client, id_of(&clinic), true));
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), -1);
}

/* The next log of the administrator's, as a thief of that home or the administrator could sign it.
 */
static tc_status send_altered(size_t name_bytes, bool has_bad_key)
{
    tc_public_key id;
    tc_held_log held = {0};
    tc_key_secrets secrets = {0};
    tc_buf log = {0};
    const tc_keys *keys = &clinic.client->keys;
    OK(tc_public_id_parse(tc_bytes_text(group), &id));
    OK(tc_key_logs_read(clinic.client, &id, &held));
    OK(tc_key_secrets_unbox(&held.log, &held.log.administrator_box, keys, &secrets));
    memset(tc_buf_extend(&secrets.name, name_bytes), 'x', name_bytes);
    OK(tc_key_secrets_add(&secrets, NULL));
    tc_current_key member = {doctor.client->keys.public_key, 0, doctor.client->keys.public_key};
    OK(tc_key_secrets_sign(
        &(tc_key_entry){&held.log, &secrets, 0, &member, 1, &(tc_key_log){.id = keys->public_key}},
        keys, &log));
    if (has_bad_key) {
        tc_key_log read;
        OK(tc_key_log_read(tc_buf_view(&log), &read));
        memset((void *)tc_key_log_newest(&read), 0, sizeof(tc_public_key));
        log.len -= TC_SIGNATURE_BYTES;
        OK(tc_keys_sign(keys, TC_LABEL_KEY_ENTRY, &log));
    }
    tc_status status = tc_key_logs_send(clinic.client, tc_buf_view(&log));
    tc_key_secrets_free(&secrets);
    tc_buf_free(&held.bytes);
    tc_buf_free(&log);
    return status;
}

Test(group, a_key_that_nobody_can_box_to_is_refused)
{
    give_all(&owner, "heart", group, TC_GRANT_RANGE);
    EXPECT_STATUS(TC_ERR_INVALID, send_altered(1, true));
    restart(&owner);
    OK(write_day(&owner, "heart", 1));
}

Test(group, a_padded_log_does_not_stop_a_rotation)
{
    pin(&clinic);
    OK(send_altered(TC_MAX_KEY_LOG_BYTES - 700, false));
    rotate(&clinic);
    OK(tc_client_remove_group_member(clinic.client, group, id_of(&doctor)));
}
