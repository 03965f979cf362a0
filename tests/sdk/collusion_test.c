/* Single attacks that the random plays of roles_test.c are unlikely to find. */
#include "base/limits.h"
#include "client/core/write/draft.h"
#include "client/sdk/session/job.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

static person guest;
static tc_stream *stream, *shared;

static void set_up(void)
{
    start_fixture();
    person_new(&server, &guest);
    OK(tc_client_set_contact(guest.client, "ann", tc_identity_id(owner.identity)));
}

static void tear_down(void)
{
    tc_stream_close(stream);
    tc_stream_close(shared);
    person_free(&guest);
    stop_fixture();
}

TestSuite(collusion, .init = set_up, .fini = tear_down);

static void create(unsigned format)
{
    tc_stream_options *options;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_window(options, "1h"));
    OK(tc_stream_options_set_format(options, format));
    OK(tc_stream_create(owner.client, "s", options, &stream));
    tc_stream_options_free(options);
    OK(write_ramp(stream, (ramp){"v", START, 1, 1, 1}, true));
}

static void share(tc_grant_kind kind)
{
    tc_grant *grant = new_grant(kind, ALL_TIME, NULL);
    OK(tc_stream_grant(stream, tc_identity_id(guest.identity), grant));
    tc_grant_free(grant);
    shared = open_stream(&guest, "ann/s");
}

/* The guest relays a genuine frame of the value 2, and leaves the frontier where it is. */
static tc_status relay_frame(int64_t time_ns)
{
    int64_t window = tc_grid_cell(tc_state_grid(stream->state, TC_BASE_SERIES), time_ns);
    tc_run run = {{window, window + 1}, 1, .salt = {{1}}};
    tc_aggregate aggregates[TC_GROUP_COLUMNS] = {{0}};
    tc_aggregate_add(aggregates,
                     &(tc_points){&time_ns, &(int64_t){2}, &(uint8_t){TC_TYPE_INT}, .count = 1},
                     TC_USUAL_PARTS);
    tc_cipher device = {.state = stream->state};
    tc_record record;
    tc_draft draft;
    OK(tc_stream_checkpoint(shared, TC_CHECKPOINT_BYTES,
                            (char[TC_CHECKPOINT_BYTES]){0})); /* which reads it */
    OK(tc_draft_begin(&guest.client->keys, shared->state, &draft));
    OK(tc_cipher_seal_record(&device, &(tc_place){.window = window, .run = &run}, aggregates,
                             &(tc_chunk_ref){0}, &draft.arena, &record));
    OK(tc_draft_put_sealed(&draft, &run, &record));
    tc_status status = tc_draft_finish(&draft);
    TC_THEN(status, commit_checked(&server, &guest.client->keys.public_key, draft.commit));
    tc_draft_free(&draft);
    tc_cipher_free(&device);
    return status;
}

Test(collusion, a_relay_that_holds_the_frontier_back_cannot_undo_a_deletion)
{
    create(2);
    share(TC_GRANT_RELAY);
    OK(relay_frame(START + 5 * DAY));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 3);
    OK(tc_stream_delete_range(stream, START + DAY, START + 9 * DAY));
    EXPECT_STATUS(TC_ERR_VERIFY, relay_frame(START + 5 * DAY));
}

Test(collusion, a_server_that_feigns_damage_cannot_have_a_revocation_drop_frames)
{
    create(2);
    share(TC_GRANT_RELAY);
    OK(relay_frame(START + DAY));
    OK(relay_frame(START + 2 * DAY));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 5);

    /* The relay signs a log without them. */
    tc_draft draft;
    OK(tc_stream_checkpoint(shared, TC_CHECKPOINT_BYTES, (char[TC_CHECKPOINT_BYTES]){0}));
    OK(tc_draft_begin(&guest.client->keys, shared->state, &draft));
    draft.next->relay_log.count = 0;
    OK(tc_draft_finish(&draft));
    OK(commit_unchecked(&server, draft.commit, true));
    tc_draft_free(&draft);
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_revoke(stream, tc_identity_id(guest.identity)));
    OK(tc_stream_revoke(stream, tc_identity_id(guest.identity)));
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(stream, "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
}

