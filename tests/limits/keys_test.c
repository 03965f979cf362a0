/* The limits of key logs. The commands would take hours to reach them: each rotation waits for the
 * servers, and each new member has the group's key boxed again for all the others. */
#include <stdio.h>
#include <sys/resource.h>

#include "client/sdk/owner/groups.h"
#include "client/sdk/session/key_logs.h"
#include "tests/sdk/fixture.h"

enum {
    MOST_ROTATIONS = 255,
    MOST_MEMBERS = 4096,
    MOST_GROUP_KEYS = 4096,
    PEAK_MIB = 512 /* of the clients and the server together */
};

static person member;
static char recovery_key[SCRATCH_PATH_BYTES + 16];
static int64_t days_written;

static const char *id_of(const person *who)
{
    return tc_identity_id(who->identity);
}

/* Each day is one point. */
static tc_status write_day(void)
{
    tc_stream *stream = open_stream(&owner, "s");
    tc_status status = write_ramp(stream, (ramp){"v", START + days_written * DAY, 1, 1, 1}, true);
    days_written += status == TC_OK;
    tc_stream_close(stream);
    return status;
}

static void start(void)
{
    const rlim_t cap = (rlim_t)4 << 30;
    cr_assert_eq(setrlimit(RLIMIT_DATA, &(struct rlimit){cap, cap}), 0);
    start_fixture();
    person_new(&server, &member);
    snprintf(recovery_key, sizeof recovery_key, "%s/recovery", owner.home);
    OK(tc_client_pin_recovery_key(owner.client, recovery_key));
    tc_stream_close(create_stream(&owner, "s", "1h", "UTC"));
    OK(write_day());
}

static void stop(void)
{
    person_free(&member);
    stop_fixture();
}

static void expect_within_bound(const char *what)
{
    struct rusage usage;
    cr_assert_eq(getrusage(RUSAGE_SELF, &usage), 0);
    fprintf(stderr, "%s, MiB: %ld\n", what, usage.ru_maxrss >> 10);
    cr_assert_leq(usage.ru_maxrss >> 10, PEAK_MIB);
}

static void expect_refused(tc_status status, const char *words)
{
    cr_assert_eq(status, TC_ERR_LIMIT);
    cr_assert_not_null(strstr(tc_last_error(), words), "%s", tc_last_error());
}

static void grant_to(const char *id)
{
    tc_stream *stream = open_stream(&owner, "s");
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_stream_grant(stream, id, grant));
    tc_grant_free(grant);
    tc_stream_close(stream);
}

/* As a new process, which has no key log that is still fresh. */
static void expect_every_day(const person *who)
{
    char name[TC_ID_BYTES + sizeof "/s"];
    person fresh;
    snprintf(name, sizeof name, "%s/s", id_of(&owner));
    person_twin(&server, who, &fresh);
    tc_stream *stream = open_stream(&fresh, name);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), days_written);
    tc_stream_close(stream);
    person_free(&fresh);
}

/* ---- Rotations ---- */

static tc_status rotate(bool finishes)
{
    tc_rotation *rotation;
    owner.client->old_key_grace_ms = 0; /* the one frontend knows at once */
    TC_TRY(tc_rotation_begin(owner.identity, owner.client, recovery_key, NULL, &rotation));
    tc_status status = finishes ? tc_rotation_finish(rotation) : TC_OK;
    tc_rotation_free(rotation);
    return status;
}

TestSuite(limits, .init = start, .fini = stop);

Test(limits, the_rotations_of_a_person)
{
    grant_to(id_of(&member));
    for (int i = 0; i < MOST_ROTATIONS; i++) {
        OK(rotate(true));
        OK(write_day());
    }
    expect_refused(rotate(true), "255 times");
    OK(write_day());
    expect_every_day(&owner);
    expect_every_day(&member);
    expect_within_bound("255 rotations");
}

/* Until it is finished the owner's streams refuse changes, and there is no further key to take. */
Test(limits, the_last_rotation_can_be_finished_after_an_interruption)
{
    for (int i = 0; i < MOST_ROTATIONS; i++) {
        OK(rotate(i < MOST_ROTATIONS - 1));
    }
    cr_expect_eq(rotate(true), TC_OK, "another try: %s", tc_last_error());
    cr_expect_eq(write_day(), TC_OK, "a write: %s", tc_last_error());
    expect_every_day(&owner);
    expect_within_bound("an interrupted rotation");
}

/* ---- Groups ---- */

static tc_public_key new_stranger(char id[TC_ID_BYTES])
{
    tc_secret seed;
    tc_keys keys;
    tc_random(&seed, sizeof seed);
    tc_keys_from_seed(&seed, &keys);
    tc_public_id_format(&keys.public_key, id);
    return keys.public_key;
}

/* Returns the number of the group's newest key before the change. */
static uint32_t set_members(const char *group, const tc_public_keys *members, bool needs_key)
{
    tc_public_key id;
    tc_held_log held = {0};
    OK(tc_contacts_resolve(owner.client, tc_bytes_text(group), &id));
    OK(tc_key_logs_read(owner.client, &id, &held));
    OK(tc_group_write(owner.client, &held.log, members, needs_key));
    tc_buf_free(&held.bytes);
    return held.log.key_number;
}

static void count_member(void *count, const char *name, const char *id)
{
    (void)name;
    (void)id;
    ++*(size_t *)count;
}

/* Both limits at once make the longest log. Creating the group gives it the first key. */
Test(limits, the_members_and_the_keys_of_a_group)
{
    char group[TC_ID_BYTES], stranger[TC_ID_BYTES], newcomer[TC_ID_BYTES];
    tc_public_keys members = {0};
    OK(tc_client_create_group(owner.client, "ward", group));
    grant_to(group);
    for (uint32_t key = 1; key < MOST_GROUP_KEYS - 1; key++) {
        cr_assert_eq(set_members(group, &members, true), key);
    }
    while (members.count < MOST_MEMBERS) {
        OK(TC_PUSH(&members, new_stranger(stranger)));
    }
    set_members(group, &members, false);
    TC_VEC_FREE(&members);
    OK(tc_client_remove_group_member(owner.client, group, stranger));
    OK(tc_client_add_group_member(owner.client, group, id_of(&member)));

    new_stranger(newcomer);
    expect_refused(tc_client_add_group_member(owner.client, group, newcomer), "4096 members");
    expect_refused(tc_client_remove_group_member(owner.client, group, id_of(&member)), "4096 keys");
    size_t count = 0;
    OK(tc_client_each_group_member(owner.client, group, count_member, &count));
    cr_assert_eq(count, MOST_MEMBERS);
    OK(write_day());
    expect_every_day(&member);

    /* A group that has used up its keys still gets one when its administrator rotates. */
    OK(rotate(true));
    OK(write_day());
    expect_every_day(&member);
    expect_within_bound("4096 members and keys");
}
