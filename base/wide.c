#include "base/wide.h"

static tc_wide add_flipped(tc_wide a, tc_wide b, uint64_t flip)
{
    uint64_t carry = flip & 1;
    for (size_t i = 0; i < TC_WIDE_WORDS; i++) {
        a.words[i] = tc_word_mul_add(a.words[i], 1, b.words[i] ^ flip, &carry);
    }
    return a;
}

tc_wide tc_wide_add(tc_wide a, tc_wide b)
{
    return add_flipped(a, b, 0);
}

tc_wide tc_wide_sub(tc_wide a, tc_wide b)
{
    return add_flipped(a, b, UINT64_MAX);
}

tc_wide tc_wide_mul(tc_wide a, tc_wide b)
{
    tc_wide product = {{0}};
    for (size_t i = 0; i < TC_WIDE_WORDS; i++) {
        uint64_t carry = 0;
        for (size_t j = 0; a.words[i] != 0 && i + j < TC_WIDE_WORDS; j++) {
            product.words[i + j] =
                tc_word_mul_add(a.words[i], b.words[j], product.words[i + j], &carry);
        }
    }
    return product;
}

static tc_wide shift(tc_wide value, int left_bits)
{
    /* With zeros below and the sign above, each word of the result spans two of these. */
    uint64_t padded[3 * TC_WIDE_WORDS + 1] = {0}, sign = tc_wide_sign_word(value);
    for (int i = 0; i < TC_WIDE_WORDS; i++) {
        padded[TC_WIDE_WORDS + i] = value.words[i];
        padded[2 * TC_WIDE_WORDS + i + 1] = padded[2 * TC_WIDE_WORDS + i] = sign;
    }
    const int most = 64 * TC_WIDE_WORDS;
    unsigned at = (unsigned)(most - TC_MAX(-most, TC_MIN(left_bits, most)));
    const uint64_t *from = padded + at / 64;
    for (int i = 0; i < TC_WIDE_WORDS; i++) {
        value.words[i] = tc_word_across(from[i], from[i + 1], at % 64);
    }
    return value;
}

tc_wide tc_wide_shift_left(tc_wide value, unsigned bits)
{
    return shift(value, (int)bits);
}

tc_wide tc_wide_shift_right(tc_wide value, unsigned bits)
{
    return shift(value, -(int)bits);
}
