/* What a writer whose grant starts at a time can do, with and without the server's help. */
#include "client/core/stream/fence.h"
#include "client/core/stream/timed_writer.h"
#include "tests/sdk/eavesdropper.h"
#include "tests/sdk/people.h"
#include "tests/support/collusion.h"

/* Its time cuts a day and a month. */
#define FROM (START + 40 * DAY + 6 * HOUR)

static tc_stream *own, *phone;

static tc_status grant_from(const person *who, int64_t from_ns)
{
    return give(&owner, "heart", id_of(who),
                new_grant(TC_GRANT_WRITE, (tc_range){from_ns, TC_TIME_MAX}, NULL));
}

/* The doctor plays the phone. Hour h has the value h, for 42 days. */
static void set_up(void)
{
    people_start();
    eavesdropper_begin(&owner.client->keys, &doctor.client->keys);
    server.faulty.observe = eavesdropper_observe;
    own = create_stream(&owner, "heart", "1h", "UTC");
    OK(write_ramp(own, (ramp){"v", START + 39 * DAY, HOUR, 72, 0}, true));
    OK(grant_from(&doctor, FROM));
    phone = open_stream(&doctor, shared_name(&owner, "heart"));
}

static void tear_down(void)
{
    tc_stream_close(own);
    tc_stream_close(phone);
    people_stop();
}

TestSuite(timed_writer, .init = set_up, .fini = tear_down);

static tc_status put(tc_stream *stream, int64_t time_ns, int64_t value)
{
    return write_ramp(stream, (ramp){"v", time_ns, 1, 1, value}, false);
}

static double sum_of(tc_stream *stream, int64_t from_ns, int64_t to_ns)
{
    return stat_of(stream, "v", TC_STAT_SUM, (tc_range){from_ns, to_ns});
}

Test(timed_writer, reads_corrects_and_deletes_from_its_time_on_and_nothing_before)
{
    double all = sum_of(own, TC_TIME_MIN, TC_TIME_MAX);
    cr_assert_eq(stat_of(phone, "v", TC_STAT_COUNT, ALL_TIME), 42);
    cr_assert_eq(sum_of(phone, FROM, FROM + 2 * HOUR), 30 + 31);
    EXPECT_STATUS(TC_ERR_DENIED, ask_stat(phone, "v", TC_STAT_SUM,
                                          (tc_range){FROM - HOUR, FROM + HOUR}, &(double){0}));
    EXPECT_STATUS(TC_ERR_DENIED, put(phone, FROM - 1, 1));
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_delete_range(phone, FROM - HOUR, FROM + HOUR));
    EXPECT_STATUS(TC_ERR_DENIED, tc_stream_decay(phone));
    OK(put(phone, FROM + 1, 1000));
    OK(tc_stream_delete_range(phone, FROM + HOUR, FROM + 2 * HOUR));
    OK(write_ramp(phone, (ramp){"new", FROM + 30 * DAY, HOUR, 48, 0}, true));
    cr_assert_eq(sum_of(own, TC_TIME_MIN, TC_TIME_MAX), all + 1000 - 31);
    cr_assert_eq(tc_stream_write_grant_start(phone), FROM);
}

Test(timed_writer, opens_nothing_before_its_time_whenever_that_was_written)
{
    static tc_aggregate opened[TC_GROUP_COLUMNS];
    OK(put(own, FROM - 1, 5));
    OK(put(phone, FROM + 30 * DAY, 5));
    OK(tc_stream_publish(own));
    size_t earlier = 0;
    TC_EACH (item, eavesdropper_all()) {
        bool is_earlier = tc_grid_start(tc_state_grid(item->state, item->record.track.series),
                                        item->record.window) < FROM;
        earlier += is_earlier;
        /* The eavesdropper takes long, and the windows far before are all alike. */
        if (item->record.track.series != TC_BASE_SERIES || earlier % 8 == 0 || earlier > 28) {
            cr_assert_eq(eavesdropper_unseals(item, opened), !is_earlier);
            cr_assert_not(is_earlier && !item->is_segment && eavesdropper_decrypts(item));
        }
    }
    cr_assert_gt(earlier, 32);
}

