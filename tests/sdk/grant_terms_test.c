/* Grants that expire, grants that are private, and the size of a reader's keys. */
#include "base/clock.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/people.h"

static void set_up(void)
{
    people_start();
    eavesdropper_begin(&owner.client->keys, &doctor.client->keys);
    server.faulty.observe = eavesdropper_observe;
    OK(write_day(&owner, "heart", 0));
}

TestSuite(grant_terms, .init = set_up, .fini = people_stop);

static tc_grant *expiring(tc_grant_kind kind, tc_range times, int64_t expiry_ns)
{
    tc_grant *grant = new_grant(kind, times, NULL);
    OK(tc_grant_set_expiry(grant, expiry_ns));
    return grant;
}

static tc_grant *in_private(tc_grant_kind kind, tc_range times, const char *resolution)
{
    tc_grant *grant = new_grant(kind, times, resolution);
    OK(tc_grant_set_private(grant, true));
    return grant;
}

static tc_state *state_of(const person *who, const char *name)
{
    tc_stream *stream = open_stream(who, name);
    tc_state *state = tc_stream_state(stream);
    tc_stream_close(stream);
    return state;
}

/* Only the last two grants are made in a hurry, and nothing needs them to have been in force. */
Test(grant_terms, an_expired_grant_is_refused_and_the_next_write_is_under_new_keys)
{
    OK(write_day(&owner, "heart", 1));
    OK(give(&owner, "heart", id_of(&doctor),
            expiring(TC_GRANT_RANGE, ALL_TIME, tc_clock_now_ns() + DAY)));
    OK(give(&owner, "heart", id_of(&other),
            new_grant(TC_GRANT_RANGE, (tc_range){START, START + DAY}, NULL)));
    tc_stream *reader = open_stream(&doctor, shared_name(&owner, "heart"));
    cr_assert_eq(stat_of(reader, "v", TC_STAT_COUNT, ALL_TIME), 48);
    int64_t expiry_ns = (tc_clock_now_ns() / TC_NS_PER_S + 3) * TC_NS_PER_S;
    OK(give(&owner, "heart", id_of(&doctor), expiring(TC_GRANT_RANGE, ALL_TIME, expiry_ns)));
    OK(give(&owner, "heart", id_of(&other), expiring(TC_GRANT_WRITE, ALL_TIME, expiry_ns)));
    tc_stream *writer = open_stream(&other, shared_name(&owner, "heart"));
    size_t before = eavesdropper_all()->count;
    cr_assert_eq(count_open(0), before);
    tc_clock_sleep_ms(TC_MAX(expiry_ns - tc_clock_now_ns(), 0) / 1000000 + 1);

    EXPECT_STATUS(TC_ERR_NOT_FOUND, ask_stat(reader, "v", TC_STAT_COUNT, ALL_TIME, &(double){0}));
    tc_client_set_timeout(other.client, 200);
    cr_assert_neq(write_ramp(writer, (ramp){"v", START + 5 * DAY, HOUR, 1, 1}, true), TC_OK);
    tc_client_set_timeout(other.client, 0);
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), 24, "its other grant lasts");
    cr_assert_eq(grant_count(&owner, "heart"), 1);
    OK(write_day(&owner, "heart", 2));
    cr_assert_eq(count_open(before), 0);
    cr_assert_eq(count_of(&owner, "heart"), 72);
    tc_stream_close(reader);
    tc_stream_close(writer);
}

Test(grant_terms, the_keys_end_with_the_window_of_the_expiry)
{
    int64_t day = (tc_clock_now_ns() - START) / DAY + 10;
    OK(write_day(&owner, "heart", day));
    size_t first = eavesdropper_all()->count;
    OK(give(&owner, "heart", id_of(&doctor),
            expiring(TC_GRANT_RANGE, ALL_TIME, START + day * DAY + HOUR + MINUTE)));
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24 + 2);
    OK(write_day(&owner, "heart", day + 1));
    cr_assert_eq(count_open(first), 0);
    EXPECT_STATUS(TC_ERR_INVALID,
                  give(&owner, "heart", id_of(&other), expiring(TC_GRANT_RANGE, ALL_TIME, START)));
}

static void check_a_private_year(void *seen, const tc_permit *permit)
{
    int64_t days = (tc_permit_expiry(permit) - tc_clock_now_ns() + HOUR) / DAY;
    cr_expect(days == 365 || days == 366, "%d days", (int)days);
    cr_expect(tc_permit_is_private(permit));
    *(bool *)seen = true;
}

Test(grant_terms, a_year_until_the_expiry_is_the_calendars)
{
    bool seen = false;
    tc_grant *grant = in_private(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_grant_set_expiry_text(grant, "1y"));
    OK(write_day(&owner, "heart", 0));
    OK(give(&owner, "heart", id_of(&doctor), grant));
    tc_stream *stream = open_stream(&owner, "heart");
    OK(tc_stream_each_grant(stream, check_a_private_year, &seen));
    tc_stream_close(stream);
    cr_expect(seen);
}

static bool has_key(tc_bytes bytes, const person *who)
{
    return memmem(bytes.data, bytes.len, &who->client->keys.public_key, sizeof(tc_public_key)) !=
           NULL;
}

