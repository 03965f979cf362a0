/* Audits of honest streams. forgery_test.c has the dishonest ones. */
#include "tests/sdk/backup.h"
#include "tests/sdk/signed_stream.h"

#include <inttypes.h>

TestSuite(audit, .init = start_attested, .fini = stop_attested);

static void note_signer(void *text, const char *signer, tc_access access, tc_attestation scheme,
                        uint64_t windows)
{
    static const char *const roles[] = {"owner", "writer", [TC_ACCESS_NONE] = "revoked"};
    tc_buf_printf(text, "; %s %s %s %" PRIu64, strlen(signer) < 10 ? signer : "id", roles[access],
                  scheme == TC_ATTESTATION_LMS ? "lms" : "ed25519", windows);
}

static void note_column(void *text, const char *name, uint64_t count, const char *sum)
{
    tc_buf_printf(text, "; %s %" PRIu64 " %s", name, count, sum);
}

/* The report starts with this: windows, buckets, points and open points; signers; columns. */
static void expect_report(tc_stream *handle, tc_range times, const char *start)
{
    tc_audit *audit;
    tc_buf text = {0};
    OK(tc_stream_audit(handle, times.from, times.to, &audit));
    tc_buf_printf(&text, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, tc_audit_windows(audit),
                  tc_audit_buckets(audit), tc_audit_points(audit), tc_audit_open_points(audit));
    tc_audit_each_signer(audit, note_signer, &text);
    tc_audit_each_column(audit, note_column, &text);
    cr_assert_eq(strncmp(tc_buf_text(&text), start, strlen(start)), 0, "%s", tc_buf_text(&text));
    tc_buf_free(&text);
    tc_audit_free(audit);
}

static void expect_a_proof_for_each_window(size_t count)
{
    tc_range kept = {stream->state->decay.chunks_before, TC_MAX_WINDOW};
    cr_assert_eq(look_up((tc_track){0}, kept).count, count);
    cr_assert_eq(look_up(TC_PROOF_TRACK, TC_ALL_WINDOWS).count, count);
}

static void expect_signed(tc_stream *handle, tc_attestation scheme, uint64_t expected)
{
    uint64_t count;
    OK(tc_stream_set_attestation(handle, scheme, &count));
    cr_assert_eq(count, expected);
    cr_assert_eq(tc_stream_attestation(handle), scheme);
}

Test(audit, attesting_signs_what_is_stored_and_an_audit_takes_few_round_trips)
{
    create_attested("1h", NULL, TC_ATTESTATION_NONE);
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 3000, 1}, true));
    EXPECT_STATUS(TC_ERR_INVALID, try_audit(stream, ALL_TIME));
    expect_message("not attested");
    cr_assert_eq(tc_last_cause(), TC_CAUSE_UNSIGNED);
    cr_assert_eq(look_up(TC_PROOF_TRACK, TC_ALL_WINDOWS).count, 0);
    expect_signed(stream, TC_ATTESTATION_NONE, 0);
    expect_signed(stream, TC_ATTESTATION_LMS, 3000); /* 47 signatures, so two keys */
    expect_signed(stream, TC_ATTESTATION_ED25519, 0);
    EXPECT_STATUS(TC_ERR_INVALID, tc_stream_set_attestation(stream, TC_ATTESTATION_NONE, NULL));
    EXPECT_STATUS(TC_ERR_INVALID, tc_stream_set_attestation(stream, (tc_attestation)3, NULL));

    OK(write_ramp(stream, (ramp){"v", START + 3002 * HOUR, 2 * HOUR, 3, 0}, false));
    server.faulty.reads = 0;
    expect_report(stream, ALL_TIME,
                  "3003 129 3003 1; me owner lms 3000; me owner ed25519 3; v 3003 4501503");
    cr_assert_eq(server.faulty.reads, 2);
    expect_report(stream, (tc_range){START + 1, START + 2 * HOUR + 1},
                  "3 0 2 0; me owner lms 3; v 2 5");
    expect_report(stream, (tc_range){START, START}, "0 0 0 0; v 0 ");
    EXPECT_STATUS(TC_ERR_INVALID, try_audit(stream, (tc_range){START, START - 1}));
}

