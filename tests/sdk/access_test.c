/* Commits that a client with other intentions might send, straight to a real node. */
#include "client/core/read/plan.h"
#include "client/core/stream/verify.h"
#include "client/core/write/draft.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

TestSuite(access, .init = start_fixture, .fini = stop_fixture);

static tc_status commit_as(const person *who, tc_commit commit)
{
    return commit_checked(&server, &who->client->keys.public_key, commit);
}

/* A valid next version, but for who signs it. */
static void draft_by(const person *signer, const tc_stream *stream, tc_draft *draft)
{
    OK(tc_draft_begin(&signer->client->keys, stream->state, draft));
    OK(tc_draft_finish(draft));
}

Test(access, a_stranger_can_neither_change_nor_find_a_stream)
{
    person stranger;
    person_new(&server, &stranger);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC"), *seen;
    tc_draft theirs, ours;
    draft_by(&stranger, stream, &theirs);
    draft_by(&owner, stream, &ours);
    cr_assert_eq(commit_as(&stranger, theirs.commit), TC_ERR_NOT_FOUND);
    cr_assert_eq(commit_as(&stranger, ours.commit), TC_ERR_NOT_FOUND);
    cr_assert_eq(commit_as(&owner, theirs.commit), TC_ERR_INVALID);

    OK(tc_stream_by_id(stranger.client, &stream->id, false, &seen));
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_stream_extent(seen, &(int64_t){0}, &(int64_t){0}));
    tc_stream_close(seen);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_stream_open(stranger.client, "s", &seen));
    tc_draft_free(&theirs);
    tc_draft_free(&ours);
    tc_stream_close(stream);
    person_free(&stranger);
}

static tc_stream *share(tc_stream *stream, const person *with, tc_grant_kind kind, tc_range times)
{
    tc_grant *grant;
    tc_buf name = {0};
    OK(tc_grant_new(kind, &grant));
    OK(tc_grant_set_range(grant, times.from, times.to));
    OK(tc_stream_grant(stream, tc_identity_id(with->identity), grant));
    tc_grant_free(grant);
    tc_buf_printf(&name, "%s/%s", tc_identity_id(owner.identity), tc_stream_name(stream));
    tc_stream *shared = open_stream(with, tc_buf_text(&name));
    tc_buf_free(&name);
    return shared;
}

Test(access, granted_keys_do_not_open_in_another_owners_stream)
{
    person reader, thief;
    person_new(&server, &reader);
    person_new(&server, &thief);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_stream_close(share(stream, &reader, TC_GRANT_WRITE, ALL_TIME));
    tc_definition_envelope copied = stream->state->definition->envelope;
    copied.owner = thief.client->keys.public_key;
    tc_stream_id id = tc_envelope_stream_id(&copied.owner, &copied.name_tag);
    tc_buf bytes = {0};
    tc_definition *opened;
    tc_envelope_write_definition(&copied, &bytes);
    OK(tc_keys_sign(&thief.client->keys, TC_LABEL_DEFINITION, &bytes));
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_definition_open(&reader.client->keys, &id, tc_buf_view(&bytes), &opened));
    tc_buf_free(&bytes);
    tc_stream_close(stream);
    person_free(&thief);
    person_free(&reader);
}

typedef struct {
    tc_sink sink;
    tc_status end;
} ending;

static tc_status note_end(tc_sink *sink, const tc_item *item)
{
    ((ending *)sink)->end = item->kind == TC_ITEM_END ? item->end.status : TC_OK;
    return TC_OK;
}

Test(access, the_server_holds_a_reader_to_its_range_and_refuses_its_commits)
{
    person reader;
    person_new(&server, &reader);
    tc_stream *stream = create_stream(&owner, "s", "1d", "UTC");
    tc_stream *shared = share(stream, &reader, TC_GRANT_RANGE, (tc_range){10 * DAY, 20 * DAY});
    tc_draft draft;
    draft_by(&reader, shared, &draft);
    cr_assert_eq(commit_as(&reader, draft.commit), TC_ERR_DENIED);

    tc_session *session;
    OK(server.faulty.honest->open_session(server.faulty.honest, &reader.client->keys.public_key,
                                          &session));
    const tc_range asked[] = {{10, 20}, {9, 20}, {10, 21}};
    for (size_t i = 0; i < TC_COUNT(asked); i++) {
        tc_ask ask = {.kind = TC_ASK_RECORDS, .span.windows = asked[i]};
        ending answer = {.sink.put = note_end};
        OK(session->read(session, &(tc_read){stream->id, .asks = {&ask, 1, 1}}, 1, &answer.sink));
        cr_assert_eq(answer.end, i == 0 ? TC_OK : TC_ERR_DENIED);
    }
    session->close(session);
    tc_draft_free(&draft);
    tc_stream_close(shared);
    tc_stream_close(stream);
    person_free(&reader);
}

