#include "tests/sdk/role_play.h"

#include "client/sdk/cohort/cohort_stream.h"
#include "client/sdk/owner/amend.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/fixture.h"
#include "tests/sdk/insider.h"

#include <stdio.h>

/* Hour h holds the value 2^h, so a sum shows which hours it has. The owner writes the first hours
 * of the first day, and later from the start of the second. A device's frames come after those. */
enum {
    STEPS = 16,
    GRANTED_HOURS = 3,
    FIRST_FRAME = 24 + STEPS + 1,
    FRAME_HOURS = 47 - FIRST_FRAME
};

/* What a home's sums must have. They may also have any hour that is not certain. */
typedef struct {
    person *who;
    char name[128];
    uint64_t certain;
} honest_home;

static struct {
    role played;
    bool with_server;
    uint64_t seed;
    achievements *made;
    person reader, other, guest;
    tc_stream *stream, *cohort_stream;
    honest_home homes[2];
    insider insider;
    uint64_t sent; /* every hour that was ever written or in a frame */
    int64_t next_hour;
    bool was_warned; /* then nothing is promised of the data */
    backup backup;
    uint64_t certain_in_backup;
} play;

static void observe(const tc_commit *commit)
{
    insider_observe(&play.insider, commit);
}

static void note(reach *so_far, int64_t hour)
{
    reach reached =
        (hour < 24) != (play.played == ROLE_TIMED_WRITER) ? REACH_GRANTED : REACH_ANYTHING;
    *so_far = TC_MAX(*so_far, reached);
}

static int64_t window_of(const tc_state *state, int64_t hour)
{
    return tc_grid_cell(tc_state_grid(state, TC_BASE_SERIES), START + hour * HOUR);
}

/* ---- The honest ---- */

/* A new handle caches nothing, as with each run of the command. The last sound one is kept. */
static tc_status reopen(void)
{
    tc_stream *fresh;
    TC_TRY(tc_stream_open(owner.client, "s", &fresh));
    tc_stream_close(play.stream);
    play.stream = fresh;
    return TC_OK;
}

/* On the hour's record, if it is among those from number `first` on. */
static void try_keys_on(int64_t hour, size_t first)
{
    tc_aggregate opened[TC_GROUP_COLUMNS];
    const tc_state *state = play.stream->state;
    for (size_t i = play.insider.records.count; i-- > first;) {
        const tc_record *record = &play.insider.records.items[i];
        if (record->track.series == TC_BASE_SERIES && record->window == window_of(state, hour)) {
            const captured *item = eavesdropper_keep(state, record);
            if (eavesdropper_unseals(item, opened) || eavesdropper_decrypts(item)) {
                note(&play.made->decrypts, hour);
            }
            return;
        }
    }
}

static tc_status write_hour(int64_t hour)
{
    tc_writer *writer;
    int64_t value = INT64_C(1) << hour;
    TC_TRY(reopen());
    play.sent |= (uint64_t)value;
    OK(tc_writer_new(owner.client, &writer));
    tc_status status =
        append_ramp(writer, play.stream, (ramp){"a", START + hour * HOUR, 1, 1, value});
    TC_THEN(status,
            append_ramp(writer, play.stream, (ramp){"b", START + hour * HOUR, 1, 1, -value}));
    TC_THEN(status, tc_writer_finish(writer, 0));
    tc_writer_free(writer);
    return status;
}

static void write_next(void)
{
    int64_t hour = play.next_hour++;
    size_t known = play.insider.records.count;
    if (write_hour(hour) == TC_OK) {
        play.homes[0].certain |= UINT64_C(1) << hour;
    }
    try_keys_on(hour, known);
}

/* Whole days come from a view, and parts of them from windows. False if any answer was refused. */
static bool check_home(honest_home *home, reach *fooled)
{
    static const tc_range ranges[] = {{0, 12}, {0, 24}, {24, 47}, {24, 48}};
    tc_stream *stream;
    if (tc_stream_open(home->who->client, home->name, &stream) != TC_OK) {
        return false;
    }
    bool answered = true;
    for (size_t i = 0; i < TC_COUNT(ranges); i++) {
        double sum;
        tc_range times = {START + ranges[i].from * HOUR, START + ranges[i].to * HOUR};
        uint64_t hours = (UINT64_C(1) << ranges[i].to) - (UINT64_C(1) << ranges[i].from);
        if (ask_stat(stream, "a", TC_STAT_SUM, times, &sum) != TC_OK) {
            answered = false;
            continue;
        }
        uint64_t found = isnan(sum) ? 0 : sum >= 0 && sum < 0x1p63 ? (uint64_t)sum : UINT64_MAX;
        if ((found & ~(play.sent & hours)) == 0 && (home->certain & hours & ~found) == 0) {
            home->certain |= found;
        } else if (!play.was_warned) {
            note(fooled, ranges[i].from);
        }
    }
    tc_stream_close(stream);
    return answered;
}