Test(audit, proofs_have_the_documented_sizes)
{
    static const struct {
        tc_attestation scheme;
        int64_t windows;
        size_t bytes;
    } cases[] = {{TC_ATTESTATION_ED25519, 1, 100},
                 {TC_ATTESTATION_ED25519, 64, 292},
                 {TC_ATTESTATION_LMS, 1, 2513},
                 {TC_ATTESTATION_LMS, 64, 2705}};
    create_attested("1h", NULL, TC_ATTESTATION_NONE);
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        int64_t from_ns = START + (int64_t)i * 10 * DAY;
        expect_signed(stream, cases[i].scheme, 0);
        OK(write_ramp(stream, (ramp){"v", from_ns, HOUR, cases[i].windows, 0}, true));
        cr_assert_eq(stored_at(TC_PROOF_TRACK, window_at(0, from_ns)).chunk.len, cases[i].bytes);
    }
}

Test(audit, a_stream_without_points_passes)
{
    create_attested("1mo", NULL, TC_ATTESTATION_LMS);
    expect_signed(stream, TC_ATTESTATION_LMS, 0);
    expect_report(stream, ALL_TIME, "0 0 0 0");
}

Test(audit, proofs_follow_corrections_deletions_and_decay)
{
    int64_t today = tc_clock_now_ns() / DAY * DAY, from = today - 100 * DAY;
    create_attested("1d", NULL, TC_ATTESTATION_ED25519);
    OK(write_ramp(stream, (ramp){"v", from, 12 * HOUR, 180, 0}, true));
    for (int64_t day = 0; day < 24; day += 2) {
        OK(write_ramp(stream, (ramp){"v", from + day * DAY, 1, 1, -1}, true));
    }
    cr_assert_eq(run_count(stream, TC_BASE_SERIES), 24);
    expect_a_proof_for_each_window(90);
    OK(tc_stream_delete_range(stream, from + 70 * DAY + HOUR, from + 80 * DAY + HOUR));
    expect_a_proof_for_each_window(81);
    OK(try_audit(stream, ALL_TIME));

    OK(tc_stream_set_retention(stream, "60d", "80d"));
    OK(tc_stream_decay(stream));
    int64_t kept_ns = tc_state_points_from(stream->state);
    cr_assert_gt(kept_ns, from + 30 * DAY);
    size_t kept = 81 - (size_t)((kept_ns - from) / DAY);
    expect_a_proof_for_each_window(kept);
    expect_signed(stream, TC_ATTESTATION_ED25519, 0);
    tc_audit *audit;
    OK(tc_stream_audit(stream, TC_TIME_MIN, TC_TIME_MAX, &audit));
    cr_assert_eq(tc_audit_windows(audit), kept);
    cr_assert_eq(tc_audit_decayed_before(audit), kept_ns);
    tc_audit_free(audit);
    OK(tc_stream_audit(stream, kept_ns, TC_TIME_MAX, &audit));
    cr_assert_eq(tc_audit_decayed_before(audit), TC_TIME_MIN);
    tc_audit_free(audit);
    EXPECT_STATUS(TC_ERR_INCOMPLETE, try_audit(stream, (tc_range){from, today}));
    EXPECT_STATUS(TC_ERR_INCOMPLETE, try_audit(stream, (tc_range){TC_TIME_MIN, kept_ns}));

    OK(tc_stream_delete_range(stream, TC_TIME_MIN, TC_TIME_MAX));
    expect_a_proof_for_each_window(0);
}

