#include "crypto/secret/mask.h"

#include "tests/support/check.h"

enum {
    MEMBERS = 4,
    ELEMENTS = 150 /* more than two steps of the cipher */
};

static tc_secret secrets[MEMBERS];
static tc_mask_key keys[MEMBERS];

static void make_keys(void)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        tc_mask_key_new(&secrets[i], &keys[i]);
    }
}

TestSuite(mask, .init = make_keys);

static tc_status agree(size_t self, uint8_t cohort, tc_block pairs[MEMBERS], size_t *culprit)
{
    return tc_masks_agree(&(tc_masks){pairs, MEMBERS, self}, &(tc_hash){{cohort}}, &secrets[self],
                          keys, &(tc_hash){0}, culprit);
}

/* Adds a member's masks of two buckets. */
static void add_masks(size_t self, uint8_t cohort, tc_field sums[2 * ELEMENTS])
{
    tc_block pairs[MEMBERS];
    OK(agree(self, cohort, pairs, &(size_t){0}));
    tc_masks masks = {pairs, MEMBERS, self};
    tc_masks_apply(&masks, sums, ELEMENTS);
    tc_masks_apply(&masks, sums + ELEMENTS, ELEMENTS);
}

Test(mask, masks_cancel_over_all_members_of_one_cohort_and_never_repeat)
{
    for (unsigned last_cohort = 1; last_cohort <= 2; last_cohort++) {
        tc_field sums[2 * ELEMENTS] = {0};
        for (size_t member = 0; member < MEMBERS; member++) {
            bool last = member == MEMBERS - 1;
            add_masks(member, last ? (uint8_t)last_cohort : 1, sums);
            for (size_t i = 0; i < TC_COUNT(sums); i++) {
                cr_assert_eq(sums[i] == 0, last && last_cohort == 1);
                for (size_t j = 0; member == 0 && j < i; j++) {
                    cr_assert(sums[i] != sums[j]);
                }
            }
        }
    }
}

Test(mask, skipping_a_bucket_uses_its_masks_up)
{
    tc_field both[2 * ELEMENTS] = {0}, second[ELEMENTS] = {0};
    tc_block pairs[MEMBERS];
    add_masks(1, 1, both);
    OK(agree(1, 1, pairs, &(size_t){0}));
    tc_masks_apply(&(tc_masks){pairs, MEMBERS, 1}, NULL, 0);
    tc_masks_apply(&(tc_masks){pairs, MEMBERS, 1}, second, ELEMENTS);
    cr_assert_arr_eq(second, both + ELEMENTS, sizeof second);
}

Test(mask, refuses_keys_of_small_order_and_second_names_of_a_key)
{
    tc_mask_key alias = keys[1];
    alias.bytes[31] ^= 0x80; /* X25519 ignores this bit */
    const tc_mask_key bad[] = {{{0}}, {{1}}, keys[0], keys[1], alias};
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        tc_block pairs[MEMBERS];
        size_t culprit = 0;
        keys[2] = bad[i];
        EXPECT_STATUS(TC_ERR_VERIFY, agree(0, 1, pairs, &culprit));
        cr_assert_eq(culprit, 2);
    }
}
