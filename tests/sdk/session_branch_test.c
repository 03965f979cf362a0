/* A writer branches its own session, and the server shows the second branch to a home that has seen
 * the first. Each commit of a branch adds one point, whose value tells the branches apart. */
#include "base/limits.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/fixture.h"
#include "tests/support/collusion.h"

#include <stdio.h>

enum {
    TRUNK = 1,
    FIRST = 10,
    SECOND = 1000,
    SEEN = 3 /* commits of the first branch */
};

static person writer, witness, bystander;
static tc_state *trunk, *tip;
static char checkpoint[TC_CHECKPOINT_BYTES]; /* the witness's, of the first branch */

static void extend(int64_t value)
{
    int64_t time_ns = START + (int64_t)tip->version;
    tc_points point = {&time_ns, &value, &(uint8_t){TC_TYPE_INT}, .count = 1};
    tc_draft draft;
    OK(tc_draft_begin(&writer.client->keys, tip, &draft));
    OK(tc_draft_append_tail(&draft, tip->tail.window, &(tc_columnar){&point, 1}));
    OK(tc_draft_finish(&draft));
    OK(commit_checked(&server, &writer.client->keys.public_key, draft.commit));
    tc_state *base = tip;
    tip = tc_state_retain(draft.next);
    tc_draft_free(&draft);
    tc_state_release(base);
}

static tc_status ask_sum(const person *home, double *sum)
{
    tc_stream *stream;
    TC_TRY(tc_stream_open(home->client, "s", &stream));
    tc_status status = ask_stat(stream, "v", TC_STAT_SUM, ALL_TIME, sum);
    tc_stream_close(stream);
    return status;
}

static void expect_sum(const person *home, double expected)
{
    double sum;
    OK(ask_sum(home, &sum));
    cr_assert_eq(sum, expected);
}

static tc_status check_checkpoint(void)
{
    char signer[TC_TEXT_BYTES];
    tc_stream *stream = open_stream(&bystander, "s");
    tc_status status = tc_stream_check_checkpoint(stream, checkpoint, &(uint64_t){0}, signer);
    tc_stream_close(stream);
    return status;
}

/* The bystander has seen only the trunk, so it has no reason to refuse either branch. */
static void expect_detected(double sum)
{
    expect_sum(&bystander, sum);
    EXPECT_STATUS(TC_ERR_VERIFY, check_checkpoint());
    EXPECT_STATUS(TC_ERR_VERIFY, ask_sum(&witness, &sum));
    cr_assert_eq(tc_last_cause(), TC_CAUSE_ROLLED_BACK, "%s", tc_last_error());
}

static void expect_undetected(double sum)
{
    expect_sum(&bystander, sum);
    OK(check_checkpoint());
    expect_sum(&witness, sum);
}

/* Leaves the server and `tip` back at the trunk. */
static void set_up(void)
{
    char name[TC_TEXT_BYTES + TC_PUBLIC_ID_BYTES];
    backup at_trunk;
    start_fixture();
    person_new(&server, &writer);
    person_elsewhere(&server, &owner, &witness);
    person_elsewhere(&server, &owner, &bystander);
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    tc_grant *grant = new_grant(TC_GRANT_WRITE, ALL_TIME, NULL);
    OK(tc_stream_grant(stream, tc_identity_id(writer.identity), grant));
    tc_grant_free(grant);
    tc_stream_close(stream);

    snprintf(name, sizeof name, "%s/s", tc_identity_id(owner.identity));
    stream = open_stream(&writer, name);
    OK(write_ramp(stream, (ramp){"v", START, 1, 1, TRUNK}, false));
    trunk = tc_stream_state(stream);
    tc_stream_close(stream);
    expect_sum(&bystander, TRUNK);
    backup_take(&server, &at_trunk);

    tip = tc_state_retain(trunk);
    for (int i = 0; i < SEEN; i++) {
        extend(FIRST);
    }
    cr_assert(TC_SAME(tip->session, trunk->session));
    expect_sum(&witness, TRUNK + SEEN * FIRST);
    stream = open_stream(&witness, "s");
    OK(tc_stream_checkpoint(stream, sizeof checkpoint, checkpoint));
    EXPECT_STATUS(TC_ERR_LIMIT, tc_stream_checkpoint(stream, strlen(checkpoint), checkpoint));
    tc_stream_close(stream);

    backup_restore(&at_trunk, &server);
    tc_state_release(tip);
    tip = tc_state_retain(trunk);
}

static void tear_down(void)
{
    tc_state_release(tip);
    tc_state_release(trunk);
    person_free(&writer);
    person_free(&witness);
    person_free(&bystander);
    stop_fixture();
}

TestSuite(session_branch, .init = set_up, .fini = tear_down);

/* The library continues a session only once from each manifest, so the writer has to cheat. */
static void branch(int commits)
{
    trunk->session_holder = tc_this_process();
    for (int i = 0; i < commits; i++) {
        extend(SECOND);
    }
    cr_assert(TC_SAME(tip->session, trunk->session));
}

static void go_on_in_a_new_session(int commits)
{
    tip->session_holder = 0;
    for (int i = 0; i < commits; i++) {
        extend(SECOND);
    }
    cr_assert(!TC_SAME(tip->session, trunk->session));
}

Test(session_branch, it_is_detected_up_to_the_version_that_was_seen_and_not_beyond)
{
    branch(SEEN - 1);
    expect_detected(TRUNK + (SEEN - 1) * SECOND);
    extend(SECOND);
    expect_detected(TRUNK + SEEN * SECOND);
    extend(SECOND);
    expect_undetected(TRUNK + (SEEN + 1) * SECOND);
}

Test(session_branch, it_stays_detected_if_the_session_ends_by_the_version_that_was_seen)
{
    branch(SEEN);
    go_on_in_a_new_session(2);
    expect_detected(TRUNK + (SEEN + 2) * SECOND);
}

Test(session_branch, it_stays_undetected_if_the_session_ends_later)
{
    branch(SEEN + 1);
    go_on_in_a_new_session(1);
    expect_undetected(TRUNK + (SEEN + 2) * SECOND);
}

Test(session_branch, a_fork_by_a_writer_that_does_not_cheat_is_detected_at_every_version)
{
    for (int commits = 1; commits <= SEEN + 2; commits++) {
        extend(SECOND);
        cr_assert(!TC_SAME(tip->session, trunk->session));
        expect_detected(TRUNK + commits * SECOND);
    }
}