Test(audit, a_writer_stays_the_signer_of_its_windows_after_it_is_revoked)
{
    create_attested("1h", NULL, TC_ATTESTATION_NONE);
    tc_stream *theirs = share_points(&guest, TC_GRANT_WRITE, ALL_TIME);
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_set_attestation(theirs, TC_ATTESTATION_LMS, NULL));
    expect_signed(stream, TC_ATTESTATION_LMS, 0);
    for (int64_t hour = 0; hour < 20; hour++) {
        OK(write_ramp(hour % 4 > 0 ? theirs : stream, (ramp){"v", START + hour * HOUR, 1, 1, 1},
                      true));
    }
    expect_signed(theirs, TC_ATTESTATION_LMS, 0);
    expect_report(theirs, ALL_TIME, "20 2 20 0; id owner lms 5; id writer lms 15; v 20 20");
    OK(tc_stream_revoke(stream, "guest"));
    expect_report(stream, ALL_TIME, "20 2 20 0; me owner lms 5; guest revoked lms 15");

    theirs = share_points(&guest, TC_GRANT_WRITE, ALL_TIME);
    OK(write_ramp(theirs, (ramp){"v", START, 1, 1, 2}, true));
    expect_report(stream, ALL_TIME, "20 2 20 0; guest writer lms 16; me owner lms 4; v 20 21");
    OK(tc_stream_revoke(stream, "guest"));
    expect_report(stream, ALL_TIME, "20 2 20 0; guest revoked lms 16");
}

Test(audit, recovery_keeps_attestation_and_the_signatures_of_those_it_revokes)
{
    backup plain, attested;
    create_attested("1h", NULL, TC_ATTESTATION_NONE);
    tc_stream *theirs = share_points(&guest, TC_GRANT_WRITE, ALL_TIME);
    OK(write_ramp(theirs, (ramp){"v", START, HOUR, 3, 1}, true));
    backup_take(&server, &plain);
    expect_signed(stream, TC_ATTESTATION_ED25519, 3);
    OK(write_ramp(theirs, (ramp){"v", START, HOUR, 2, 5}, true));
    backup_take(&server, &attested);
    OK(tc_stream_revoke(stream, "guest"));

    backup_restore(&attested, &server);
    OK(tc_client_recover(owner.client, "s", NULL, NULL));
    tc_stream_close(stream);
    stream = open_stream(&owner, "s");
    expect_report(stream, ALL_TIME, "3 2 3 0; guest revoked ed25519 2; me owner ed25519 1; v 3 14");

    backup_restore(&plain, &server);
    OK(tc_client_recover(owner.client, "s", NULL, NULL));
    tc_stream_close(stream);
    stream = open_stream(&owner, "s");
    EXPECT_STATUS(TC_ERR_VERIFY, try_audit(stream, ALL_TIME));
    expect_message("no signature for 3 of 3 windows");
    expect_signed(stream, TC_ATTESTATION_ED25519, 3);
    expect_report(stream, ALL_TIME, "3 2 3 0; me owner ed25519 3; v 3 6");
}

Test(audit, a_reader_audits_what_it_was_granted)
{
    create_attested("1h", NULL, TC_ATTESTATION_ED25519);
    OK(write_ramp(stream, (ramp){"v", START, HOUR, 240, 0}, true));
    tc_stream *theirs = share(&guest, TC_GRANT_RESOLUTION, ALL_TIME, "1w", TC_STAT_MAX);
    EXPECT_STATUS(TC_ERR_DENIED, try_audit(theirs, ALL_TIME));

    /* Neither grant has the third day whole. */
    share_points(&guest, TC_GRANT_RANGE, (tc_range){START + HOUR, START + 60 * HOUR});
    share_points(&guest, TC_GRANT_RANGE, (tc_range){START + 60 * HOUR, START + 4 * DAY});
    expect_report(theirs, ALL_TIME, "95 2 95 0; id owner ed25519 95; v 95 4560");
    EXPECT_STATUS(TC_ERR_DENIED, try_audit(theirs, (tc_range){START, START + DAY}));
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_set_attestation(theirs, TC_ATTESTATION_ED25519, NULL));
}

