/* What a rotation keeps, and what the holder of an earlier key can no longer do. */
#include "base/folder.h"
#include "client/sdk/dump/dump_file.h"
#include "client/sdk/session/key_logs.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/people.h"
#include "tests/support/collusion.h"

#include <limits.h>
#include <stdio.h>

static person thief;

static void set_up(void)
{
    people_start();
    person_elsewhere(&server, &owner, &thief);
}

static void tear_down(void)
{
    person_free(&thief);
    people_stop();
}

TestSuite(rotation, .init = set_up, .fini = tear_down);

static void share_heart(void)
{
    OK(write_day(&owner, "heart", 0));
    give_all(&owner, "heart", id_of(&doctor), TC_GRANT_RANGE);
    pin(&owner);
}

static void add_rule(const person *who, const char *pattern, const person *reader)
{
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_client_add_grant_rule(who->client, pattern, id_of(reader), grant));
    tc_grant_free(grant);
}

static void write_table(const person *who, int64_t day)
{
    static const char *const names[] = {"t,n=0", "t,n=1", "t,n=2", "t,n=3",
                                        "t,n=4", "t,n=5", "t,n=6", "t,n=7"};
    tc_stream *streams[TC_COUNT(names)];
    OK(create_streams(who, names, TC_COUNT(names), true, streams));
    cr_assert(tc_stream_is_in_table(streams[0]));
    OK(write_ramp(streams[0], (ramp){"v", START + day * DAY, HOUR, 24, 1}, false));
    tc_streams_close(streams, TC_COUNT(names));
}

Test(rotation, keeps_the_id_streams_tables_and_grants_in_both_directions)
{
    uint8_t sealed[1 + TC_SEALED_OVERHEAD], plain = 7;
    share_heart();
    add_rule(&owner, "t*", &doctor);
    write_table(&owner, 0);
    OK(write_day(&doctor, "notes", 0));
    give_all(&doctor, "notes", id_of(&owner), TC_GRANT_WRITE);
    OK(tc_client_seal(owner.client, "test", &plain, 1, sealed));
    for (int64_t day = 1; day <= 2; day++) {
        cr_assert_eq(rotate(&owner), 0);
        restart(&owner);
        cr_assert_str_eq(id_of(&owner), id_of(&thief));
        OK(write_day(&owner, "heart", day));
        write_table(&owner, day);
        /* First with the key that the doctor knew, and then with the one that it has noticed. */
        OK(write_day(&owner, shared_name(&doctor, "notes"), 3 * day));
        restart(&doctor);
        OK(write_day(&doctor, "notes", 3 * day + 1));
        OK(write_day(&owner, shared_name(&doctor, "notes"), 3 * day + 2));
        cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24 * (day + 1));
        cr_assert_eq(count_of(&doctor, shared_name(&owner, "t,n=0")), 24 * (day + 1));
        cr_assert_eq(count_of(&doctor, "notes"), 24 * (3 * day + 1));
    }
    plain = 0;
    OK(tc_client_unseal(owner.client, "test", sealed, sizeof sealed, &plain));
    cr_assert_eq(plain, 7);
    OK(tc_client_seal(owner.client, "test", &plain, 1, sealed));
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_client_unseal(thief.client, "test", sealed, sizeof sealed, &plain));
}

Test(rotation, the_server_refuses_each_earlier_key)
{
    person second;
    tc_stream *held;
    share_heart();
    OK(tc_stream_open(thief.client, "heart", &held));
    rotate(&owner);
    person_elsewhere(&server, &owner, &second);
    cr_assert_eq(count_of(&second, "heart"), 24);
    rotate(&owner);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(held, "v", TC_STAT_COUNT, ALL_TIME, &(double){0}));
    EXPECT_STATUS(TC_ERR_DENIED,
                  write_ramp(held, (ramp){"v", START + 9 * DAY, HOUR, 1, 200}, false));
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&thief, "new", 0));
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&second, "heart", 1));
    EXPECT_STATUS(TC_ERR_EXISTS, tc_client_pin_recovery_key(thief.client, recovery_key_of(&thief)));
    tc_stream_close(held);
    person_free(&second);
}

Test(rotation, a_thief_opens_nothing_that_is_written_afterwards)
{
    eavesdropper_begin(&owner.client->keys, &thief.client->keys);
    server.faulty.observe = eavesdropper_observe;
    share_heart();
    size_t before = eavesdropper_all()->count;
    cr_assert_eq(count_open(0), before);
    rotate(&owner);
    OK(write_day(&owner, "heart", 1));
    cr_assert_eq(count_open(before), 0);

    /* Nor does the stolen seed yield the new generation from its nonce, which is public. */
    const tc_definition *newest = eavesdropper_all()->items[before].state->definition;
    tc_keyring guessed = {0};
    OK(tc_keyring_derive(&thief.client->keys, &newest->stream, newest->config.nonces, (tc_bytes){0},
                         &guessed));
    cr_assert(TC_SAME(guessed.generations[0].secret, newest->keyring.generations[0].secret));
    cr_assert_not(TC_SAME(guessed.generations[1].secret, newest->keyring.generations[1].secret));
    tc_keyring_free(&guessed);
}