Test(grant_terms, another_reader_learns_nothing_of_a_private_grant)
{
    give_all(&owner, "heart", id_of(&doctor), TC_GRANT_WRITE);
    OK(give(&owner, "heart", id_of(&other),
            in_private(TC_GRANT_RESOLUTION, (tc_range){START, START + DAY}, "1d")));
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), 24);
    cr_assert_eq(grant_count(&owner, "heart"), 2);
    cr_assert_eq(grant_count(&other, shared_name(&owner, "heart")), 2);
    tc_state *served = state_of(&doctor, shared_name(&owner, "heart")),
             *whole = state_of(&owner, "heart");
    cr_assert_not(has_key(tc_buf_view(&served->definition->signed_bytes), &other));
    cr_assert(tc_stream_config_shares_view(&served->definition->config,
                                           tc_state_series_count(served) - 1));

    /* Nor does any box that was meant for others open for it. */
    const tc_definition *opened = eavesdropper_offer(&whole->definition->stream,
                                                     tc_buf_view(&whole->definition->signed_bytes));
    cr_assert_eq(opened->config.grants.count, 1);
    cr_assert_not(has_key(tc_buf_view(&opened->config_bytes), &other));
    tc_state_release(served);
    tc_state_release(whole);

    tc_stream *stream = open_stream(&owner, "heart");
    OK(tc_stream_revoke(stream, id_of(&other)));
    tc_stream_close(stream);
    cr_assert_eq(count_of(&other, shared_name(&owner, "heart")), -1);
    served = state_of(&doctor, shared_name(&owner, "heart"));
    cr_assert_eq(served->definition->config.grants.count, 1);
    tc_state_release(served);
}

static tc_status try_to_open(const person *who, const tc_definition *definition, tc_bytes entries)
{
    tc_buf bytes = {0};
    tc_definition *opened;
    tc_buf_put(&bytes, definition->envelope.signed_part);
    tc_buf_put(&bytes, entries);
    tc_status status =
        tc_definition_open(&who->client->keys, &definition->stream, tc_buf_view(&bytes), &opened);
    tc_definition_release(opened);
    tc_buf_free(&bytes);
    return status;
}

Test(grant_terms, a_server_can_neither_replay_private_entries_nor_hide_them_from_the_owner)
{
    OK(give(&owner, "heart", id_of(&doctor), in_private(TC_GRANT_RANGE, ALL_TIME, NULL)));
    tc_state *first = state_of(&owner, "heart"),
             *served = state_of(&doctor, shared_name(&owner, "heart"));
    OK(give(&owner, "heart", id_of(&other), in_private(TC_GRANT_RANGE, ALL_TIME, NULL)));
    tc_state *second = state_of(&owner, "heart");
    tc_bytes earlier = served->definition->envelope.private_entries;
    OK(try_to_open(&doctor, first->definition, earlier));
    EXPECT_STATUS(TC_ERR_VERIFY, try_to_open(&doctor, second->definition, earlier));
    EXPECT_STATUS(TC_ERR_VERIFY, try_to_open(&owner, second->definition,
                                             first->definition->envelope.private_entries));
    EXPECT_STATUS(TC_ERR_VERIFY, try_to_open(&owner, second->definition, (tc_bytes){0}));
    tc_state_release(first);
    tc_state_release(second);
    tc_state_release(served);
}

Test(grant_terms, an_old_generation_costs_a_reader_only_the_keys_of_its_windows)
{
    enum {
        REVOCATIONS = 8
    };
    give_all(&owner, "heart", id_of(&doctor), TC_GRANT_RANGE);
    size_t at_first = eavesdropper_newest_keys()->node_count;
    tc_stream *stream = open_stream(&owner, "heart");
    for (int64_t day = 1; day <= REVOCATIONS; day++) {
        give_all(&owner, "heart", id_of(&other), TC_GRANT_RANGE);
        OK(tc_stream_revoke(stream, id_of(&other)));
        OK(write_day(&owner, "heart", day));
    }
    tc_stream_close(stream);
    /* A day's 24 windows need at most 2 * 4 nodes, and its buckets one each. */
    cr_assert_leq(eavesdropper_newest_keys()->node_count, at_first + (size_t)REVOCATIONS * 10);
    cr_assert_eq(count_of(&doctor, shared_name(&owner, "heart")), 24 * (REVOCATIONS + 1));
}

Test(grant_terms, an_earlier_expiry_starts_a_generation)
{
    uint32_t generations[3];
    const int64_t days[] = {10, 20, 5};
    for (size_t i = 0; i < TC_COUNT(days); i++) {
        tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
        OK(tc_grant_set_expiry(grant, tc_clock_now_ns() + days[i] * DAY));
        OK(give(&owner, "heart", id_of(&doctor), grant));
        tc_state *state = state_of(&owner, "heart");
        generations[i] = tc_definition_generation(state->definition);
        tc_state_release(state);
    }
    cr_assert_eq(generations[1], generations[0]);
    cr_assert_eq(generations[2], generations[0] + 1);
}
