/* Commits that a client with other intentions might send, straight to a real node. */
#include "client/core/draft.h"
#include "tests/sdk/fixture.h"

TestSuite(access, .init = start_fixture, .fini = stop_fixture);

static tc_status commit_as(const person *who, tc_commit commit)
{
    tc_arena arena = {0};
    tc_outcome outcome;
    tc_backend *node = server.meddler.honest;
    OK(node->commit(node, &who->client->keys.public_key, &commit, 1, &arena, &outcome));
    tc_arena_free(&arena);
    return outcome.status;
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