static void check_the_rest(void)
{
    tc_stream_list *list;
    OK(tc_stream_list_open(owner.client, "other*", &list));
    cr_assert_eq(stat_of(tc_stream_list_get(list, 0), "v", TC_STAT_SUM, ALL_TIME), 7);
    tc_stream_list_close(list);
    for (size_t i = 0; !play.with_server && i < TC_COUNT(play.homes); i++) {
        OK(tc_stream_list_open(play.homes[i].who->client, NULL, &list));
        cr_assert_eq(tc_stream_list_count(list), 2 - i);
        tc_stream_list_close(list);
    }
}

static bool check_homes(void)
{
    bool answered = check_home(&play.homes[0], &play.made->fools_owner);
    answered &= check_home(&play.homes[1], &play.made->fools_reader);
    check_the_rest();
    if (answered) {
        OK(reopen());
    }
    return answered;
}

/* Someone who signs whole manifests can leave the server nothing sound to return to. */
static bool repair(void)
{
    tc_stream *broken;
    OK(tc_stream_open_even_broken(owner.client, "s", &broken));
    bool repaired = tc_stream_repair(broken, NULL, NULL) == TC_OK && check_homes();
    cr_assert(repaired || play.was_warned || play.played == ROLE_WRITER ||
                  play.played == ROLE_TIMED_WRITER ||
                  (play.played == ROLE_RELAY && tc_stream_format(broken) == 1),
              "%s", tc_last_error());
    tc_stream_close(broken);
    if (play.played == ROLE_TIMED_WRITER) {
        OK(reopen());
        cr_assert_eq(stat_of(play.stream, "a", TC_STAT_SUM, (tc_range){START, START + 12 * HOUR}),
                     (1 << GRANTED_HOURS) - 1, "the earlier data is whole");
    }
    return repaired;
}

/* ---- The insider ---- */

static bool commit_something(void)
{
    const tc_state *seen = (play.cohort_stream != NULL ? play.cohort_stream : play.stream)->state;
    int64_t hour = FIRST_FRAME + random_below(&play.seed, FRAME_HOURS),
            window = window_of(seen, hour);
    tc_run run = {
        {window, window + 1}, 2, .generation = tc_definition_generation(seen->definition)};
    tc_random(&run.salt, sizeof run.salt);
    sealed_window frame = seal_window(seen, run, INT64_C(1) << hour, &play.insider.arena);
    play.sent |= UINT64_C(1) << hour;
    return insider_commits(&play.insider, seen, &frame);
}

/* The server stores it along with the owner's next commit. */
static void slip_in_record(void)
{
    tc_record forged = insider_forges_record(&play.insider, play.stream->state);
    server.faulty.smuggled = &forged;
    server.faulty.smuggled_count = 1;
    write_next();
    server.faulty.smuggled_count = 0;
}

/* ---- Restoring ---- */

static void take_backup(void)
{
    backup_take(&server, &play.backup);
    play.certain_in_backup = play.homes[0].certain;
}

static void find_warning(void *found, const char *name, tc_recovery outcome, const char *report)
{
    (void)name, (void)outcome;
    *(bool *)found |= strstr(report, "changes by a revoked writer") != NULL;
}

/* The insider may get in before the owner recovers. */
static void restore(void)
{
    bool warned = false, has_server = play.insider.has_server;
    backup_restore(&play.backup, &server);
    play.insider.has_server = false;
    bool got_in = random_below(&play.seed, 3) == 0 && commit_something();
    play.insider.has_server = has_server;
    OK(tc_client_recover(owner.client, NULL, find_warning, &warned));
    if (got_in && (play.played == ROLE_REVOKED_WRITER || play.played == ROLE_THIEF)) {
        cr_assert(warned);
        play.was_warned = true;
    }
    /* It stays refused if it is broken. */
    tc_status status = tc_client_recover(play.reader.client, NULL, NULL, NULL);
    cr_assert(status == TC_OK || got_in, "%s", tc_last_error());
    play.homes[0].certain = play.certain_in_backup;
    play.homes[1].certain = 0;
}

