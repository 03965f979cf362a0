/* What this release does with a later one's streams, and the room that it leaves for them. */
#include "client/core/write/draft.h"
#include "crypto/token.h"
#include "tests/sdk/fixture.h"

TestSuite(future, .init = start_fixture, .fini = stop_fixture);

static void commit(tc_draft *draft)
{
    tc_arena arena = {0};
    tc_outcome outcome;
    tc_backend *node = server.meddler.honest;
    OK(node->commit(node, &draft->keys->public_key, &draft->commit, 1, &arena, &outcome));
    OK(outcome.status);
    tc_arena_free(&arena);
}

static void raise_manifest(tc_draft *draft)
{
    tc_manifest_envelope envelope;
    tc_voucher_tree tree;
    tc_buf *manifest = &draft->manifest, message = {0};
    OK(tc_envelope_read_manifest(tc_buf_view(manifest), &envelope));
    manifest->data[envelope.body.data - manifest->data]++;
    manifest->len -= tc_voucher_find(tc_buf_view(manifest)).len;
    tc_hash leaf = tc_envelope_unsigned_manifest_hash(tc_buf_view(manifest));
    tc_hash root = tc_voucher_grow(&leaf, 1, &tree);
    tc_buf_put(&message, TC_BYTES_OF(root));
    OK(tc_keys_sign(draft->keys, TC_LABEL_MANIFEST, &message));
    tc_voucher_write(&tree, 0, tc_bytes_at(message.data + sizeof root, TC_SIGNATURE_BYTES),
                     manifest);
    draft->commit.manifest = tc_buf_view(manifest);
    tc_buf_free(&message);
}

static void raise_definition(tc_draft *draft)
{
    const tc_definition *old = draft->base->definition;
    OK(tc_draft_define(draft, old->name, &old->charter));
    tc_definition *made = draft->next->definition;
    tc_buf *bytes = &made->signed_bytes;
    bytes->data[made->envelope.body.data - bytes->data]++;
    bytes->len -= TC_SIGNATURE_BYTES;
    OK(tc_keys_sign(draft->keys, TC_LABEL_DEFINITION, bytes));
    made->hash = tc_envelope_definition_hash(tc_buf_view(bytes));
}

Test(future, a_newer_stream_is_not_taken_for_tampering_and_spoils_no_readers_list)
{
    for (int in_definition = 0; in_definition < 2; in_definition++) {
        person author, reader;
        person_new(&server, &author);
        person_new(&server, &reader);
        tc_stream *stream = create_stream(&author, "s", "1h", "UTC"), *seen;
        tc_grant *grant;
        OK(tc_grant_new(TC_GRANT_RANGE, &grant));
        OK(tc_stream_grant(stream, tc_identity_id(reader.identity), grant));
        tc_grant_free(grant);

        tc_draft draft;
        OK(tc_draft_begin(&author.client->keys, stream->state, &draft));
        in_definition ? raise_definition(&draft) : (void)0;
        OK(tc_draft_finish(&draft));
        in_definition ? (void)0 : raise_manifest(&draft);
        commit(&draft);
        tc_draft_free(&draft);

        EXPECT_STATUS(TC_ERR_FORMAT, tc_stream_open(author.client, "s", &seen));
        cr_expect(strstr(tc_last_error(), "has format 2, which needs a newer release") != NULL);
        EXPECT_STATUS(TC_ERR_FORMAT, write_ramp(stream, (ramp){"v", START, HOUR, 1, 1}, false));
        tc_stream_list *list;
        OK(tc_stream_list_open(reader.client, NULL, &list));
        cr_expect_eq(tc_stream_list_count(list), 0);
        EXPECT_STATUS(TC_ERR_FORMAT, tc_stream_list_check(list, tc_identity_id(author.identity)));
        tc_stream_list_close(list);
        tc_stream_close(stream);
        person_free(&author);
        person_free(&reader);
    }
}

Test(future, a_newer_token_or_id_is_named_as_such)
{
    EXPECT_STATUS(TC_ERR_DENIED, tc_token_verify(tc_bytes_text("Bearer AgAAAA"), &(tc_token){0}));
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
