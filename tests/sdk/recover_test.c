/* Recovering after the server is restored from a backup. secrecy_test.c has what keys open. */
#include "base/file.h"
#include "client/sdk/home/definition_store.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>

static person guest;
static backup copy;
static tc_stream *stream;
static tc_buf report, shared_name;
static tc_recovery last_outcome;

static void set_up(void)
{
    start_fixture();
    person_new(&server, &guest);
    OK(tc_client_set_contact(owner.client, "guest", tc_identity_id(guest.identity)));
    tc_buf_printf(&shared_name, "%s/s", tc_identity_id(owner.identity));
    stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"a", START, HOUR, 48, 1}, true));
}

static void tear_down(void)
{
    tc_stream_close(stream);
    tc_buf_free(&report);
    tc_buf_free(&shared_name);
    person_free(&guest);
    stop_fixture();
}

TestSuite(recover, .init = set_up, .fini = tear_down);

static void give(tc_grant_kind kind, tc_range times, const char *resolution)
{
    tc_grant *grant = new_grant(kind, times, resolution);
    OK(tc_stream_grant(stream, tc_identity_id(guest.identity), grant));
    tc_grant_free(grant);
}

static void revoke_guest(void)
{
    OK(tc_stream_revoke(stream, tc_identity_id(guest.identity)));
}

static void keep_report(void *context, const char *name, tc_recovery outcome, const char *text)
{
    (void)context;
    last_outcome = outcome;
    tc_buf_printf(&report, "%s: %s", name, text);
}

static void expect_recovery(const person *who, const char *name, tc_recovery outcome)
{
    report.len = 0;
    OK(tc_client_recover(who->client, name, keep_report, NULL));
    cr_assert_eq(last_outcome, outcome, "%s", tc_buf_text(&report));
}

static void expect_said(const char *text)
{
    cr_assert_not_null(strstr(tc_buf_text(&report), text), "%s", tc_buf_text(&report));
}

static tc_status try_open(const person *who, const char *name)
{
    tc_stream *opened;
    tc_status status = tc_stream_open(who->client, name, &opened);
    tc_stream_close(opened);
    return status;
}

static tc_status guest_opens(void)
{
    return try_open(&guest, tc_buf_text(&shared_name));
}

static void reopen(void)
{
    tc_stream_close(stream);
    stream = open_stream(&owner, "s");
}

static void lose_a_revocation(tc_grant_kind kind)
{
    give(kind, ALL_TIME, NULL);
    backup_take(&server, &copy);
    revoke_guest();
    backup_restore(&copy, &server);
}

static const char *definition_store_path(tc_buf *path)
{
    tc_buf_printf(path, "%s/definitions/", owner.home);
    for (size_t i = 0; i < sizeof stream->id; i++) {
        tc_buf_printf(path, "%02x", ((const uint8_t *)&stream->id)[i]);
    }
    return tc_buf_text(path);
}

Test(recover, a_lost_generation_is_replaced_by_one_with_other_keys)
{
    lose_a_revocation(TC_GRANT_RANGE);
    tc_secret lost = stream->state->definition->keyring.generations[1].secret;
    EXPECT_STATUS(TC_ERR_VERIFY, try_open(&owner, "s"));
    OK(guest_opens());
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    expect_said("Revoked again: guest");
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());

    /* An old handle has the same version number on the lost history, and must not write. */
    EXPECT_STATUS(TC_ERR_VERIFY, write_ramp(stream, (ramp){"a", START + 3 * DAY, 1, 1, 1}, false));
    reopen();
    cr_assert_eq(tc_definition_generation(stream->state->definition), 1);
    cr_assert(!TC_SAME(lost, stream->state->definition->keyring.generations[1].secret));
    cr_assert_eq(stat_of(stream, "a", TC_STAT_COUNT, ALL_TIME), 48);
    int64_t commits = server.faulty.commits;
    expect_recovery(&owner, NULL, TC_RECOVERY_UNCHANGED);
    cr_assert_eq(server.faulty.commits, commits);
}

static tc_status fail_before(faulty *self)
{
    (void)self;
    return TC_FAIL(TC_ERR_NO_SPACE, "the disk is full");
}