Test(timed_writer, leaves_an_earlier_tail_and_a_bucket_that_its_time_cuts_to_the_owner)
{
    const int64_t later = START + 70 * DAY;
    OK(give(&owner, "heart", id_of(&other), new_grant(TC_GRANT_RESOLUTION, ALL_TIME, "1mo")));
    OK(tc_stream_revoke(own, id_of(&doctor)));
    OK(grant_from(&doctor, later));
    OK(put(own, later - HOUR, 1));
    OK(put(phone, later, 10));
    OK(put(phone, later + 1, 100));
    OK(put(phone, later + 60 * DAY, 1000));
    cr_assert_eq(sum_of(own, later - DAY, TC_TIME_MAX), 1111);
    cr_assert(own->state->tail.segments > 0);
    tc_stream *monthly = open_stream(&other, shared_name(&owner, "heart"));
    tc_range march = {START + 59 * DAY, START + 90 * DAY};
    double sum;
    cr_assert(ask_stat(monthly, "v", TC_STAT_SUM, march, &sum) != TC_OK || isnan(sum));
    OK(tc_stream_publish(own));
    cr_assert_eq(stat_of(monthly, "v", TC_STAT_SUM, march), 111);
    tc_stream_close(monthly);
}

Test(timed_writer, also_reads_what_another_grant_gives_it_and_outlasts_a_revocation)
{
    give_all(&owner, "heart", id_of(&doctor), TC_GRANT_RANGE);
    give_all(&owner, "heart", id_of(&other), TC_GRANT_RANGE);
    OK(tc_stream_revoke(own, id_of(&other)));
    OK(put(phone, FROM + 1, 1000));
    cr_assert_eq(sum_of(phone, FROM - 2 * HOUR, FROM + HOUR), 28 + 29 + 30 + 1000);
    EXPECT_STATUS(TC_ERR_DENIED, put(phone, FROM - 1, 1));
    EXPECT_STATUS(TC_ERR_INVALID, grant_from(&doctor, FROM + DAY));
    OK(tc_stream_revoke(own, id_of(&doctor)));
    EXPECT_STATUS(TC_ERR_NOT_FOUND, put(phone, FROM + 2, 1));
}

/* Two of them and the owner, against a plain array. */
Test(timed_writer, random_changes_by_several_give_the_owner_the_right_sums)
{
    enum {
        HOURS = 24 * 50
    };
    static int64_t model[HOURS];
    uint64_t seed = 7;
    const int64_t starts[] = {0, (FROM - START) / HOUR, (int64_t)45 * 24};
    server.faulty.observe = NULL;
    OK(grant_from(&other, START + starts[2] * HOUR));
    tc_stream *writers[] = {own, phone, open_stream(&other, shared_name(&owner, "heart"))};
    for (int64_t hour = 0; hour < 72; hour++) {
        model[(int64_t)39 * 24 + hour] = hour;
    }
    for (int step = 0; step < 150; step++) {
        int64_t who = random_below(&seed, 3), first = TC_MAX(starts[who], (int64_t)38 * 24),
                hour = first + random_below(&seed, HOURS - first),
                end = hour + 1 + random_below(&seed, TC_MIN(HOURS - hour, (int64_t)60));
        bool deletes = random_below(&seed, 4) == 0;
        OK(deletes
               ? tc_stream_delete_range(writers[who], START + hour * HOUR, START + end * HOUR)
               : write_ramp(writers[who], (ramp){"v", START + hour * HOUR, HOUR, end - hour, step},
                            step % 2));
        double expected = 0, found;
        for (int64_t at = hour; at < end; at++) {
            model[at] = deletes ? 0 : step + at - hour;
        }
        who = random_below(&seed, 3);
        for (int64_t at = starts[who]; at < HOURS; at++) {
            expected += (double)model[at];
        }
        found = sum_of(writers[who], START + starts[who] * HOUR, START + 59 * DAY);
        cr_assert_eq(isnan(found) ? 0 : found, expected, "step %d gave %g for %g", step, found,
                     expected);
    }
    tc_stream_close(writers[2]);
}

/* ---- Departing from the protocol ---- */

/* A manifest by the phone that has the fences of `fenced`, whatever the draft has changed. */
static tc_status cheat(tc_draft *draft, const tc_state *fenced, bool with_server)
{
    tc_definition *definition = draft->next->definition;
    tc_buf_put(&draft->next->fences, tc_buf_view(&fenced->fences));
    definition->had_timed_writers = false;
    OK(tc_draft_finish(draft));
    definition->had_timed_writers = true;
    tc_status status =
        with_server ? commit_unchecked(&server, draft->commit, false)
                    : commit_checked(&server, &doctor.client->keys.public_key, draft->commit);
    tc_draft_free(draft);
    return status;
}

static tc_state *begin_cheating(tc_draft *draft)
{
    tc_stream *fresh = open_stream(&doctor, shared_name(&owner, "heart"));
    tc_state *state = tc_stream_state(fresh);
    tc_stream_close(fresh);
    OK(tc_draft_begin(&doctor.client->keys, state, draft));
    return state;
}

static void repair_heart(void)
{
    tc_stream *broken;
    OK(tc_stream_open_even_broken(owner.client, "heart", &broken));
    OK(tc_stream_repair(broken, NULL, NULL));
    tc_stream_close(broken);
}