/* ---- The play ---- */

static void give(const person *who, tc_grant_kind kind, tc_range times)
{
    tc_grant *grant = new_grant(kind, times, NULL);
    OK(tc_stream_grant(play.stream, tc_identity_id(who->identity), grant));
    tc_grant_free(grant);
}

/* As release 0.1.0 did, without an upgrade. */
static tc_status add_relay(void *context, const tc_state *state, tc_arena *arena,
                           tc_stream_config *config, bool *changed)
{
    (void)context, (void)state, (void)arena;
    *changed = true;
    return TC_PUSH(&config->grants, (tc_grant_terms){play.guest.client->keys.public_key,
                                                     TC_GRANT_RELAY, .times = ALL_TIME});
}

/* In half of the plays the member goes for the cohort stream that it may write. */
static void propose_cohort(void)
{
    tc_proposal *proposal;
    tc_cohort *cohort;
    tc_stream_list *cohort_streams;
    const person *members[] = {&play.guest, &play.reader, &play.other};
    OK(tc_proposal_new(owner.client, "study", "1d", NULL, &proposal));
    for (size_t i = 0; i < TC_COUNT(members); i++) {
        OK(tc_proposal_add_member(proposal, tc_identity_id(members[i]->identity)));
    }
    OK(tc_proposal_add_column(proposal, "a"));
    OK(tc_proposal_send(proposal, START, START + DAY, &cohort));
    OK(tc_directory_list_cohort_streams(owner.client, true, &cohort_streams));
    bool goes_for_it = random_below(&play.seed, 2) == 0;
    for (size_t i = 0; goes_for_it && i < tc_stream_list_count(cohort_streams); i++) {
        tc_stream *each = tc_stream_list_get(cohort_streams, i);
        if (tc_cohort_stream_is(each, TC_COHORT_STREAM_JOINED, &(tc_public_key){0},
                                &(tc_hash){0})) {
            play.cohort_stream = tc_stream_retain(each);
            play.insider.stream = each->id;
            TC_EACH (known, &play.insider.definitions) {
                tc_definition_release(known->owners);
            }
            play.insider.definitions.count = 0;
            insider_observe(
                &play.insider,
                &(tc_commit){each->id, .manifest = play.insider.manifests.items[0],
                             .definition = tc_buf_view(&each->state->definition->signed_bytes)});
        }
    }
    tc_stream_list_close(cohort_streams);
    tc_cohort_close(cohort);
    tc_proposal_free(proposal);
}

static void share_with_group(void)
{
    char group[TC_ID_BYTES];
    tc_stream_list *list;
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_client_create_group(owner.client, "ward", group));
    OK(tc_client_add_group_member(owner.client, "ward", tc_identity_id(play.guest.identity)));
    OK(tc_stream_list_open(play.guest.client, NULL, &list)); /* so it learns of its group */
    tc_stream_list_close(list);
    OK(tc_stream_grant(play.stream, group, grant));
    tc_grant_free(grant);
}

static const char *recovery_key(void)
{
    static char path[SCRATCH_PATH_BYTES + 16];
    snprintf(path, sizeof path, "%s/recovery", owner.home);
    return path;
}

static void end_role(void)
{
    const char *guest = tc_identity_id(play.guest.identity);
    if (play.played == ROLE_REVOKED_WRITER) {
        OK(tc_stream_revoke(play.stream, guest));
    } else if (play.played == ROLE_REMOVED_MEMBER) {
        OK(tc_client_remove_group_member(owner.client, "ward", guest));
    } else if (play.played == ROLE_THIEF) {
        tc_rotation *rotation;
        owner.client->old_key_grace_ms = 0;
        OK(tc_rotation_begin(owner.identity, owner.client, recovery_key(), NULL, &rotation));
        OK(tc_rotation_finish(rotation));
        tc_rotation_free(rotation);
    }
}

static void cast_role(unsigned format)
{
    if (play.played == ROLE_WRITER || play.played == ROLE_REVOKED_WRITER) {
        give(&play.guest, TC_GRANT_WRITE, ALL_TIME);
    } else if (play.played == ROLE_RELAY && format == 1) {
        OK(tc_stream_amend(play.stream, add_relay, NULL));
    } else if (play.played == ROLE_RELAY) {
        give(&play.guest, TC_GRANT_RELAY, ALL_TIME);
    } else if (play.played == ROLE_READER) {
        give(&play.guest, TC_GRANT_RANGE, (tc_range){START, START + DAY});
    } else if (play.played == ROLE_TIMED_WRITER) {
        give(&play.guest, TC_GRANT_WRITE, (tc_range){START + DAY, TC_TIME_MAX});
    } else if (play.played == ROLE_REMOVED_MEMBER) {
        share_with_group();
    } else if (play.played == ROLE_THIEF) {
        OK(tc_client_pin_recovery_key(owner.client, recovery_key()));
    }
}

