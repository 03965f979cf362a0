/* What this release does with a later one's streams, and the room that it leaves for them. */
#include "client/core/write/draft.h"
#include "crypto/public/token.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

TestSuite(future, .init = start_fixture, .fini = stop_fixture);

static void raise_definition(tc_draft *draft)
{
    const tc_definition *old = draft->base->definition;
    OK(tc_draft_define(draft, old->name, &old->config));
    tc_definition *made = draft->next->definition;
    tc_buf *bytes = &made->signed_bytes;
    bytes->data[made->envelope.body.data - bytes->data]++;
    bytes->len -= TC_SIGNATURE_BYTES;
    OK(tc_keys_sign(draft->keys, TC_LABEL_DEFINITION, bytes));
    made->hash = tc_envelope_definition_hash(tc_buf_view(bytes));
}

Test(future, a_newer_stream_is_not_taken_for_tampering_and_spoils_no_readers_list)
{
    person reader;
    person_new(&server, &reader);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC"), *seen;
    tc_grant *grant = new_grant(TC_GRANT_RANGE, ALL_TIME, NULL);
    OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
    tc_grant_free(grant);

    tc_draft draft;
    OK(tc_draft_begin(&owner.client->keys, stream->state, &draft));
    raise_definition(&draft);
    OK(tc_draft_finish(&draft));
    draft.commit.format = TC_STREAM_FORMAT + 1;
    EXPECT_STATUS(TC_ERR_FORMAT, commit_checked(&server, &draft.keys->public_key, draft.commit));
    OK(commit_unchecked(&server, draft.commit, false));
    tc_draft_free(&draft);

    EXPECT_STATUS(TC_ERR_FORMAT, tc_stream_open(owner.client, "s", &seen));
    cr_expect(strstr(tc_last_error(), "has format 3, which needs a newer release") != NULL);
    EXPECT_STATUS(TC_ERR_FORMAT, write_ramp(stream, (ramp){"v", START, HOUR, 1, 1}, false));
    tc_stream_list *list;
    OK(tc_stream_list_open(reader.client, NULL, &list));
    cr_expect_eq(tc_stream_list_count(list), 0);
    EXPECT_STATUS(TC_ERR_FORMAT, tc_stream_list_check(list, tc_identity_id(owner.identity)));
    tc_stream_list_close(list);
    tc_stream_close(stream);
    person_free(&reader);
}

Test(future, a_newer_token_or_id_is_named_as_such)
{
    EXPECT_STATUS(TC_ERR_DENIED, tc_token_read(tc_bytes_text("Bearer AgAAAA"), &(tc_token){0}));
    cr_expect(strstr(tc_last_error(), "the token has format 2") != NULL);
    EXPECT_STATUS(TC_ERR_INVALID, tc_client_set_contact(owner.client, "ann", "tc2abcdef"));
    cr_expect(strstr(tc_last_error(), "the public id has format 2") != NULL);
}

Test(future, reserves_names_and_refuses_unknown_options)
{
    tc_stream *stream;
    tc_query *query;
    EXPECT_STATUS(TC_ERR_INVALID, tc_stream_create(owner.client, ".timecrypt-x", NULL, &stream));
    cr_assert_null(stream);
    OK(tc_query_new(owner.client, &query));
    EXPECT_STATUS(TC_ERR_INVALID, tc_query_set_fill(query, (tc_fill)(TC_FILL_LINEAR + 1)));
    tc_query_free(query);
}