Test(rotation, the_thief_of_a_reader_opens_nothing_that_an_owner_writes_after_seeing_it)
{
    eavesdropper_begin(&doctor.client->keys, &thief.client->keys);
    server.faulty.observe = eavesdropper_observe;
    OK(write_day(&doctor, "notes", 0));
    give_all(&doctor, "notes", id_of(&owner), TC_GRANT_RANGE);
    size_t before = eavesdropper_all()->count;
    cr_assert_eq(count_open(0), before);
    pin(&owner);
    rotate(&owner);
    restart(&doctor);
    OK(write_day(&doctor, "notes", 1));
    OK(write_day(&doctor, "later", 0));
    give_all(&doctor, "later", id_of(&owner), TC_GRANT_RANGE);
    cr_assert_eq(count_open(before), 0);
    cr_assert_eq(count_of(&owner, shared_name(&doctor, "notes")), 48);
    cr_assert_eq(count_of(&owner, shared_name(&doctor, "later")), 24);
}

static void act_as_thief(const char *group)
{
    give_all(&thief, "heart", id_of(&other), TC_GRANT_WRITE);
    add_rule(&thief, "*", &other);
    OK(tc_client_add_group_member(thief.client, group, id_of(&other)));
}

static void expect_thief_undone(int64_t round)
{
    char name[TC_TEXT_BYTES];
    snprintf(name, sizeof name, "later%d", (int)round);
    OK(write_day(&owner, name, 0));
    cr_assert_eq(count_of(&other, shared_name(&owner, name)), -1);
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), -1);
    cr_assert_eq(count_of(&other, shared_name(&doctor, "notes")), -1);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24);
    cr_assert_eq(count_of(&owner, shared_name(&doctor, "notes")), 24);
}

static void share_with_a_group(char group[TC_ID_BYTES])
{
    OK(tc_client_create_group(owner.client, "family", group));
    OK(tc_client_add_group_member(owner.client, "family", id_of(&owner)));
    OK(write_day(&doctor, "notes", 0));
    give_all(&doctor, "notes", group, TC_GRANT_RANGE);
}

static int commits_left;

static tc_status fail_before(faulty *self)
{
    (void)self;
    return commits_left-- > 0 ? TC_OK : TC_FAIL(TC_ERR_NO_SPACE, "cut off");
}

static tc_status fail_after(faulty *self, tc_outcome *outcomes, size_t count)
{
    (void)outcomes, (void)count;
    return fail_before(self);
}

/* In between, the home looks at its streams, and so sees the thief's grants. */
Test(rotation, drops_what_a_thief_made_wherever_it_is_interrupted)
{
    char group[TC_ID_BYTES];
    share_heart();
    share_with_a_group(group);
    server.faulty.before_commit = fail_before;
    server.faulty.after_commit = fail_after;
    int step = 0;
    for (tc_status status = TC_ERR_NO_SPACE; status != TC_OK; step++) {
        commits_left = INT_MAX;
        person_free(&thief);
        person_elsewhere(&server, &owner, &thief);
        act_as_thief(group);
        commits_left = step;
        size_t unseen = 0;
        status = try_rotate(&owner, &owner, false, &unseen);
        commits_left = INT_MAX;
        restart(&owner);
        if (unseen > 0) {
            cr_assert_eq(unseen, 3);
            cr_assert_eq(count_of(&owner, "heart"), 24);
            cr_assert_eq(count_of(&owner, shared_name(&doctor, "notes")), 24);
        }
        if (status != TC_OK) {
            rotate(&owner);
        }
        expect_thief_undone(step);
    }
    cr_assert_geq(step, 8);
}

Test(rotation, until_it_is_finished_no_own_stream_changes)
{
    tc_rotation *rotation;
    share_heart();
    add_rule(&thief, "*", &other);
    owner.client->old_key_grace_ms = 0;
    OK(tc_rotation_begin(owner.identity, owner.client, recovery_key_of(&owner), NULL, &rotation));
    tc_rotation_free(rotation);
    restart(&owner);
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&owner, "heart", 1));
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&owner, "new", 0));
    cr_assert_eq(tc_last_cause(), TC_CAUSE_ROTATION_UNFINISHED);
}