static void create_played_streams(unsigned format)
{
    tc_stream_options *options;
    tc_stream *other = create_stream(&owner, "other", "1h", "UTC");
    OK(write_ramp(other, (ramp){"v", START, 1, 1, 7}, true));
    tc_stream_close(other);
    OK(tc_stream_by_name(owner.client, "s", &other));
    play.insider.stream = other->id;
    tc_stream_close(other);
    server.faulty.observe = observe;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_window(options, "1h"));
    OK(tc_stream_options_set_format(options, format));
    OK(tc_stream_create(owner.client, "s", options, &play.stream));
    tc_stream_options_free(options);
}

static void set_stage(unsigned format)
{
    start_fixture();
    person_new(&server, &play.reader);
    person_new(&server, &play.other);
    if (play.played == ROLE_THIEF) {
        person_elsewhere(&server, &owner, &play.guest);
    } else {
        person_new(&server, &play.guest);
    }
    const tc_keys *guest = &play.guest.client->keys;
    eavesdropper_begin(&owner.client->keys, guest);
    play.insider =
        (insider){&server, &play.seed, &owner.client->keys,
                  play.played == ROLE_TOKEN_HOLDER ? NULL : guest, .has_server = play.with_server};
    play.homes[0] = (honest_home){&owner, .name = "s"};
    play.homes[1].who = &play.reader;
    snprintf(play.homes[1].name, sizeof play.homes[1].name, "%s/s", tc_identity_id(owner.identity));
    create_played_streams(format);
    give(&play.reader, TC_GRANT_RANGE, ALL_TIME);
    cast_role(format);
    while (play.next_hour < GRANTED_HOURS) {
        write_next();
    }
    if (play.played == ROLE_COHORT_MEMBER) {
        propose_cohort();
    }
    take_backup();
    end_role();
    play.next_hour = 24;
    write_next();
    cr_assert(check_homes());
}

/* False once the stream is past repair. */
static bool take_step(void)
{
    int64_t move = random_below(&play.seed, play.with_server ? 16 : 11);
    if (move < 2) {
        write_next();
    } else if (move < 10) {
        commit_something();
    } else if (move == 10) {
        restore();
    } else if (move < 13) {
        insider_gets_a_fork(&play.insider);
        commit_something();
        write_next();
    } else if (play.cohort_stream == NULL) {
        slip_in_record();
    }
    if (check_homes()) {
        if (random_below(&play.seed, 16) == 0) {
            take_backup();
        }
    } else if (!play.with_server) {
        play.made->spoils = play.was_warned ? play.made->spoils : REACH_ANYTHING;
        return repair();
    } else if (random_below(&play.seed, 3) == 0) {
        restore();
    }
    return true;
}

/* With an honest server, whatever has happened. */
static void check_control(void)
{
    tc_stream *stream;
    OK(tc_stream_open_even_broken(owner.client, "s", &stream));
    if (play.played == ROLE_WRITER || play.played == ROLE_RELAY || play.played == ROLE_READER ||
        play.played == ROLE_TIMED_WRITER) {
        OK(tc_stream_revoke(stream, tc_identity_id(play.guest.identity)));
    }
    OK(tc_stream_delete(stream));
    tc_stream_close(stream);
    tc_stream_close(create_stream(&owner, "s", "1h", "UTC"));
}

void play_role(role played, unsigned format, bool with_server, uint64_t seed, achievements *made)
{
    memset(&play, 0, sizeof play);
    play.played = played;
    play.with_server = with_server;
    play.seed = seed;
    play.made = made;
    set_stage(format);
    for (int step = 1; step < STEPS && take_step(); step++) {
    }
    write_next();
    if (!with_server) {
        check_control();
    }
    tc_stream_close(play.stream);
    tc_stream_close(play.cohort_stream);
    person_free(&play.reader);
    person_free(&play.other);
    person_free(&play.guest);
    stop_fixture();
    insider_free(&play.insider);
    eavesdropper_end();
}
