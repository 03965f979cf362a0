#include "base/wide.h"

#include "tests/support/check.h"

#include <math.h>
#include <openssl/bn.h>
#include <stdio.h>
#include <stdlib.h>

static BN_CTX *context;

static void start(void)
{
    context = BN_CTX_new();
}

static void stop(void)
{
    BN_CTX_free(context);
}

TestSuite(wide, .init = start, .fini = stop);

static BIGNUM *power_of_two(int bits)
{
    BIGNUM *power = BN_CTX_get(context);
    BN_set_bit(power, bits);
    return power;
}

static BIGNUM *big(tc_wide value)
{
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < TC_WIDE_WORDS; i++) {
        tc_store_u64(bytes + 8 * i, value.words[i]);
    }
    BIGNUM *number = BN_lebin2bn(bytes, sizeof bytes, BN_CTX_get(context));
    if (BN_is_bit_set(number, 383)) {
        BN_sub(number, number, power_of_two(384));
    }
    return number;
}

/* Of either sign, and below 2^bits in magnitude or equal to it. */
static tc_wide draw(uint64_t *seed, int most_bits)
{
    tc_wide value = {0};
    int64_t bits = 1 + random_below(seed, most_bits);
    uint64_t sign = 0 - tc_splitmix(seed) % 2;
    for (size_t i = 0; i < TC_WIDE_WORDS; i++, bits -= 64) {
        uint64_t word = random_below(seed, 4) == 0 ? UINT64_MAX : tc_splitmix(seed);
        value.words[i] = sign ^ (bits <= 0 ? 0 : word >> TC_MAX(64 - bits, 0));
    }
    return value;
}

static bool congruent(BIGNUM *wanted, tc_wide got)
{
    return BN_mod_sub(wanted, wanted, big(got), power_of_two(384), context) && BN_is_zero(wanted);
}

static tc_i128 low_half(tc_wide value)
{
    return (tc_i128)(value.words[0] | (tc_u128)value.words[1] << 64);
}

Test(wide, arithmetic_agrees_with_bignum)
{
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        BN_CTX_start(context);
        tc_wide a = draw(&seed, 383), b = draw(&seed, 383), c = draw(&seed, 127),
                d = draw(&seed, 127);
        int bits = (int)random_below(&seed, 384);
        BIGNUM *x = big(a), *y = big(b), *r = BN_CTX_get(context);
        cr_assert(BN_add(r, x, y) && congruent(r, tc_wide_add(a, b)));
        cr_assert(BN_sub(r, x, y) && congruent(r, tc_wide_sub(a, b)));
        cr_assert(BN_mul(r, x, y, context) && congruent(r, tc_wide_mul(a, b)));
        cr_assert(BN_mul(r, big(c), big(d), context) &&
                  congruent(r, tc_wide_product(low_half(c), low_half(d))));
        cr_assert(BN_lshift(r, x, bits) && congruent(r, tc_wide_shift_left(a, (unsigned)bits)));
        cr_assert(BN_nnmod(r, x, power_of_two(bits), context) && BN_sub(r, x, r) &&
                  BN_rshift(r, r, bits) && congruent(r, tc_wide_shift_right(a, (unsigned)bits)));
        cr_assert_eq(tc_wide_sign(a), BN_is_negative(x) ? -1 : !BN_is_zero(x));
        char text[128], *wanted = BN_bn2dec(x);
        tc_wide_format(a, 0, text, sizeof text);
        cr_assert_str_eq(text, wanted);
        OPENSSL_free(wanted);
        BN_CTX_end(context);
    }
}

Test(wide, a_ratio_is_the_nearest_double)
{
    uint64_t seed = 3;
    for (int i = 0; i < 5000; i++) {
        tc_wide a = draw(&seed, 327), b = draw(&seed, 250);
        if (tc_wide_sign(b) <= 0) {
            cr_assert(isnan(tc_wide_ratio(a, b)));
            continue;
        }
        BN_CTX_start(context);
        BIGNUM *quotient = big(a), *rest = BN_CTX_get(context);
        cr_assert(BN_lshift(quotient, quotient, 400) &&
                  BN_div(quotient, rest, quotient, big(b), context));
        /* strtod rounds correctly, and one more digit stands for the remainder. */
        char text[256], *hex = BN_bn2hex(quotient);
        bool negative = hex[0] == '-';
        snprintf(text, sizeof text, "%s0x%s%dp-404", negative ? "-" : "", hex + negative,
                 !BN_is_zero(rest));
        cr_assert_eq(tc_wide_ratio(a, b), strtod(text, NULL), "%s", text);
        OPENSSL_free(hex);
        BN_CTX_end(context);
    }
}

Test(wide, a_ratio_ties_to_even)
{
    tc_i128 base = (tc_i128)1 << 53;
    cr_assert_eq(tc_wide_ratio(tc_wide_from(3 * (base + 1)), tc_wide_from(3)), 0x1p53);
    cr_assert_eq(tc_wide_ratio(tc_wide_from(3 * (base + 1) + 1), tc_wide_from(3)), 0x1p53 + 2);
    cr_assert_eq(tc_wide_ratio(tc_wide_from(3 * (base + 3)), tc_wide_from(3)), 0x1p53 + 4);
}

Test(wide, prints_decimals_without_trailing_zeros)
{
    static const struct {
        int64_t value;
        const char *text;
    } cases[] = {{0, "0"}, {-5, "-0.005"}, {1500, "1.5"}, {20000, "20"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        char text[32];
        tc_wide_format(tc_wide_from(cases[i].value), 3, text, sizeof text);
        cr_expect_str_eq(text, cases[i].text);
    }
}