Test(rotation, an_empty_home_needs_only_the_recovery_key)
{
    person anew;
    size_t unseen;
    share_heart();
    OK(tc_client_set_contact(owner.client, "doctor", id_of(&doctor)));
    OK(tc_client_back_up_contacts(owner.client));
    rotate(&owner);
    OK(write_day(&owner, "heart", 1));
    scratch_directory(anew.home);
    OK(tc_identity_create_from_recovery_key(anew.home, recovery_key_of(&owner), &anew.identity));
    OK(tc_client_open(anew.identity, server.address, &anew.client));
    OK(try_rotate(&anew, &owner, true, &unseen));
    cr_assert_eq(unseen, 2);
    OK(write_day(&anew, "heart", 2));
    cr_assert_eq(count_of(&anew, "heart"), 72);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 72);
    give_all(&anew, "heart", "doctor", TC_GRANT_WRITE);
    EXPECT_STATUS(TC_ERR_EXISTS, tc_identity_restore(owner.identity, anew.home));
    person_free(&anew);
}

/* A thief could leave a grant as it was, but for the key that it is boxed to. */
Test(rotation, a_readers_key_that_a_thief_has_named_is_not_used)
{
    share_heart();
    tc_stream *stream = open_stream(&thief, "heart");
    tc_state *state = tc_stream_state(stream);
    tc_draft draft;
    tc_stream_config config;
    OK(tc_stream_config_copy(&state->definition->config, &config));
    config.grants.items[0].key_number = 9;
    config.grants.items[0].key = other.client->keys.public_key;
    OK(tc_draft_begin(&thief.client->keys, state, &draft));
    OK(tc_draft_define(&draft, "heart", &config));
    OK(tc_drafts_finish(&(tc_draft *){&draft}, 1));
    OK(commit_checked(&server, &thief.client->keys.public_key, draft.commit));
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), -1);
    cr_assert_eq(count_of(&owner, "heart"), 24, "so the owner's home has seen that key");
    rotate(&owner);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24);
    tc_stream_config_free(&config);
    tc_draft_free(&draft);
    tc_state_release(state);
    tc_stream_close(stream);
}

/* Gives the thief the keys of a log that they have pinned and rotated by themselves. */
static void forge_log(void)
{
    tc_keys recovery_key, *keys = &thief.client->keys;
    tc_key_secrets secrets = {0};
    tc_key_log pinned;
    tc_buf pin_bytes = {0}, log = {0};
    tc_stream_id place = tc_key_log_place(&keys->public_key);
    tc_keys_from_seed(&(tc_secret){{5}}, &recovery_key);
    OK(tc_key_secrets_add(&secrets, &keys->seed));
    OK(tc_key_secrets_add(&secrets, &keys->seed)); /* so that its tokens still pass */
    OK(tc_key_secrets_pin(keys, false, &recovery_key.public_key, &pin_bytes, &pinned));
    OK(tc_key_secrets_sign(&(tc_key_entry){&pinned, &secrets, .oldest = 1}, &recovery_key, &log));
    EXPECT_STATUS(TC_ERR_CONFLICT, tc_key_logs_send(thief.client, tc_buf_view(&log)));
    OK(tc_key_directory_offer(keys->directory, &place, tc_buf_view(&log), &(bool){false}));
    keys->later_seeds[0] = keys->seed;
    keys->key_number = 1;
    tc_key_secrets_free(&secrets);
    tc_buf_free(&pin_bytes);
    tc_buf_free(&log);
}

Test(rotation, a_thief_cannot_sign_with_a_log_of_their_own)
{
    share_heart();
    forge_log();
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&thief, "new", 0));
    cr_assert(strstr(tc_last_error(), "newest key") != NULL);
}

/* Signs a definition again, as if its owner had never rotated. */
static void sign_with_first_key(const tc_definition *definition, tc_buf *out)
{
    tc_definition_envelope envelope = definition->envelope;
    envelope.owner_log = (tc_key_log){0};
    envelope.number++;
    tc_envelope_write_definition(&envelope, out);
    OK(tc_keys_sign(&thief.client->keys, TC_LABEL_DEFINITION, out));
}

Test(rotation, an_earlier_key_cannot_continue_a_rotated_stream)
{
    tc_buf forged = {0};
    tc_definition *opened;
    share_heart();
    rotate(&owner);
    tc_stream *stream = open_stream(&owner, "heart");
    tc_state *state = tc_stream_state(stream);
    sign_with_first_key(state->definition, &forged);
    EXPECT_STATUS(TC_ERR_VERIFY, tc_definition_open(&doctor.client->keys, &stream->id,
                                                    tc_buf_view(&forged), &opened));
    tc_commit commit = {stream->id, state->version, .definition = tc_buf_view(&forged)};
    EXPECT_STATUS(TC_ERR_DENIED, commit_checked(&server, &owner.client->keys.public_key, commit));
    tc_buf_free(&forged);
    tc_state_release(state);
    tc_stream_close(stream);
}

