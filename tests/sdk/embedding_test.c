/* What a long-running program such as the gateway needs of the SDK. */
#include "tests/sdk/fixture.h"

TestSuite(embedding, .init = start_fixture, .fini = stop_fixture);

Test(embedding, a_token_is_the_identitys_and_needs_room)
{
    char header[sizeof TC_TOKEN_SCHEME - 1 + 184] = TC_TOKEN_SCHEME, *text = strchr(header, '\0');
    EXPECT_STATUS(TC_ERR_LIMIT, tc_client_token(owner.client, 183, text));
    OK(tc_client_token(owner.client, 184, text));
    tc_token token;
    OK(tc_token_read(tc_bytes_text(header), &token));
    cr_expect(tc_token_is_signed_by(&token, &token.caller));
    cr_expect(TC_SAME(token.caller, owner.client->keys.public_key));

    tc_client *anonymous;
    OK(tc_client_open(NULL, NULL, &anonymous));
    EXPECT_STATUS(TC_ERR_INVALID, tc_client_token(anonymous, 184, text));
    tc_client_close(anonymous);
}

Test(embedding, sealed_bytes_open_only_whole_for_one_identity_and_purpose)
{
    static const char plain[] = "points";
    uint8_t sealed[sizeof plain + TC_SEALED_OVERHEAD], again[sizeof sealed];
    char opened[sizeof plain];
    person other;
    person_new(&server, &other);
    OK(tc_client_seal(owner.client, "queue", plain, sizeof plain, sealed));
    OK(tc_client_seal(owner.client, "queue", plain, sizeof plain, again));
    cr_expect_arr_neq(sealed, again, sizeof sealed);
    OK(tc_client_unseal(owner.client, "queue", sealed, sizeof sealed, opened));
    cr_expect_str_eq(opened, plain);
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_client_unseal(owner.client, "token", sealed, sizeof sealed, opened));
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_client_unseal(other.client, "queue", sealed, sizeof sealed, opened));
    for (size_t at = 0; at < sizeof sealed; at++) {
        EXPECT_STATUS(TC_ERR_VERIFY, tc_client_unseal(owner.client, "queue", sealed, at, opened));
        sealed[at] ^= 2;
        EXPECT_STATUS(at == 0 ? TC_ERR_FORMAT : TC_ERR_VERIFY,
                      tc_client_unseal(owner.client, "queue", sealed, sizeof sealed, opened));
        sealed[at] ^= 2;
    }
    person_free(&other);
}

Test(embedding, listing_again_updates_the_known_handles)
{
    person twin;
    person_twin(&server, &owner, &twin);
    tc_stream *known[] = {create_stream(&owner, "a", "1h", "UTC"),
                          create_stream(&owner, "gone", "1h", "UTC")};
    tc_stream *a = open_stream(&twin, "a"), *gone = open_stream(&twin, "gone");
    OK(write_ramp(a, (ramp){"v", START, 1, 1, 0}, false));
    OK(tc_stream_delete(gone));
    tc_stream_close(create_stream(&twin, "b", "1h", "UTC"));

    tc_stream_list *list;
    OK(tc_stream_list_reopen(owner.client, known, TC_COUNT(known), &list));
    cr_assert_eq(tc_stream_list_count(list), 2);
    cr_expect_eq(tc_stream_list_get(list, 0), known[0]);
    cr_expect_str_eq(tc_stream_column_name(known[0], 0), "v");
    cr_expect_str_eq(tc_stream_name(tc_stream_list_get(list, 1)), "b");
    tc_stream_list_close(list);
    tc_stream_close(known[0]);
    tc_stream_close(known[1]);
    tc_stream_close(a);
    tc_stream_close(gone);
    person_free(&twin);
}

static void expect_daily_means(void *visits, const tc_permit *permit)
{
    int64_t from_ns = START + HOUR, to_ns = TC_TIME_MAX;
    ++*(int *)visits;
    cr_expect_str_eq(tc_permit_resolution(permit), "1d");
    cr_expect(tc_permit_has_column(permit, "a") && !tc_permit_has_column(permit, "b"));
    cr_expect(tc_permit_has_stat(permit, TC_STAT_MEAN) && !tc_permit_has_stat(permit, TC_STAT_MAX));
    tc_permit_clip(permit, &from_ns, &to_ns);
    cr_expect(from_ns == START + DAY && to_ns == START + 3 * DAY);
    to_ns = from_ns + DAY - 1;
    tc_permit_clip(permit, &from_ns, &to_ns);
    cr_expect_eq(from_ns, to_ns);
}

Test(embedding, a_reader_learns_its_permits_and_why_its_points_stay_queued)
{
    person reader;
    person_new(&server, &reader);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    OK(write_ramp(stream, (ramp){"a", START, HOUR, 100, 0}, true));
    OK(write_ramp(stream, (ramp){"b", START, HOUR, 100, 0}, true));
    tc_grant *grant;
    OK(tc_grant_new(TC_GRANT_RESOLUTION, &grant));
    OK(tc_grant_set_resolution(grant, "1d"));
    OK(tc_grant_set_range(grant, TC_TIME_MIN, START + 3 * DAY));
    OK(tc_grant_add_column(grant, "a"));
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    tc_grant_free(grant);

    tc_stream_list *list;
    OK(tc_stream_list_open(reader.client, NULL, &list));
    tc_stream *shared = tc_stream_retain(tc_stream_list_get(list, 0));
    tc_stream_list_close(list);
    int visits = 0;
    tc_stream_each_permit(shared, expect_daily_means, &visits);
    cr_expect_eq(visits, 1);

    tc_stream *own = create_stream(&reader, "own", "1h", "UTC");
    tc_writer *writer;
    OK(tc_writer_new(reader.client, &writer));
    OK(append_ramp(writer, shared, (ramp){"a", START, 1, 1, 0}));
    OK(append_ramp(writer, own, (ramp){"a", START, 1, 1, 0}));
    EXPECT_STATUS(TC_ERR_DENIED, tc_writer_flush(writer, 0));
    OK(tc_writer_check(writer, own));
    EXPECT_STATUS(TC_ERR_DENIED, tc_writer_check(writer, shared));
    cr_expect_not_null(strstr(tc_last_error(), tc_stream_name(shared)));
    tc_writer_free(writer);
    tc_stream_close(own);
    tc_stream_close(shared);
    tc_stream_close(stream);
    person_free(&reader);
}
