#include "client/core/cohort/roster.h"

#include "base/number.h"
#include "base/zone.h"
#include "client/core/cohort/contribution.h"
#include "client/core/values/fields.h"
#include "tests/support/check.h"

enum {
    MEMBERS = 3,
    WIDTH = 6
};

#define DAY_NS (TC_S_PER_DAY * TC_NS_PER_S)

static tc_keys analyst, people[MEMBERS];
static tc_roster terms, roster;
static tc_buf bytes;

static void draft_terms(void)
{
    tc_keys_from_seed(&(tc_secret){{0xff}}, &analyst);
    OK(tc_text_copy(tc_bytes_text("study"), &terms.name));
    OK(tc_zone_load("UTC", &terms.zone));
    terms.grid.period = (tc_period){TC_UNIT_DAYS, 1};
    terms.times = (tc_range){0, 5 * DAY_NS};
    terms.stats = 1U << TC_STAT_VARIANCE;
    OK(tc_map_add(&terms.columns, tc_bytes_text("v"), &(size_t){0}));
    for (size_t i = 0; i < MEMBERS; i++) {
        tc_keys_from_seed(&(tc_secret){{(uint8_t)i}}, &people[i]);
        OK(TC_PUSH(&terms.members, people[i].public_key));
    }
}

static void free_terms(void)
{
    tc_roster_free(&terms);
    tc_roster_free(&roster);
    tc_buf_free(&bytes);
}

TestSuite(roster, .init = draft_terms, .fini = free_terms);

static tc_status reread(void)
{
    tc_roster_free(&roster);
    TC_TRY(tc_roster_read(tc_buf_view(&bytes), &roster));
    return tc_roster_check_keys(&roster);
}

static tc_status sign_and_read(void)
{
    bytes.len = 0;
    OK(tc_roster_sign(&terms, &analyst, &bytes));
    return reread();
}

Test(roster, the_same_terms_get_a_new_id_and_no_byte_can_change)
{
    OK(sign_and_read());
    tc_hash first = roster.id;
    OK(sign_and_read());
    cr_assert(!TC_SAME(first, roster.id));
    cr_assert_eq(roster.bucket_count, 5);
    for (size_t i = 0; i < bytes.len; i++) {
        bytes.data[i] ^= 2;
        tc_status status = reread();
        cr_assert(status != TC_OK && (status == TC_ERR_FORMAT) == (i == 0), "byte %zu", i);
        bytes.data[i] ^= 2;
    }
    while (bytes.len-- > 0) {
        cr_assert_neq(reread(), TC_OK);
    }
}

Test(roster, refuses_unsound_keys_and_second_names_of_a_key)
{
    tc_public_key negated = people[0].public_key, negated_analyst = analyst.public_key;
    negated.bytes[31] ^= 0x80;
    negated_analyst.bytes[31] ^= 0x80;
    const tc_public_key bad[] = {{{0}},   {{1}},           people[0].public_key,
                                 negated, negated_analyst, analyst.public_key};
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        terms.members.items[0] = people[0].public_key;
        terms.members.items[1] = people[1].public_key;
        terms.members.items[2] = bad[i];
        EXPECT_STATUS(TC_ERR_INVALID, sign_and_read());
    }
}

Test(roster, refuses_terms_beyond_the_limits)
{
    terms.times.to = TC_MAX_COHORT_BUCKETS * DAY_NS;
    OK(sign_and_read());
    terms.times.to += DAY_NS;
    EXPECT_STATUS(TC_ERR_LIMIT, sign_and_read());
    terms.times.to = DAY_NS + 1;
    EXPECT_STATUS(TC_ERR_INVALID, sign_and_read());
    terms.times.to = DAY_NS;
    terms.stats = 1U << TC_STAT_MAX;
    EXPECT_STATUS(TC_ERR_INVALID, sign_and_read());
    terms.stats = 1U << TC_STAT_SUM;
    terms.members.count = 2;
    EXPECT_STATUS(TC_ERR_INVALID, sign_and_read());
}

Test(roster, refuses_a_zone_whose_rules_shrink_a_day)
{
    /* At 01:00 on the second day the clocks jump by 22 hours. */
    tc_buf_blob(&bytes, tc_bytes_text("UTC"));
    tc_buf_blob(&bytes, tc_bytes_text(""));
    tc_buf_svarint(&bytes, 0);
    tc_buf_varint(&bytes, 1);
    tc_buf_svarint(&bytes, TC_S_PER_DAY + 3600);
    tc_buf_svarint(&bytes, INT64_C(22) * 3600);
    tc_cursor in = tc_cursor_over(tc_buf_view(&bytes));
    tc_zone_free(terms.zone);
    OK(tc_zone_decode(&in, &terms.zone));
    terms.times.to = 2 * DAY_NS + 2 * (3600 * TC_NS_PER_S);
    EXPECT_STATUS(TC_ERR_INVALID, sign_and_read());
    cr_assert(strstr(tc_last_error(), "too short"), "%s", tc_last_error());
}