Test(rotation, a_reader_who_has_seen_it_refuses_a_stream_that_a_server_lets_the_thief_make)
{
    share_heart();
    OK(server.node.backend.open_session(&server.node.backend, &other.client->keys.public_key,
                                        &server.faulty.past));
    rotate(&owner);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24);

    /* From here on the server hides the rotation from everyone. */
    server.faulty.key_logs = server.faulty.past;
    tc_frontend_stop(server.frontend);
    OK(tc_frontend_start(server.address, &server.faulty.interface, &server.frontend));
    OK(write_day(&thief, "pulse", 0));
    give_all(&thief, "pulse", id_of(&doctor), TC_GRANT_RANGE);
    give_all(&thief, "pulse", id_of(&other), TC_GRANT_RANGE);
    restart(&doctor);
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(doctor.client, shared_name(&owner, "pulse"),
                                                &(tc_stream *){NULL}));
    cr_assert_eq(count_of(&other, shared_name(&owner, "pulse")), 24,
                 "who has not seen it cannot tell");
    server.faulty.key_logs = NULL;
}

Test(rotation, a_recovery_brings_it_back_after_a_restore)
{
    backup before_pin;
    OK(write_day(&owner, "heart", 0));
    give_all(&owner, "heart", id_of(&doctor), TC_GRANT_RANGE);
    backup_take(&server, &before_pin);
    pin(&owner);
    rotate(&owner);
    backup_restore(&before_pin, &server);
    give_all(&thief, "heart", id_of(&other), TC_GRANT_RANGE);
    restart(&owner);
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&owner, "heart", 1));
    OK(tc_client_recover(owner.client, NULL, NULL, NULL));
    OK(write_day(&owner, "heart", 1));
    EXPECT_STATUS(TC_ERR_DENIED, write_day(&thief, "heart", 2));
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 48);
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), -1);
}

Test(rotation, an_attested_stream_passes_its_audit_with_both_keys)
{
    tc_audit *audit;
    share_heart();
    tc_stream *stream = open_stream(&owner, "heart");
    OK(tc_stream_set_attestation(stream, TC_ATTESTATION_ED25519, &(uint64_t){0}));
    tc_stream_close(stream);
    rotate(&owner);
    OK(write_day(&owner, "heart", 1));
    stream = open_stream(&doctor, shared_name(&owner, "heart"));
    OK(tc_stream_audit(stream, TC_TIME_MIN, TC_TIME_MAX, &audit));
    cr_assert_eq(tc_audit_windows(audit), 48);
    tc_audit_free(audit);
    tc_stream_close(stream);
}

/* Writes the last part of a dump again, without rules, under that person's newest key. */
static void replace_end(const person *who, const char *path)
{
    tc_dump_file read, written;
    tc_dump_kind kind = TC_DUMP_START;
    uint64_t end_at = 0;
    OK(tc_dump_file_open(owner.client, path, false, &read));
    while (kind != TC_DUMP_END) {
        end_at = read.at;
        OK(tc_dump_file_read(&read, &kind, &(tc_cursor){0}));
    }
    OK(tc_dump_file_open(who->client, path, true, &written));
    OK(tc_dump_file_cut(&written, end_at));
    tc_dump_file_begin(&written, TC_DUMP_END);
    OK(tc_dump_file_write(&written));
    tc_dump_file_close(&written);
    tc_dump_file_close(&read);
}

static void note_old_dump(void *is_warned, bool is_warning, const char *text)
{
    *(bool *)is_warned |= is_warning && strstr(text, "from before a rotation") != NULL;
}

Test(rotation, a_thief_can_change_no_later_dump_and_an_earlier_one_gets_a_warning)
{
    tc_path earlier = tc_path_in(owner.home, "earlier"), later = tc_path_in(owner.home, "later");
    tc_transfer *transfer;
    bool is_warned = false;
    share_heart();
    OK(tc_transfer_new(owner.client, &transfer));
    OK(tc_transfer_dump(transfer, "*", earlier.text));
    rotate(&owner);
    OK(tc_transfer_dump(transfer, "*", later.text));
    tc_transfer_set_observers(transfer, NULL, note_old_dump, &is_warned);
    replace_end(&owner, later.text);
    OK(tc_transfer_load(transfer, later.text));
    replace_end(&thief, later.text);
    EXPECT_STATUS(TC_ERR_INVALID, tc_transfer_load(transfer, later.text));
    cr_expect_not(is_warned);
    OK(tc_transfer_load(transfer, earlier.text));
    cr_expect(is_warned);
    tc_transfer_free(transfer);
}