static tc_status fail_after(faulty *self, tc_outcome *outcomes, size_t count)
{
    (void)outcomes;
    (void)count;
    return fail_before(self);
}

Test(recover, an_interrupted_one_accepts_nothing_and_can_be_repeated)
{
    lose_a_revocation(TC_GRANT_RANGE);
    for (int stored = 0; stored < 2; stored++) {
        server.faulty.before_commit = stored ? NULL : fail_before;
        server.faulty.after_commit = stored ? fail_after : NULL;
        EXPECT_STATUS(TC_ERR_NO_SPACE, tc_client_recover(owner.client, "s", NULL, NULL));
        EXPECT_STATUS(stored ? TC_ERR_NOT_FOUND : TC_OK, guest_opens());
        EXPECT_STATUS(TC_ERR_VERIFY, try_open(&owner, "s"));
    }
    server.faulty.after_commit = NULL;
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    OK(try_open(&owner, "s"));
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
}

Test(recover, a_crash_between_the_definition_store_and_the_anchor_keeps_the_grants_in_force)
{
    give(TC_GRANT_RANGE, ALL_TIME, NULL);
    backup_take(&server, &copy);
    OK(tc_stream_set_retention(stream, "30d", NULL));
    backup_restore(&copy, &server);
    tc_anchor old = tc_state_anchor(stream->state);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    OK(tc_anchor_store_replace(owner.client->anchors, &stream->id, true, &old));
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    OK(guest_opens());
}

Test(recover, a_revocation_outlives_an_anchor_that_a_power_cut_lost)
{
    give(TC_GRANT_RANGE, ALL_TIME, NULL);
    tc_anchor old = tc_state_anchor(stream->state);
    lose_a_revocation(TC_GRANT_RANGE);
    OK(tc_anchor_store_replace(owner.client->anchors, &stream->id, true, &old));
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
}

Test(recover, a_reader_who_was_granted_again_gets_no_more_than_the_latest_grants)
{
    tc_range first = {START, START + DAY}, second = {START + DAY, START + 2 * DAY};
    give(TC_GRANT_RANGE, first, NULL);
    give(TC_GRANT_RANGE, second, NULL);
    backup_take(&server, &copy);
    revoke_guest();
    give(TC_GRANT_RANGE, first, NULL);
    give(TC_GRANT_RESOLUTION, second, "6h");
    backup_restore(&copy, &server);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    expect_said("Revoked again: guest: every point of every column, from 2021-01-02");
    expect_said("Lost; grant it again if you still mean to: guest: a resolution of 6h");
    tc_stream *shared = open_stream(&guest, tc_buf_text(&shared_name));
    cr_assert_eq(stat_of(shared, "a", TC_STAT_COUNT, first), 24);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(shared, "a", TC_STAT_COUNT, second, &(double){0}));
    tc_stream_close(shared);
}

Test(recover, a_view_with_the_same_number_on_another_history_is_not_the_same_grant)
{
    backup later;
    backup_take(&server, &copy);
    give(TC_GRANT_RESOLUTION, ALL_TIME, "6h");
    backup_take(&server, &later);
    revoke_guest();
    backup_restore(&copy, &server);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    reopen();
    give(TC_GRANT_RESOLUTION, ALL_TIME, "1w");
    backup_restore(&later, &server);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    expect_said("does not know it to be in force: guest");
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
}

Test(recover, a_home_reapplies_a_revocation_that_it_only_saw)
{
    person other;
    person_elsewhere(&server, &owner, &other);
    give(TC_GRANT_RANGE, ALL_TIME, NULL);
    backup_take(&server, &copy);
    revoke_guest();
    expect_recovery(&other, "s", TC_RECOVERY_UNSEEN);
    OK(try_open(&other, "s"));
    backup_restore(&copy, &server);
    expect_recovery(&other, NULL, TC_RECOVERY_REKEYED);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
    expect_recovery(&owner, NULL, TC_RECOVERY_REKEYED);
    OK(try_open(&other, "s"));
    person_free(&other);
}