static tc_status verify_draft(const tc_stream *stream, const tc_draft *draft, tc_bytes definition)
{
    tc_anchor anchor = tc_state_anchor(stream->state);
    tc_buf proof = {0};
    if (draft->next->leaves > anchor.leaves) {
        tc_buf_u64(&proof, anchor.version);
        tc_buf_put(&proof, TC_BYTES_OF(anchor.manifest));
    }
    tc_head head = {draft->next->version, draft->commit.manifest, definition,
                    tc_buf_view(&draft->next->peaks), .proof = tc_buf_view(&proof)};
    tc_state *state = NULL;
    tc_pages pages = {0};
    /* The anchor's session is the last leaf of an odd count, so it is a peak and has no siblings.
     */
    cr_assert_eq(anchor.leaves % 2, 0);
    tc_status status = tc_state_verify(
        &owner.client->keys,
        &(tc_verify_input){&stream->id, &head, &pages, stream->state, .anchor = &anchor}, &state);
    bool is_broken = tc_state_is_broken(state);
    tc_buf_free(&proof);
    tc_state_release(state);
    return is_broken ? TC_ERR_VERIFY : status;
}

Test(access, a_revoked_writer_is_refused_by_the_server_and_by_clients)
{
    person writer;
    person_new(&server, &writer);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_stream *shared = share(stream, &writer, TC_GRANT_WRITE, ALL_TIME);
    OK(tc_stream_revoke(stream, tc_identity_id(writer.identity)));
    tc_draft draft;
    draft_by(&owner, stream, &draft);
    OK(verify_draft(stream, &draft, (tc_bytes){0}));
    tc_draft_free(&draft);

    draft_by(&writer, stream, &draft);
    cr_assert_eq(commit_as(&writer, draft.commit), TC_ERR_NOT_FOUND);
    EXPECT_STATUS(TC_ERR_VERIFY, verify_draft(stream, &draft, (tc_bytes){0}));
    tc_draft_free(&draft);

    /* Nor can it continue the history under the definition that still lists it. */
    tc_definition *old = shared->state->definition;
    OK(tc_draft_begin(&writer.client->keys, stream->state, &draft));
    tc_definition_release(draft.next->definition);
    draft.next->definition = old;
    old->references++;
    OK(tc_draft_finish(&draft));
    EXPECT_STATUS(TC_ERR_VERIFY, verify_draft(stream, &draft, tc_buf_view(&old->signed_bytes)));
    cr_assert_not_null(strstr(tc_last_error(), "definition was rolled back"));
    tc_draft_free(&draft);
    tc_stream_close(shared);
    tc_stream_close(stream);
    person_free(&writer);
}

/* Signs a finished draft again, with a byte too many. */
static void spoil_body(tc_draft *draft)
{
    draft->manifest.len -= tc_batch_signature_find(tc_buf_view(&draft->manifest)).len - 1;
    sign_manifest(draft->keys, &draft->manifest);
    draft->commit.manifest = tc_buf_view(&draft->manifest);
}

Test(access, a_token_alone_commits_nothing)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_draft draft;
    draft_by(&owner, stream, &draft);
    memset(draft.manifest.data + draft.manifest.len - TC_SIGNATURE_BYTES, 0, TC_SIGNATURE_BYTES);
    EXPECT_STATUS(TC_ERR_INVALID, commit_as(&owner, draft.commit));
    cr_assert_not_null(strstr(tc_last_error(), "signature is not valid"));
    tc_draft_free(&draft);
    tc_stream_close(stream);
}

Test(access, a_stranger_who_grants_rubbish_does_not_break_a_list)
{
    person stranger;
    person_new(&server, &stranger);
    tc_stream *own = create_stream(&owner, "mine", "1h", "UTC"),
              *theirs = create_stream(&stranger, "s", "1h", "UTC");
    tc_draft draft;
    tc_stream_config config;
    OK(tc_draft_begin(&stranger.client->keys, theirs->state, &draft));
    OK(tc_stream_config_copy(&theirs->state->definition->config, &config));
    OK(TC_PUSH(&config.grants,
               (tc_grant_terms){.reader = owner.client->keys.public_key, .times = ALL_TIME}));
    OK(tc_draft_define(&draft, "s", &config));
    OK(tc_draft_finish(&draft));
    spoil_body(&draft);
    cr_assert_eq(commit_as(&stranger, draft.commit), TC_OK);

    tc_stream_list *list;
    OK(tc_stream_list_open(owner.client, NULL, &list));
    cr_assert_eq(tc_stream_list_count(list), 2);
    OK(tc_stream_check(tc_stream_list_get(list, 0)));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_check(tc_stream_list_get(list, 1)));
    tc_stream_list_close(list);
    tc_buf name = {0};
    tc_stream *named;
    tc_buf_printf(&name, "%s/s", tc_identity_id(stranger.identity));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(owner.client, tc_buf_text(&name), &named));
    tc_buf_free(&name);
    tc_stream_config_free(&config);
    tc_draft_free(&draft);
    tc_stream_close(own);
    tc_stream_close(theirs);
    person_free(&stranger);
}