static tc_range earlier_windows(const tc_state *state)
{
    return tc_grid_inside(tc_state_grid(state, TC_BASE_SERIES), (tc_range){START, FROM});
}

Test(timed_writer, a_server_refuses_to_delete_earlier_records_and_clients_refuse_to_do_without)
{
    tc_draft draft;
    server.faulty.observe = NULL;
    for (int with_server = 0; with_server < 2; with_server++) {
        tc_state *state = begin_cheating(&draft);
        OK(tc_draft_remove(&draft, TC_BASE_SERIES, earlier_windows(state)));
        EXPECT_STATUS(with_server ? TC_OK : TC_ERR_DENIED, cheat(&draft, state, with_server));
        tc_state_release(state);
    }
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(own, "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
}

Test(timed_writer, the_owner_repairs_a_stream_whose_pages_it_has_dropped)
{
    server.faulty.observe = NULL;
    for (int64_t day = 0; day < 200; day++) {
        OK(put(own, START - (day + 1) * DAY, 1));
    }
    double all = sum_of(own, TC_TIME_MIN, TC_TIME_MAX);
    cr_assert_gt(own->state->trees[TC_BASE_SERIES]->pages.contents.count, 2);
    tc_draft draft;
    tc_state *state = begin_cheating(&draft);
    OK(tc_draft_remove(&draft, TC_BASE_SERIES,
                       (tc_range){-TC_MAX_WINDOW, earlier_windows(state).to}));
    draft.commit.deletes.count = 0;
    OK(tc_pages_diff(&state->columns->page, NULL, &draft.commit));
    OK(cheat(&draft, state, false));
    tc_state_release(state);
    repair_heart();
    cr_assert_eq(sum_of(own, TC_TIME_MIN, TC_TIME_MAX), all);
}

Test(timed_writer, the_next_writer_stores_again_the_pages_that_it_has_dropped_in_secret)
{
    tc_draft draft;
    server.faulty.observe = NULL;
    double all = sum_of(own, TC_TIME_MIN, TC_TIME_MAX);
    tc_state *state = begin_cheating(&draft);
    OK(tc_pages_diff(&state->columns->page, NULL, &draft.commit));
    OK(cheat(&draft, state, false));
    tc_state_release(state);
    OK(put(own, FROM + 1, 1));
    OK(put(phone, FROM + 2, 1));
    tc_stream *fresh = open_stream(&owner, "heart");
    cr_assert_eq(sum_of(fresh, TC_TIME_MIN, TC_TIME_MAX), all + 2);
    tc_stream_close(fresh);
}

Test(timed_writer, the_owner_repairs_earlier_data_though_the_version_that_it_saw_is_gone)
{
    server.faulty.observe = NULL;
    OK(put(phone, FROM + 1, 1));
    double earlier = sum_of(own, TC_TIME_MIN, FROM);
    tc_draft draft;
    tc_state *state = begin_cheating(&draft);
    for (int round = 0; round < 2; round++) {
        OK(round > 0 ? tc_draft_begin(&doctor.client->keys, state, &draft) : TC_OK);
        OK(tc_draft_remove(&draft, TC_BASE_SERIES, earlier_windows(state)));
        draft.commit.deletes.count = 0;
        rebase_draft(&server, &draft);
        OK(cheat(&draft, state, false));
    }
    tc_state_release(state);
    repair_heart();
    cr_assert_eq(sum_of(own, TC_TIME_MIN, FROM), earlier);
}

Test(timed_writer, cannot_take_earlier_data_back_to_an_earlier_fence)
{
    tc_draft draft;
    server.faulty.observe = NULL;
    tc_state *old = begin_cheating(&draft);
    tc_draft_free(&draft);
    OK(put(own, START, 1000));
    tc_state *state = begin_cheating(&draft);
    tc_state_share_contents(draft.next, old);
    OK(cheat(&draft, old, true));
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(own, "v", TC_STAT_SUM, ALL_TIME, &(double){0}));
    tc_state_release(old);
    tc_state_release(state);
}

Test(timed_writer, grants_start_at_no_more_times_than_are_stated)
{
    server.faulty.observe = NULL;
    for (int64_t i = 1; i <= TC_MAX_FENCES; i++) {
        person writer;
        person_new(&server, &writer);
        EXPECT_STATUS(i < TC_MAX_FENCES ? TC_OK : TC_ERR_LIMIT,
                      grant_from(&writer, FROM + i * HOUR));
        person_free(&writer);
    }
    OK(grant_from(&other, FROM));
    OK(put(phone, FROM, 1));
    cr_assert_eq(sum_of(own, FROM, FROM + HOUR), 1);
}
