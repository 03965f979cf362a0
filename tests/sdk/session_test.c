/* Writer sessions, and the packed history of streams that have none. */
#include "client/core/stream/manifest.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

TestSuite(session, .init = start_fixture, .fini = stop_fixture);

static void write_points(tc_stream *stream, int64_t first, int64_t count)
{
    for (int64_t i = first; i < first + count; i++) {
        OK(write_ramp(stream, (ramp){"v", START + i * TC_NS_PER_S, 1, 1, 1}, false));
    }
}

static uint64_t leaves_of(const tc_stream *stream)
{
    return stored_head(&server, &stream->id).after.leaves;
}

Test(session, the_commits_of_one_process_add_one_leaf)
{
    person elsewhere;
    person_elsewhere(&server, &owner, &elsewhere);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    write_points(stream, 0, 20);
    tc_stream *same = open_stream(&elsewhere, "s");
    write_points(stream, 20, 20);
    cr_assert_eq(leaves_of(stream), 1);
    write_points(same, 40, 20);
    write_points(stream, 60, 20);
    cr_assert_eq(leaves_of(stream), 3);
    cr_assert_eq(stat_of(same, "v", TC_STAT_COUNT, ALL_TIME), 80);
    tc_stream_close(same);
    tc_stream_close(stream);
    person_free(&elsewhere);
}

/* The second commit of version 3 must not be in the first one's session, or a home that has seen
 * the first would take the other's successors for its own. */
Test(session, it_never_has_two_manifests_of_one_version)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    write_points(stream, 0, 1);
    tc_draft drafts[2];
    for (size_t i = 0; i < 2; i++) {
        OK(tc_draft_begin(&owner.client->keys, stream->state, &drafts[i]));
        OK(tc_draft_finish(&drafts[i]));
    }
    cr_assert(TC_SAME(drafts[0].next->session, stream->state->session));
    cr_assert(!TC_SAME(drafts[1].next->session, stream->state->session));
    tc_draft_free(&drafts[0]);
    tc_draft_free(&drafts[1]);
    tc_stream_close(stream);
}

Test(session, another_writer_cannot_go_on_with_it_from_an_earlier_version)
{
    person writer;
    person_new(&server, &writer);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_grant *grant = new_grant(TC_GRANT_WRITE, ALL_TIME, NULL);
    OK(tc_stream_grant(stream, tc_identity_id(writer.identity), grant));
    tc_state *early = tc_stream_state(stream);
    write_points(stream, 0, 3);

    tc_draft draft;
    OK(tc_draft_begin(&writer.client->keys, early, &draft));
    tc_buf manifest = {0};
    draft.next->version = stream->state->version;
    OK(tc_manifest_encode(draft.next, &writer.client->keys.public_key, true, &manifest,
                          &(tc_hash){0}));
    sign_manifest(&writer.client->keys, &manifest);
    tc_commit commit = {stream->id, stream->state->version, .manifest = tc_buf_view(&manifest)};
    EXPECT_STATUS(TC_ERR_CONFLICT,
                  commit_checked(&server, &writer.client->keys.public_key, commit));
    OK(commit_unchecked(&server, commit, false));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(owner.client, "s", &(tc_stream *){NULL}));
    tc_buf_free(&manifest);
    tc_draft_free(&draft);
    tc_state_release(early);
    tc_grant_free(grant);
    tc_stream_close(stream);
    person_free(&writer);
}

Test(session, a_version_of_format_1_is_proved_from_packed_leaves_before_and_after_an_upgrade)
{
    person homes[2];
    tc_stream_options *options;
    tc_stream *stream;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_format(options, 1));
    OK(tc_stream_create(owner.client, "s", options, &stream));
    for (size_t i = 0; i < 2; i++) {
        write_points(stream, 40 * (int64_t)i, 40);
        person_elsewhere(&server, &owner, &homes[i]);
        tc_stream_close(open_stream(&homes[i], "s"));
    }
    write_points(stream, 80, 70);
    cr_assert_gt(leaves_of(stream), 150);
    for (size_t i = 0; i < 2; i++) {
        tc_stream *same = open_stream(&homes[i], "s");
        cr_assert_eq(stat_of(same, "v", TC_STAT_COUNT, ALL_TIME), 150);
        tc_stream_close(same);
        person_free(&homes[i]);
        OK(tc_stream_upgrade(stream));
    }
    tc_stream_options_free(options);
    tc_stream_close(stream);
}
