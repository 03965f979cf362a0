/* A server that lies about each item of each answer in turn, in every way that it can. */
#include "tests/support/service.h"

static service server;
static faulty *const liar = &server.faulty;
static person owner;
static tc_stream *stream;

/* It cuts windows at both ends, and takes in a month, days, windows and the tail. */
static const tc_range asked = {START + 29 * DAY + 22 * HOUR + 10 * MINUTE,
                               START + 61 * DAY + 2 * HOUR + 40 * MINUTE};

static void remember_the_present(void)
{
    OK(liar->honest->open_session(liar->honest, &owner.client->keys.public_key, &liar->past));
}

/* Two streams with the same history, each with pages, corrections and a tail. */
static void set_up(void)
{
    service_start(&server);
    person_new(&server, &owner);
    tc_stream *streams[] = {create_stream(&owner, "meter", "1h", "UTC"),
                            create_stream(&owner, "other", "1h", "UTC")};
    for (int64_t version = 0; version < 2; version++) {
        for (size_t i = 0; i < 2; i++) {
            OK(write_ramp(streams[i], (ramp){"v", START - 100 * DAY, DAY, 70, version}, false));
            OK(write_ramp(streams[i], (ramp){"v", START, 20 * MINUTE, 61 * 72 + 7, version},
                          false));
            OK(write_ramp(
                streams[i],
                (ramp){"v", START + 61 * DAY + 2 * HOUR + 30 * MINUTE, MINUTE, 2, version}, false));
        }
        if (version == 0) {
            remember_the_present();
        }
    }
    stream = streams[0];
    liar->other_stream = streams[1]->id;
    tc_stream_close(streams[1]);
}

static void tear_down(void)
{
    tc_stream_close(stream);
    person_free(&owner);
    service_stop(&server);
}

TestSuite(lying, .init = set_up, .fini = tear_down);

static tc_status run_open(void)
{
    tc_stream *fresh;
    tc_status status = tc_stream_open(owner.client, "meter", &fresh);
    tc_stream_close(fresh);
    return status;
}

static tc_status run_mean(void)
{
    return ask_stat(stream, "v", TC_STAT_MEAN, asked, &(double){0});
}

static tc_status run_max(void)
{
    return ask_stat(stream, "v", TC_STAT_MAX, asked, &(double){0});
}

static tc_status run_extent(void)
{
    return tc_stream_extent(stream, &(int64_t){0}, &(int64_t){0});
}

static tc_status run_scan(void)
{
    tc_scan *scan;
    tc_status status = tc_scan_open(stream, NULL, 0, START + 61 * DAY, TC_TIME_MAX, &scan);
    tc_scan_close(scan);
    return status;
}

/* It changes nothing, so it can be repeated. */
static tc_status run_rewrite(void)
{
    return write_ramp(stream, (ramp){"v", START, 20 * MINUTE, 7, 1}, false);
}

static tc_status run_with(tc_status (*run)(void), lie_kind lie, int64_t item, size_t field)
{
    liar->lie = lie;
    liar->item = item;
    liar->field = field;
    liar->items_seen = liar->lies_told = 0;
    tc_status status = run();
    liar->lie = LIE_NONE;
    return status;
}

/* Returns how many lies of this kind there were to tell. */
static int refuse_each(tc_status (*run)(void), lie_kind lie)
{
    OK(run_with(run, LIE_NONE, 0, 0));
    int told = 0;
    for (int64_t item = 0, items = liar->items_seen; item < items; item++) {
        for (size_t field = 0; field < (lie <= LIE_ADD_PRIME ? LIE_FIELDS : 1); field++) {
            tc_status status = run_with(run, lie, item, field);
            cr_assert_eq(status, liar->lies_told > 0 ? TC_ERR_VERIFY : TC_OK,
                         "%s of item %d, field %zu: status %d: %s", lie_name(lie), (int)item, field,
                         status, tc_last_error());
            told += liar->lies_told > 0;
        }
    }
    return told;
}

Test(lying, every_lie_about_every_item_is_refused)
{
    tc_status (*const runs[])(void) = {run_open,   run_mean, run_max,
                                       run_extent, run_scan, run_rewrite};
    for (lie_kind lie = LIE_FLIP; lie <= LIE_NARROW; lie++) {
        int told = 0;
        for (size_t i = 0; i < TC_COUNT(runs); i++) {
            told += refuse_each(runs[i], lie);
        }
        cr_assert_gt(told, 2, "%s", lie_name(lie));
    }
}

static void expect_sum_refused(lie_kind lie)
{
    liar->item_kind = TC_ITEM_SUM;
    EXPECT_STATUS(TC_ERR_VERIFY, run_with(run_mean, lie, LIE_ANY_ITEM, 0));
    cr_assert_gt(liar->lies_told, 0);
}

/* The faults of the paper's prototype. */

Test(lying, a_reply_with_its_tag_removed_is_refused)
{
    expect_sum_refused(LIE_REMOVE_TAG);
}

Test(lying, a_valid_reply_for_a_shorter_range_is_refused)
{
    expect_sum_refused(LIE_NARROW);
}

Test(lying, an_empty_reply_is_refused)
{
    expect_sum_refused(LIE_BLANK);
    EXPECT_STATUS(TC_ERR_VERIFY, run_with(run_mean, LIE_END_EARLY, 0, 0));
}

