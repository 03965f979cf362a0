/* number: stored values as decimals, as fixed point and as text. */
#ifndef TC_BASE_NUMBER_H
#define TC_BASE_NUMBER_H

#include "base/field.h"

#include <math.h>

/* Totals are kept in fixed point, in units of 10^-18. */
#define TC_FIXED_DECIMALS 18
#define TC_FIXED_ONE INT64_C(1000000000000000000)

/* 10^0 to 10^22, all exact. */
extern const double tc_powers_of_ten[23];

static inline tc_value tc_value_int(int64_t value)
{
    return (tc_value){.type = TC_TYPE_INT, .as.i = value};
}

static inline tc_value tc_value_double(double value)
{
    return (tc_value){.type = TC_TYPE_DOUBLE, .as.d = value};
}

static inline tc_value tc_value_text(const char *text)
{
    return (tc_value){.type = TC_TYPE_TEXT, .as.text = text};
}

/* A value from its type and the 64 bits of either kind. */
static inline tc_value tc_value_from_bits(tc_type type, int64_t bits)
{
    return (tc_value){.type = type, .as.i = bits};
}

/* NaN for TC_TYPE_NONE. */
static inline double tc_value_to_double(tc_value value)
{
    return value.type == TC_TYPE_INT      ? (double)value.as.i
           : value.type == TC_TYPE_DOUBLE ? value.as.d
                                          : NAN;
}

/* Rounds value * 10^decimals to an integer. False if that has more than 15 digits. */
static inline bool tc_number_scale(double value, int decimals, int64_t *digits)
{
    const double rounder = 0x1.8p52; /* adding it leaves no bits for a fraction */
    double scaled = value * tc_powers_of_ten[decimals];
    if (!(fabs(scaled) < 1e15)) {
        return false;
    }
    *digits = (int64_t)((scaled + rounder) - rounder);
    return true;
}

/* The double nearest to digits / 10^decimals, for at most 15 digits. */
static inline double tc_number_unscale(int64_t digits, int decimals)
{
    return (double)digits / tc_powers_of_ten[decimals];
}

/* Whether `value` is the double nearest to some digits / 10^decimals. */
static inline bool tc_number_is_decimal(double value, int decimals, int64_t *digits)
{
    return tc_number_scale(value, decimals, digits) &&
           tc_number_unscale(*digits, decimals) == value;
}

/* The fewest decimals, up to 18, for which tc_number_is_decimal holds; else -1. */
int tc_number_decimals(double value);

/* Maps a value to fixed point. A double that is nearest to a decimal of at most 15 digits and 18
 * decimals counts as that decimal; any other is rounded half-even from its exact value.
 * False for NaN, infinities and magnitudes above 2^63. */
bool tc_number_to_fixed(tc_value value, tc_i128 *fixed);

/* Compares the exact values of two numbers that are not NaN. */
int tc_number_compare(tc_value a, tc_value b);

/* As tc_value_format, but without the ".0" that keeps a double's type. */
size_t tc_value_format_plain(tc_value value, char text[TC_TEXT_BYTES]);

/* Reads a decimal number with `point` as its decimal mark. It is an integer if it has neither
 * mark nor exponent and fits. False for anything else, and for a number beyond a double. */
bool tc_number_parse(tc_bytes text, char point, tc_value *value);

#endif