Test(recover, a_namesake_made_after_the_restore_is_never_deleted)
{
    person other;
    person_elsewhere(&server, &owner, &other);
    backup_take(&server, &copy);
    tc_stream *doomed = open_stream(&other, "s");
    OK(tc_stream_delete(doomed));
    tc_stream_close(doomed);
    tc_stream_close(create_stream(&other, "s", "1h", "UTC"));
    OK(try_open(&owner, "s"));
    backup_restore(&copy, &server);

    expect_recovery(&other, "s", TC_RECOVERY_DELETED);
    tc_stream *fresh = create_stream(&other, "s", "1h", "UTC");
    OK(write_ramp(fresh, (ramp){"a", START, HOUR, 5, 1}, true));
    tc_stream_close(fresh);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    reopen();
    cr_assert_eq(stat_of(stream, "a", TC_STAT_COUNT, ALL_TIME), 5);
    person_free(&other);
}

Test(recover, a_home_that_saw_only_the_tombstone_revokes_everyone)
{
    person other;
    person_elsewhere(&server, &owner, &other);
    give(TC_GRANT_RANGE, ALL_TIME, NULL);
    backup_take(&server, &copy);
    OK(tc_stream_delete(stream));
    EXPECT_STATUS(TC_ERR_NOT_FOUND, try_open(&other, "s"));
    backup_restore(&copy, &server);
    expect_recovery(&other, "s", TC_RECOVERY_REKEYED);
    expect_said("It is kept, and shared with nobody");
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
    expect_recovery(&owner, "s", TC_RECOVERY_DELETED);
    person_free(&other);
}

Test(recover, a_stream_that_was_gone_keeps_its_revocations_for_a_later_backup)
{
    backup empty;
    scratch_directory(empty.directory);
    give(TC_GRANT_RANGE, ALL_TIME, NULL);
    backup_take(&server, &copy);
    revoke_guest();
    backup_restore(&empty, &server);
    expect_recovery(&owner, NULL, TC_RECOVERY_GONE);
    expect_said("s: Versions 1 to");
    EXPECT_STATUS(TC_ERR_NOT_FOUND, try_open(&owner, "s"));
    backup_restore(&copy, &server);
    EXPECT_STATUS(TC_ERR_VERIFY, try_open(&owner, "s"));
    expect_recovery(&owner, NULL, TC_RECOVERY_REKEYED);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
}

Test(recover, an_altered_head_is_not_accepted)
{
    lose_a_revocation(TC_GRANT_RANGE);
    server.faulty.item = LIE_ANY_ITEM;
    server.faulty.item_kind = TC_ITEM_HEAD;
    server.faulty.lie = LIE_FLIP;
    EXPECT_STATUS(TC_ERR_VERIFY, tc_client_recover(owner.client, "s", keep_report, NULL));
    cr_assert_eq(last_outcome, TC_RECOVERY_FAILED);
    server.faulty.lie = LIE_NONE;
    EXPECT_STATUS(TC_ERR_VERIFY, try_open(&owner, "s"));
}

Test(recover, a_damaged_definition_store_is_refused_and_without_one_everyone_is_revoked)
{
    tc_buf path = {0}, contents = {0};
    lose_a_revocation(TC_GRANT_RANGE);
    OK(tc_file_read(definition_store_path(&path), 1 << 20, &contents));
    for (size_t at = 0; at < contents.len; at += contents.len / 8) {
        contents.data[at] ^= 1;
        OK(tc_file_write(tc_buf_text(&path), tc_buf_view(&contents), true));
        EXPECT_STATUS(TC_ERR_IO, tc_client_recover(owner.client, "s", NULL, NULL));
        contents.data[at] ^= 1;
    }
    cr_assert_eq(remove(tc_buf_text(&path)), 0);
    expect_recovery(&owner, "s", TC_RECOVERY_REKEYED);
    expect_said("does not know it to be in force: guest");
    EXPECT_STATUS(TC_ERR_NOT_FOUND, guest_opens());
    tc_buf_free(&path);
    tc_buf_free(&contents);
}

Test(recover, a_stream_that_was_never_shared_costs_no_file)
{
    tc_definition_store_entry entry;
    OK(tc_stream_set_retention(stream, "30d", NULL));
    OK(tc_definition_store_read(owner.home, &stream->id, &entry));
    cr_assert_eq(entry.number, 0);
    tc_definition_store_entry_free(&entry);
}
