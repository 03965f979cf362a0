/* A cohort's members never send two values under one mask, and nobody else can spoil it. */
#include "base/file.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/study.h"

#include <stdio.h>

enum {
    COUNT = 3
};

static participant *const ann = &members[0];

static void put_point(const participant *member, int64_t time_ns, int64_t value)
{
    OK(write_ramp(member->stream, (ramp){"a", time_ns, 1, 1, value}, true));
}

/* Each member has a 1 on the first day, and has joined. */
static void start_over(int64_t from_ns, int64_t to_ns)
{
    start_study(COUNT, from_ns, to_ns);
    for (size_t i = 0; i < COUNT; i++) {
        put_point(&members[i], START, 1);
        OK(write_ramp(members[i].stream, (ramp){"b", START, 1, 1, 1}, false));
        join_study(&members[i]);
    }
}

static void start(void)
{
    start_over(START, START + DAYS * DAY);
}

TestSuite(cohort, .init = start, .fini = stop_study);
TestSuite(cohort_range, .fini = stop_study);

/* Of "a" on one day, once the others have published; NaN if a member is missing. */
static double total_on(size_t day)
{
    tc_result *result;
    for (size_t i = 1; i < COUNT; i++) {
        OK(publish_days(members[i].cohort, DAYS));
    }
    OK(query_study(NULL, &result));
    double sum = tc_result_double(result, day, TC_STAT_SUM);
    tc_result_free(result);
    return sum;
}

static const char *file_of_ann(const char *name)
{
    static char path[2 * SCRATCH_PATH_BYTES];
    snprintf(path, sizeof path, "%s/cohorts/%s/%s", ann->who.home, tc_cohort_id(study), name);
    return path;
}

static bool has_recorded(void)
{
    return access(file_of_ann("sent-0"), F_OK) == 0;
}

static tc_stream *cohort_stream_of(const person *who)
{
    tc_stream *cohort_stream;
    OK(tc_cohort_stream_create(who->client, TC_COHORT_STREAM_TOTALS, &study->roster,
                               &cohort_stream));
    return cohort_stream;
}

static void get_first(tc_buf *message)
{
    tc_stream *cohort_stream = cohort_stream_of(&ann->who);
    OK(tc_cohort_stream_get(cohort_stream, 0, SIZE_MAX, message));
    tc_stream_close(cohort_stream);
}

/* The server must have exactly these bytes, which this frees. */
static void expect_first(tc_buf *wanted)
{
    tc_buf got = {0};
    get_first(&got);
    cr_assert(got.len > 0 && tc_bytes_equal(tc_buf_view(&got), tc_buf_view(wanted)));
    tc_buf_free(&got);
    tc_buf_free(wanted);
}

static void recall_first(tc_buf *box)
{
    tc_membership membership = tc_membership_of(ann->who.client, &study->roster.id);
    OK(tc_membership_load(&membership));
    OK(tc_membership_recall(&membership, 0, &(int64_t){0}, box));
    tc_membership_free(&membership);
}

static tc_status refuse_once_recorded(faulty *self)
{
    (void)self;
    return has_recorded() ? TC_FAIL(TC_ERR_IO, "the disk has failed") : TC_OK;
}

static tc_status lose_reply_once_recorded(faulty *self, tc_outcome *outcomes, size_t count)
{
    (void)outcomes;
    (void)count;
    return refuse_once_recorded(self);
}

static void fail_to_publish(tc_buf *box)
{
    tc_client_set_timeout(ann->who.client, 1000);
    do {
        cr_assert_neq(publish_days(ann->cohort, 1), TC_OK);
    } while (!has_recorded());
    tc_client_set_timeout(ann->who.client, 15000);
    server.faulty.before_commit = NULL;
    server.faulty.after_commit = NULL;
    recall_first(box);
}

/* After a correction, publishing again must leave the first bytes and the first value. */
static void expect_no_second_value(tc_buf *box)
{
    put_point(ann, START, 500);
    put_point(ann, START + DAY, 7);
    OK(publish_days(ann->cohort, DAYS));
    expect_first(box);
    cr_assert_eq(total_on(0), 3);
    cr_assert_eq(total_on(1), 7);
}

Test(cohort, a_refused_contribution_is_sent_again_as_it_was)
{
    tc_buf box = {0};
    server.faulty.before_commit = refuse_once_recorded;
    fail_to_publish(&box);
    cr_assert(isnan(total_on(0)));
    expect_no_second_value(&box);
}