Test(lying, a_ciphertext_with_the_prime_added_is_refused)
{
    expect_sum_refused(LIE_ADD_PRIME);
}

Test(lying, a_rollback_is_refused_by_every_process_of_the_home)
{
    EXPECT_STATUS(TC_ERR_VERIFY, run_with(run_mean, LIE_ROLL_BACK, 0, 0));
    cr_assert_not_null(strstr(tc_last_error(), "rolled back"));
    person twin;
    tc_stream *fresh;
    person_twin(&server, &owner, &twin);
    liar->lie = LIE_ROLL_BACK;
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_open(twin.client, "meter", &fresh));
    OK(tc_client_forget(twin.client, "meter"));
    OK(tc_stream_open(twin.client, "meter", &fresh));
    tc_stream_close(fresh);
    person_free(&twin);
}

Test(lying, a_vanished_stream_is_refused_in_queries_and_lists)
{
    tc_stream_list *list;
    liar->lie = LIE_VANISH;
    EXPECT_STATUS(TC_ERR_VERIFY, run_open());
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_list_open(owner.client, NULL, &list));
}

Test(lying, an_altered_history_proof_is_refused)
{
    person elsewhere;
    person_elsewhere(&server, &owner, &elsewhere);
    tc_stream *same = open_stream(&elsewhere, "meter");
    for (int64_t i = 0; i < 9; i++) {
        OK(write_ramp(same, (ramp){"v", START + 61 * DAY + 2 * HOUR + 50 * MINUTE, 1, 1, i},
                      false));
    }
    liar->item_kind = TC_ITEM_HEAD;
    EXPECT_STATUS(TC_ERR_VERIFY, run_with(run_open, LIE_FLIP, LIE_ANY_ITEM, 3));
    EXPECT_STATUS(TC_ERR_VERIFY, run_with(run_open, LIE_BLANK, LIE_ANY_ITEM, 3));
    OK(run_open());
    tc_stream_close(same);
    person_free(&elsewhere);
}

static tc_status pretend_to_commit(tc_backend *backend, const tc_public_key *caller,
                                   tc_commit *commits, size_t count, tc_arena *arena,
                                   tc_outcome *outcomes)
{
    (void)backend, (void)caller, (void)commits, (void)arena;
    memset(outcomes, 0, count * sizeof *outcomes);
    return TC_OK;
}

static tc_backend real_backend;
static tc_stream *twin_stream;

/* Acknowledges a commit that it drops, but only after another process has gone two versions on. */
static tc_status pretend_after_the_twin(tc_backend *backend, const tc_public_key *caller,
                                        tc_commit *commits, size_t count, tc_arena *arena,
                                        tc_outcome *outcomes)
{
    liar->interface = real_backend;
    for (int64_t i = 0; i < 2; i++) {
        TC_TRY(write_ramp(twin_stream,
                          (ramp){"v", START + 61 * DAY + 2 * HOUR + 55 * MINUTE, 1, 1, i}, false));
    }
    return pretend_to_commit(backend, caller, commits, count, arena, outcomes);
}

Test(lying, a_fork_between_processes_that_race_in_one_home_is_refused)
{
    person twin;
    person_twin(&server, &owner, &twin);
    twin_stream = open_stream(&twin, "meter");
    real_backend = liar->interface;
    liar->interface.commit = pretend_after_the_twin;
    EXPECT_STATUS(
        TC_ERR_VERIFY,
        write_ramp(stream, (ramp){"v", START + 61 * DAY + 2 * HOUR + 50 * MINUTE, 1, 1, 7}, false));
    tc_stream_close(twin_stream);
    person_free(&twin);
}

static tc_status claim_a_conflict(tc_backend *backend, const tc_public_key *caller,
                                  tc_commit *commits, size_t count, tc_arena *arena,
                                  tc_outcome *outcomes)
{
    TC_TRY(pretend_to_commit(backend, caller, commits, count, arena, outcomes));
    outcomes[0].status = TC_ERR_CONFLICT;
    return TC_OK;
}

Test(lying, endless_conflicts_end_in_an_error)
{
    liar->interface.commit = claim_a_conflict;
    tc_client_set_timeout(owner.client, 300);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_stream_delete(stream));
    tc_client_set_timeout(owner.client, 0);
    liar->lie = LIE_REPEAT;
    liar->item = LIE_ANY_ITEM;
    liar->item_kind = TC_ITEM_HEAD;
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_delete(stream));
}

Test(lying, a_fork_is_refused_however_long_it_grows)
{
    person elsewhere;
    person_elsewhere(&server, &owner, &elsewhere);
    tc_stream *same = open_stream(&elsewhere, "meter");
    ramp point = {"v", START + 61 * DAY + 2 * HOUR + 50 * MINUTE, 1, 1, 7};

    tc_backend real = liar->interface;
    liar->interface.commit = pretend_to_commit;
    OK(write_ramp(stream, point, false));
    liar->interface = real;
    for (point.first = 0; point.first < 5; point.first++) {
        EXPECT_STATUS(TC_ERR_VERIFY, run_open());
        EXPECT_STATUS(TC_ERR_VERIFY, run_mean());
        EXPECT_STATUS(TC_ERR_VERIFY, write_ramp(stream, point, false));
        OK(write_ramp(same, point, false));
    }
    tc_stream_close(same);
    person_free(&elsewhere);
}
