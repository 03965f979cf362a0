/* wide_convert: between wide integers and other kinds of number. Devices do without it. */
#include "base/wide.h"

#include <math.h>

tc_wide tc_wide_from(tc_i128 value)
{
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return (tc_wide){{(uint64_t)value, (uint64_t)((tc_u128)value >> 64), sign, sign, sign, sign}};
}

tc_wide tc_wide_product(tc_i128 a, tc_i128 b)
{
    return tc_wide_mul(tc_wide_from(a), tc_wide_from(b));
}

int64_t tc_saturate(tc_i128 value)
{
    return (int64_t)TC_MAX(TC_MIN(value, INT64_MAX), INT64_MIN);
}

/* The 64 bits from position `at` up, where bits below 0 are zero and those on top the sign. */
static uint64_t bits_at(const tc_wide *value, int at)
{
    int word = at >= 0 ? at / 64 : -((63 - at) / 64);
    uint64_t pair[2];
    for (int i = 0; i < 2; i++) {
        pair[i] = word + i < 0               ? 0
                  : word + i < TC_WIDE_WORDS ? value->words[word + i]
                                             : tc_wide_sign_word(*value);
    }
    return (uint64_t)((pair[0] | (tc_u128)pair[1] << 64) >> (at - word * 64));
}

static int bit_length(tc_wide value)
{
    for (int i = TC_WIDE_WORDS - 1; i >= 0; i--) {
        if (value.words[i] != 0) {
            return i * 64 + 64 - __builtin_clzll(value.words[i]);
        }
    }
    return 0;
}

int tc_wide_sign(tc_wide value)
{
    return tc_wide_sign_word(value) != 0 ? -1 : bit_length(value) > 0;
}

static tc_wide magnitude(tc_wide value)
{
    return tc_wide_sign_word(value) != 0 ? tc_wide_sub(tc_wide_from(0), value) : value;
}

double tc_wide_ratio(tc_wide numerator, tc_wide denominator)
{
    enum {
        QUOTIENT_BITS = 58,
        MOST_BITS = 64 * TC_WIDE_WORDS - 2
    };
    tc_wide top = magnitude(numerator);
    int top_bits = bit_length(top), bottom_bits = bit_length(denominator);
    if (tc_wide_sign(denominator) <= 0 || top_bits > MOST_BITS ||
        bottom_bits + QUOTIENT_BITS > MOST_BITS) {
        return NAN;
    }
    if (top_bits == 0) {
        return 0;
    }
    /* Scale until the quotient has 58 or 59 bits. */
    int scale = QUOTIENT_BITS - (top_bits - bottom_bits);
    top = tc_wide_shift_left(top, (unsigned)TC_MAX(scale, 0));
    tc_wide bottom = tc_wide_shift_left(denominator, (unsigned)TC_MAX(-scale, 0));

    /* The leading words give the quotient or one more. */
    int at = bit_length(bottom) - 64;
    tc_u128 leading = bits_at(&top, at) | (tc_u128)bits_at(&top, at + 64) << 64;
    uint64_t quotient = (uint64_t)(leading / (bits_at(&bottom, at) | UINT64_C(1) << 63));
    tc_wide rest = tc_wide_sub(top, tc_wide_mul(tc_wide_from(quotient), bottom));
    if (tc_wide_sign(rest) < 0) {
        quotient--;
        rest = tc_wide_add(rest, bottom);
    }
    /* A remainder in the lowest bit lets the conversion round as the exact quotient would. */
    double ratio = ldexp((double)(quotient | (uint64_t)tc_wide_sign(rest)), -scale);
    return tc_wide_sign_word(numerator) != 0 ? -ratio : ratio;
}

static unsigned divide_by_ten(tc_wide *value)
{
    uint64_t rest = 0;
    for (int i = TC_WIDE_WORDS - 1; i >= 0; i--) {
        if (rest != 0 || value->words[i] != 0) {
            tc_u128 part = (tc_u128)rest << 64 | value->words[i];
            value->words[i] = (uint64_t)(part / 10);
            rest = (uint64_t)(part - (tc_u128)value->words[i] * 10);
        }
    }
    return (unsigned)rest;
}

size_t tc_wide_format(tc_wide value, unsigned decimals, char *text, size_t text_bytes)
{
    char reversed[128];
    size_t count = 0;
    TC_ASSERT(decimals < 100 && text_bytes > 0);
    tc_wide rest = magnitude(value);
    for (unsigned place = 0; place <= decimals || bit_length(rest) > 0; place++) {
        unsigned digit = divide_by_ten(&rest);
        if (place == decimals && count > 0) {
            reversed[count++] = '.';
        }
        if (digit != 0 || count > 0 || place >= decimals) {
            reversed[count++] = (char)('0' + digit);
        }
    }
    if (tc_wide_sign_word(value) != 0) {
        reversed[count++] = '-';
    }
    size_t len = TC_MIN(count, text_bytes - 1);
    for (size_t i = 0; i < len; i++) {
        text[i] = reversed[count - 1 - i];
    }
    text[len] = '\0';
    return len;
}