Test(cohort, a_lost_reply_changes_nothing)
{
    tc_buf box = {0};
    server.faulty.after_commit = lose_reply_once_recorded;
    fail_to_publish(&box);
    cr_assert_eq(total_on(0), 3);
    expect_no_second_value(&box);
}

Test(cohort, a_crash_between_the_record_and_the_state_uses_no_mask_twice)
{
    tc_buf state = {0}, box = {0};
    OK(tc_file_read(file_of_ann("state"), SIZE_MAX - 1, &state));
    server.faulty.before_commit = refuse_once_recorded;
    fail_to_publish(&box);
    OK(tc_file_write(file_of_ann("state"), tc_buf_view(&state), true));
    tc_buf_free(&state);
    expect_no_second_value(&box);
}

Test(cohort, a_server_that_was_rolled_back_gets_the_same_bytes)
{
    backup copy;
    tc_buf box = {0};
    OK(publish_days(ann->cohort, 0));
    backup_take(&server, &copy);
    OK(publish_days(ann->cohort, 1));
    get_first(&box);
    backup_restore(&copy, &server);
    EXPECT_STATUS(TC_ERR_VERIFY, publish_days(ann->cohort, 1));
    OK(tc_client_recover(ann->who.client, NULL, NULL, NULL));
    expect_no_second_value(&box);
}

Test(cohort, a_lost_record_is_not_made_again)
{
    tc_buf box = {0};
    server.faulty.before_commit = refuse_once_recorded;
    fail_to_publish(&box);
    tc_buf_free(&box);
    cr_assert_eq(unlink(file_of_ann("sent-0")), 0);
    EXPECT_STATUS(TC_ERR_IO, publish_days(ann->cohort, DAYS));
    cr_assert(isnan(total_on(0)));
}

Test(cohort, a_home_restored_from_the_identity_has_no_keys_and_cannot_join_again)
{
    person restored;
    tc_cohort *cohort;
    person_elsewhere(&server, &ann->who, &restored);
    tc_stream *stream = open_stream(&restored, "s");
    OK(tc_cohort_open(restored.client, tc_cohort_id(study), &cohort));
    OK(tc_cohort_set_minimum(cohort, COUNT));
    EXPECT_STATUS(TC_ERR_DENIED, publish_days(cohort, DAYS));
    EXPECT_STATUS(TC_ERR_EXISTS, tc_cohort_join(cohort, stream));

    /* Shown an empty slot it does join, but under masks that nobody else has. */
    cr_assert(isnan(total_on(0)));
    OK(tc_cohort_stream_put(study->joined, (int64_t)number_of(ann), tc_bytes_text("gone")));
    OK(tc_cohort_join(cohort, stream));
    OK(publish_days(cohort, DAYS));
    EXPECT_STATUS(TC_ERR_EXISTS, publish_days(ann->cohort, DAYS));
    EXPECT_STATUS(TC_ERR_VERIFY, query_study(NULL, &(tc_result *){0}));
    cr_assert(strstr(tc_last_error(), "different keys"), "%s", tc_last_error());
    tc_cohort_close(cohort);
    tc_stream_close(stream);
    person_free(&restored);
}

Test(cohort, an_acceptance_that_was_overwritten_is_sent_again)
{
    OK(tc_cohort_stream_put(members[1].cohort->joined, (int64_t)number_of(ann),
                            tc_bytes_text("junk")));
    EXPECT_STATUS(TC_ERR_INCOMPLETE, publish_days(members[1].cohort, DAYS));
    cr_assert(strstr(tc_last_error(), tc_identity_id(ann->who.identity)));
    OK(publish_days(ann->cohort, DAYS));
    cr_assert_eq(total_on(0), 3);
}

static void count_cohort(void *count, tc_cohort *cohort)
{
    cr_assert_str_eq(tc_cohort_id(cohort), tc_cohort_id(study));
    ++*(size_t *)count;
}