Test(collusion, a_server_that_hides_a_stream_proves_no_two_anchors_related)
{
    create(2);
    share(TC_GRANT_RANGE);
    tc_anchor ours = tc_state_anchor(shared->state), theirs = ours;
    theirs.manifest.bytes[9] ^= 1;
    OK(tc_job_prove_related(shared, &ours, &ours));
    server.faulty.lie = LIE_VANISH;
    EXPECT_STATUS(TC_ERR_VERIFY, tc_job_prove_related(shared, &ours, &theirs));
}

Test(collusion, a_writer_cannot_store_more_pages_than_an_owner_can_drop)
{
    enum {
        PAGES = 20000
    };
    static uint64_t contents[PAGES];
    create(2);
    share(TC_GRANT_WRITE);
    tc_status status = TC_OK;
    uint64_t stored = 0;
    while (status == TC_OK) {
        tc_draft draft;
        OK(tc_draft_begin(&guest.client->keys, shared->state, &draft));
        rebase_draft(&server, &draft);
        draft.next->decay.windows_before++; /* which is unsound */
        for (size_t i = 0; i < PAGES; i++) {
            contents[i] = stored++;
            tc_bytes page = TC_BYTES_OF(contents[i]);
            OK(TC_PUSH(&draft.commit.pages, (tc_page){tc_envelope_page_hash(page), page}));
        }
        OK(tc_draft_finish(&draft));
        status = commit_checked(&server, &guest.client->keys.public_key, draft.commit);
        tc_draft_free(&draft);
    }
    cr_assert(status == TC_ERR_LIMIT && stored == UINT64_C(7) * PAGES);
    tc_client_set_timeout(owner.client, 200 * 1000); /* for a sanitizer on a busy machine */
    OK(tc_stream_repair(stream, NULL, NULL));
    cr_assert_eq(stat_of(stream, "v", TC_STAT_SUM, ALL_TIME), 1);
}

/* The stream is backed up, shared, revoked, deleted, restored and recovered. */
static void bring_back_lost_branch(bool upgrades)
{
    backup copy;
    create(1);
    backup_take(&server, &copy);
    if (upgrades) {
        OK(tc_stream_upgrade(stream));
    }
    OK(write_ramp(stream, (ramp){"v", START + DAY, 1, 1, 1}, true));
    share(TC_GRANT_WRITE);
    OK(tc_stream_revoke(stream, tc_identity_id(guest.identity)));
    OK(tc_stream_delete(stream));
    backup_restore(&copy, &server);
    OK(tc_client_recover(owner.client, NULL, NULL, NULL));
    cr_assert_eq(tc_anchor_store_get(owner.client->anchors, &stream->id).format, 1U + upgrades);

    const tc_definition *lost = shared->state->definition;
    while (stored_head(&server, &stream->id).version <= lost->envelope.number) {
        tc_draft draft;
        OK(tc_draft_begin(&guest.client->keys, shared->state, &draft));
        rebase_draft(&server, &draft);
        OK(tc_draft_finish(&draft));
        draft.commit.definition = tc_buf_view(&lost->signed_bytes);
        OK(tc_pages_diff(NULL, &shared->state->columns->page, &draft.commit));
        OK(commit_unchecked(&server, draft.commit, false));
        tc_draft_free(&draft);
    }
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(owner.client, "s", &(tc_stream *){NULL}));
    cr_assert_not_null(strstr(tc_last_error(), upgrades ? "does not descend" : "was deleted"), "%s",
                       tc_last_error());
}

Test(collusion, a_deleted_stream_does_not_come_back_from_a_lost_branch)
{
    bring_back_lost_branch(false);
}

Test(collusion, a_recovery_that_deletes_again_keeps_the_format)
{
    bring_back_lost_branch(true);
}
