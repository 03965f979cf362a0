#include "crypto/secret/heac.h"

#include "tests/support/check.h"

enum {
    WINDOWS = 12,
    COLUMN_ELEMENTS = 4,
    ELEMENTS = 2 * COLUMN_ELEMENTS
};

static const tc_heac_shape shape = {16, 0x5, COLUMN_ELEMENTS};
static const tc_block salt = {{9}}, mac_key = {{7}};

static tc_heac_vector mask_of(uint64_t from, uint64_t to, const tc_block *with_salt)
{
    tc_heac_vector mask = {0};
    tc_block opening = tc_block_of(from, 1), closing = tc_block_of(to, 1);
    tc_heac_add_mask(&opening, &closing, with_salt, &shape, &mask);
    return mask;
}

/* Element f of window w holds 100 w + f - 500. Adds ciphertexts as a server does. */
static void encrypted_sum(uint64_t from, uint64_t to, uint8_t sum[ELEMENTS * 16])
{
    tc_heac_vector z, plain = {0};
    tc_heac_multipliers(&mac_key, &shape, &z);
    memset(sum, 0, ELEMENTS * 16);
    for (uint64_t window = from; window < to; window++) {
        uint8_t digest[ELEMENTS * 16];
        tc_heac_vector mask = mask_of(window, window + 1, &salt);
        for (size_t f = 0; f < ELEMENTS; f++) {
            plain.at[f] = tc_field_from_signed((tc_i128)(100 * window + f) - 500);
        }
        tc_heac_encrypt(&shape, &z, &mask, &plain, digest);
        for (size_t at = 0; at < sizeof digest; at += 16) {
            cr_assert(tc_load_u128(digest + at) != plain.at[at / 16]);
            tc_field_store(sum + at,
                           tc_field_add(tc_load_u128(sum + at), tc_load_u128(digest + at)));
        }
    }
}

static bool opens(const uint8_t *sum, size_t len, tc_heac_vector mask, tc_heac_vector *plain)
{
    tc_heac_vector z;
    tc_heac_multipliers(&mac_key, &shape, &z);
    return tc_heac_decrypt(&shape, &z, &mask, tc_bytes_at(sum, len), plain);
}

Test(heac, any_range_opens_with_its_two_boundary_keys_alone)
{
    uint8_t sum[ELEMENTS * 16];
    tc_heac_vector plain;
    for (uint64_t from = 0; from < WINDOWS; from++) {
        for (uint64_t to = from + 1; to <= WINDOWS; to++) {
            encrypted_sum(from, to, sum);
            cr_assert(opens(sum, sizeof sum, mask_of(from, to, &salt), &plain));
            for (size_t f = 0; f < ELEMENTS; f++) {
                tc_i128 wanted = (tc_i128)(to - from) * ((tc_i128)(50 * (from + to - 1) + f) - 500);
                cr_assert(f % COLUMN_ELEMENTS == COLUMN_ELEMENTS - 1 ||
                          tc_field_to_signed(plain.at[f]) == wanted);
            }
            cr_assert_not(opens(sum, sizeof sum, mask_of(from, to + 1, &salt), &plain));
            cr_assert_not(opens(sum, sizeof sum, mask_of(from, to, &(tc_block){{8}}), &plain));
        }
    }
}

Test(heac, any_altered_bit_or_length_is_refused)
{
    uint8_t sum[ELEMENTS * 16 + 1] = {0};
    tc_heac_vector plain, mask = mask_of(2, 9, &salt);
    encrypted_sum(2, 9, sum);
    for (size_t bit = 0; bit < ELEMENTS * 128; bit++) {
        sum[bit / 8] ^= 1U << bit % 8;
        cr_assert_not(opens(sum, ELEMENTS * 16, mask, &plain), "bit %zu", bit);
        sum[bit / 8] ^= 1U << bit % 8;
    }
    for (size_t len = 0; len <= sizeof sum; len++) {
        cr_assert_eq(opens(sum, len, mask, &plain), len == ELEMENTS * 16);
    }
}

Test(heac, a_ciphertext_plus_the_prime_is_refused)
{
    uint8_t sum[ELEMENTS * 16];
    tc_heac_vector plain;
    for (size_t at = 0; at < sizeof sum; at += 16) {
        encrypted_sum(0, 3, sum);
        tc_field_store(sum + at, tc_load_u128(sum + at) + TC_FIELD_P);
        cr_assert_not(opens(sum, sizeof sum, mask_of(0, 3, &salt), &plain));
    }
}