Test(cohort, a_strangers_rubbish_changes_nothing)
{
    person stranger;
    person_new(&server, &stranger);
    for (tc_cohort_stream_kind kind = TC_COHORT_STREAM_ROSTER; kind <= TC_COHORT_STREAM_TOTALS;
         kind++) {
        tc_stream *namesake;
        OK(tc_cohort_stream_create(stranger.client, kind, &study->roster, &namesake));
        OK(tc_cohort_stream_put(namesake, 0, tc_buf_view(&study->roster.signed_bytes)));
        OK(tc_cohort_stream_put(namesake, 1, tc_bytes_text("junk")));
        tc_stream_close(namesake);
    }
    tc_cohort *cohort;
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_cohort_open(stranger.client, tc_cohort_id(study), &cohort));
    person_free(&stranger);

    person fresh;
    size_t count = 0;
    person_elsewhere(&server, &ann->who, &fresh);
    OK(tc_client_each_cohort(fresh.client, count_cohort, &count));
    OK(tc_cohort_open(fresh.client, tc_cohort_id(study), &cohort));
    OK(tc_cohort_inspect(cohort));
    cr_assert(count == 1 && tc_cohort_member_has_joined(cohort, 0));
    tc_cohort_close(cohort);
    person_free(&fresh);
    OK(publish_days(ann->cohort, DAYS));
    cr_assert_eq(total_on(0), 3);

    /* The gateway and the dashboard list in this way. */
    tc_stream_list *list;
    OK(tc_stream_list_reopen(ann->who.client, NULL, 0, &list));
    cr_assert_eq(tc_stream_list_count(list), 1);
    tc_stream_list_close(list);
}

Test(cohort, a_members_rubbish_is_a_missing_member_or_a_refusal)
{
    tc_buf box = {0};
    tc_contribution part = {0};
    OK(publish_days(ann->cohort, DAYS));
    get_first(&box);
    OK(tc_contribution_open(&study->roster, &owner.client->keys, number_of(ann), tc_buf_view(&box),
                            &part));
    tc_stream *cohort_stream = cohort_stream_of(&ann->who);
    box.data[box.len / 2] ^= 1;
    OK(tc_cohort_stream_put(cohort_stream, 0, tc_buf_view(&box)));
    cr_assert(isnan(total_on(0)));

    box.len = 0;
    part.elements.items[0] = tc_field_sub(part.elements.items[0], 4); /* of 3 points */
    OK(tc_contribution_seal(&part, &study->roster, &ann->who.client->keys, &box));
    OK(tc_cohort_stream_put(cohort_stream, 0, tc_buf_view(&box)));
    EXPECT_STATUS(TC_ERR_VERIFY, query_study(NULL, &(tc_result *){0}));
    cr_assert(strstr(tc_last_error(), "no data could give"), "%s", tc_last_error());
    tc_stream_close(cohort_stream);
    TC_VEC_FREE(&part.elements);
    tc_buf_free(&box);
}

static int64_t published_until(int64_t complete_ns)
{
    int64_t published_ns;
    OK(tc_cohort_publish(ann->cohort, complete_ns, &published_ns));
    return published_ns;
}

Test(cohort_range, a_bucket_goes_once_the_clock_and_the_data_have_passed_it)
{
    /* A day's end may pass during the test. */
    int64_t before_ns = tc_clock_now_ns() / DAY * DAY;
    start_over(before_ns - 3 * DAY, before_ns + 10 * DAY);
    put_point(ann, before_ns - 2 * DAY - 1, 1);
    put_point(ann, before_ns + 5 * DAY, 1);
    cr_assert_eq(published_until(TC_TIME_MIN), before_ns - 3 * DAY);
    put_point(ann, before_ns - 2 * DAY, 1);
    cr_assert_eq(published_until(TC_TIME_MIN), before_ns - 2 * DAY);
    cr_assert_eq(published_until(before_ns - 1), before_ns - DAY);
    int64_t until_ns = published_until(TC_TIME_MAX);
    cr_assert(until_ns >= before_ns && until_ns <= tc_clock_now_ns());
}

Test(cohort_range, any_range_is_read_from_many_contributions)
{
    const int64_t days = 600;
    start_over(START, START + days * DAY);
    OK(write_ramp(ann->stream, (ramp){"a", START + DAY, DAY, days - 1, 1}, false));
    for (size_t i = 0; i < COUNT; i++) {
        OK(publish_days(members[i].cohort, (int64_t)i * 100));
        OK(publish_days(members[i].cohort, days));
    }
    const tc_range ranges[] = {{1, days}, {255, 257}, {355, 357}, {511, 513}, {days - 1, days}};
    for (size_t i = 0; i < TC_COUNT(ranges); i++) {
        tc_query *query;
        tc_result *result;
        OK(tc_query_new(owner.client, &query));
        OK(tc_query_add_column(query, "a"));
        OK(tc_query_set_range(query, START + ranges[i].from * DAY, START + ranges[i].to * DAY));
        OK(tc_cohort_query(study, query, &result));
        cr_assert_eq(tc_result_row_count(result), (size_t)(ranges[i].to - ranges[i].from));
        for (size_t row = 0; row < tc_result_row_count(result); row++) {
            cr_assert_eq(tc_result_double(result, row, TC_STAT_SUM),
                         (double)ranges[i].from + (double)row);
        }
        tc_result_free(result);
        tc_query_free(query);
    }
}