Test(access, a_shared_stream_that_is_refused_fails_only_what_could_name_it)
{
    person stranger;
    person_new(&server, &stranger);
    OK(tc_client_set_contact(stranger.client, "ann", tc_identity_id(owner.identity)));
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC"),
              *theirs = create_stream(&stranger, "mine", "1h", "UTC");
    tc_stream *shared = share(stream, &stranger, TC_GRANT_RANGE, ALL_TIME);
    tc_draft draft;
    draft_by(&owner, stream, &draft);
    OK(commit_unchecked(&server, draft.commit, false));
    tc_draft_free(&draft);
    OK(tc_stream_extent(shared, &(int64_t){0}, &(int64_t){0}));
    draft_by(&owner, stream, &draft);
    OK(commit_unchecked(&server, draft.commit, false)); /* it names the version before */

    tc_stream_list *list;
    OK(tc_stream_list_open(stranger.client, "mine*", &list));
    tc_stream_list_close(list);
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_list_open(stranger.client, "*/s", &list));
    OK(tc_stream_list_open_available(stranger.client, NULL, &list));
    cr_assert(tc_stream_list_count(list) == 1 && tc_stream_list_refusal_count(list) == 1);
    tc_stream_list_close(list);
    OK(tc_client_forget(stranger.client, tc_stream_name(shared)));
    OK(tc_stream_list_open(stranger.client, NULL, &list));
    cr_assert_eq(tc_stream_list_count(list), 1);
    tc_stream_list_close(list);
    tc_draft_free(&draft);
    tc_stream_close(shared);
    tc_stream_close(stream);
    tc_stream_close(theirs);
    person_free(&stranger);
}

Test(access, a_manifest_that_lists_endless_windows_is_refused_quickly)
{
    tc_stream *stream = create_stream(&owner, "s", "1ms", "UTC");
    OK(write_ramp(stream, (ramp){"v", START, 1, 1, 0}, true));
    tc_draft draft;
    OK(tc_draft_begin(&owner.client->keys, stream->state, &draft));
    OK(tc_draft_remove(&draft, TC_BASE_SERIES, TC_ALL_WINDOWS));
    OK(tc_runs_set(&draft.next->trees[TC_BASE_SERIES]->runs,
                   &(tc_run){{-(INT64_C(1) << 40), 0}, .columns = 1}));
    OK(tc_draft_finish(&draft));
    tc_plan plan = {0};
    tc_selection selection;
    tc_selection_init(draft.next, false, &selection);
    tc_plan_reset(&plan, &selection, TC_PART_POINTS, (tc_bounds){0});
    EXPECT_STATUS(TC_ERR_LIMIT, tc_plan_add(&plan, 0, (tc_range){START, START + DAY}));
    tc_plan_free(&plan);
    tc_draft_free(&draft);
    tc_stream_close(stream);
}

Test(access, nobody_can_create_a_stream_under_the_id_of_another)
{
    person stranger;
    person_new(&server, &stranger);
    tc_stream *unborn;
    tc_draft draft;
    OK(tc_stream_by_name(owner.client, "s", &unborn));
    OK(tc_draft_begin(&stranger.client->keys, NULL, &draft));
    OK(tc_draft_define(&draft, "s", NULL));
    OK(tc_draft_finish(&draft));
    draft.commit.stream = unborn->id;
    cr_assert_eq(commit_as(&stranger, draft.commit), TC_ERR_DENIED);
    tc_draft_free(&draft);
    tc_stream_close(unborn);
    person_free(&stranger);
}

Test(access, a_repeated_commit_succeeds_even_after_others_and_a_stale_one_conflicts)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_draft first, rival;
    draft_by(&owner, stream, &first);
    OK(tc_draft_begin(&owner.client->keys, stream->state, &rival));
    rival.next->frontier = 5;
    OK(tc_draft_finish(&rival));
    cr_assert_eq(commit_as(&owner, first.commit), TC_OK);
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 3, 0}, true));
    cr_assert_eq(commit_as(&owner, first.commit), TC_OK);
    cr_assert_eq(commit_as(&owner, rival.commit), TC_ERR_CONFLICT);
    cr_assert_eq(stat_of(stream, "v", TC_STAT_COUNT, ALL_TIME), 3);
    tc_draft_free(&first);
    tc_draft_free(&rival);
    tc_stream_close(stream);
}
