/* wide: 384-bit signed integers, in two's complement, for exact totals.
 *
 * The largest value in use is the numerator of an intercept, below 2^333. Arithmetic wraps, so
 * totals that a dishonest writer made up give wrong numbers but no undefined behaviour. */
#ifndef TC_BASE_WIDE_H
#define TC_BASE_WIDE_H

#include "base/field.h"

enum {
    TC_WIDE_WORDS = 6
};

typedef struct {
    uint64_t words[TC_WIDE_WORDS]; /* least significant first */
} tc_wide;

/* All ones for a negative value, and otherwise zero. */
static inline uint64_t tc_wide_sign_word(tc_wide value)
{
    return 0 - (value.words[TC_WIDE_WORDS - 1] >> 63);
}

tc_wide tc_wide_from(tc_i128 value);
tc_wide tc_wide_add(tc_wide a, tc_wide b);
tc_wide tc_wide_sub(tc_wide a, tc_wide b);
tc_wide tc_wide_mul(tc_wide a, tc_wide b);
tc_wide tc_wide_product(tc_i128 a, tc_i128 b);
tc_wide tc_wide_shift_left(tc_wide value, unsigned bits);

/* Rounds towards minus infinity. */
tc_wide tc_wide_shift_right(tc_wide value, unsigned bits);

/* The nearest number of 64 bits. */
int64_t tc_saturate(tc_i128 value);

/* -1, 0 or 1. */
int tc_wide_sign(tc_wide value);

/* The double nearest to the quotient, ties to even; NaN unless the denominator is positive. */
double tc_wide_ratio(tc_wide numerator, tc_wide denominator);

/* Prints value / 10^decimals in full, without trailing zeros. Returns the length. */
size_t tc_wide_format(tc_wide value, unsigned decimals, char *text, size_t text_bytes);

#endif