/* Many columns, some of them new, with every kind of value. */
static void write_randomly(tc_stream *handle, int64_t columns, tc_range times, uint64_t *seed)
{
    static const double odd[] = {NAN, INFINITY, -0.0, 0.0, 1.0, 0.1, 1e300, -1e-30, 1.0 / 3};
    tc_writer *writer;
    OK(tc_writer_new(handle->client, &writer));
    for (int64_t left = 1 + random_below(seed, 200); left > 0; left--) {
        char name[32];
        tc_column *column;
        snprintf(name, sizeof name, "c%d",
                 (int)random_below(seed, 1 + random_below(seed, columns)));
        OK(tc_writer_column(writer, handle, name, &column));
        int64_t time_ns = times.from + random_below(seed, times.to - times.from);
        OK(left % 2 == 0
               ? tc_column_append_int(column, time_ns, random_below(seed, 3))
               : tc_column_append(column, time_ns, odd[random_below(seed, TC_COUNT(odd))]));
    }
    OK(random_below(seed, 2) == 0 ? tc_writer_finish(writer, 0) : tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

typedef struct {
    tc_stream *handle;
    tc_range times;
} asking;

static void expect_as_queried(void *context, const char *name, uint64_t count, const char *sum)
{
    const asking *a = context;
    if (strcmp(name, "c0") == 0 || strcmp(name, "c20") == 0) {
        double queried = stat_of(a->handle, name, TC_STAT_COUNT, a->times);
        cr_assert_eq((double)count, isnan(queried) ? 0 : queried);
        cr_assert(count == 0 ||
                  fabs(strtod(sum, NULL) - stat_of(a->handle, name, TC_STAT_SUM, a->times)) < 1e-9);
    }
}

static tc_range random_times(uint64_t *seed, int64_t longest_ns)
{
    int64_t from_ns = START + 25 * DAY + random_below(seed, 12 * DAY);
    return (tc_range){from_ns, from_ns + 1 + random_below(seed, longest_ns)};
}

static void run_history(const char *window, const char *epoch, tc_attestation scheme, uint64_t seed)
{
    create_attested(window, epoch, TC_ATTESTATION_NONE);
    OK(write_ramp(stream, (ramp){"c0", START + 25 * DAY, 7 * HOUR, 20, 0}, true));
    OK(tc_stream_set_attestation(stream, scheme, NULL));
    tc_stream *reader = share_points(&guest, TC_GRANT_RANGE, ALL_TIME);
    for (int64_t step = 1; step <= 24; step++) {
        tc_range times = random_times(&seed, step % 2 == 0 ? 2 * HOUR : 2 * DAY);
        if (step % 4 == 3) {
            OK(tc_stream_delete_range(stream, times.from, times.to));
        } else {
            write_randomly(stream, 2 * step, times, &seed);
        }
        if (step == 5) {
            OK(tc_stream_add_regression(stream, NULL, 0));
            OK(tc_stream_add_histogram(stream, (const char *[]){"c0"}, 1, 0, 2, 4));
            share(&guest, TC_GRANT_RESOLUTION, ALL_TIME, "90m", TC_STAT_MIN);
        } else if (step % 8 == 0) {
            OK(tc_stream_revoke(stream, "guest"));
            share_points(&guest, TC_GRANT_RANGE, ALL_TIME);
        }
        asking a = {step % 3 == 0 ? stream : reader,
                    step % 2 == 0 ? ALL_TIME : random_times(&seed, 6 * DAY)};
        tc_audit *audit;
        OK(tc_stream_audit(a.handle, a.times.from, a.times.to, &audit));
        tc_audit_each_column(audit, expect_as_queried, &a);
        tc_audit_free(audit);
    }
    cr_assert_gt(tc_stream_column_count(stream), 2 * TC_GROUP_COLUMNS);
    expect_signed(stream, scheme, 0);
    expect_a_proof_for_each_window(look_up((tc_track){0}, TC_ALL_WINDOWS).count);
}

Test(audit, no_false_alarm_over_a_random_history_of_short_windows)
{
    run_history("1h", "1d", TC_ATTESTATION_ED25519, 1);
}

Test(audit, no_false_alarm_where_windows_and_buckets_cut_one_another)
{
    run_history("31h", NULL, TC_ATTESTATION_LMS, 2);
}