static tc_aggregate one_point(int64_t value)
{
    tc_i128 fixed = (tc_i128)value * TC_FIXED_ONE;
    return (tc_aggregate){
        .count = 1, .sum = tc_wide_from(fixed), .squares = tc_wide_product(fixed, fixed)};
}

/* Without masks, as it is in the sum over all members. */
static void add_unmasked(tc_contribution *to, int64_t value)
{
    tc_aggregate point = one_point(value);
    OK(tc_contribution_add(to, &roster, &point, &(tc_masks){0}));
}

Test(roster, messages_are_bound_to_their_member_and_roster)
{
    OK(sign_and_read());
    size_t self = tc_roster_find(&roster, &people[0].public_key), other = (self + 1) % MEMBERS;
    tc_buf acceptance = {0}, box = {0};
    tc_mask_key key = {{9}};
    tc_contribution sent = {0}, got = {0};
    add_unmasked(&sent, 7);
    OK(tc_acceptance_sign(&roster, &people[0], &key, &acceptance));
    OK(tc_contribution_seal(&sent, &roster, &people[0], &box));
    tc_bytes accepted = tc_buf_view(&acceptance), sealed = tc_buf_view(&box);
    OK(tc_acceptance_read(&roster, self, accepted, &key));
    OK(tc_contribution_open(&roster, &analyst, self, sealed, &got));
    cr_assert_arr_eq(got.elements.items, sent.elements.items, WIDTH * sizeof(tc_field));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_acceptance_read(&roster, other, accepted, &key));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_contribution_open(&roster, &analyst, other, sealed, &got));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_contribution_open(&roster, &people[1], self, sealed, &got));
    OK(sign_and_read());
    EXPECT_STATUS(TC_ERR_VERIFY, tc_acceptance_read(&roster, self, accepted, &key));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_contribution_open(&roster, &analyst, self, sealed, &got));

    box.len = 0;
    sent.elements.items[0] = TC_FIELD_P;
    OK(tc_contribution_seal(&sent, &roster, &people[0], &box));
    EXPECT_STATUS(TC_ERR_VERIFY,
                  tc_contribution_open(&roster, &analyst, self, tc_buf_view(&box), &got));
    TC_VEC_FREE(&sent.elements);
    TC_VEC_FREE(&got.elements);
    tc_buf_free(&acceptance);
    tc_buf_free(&box);
}

Test(roster, limbs_of_the_largest_roster_give_the_total_and_hide_their_carries)
{
    OK(sign_and_read());
    tc_field sums[WIDTH] = {0};
    tc_aggregate wanted = {0}, got;
    uint64_t seed = 1;
    for (size_t member = 0; member < TC_MAX_COHORT_MEMBERS; member++) {
        int64_t value = member % 2 ? (int64_t)tc_splitmix(&seed) : -1;
        tc_aggregate point = one_point(value);
        tc_contribution one = {0};
        add_unmasked(&one, value);
        tc_aggregate_merge(&wanted, &point, roster.parts);
        for (size_t i = 0; i < WIDTH; i++) {
            sums[i] = tc_field_add(sums[i], one.elements.items[i]);
        }
        TC_VEC_FREE(&one.elements);
    }
    cr_assert(tc_contribution_total(sums, roster.parts, &got));
    cr_assert_eq(got.count, TC_MAX_COHORT_MEMBERS);
    cr_assert_arr_eq(&got.sum, &wanted.sum, sizeof got.sum);
    cr_assert_arr_eq(&got.squares, &wanted.squares, sizeof got.squares);
    /* A true carry is below the number of members. */
    cr_assert(sums[1] >> TC_LIMB_BITS > 1U << 30);
    cr_assert(sums[3] >> TC_LIMB_BITS > 1U << 30);
    cr_assert(sums[4] >> TC_LIMB_BITS > 1U << 30);
}

static bool is_possible(tc_aggregate total)
{
    tc_field elements[WIDTH];
    tc_fields_write_digest(&total, TC_TOTAL_PARTS, elements);
    return tc_contribution_total(elements, TC_TOTAL_PARTS, &total);
}

Test(roster, totals_that_no_points_could_have_are_refused)
{
    tc_aggregate two = one_point(2), edge = one_point(INT64_MIN);
    cr_assert(is_possible(two) && is_possible(edge) && is_possible((tc_aggregate){0}));
    cr_assert(!is_possible((tc_aggregate){.count = UINT64_C(1) << 41}));
    cr_assert(!is_possible((tc_aggregate){.left_out = UINT64_C(1) << 41}));
    cr_assert(!is_possible((tc_aggregate){.sum = two.sum}));
    cr_assert(!is_possible((tc_aggregate){.squares = two.squares}));
    cr_assert(!is_possible((tc_aggregate){1, .squares = tc_wide_from(-1)}));
    cr_assert(!is_possible((tc_aggregate){1, .sum = two.sum, .squares = one_point(1).squares}));
    cr_assert(!is_possible((tc_aggregate){1, .squares = tc_wide_add(edge.squares, two.squares)}));
}
