/* Renames that meet another rename, a creation, a rule or a grant. */
#include "tests/sdk/fixture.h"

#include <stdio.h>

TestSuite(rename, .init = start_fixture, .fini = stop_fixture);

static person elsewhere;
static int commits_before_rival;
static tc_status (*rival)(void), rivals_outcome;

static tc_status let_rival_in(faulty *self)
{
    (void)self;
    if (commits_before_rival-- == 0) {
        rivals_outcome = rival();
    }
    return TC_OK;
}

static char names[3][TC_TEXT_BYTES]; /* the owner's, the rival's, and the new one */

static tc_status rename_too(void)
{
    tc_stream *stream;
    TC_TRY(tc_stream_open(elsewhere.client, names[1], &stream));
    tc_status status = tc_stream_rename(stream, names[2]);
    tc_stream_close(stream);
    return status;
}

static tc_status write_to_the_name(void)
{
    tc_stream *stream;
    TC_TRY(tc_stream_create(elsewhere.client, names[2], NULL, &stream));
    tc_status status = write_ramp(stream, (ramp){"v", START + HOUR, 1, 1, 20}, false);
    tc_stream_close(stream);
    return status;
}

/* Gives the sum under the new name, which must be listed once. */
static double race(int after_commits, tc_status *outcome)
{
    tc_stream *streams[2];
    tc_stream_list *list;
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        snprintf(names[i], sizeof names[i], "s%zu.%d", i, after_commits);
    }
    for (size_t i = 0; i < 2; i++) {
        streams[i] = create_stream(&owner, names[i], "1h", "UTC");
        OK(write_ramp(streams[i], (ramp){"v", START, 1, 1, 1 + (int64_t)i}, false));
    }
    person_elsewhere(&server, &owner, &elsewhere);
    commits_before_rival = after_commits;
    server.faulty.before_commit = let_rival_in;
    *outcome = tc_stream_rename(streams[0], names[2]);
    server.faulty.before_commit = NULL;
    cr_assert_lt(commits_before_rival, 0);
    OK(tc_stream_list_open(owner.client, names[2], &list));
    cr_assert_eq(tc_stream_list_count(list), 1);
    double sum = stat_of(tc_stream_list_get(list, 0), "v", TC_STAT_SUM, ALL_TIME);
    tc_stream_list_close(list);
    tc_streams_close(streams, 2);
    person_free(&elsewhere);
    return sum;
}

Test(rename, of_two_that_race_for_a_name_one_is_refused)
{
    rival = rename_too;
    for (int commits = 0; commits < 2; commits++) {
        tc_status outcome;
        double sum = race(commits, &outcome);
        cr_assert_eq(outcome == TC_OK ? rivals_outcome : outcome, TC_ERR_EXISTS);
        cr_assert_eq(sum, outcome == TC_OK ? 1 : 2);
    }
}

Test(rename, a_stream_that_is_made_under_the_name_meanwhile_is_merged_into_it)
{
    rival = write_to_the_name;
    for (int commits = 0; commits < 2; commits++) {
        tc_status outcome;
        double sum = race(commits, &outcome);
        OK(rivals_outcome);
        cr_assert(outcome == TC_OK ? sum == 21 : outcome == TC_ERR_EXISTS && sum == 20);
    }
}

Test(rename, a_name_that_a_rule_drops_is_refused)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(tc_client_add_drop_rule(owner.client, "junk*"));
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_rename(stream, "junk1"));
    tc_stream_close(stream);
}

Test(rename, a_table_that_has_had_other_names_is_not_granted)
{
    const char *const both[] = {"a", "private"};
    tc_stream *streams[2];
    uint8_t before[TC_STREAM_ID_BYTES], after[TC_STREAM_ID_BYTES];
    person reader;
    person_new(&server, &reader);
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(create_streams(&owner, both, 2, true, streams));
    OK(tc_stream_rename(streams[1], "b"));
    tc_stream_copy_id(streams[0], before);
    OK(tc_stream_grant_many(streams, 2, tc_identity_id(reader.identity), grant, NULL, NULL));
    tc_stream_copy_id(streams[0], after);
    cr_assert_arr_neq(before, after, sizeof before);
    tc_streams_close(streams, 2);
    tc_grant_free(grant);
    person_free(&reader);
}
