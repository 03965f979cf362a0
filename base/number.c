#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const double tc_powers_of_ten[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                     1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The most decimals, up to 18, that leave 15 digits or fewer. Negative from 10^15 up. */
static int most_decimals(double value)
{
    int exponent = (int)((uint64_t)tc_value_double(value).as.i >> 52 & 0x7ff) - 1023;
    /* 1233 / 4096 is just below log10(2), so this starts at most two too high. */
    int decimals = TC_MIN(15 - exponent * 1233 / 4096, TC_FIXED_DECIMALS);
    int64_t digits;
    while (decimals >= 0 && !tc_number_scale(value, decimals, &digits)) {
        decimals--;
    }
    return decimals;
}

int tc_number_decimals(double value)
{
    int decimals = most_decimals(value);
    int64_t digits;
    if (decimals < 0 || !tc_number_is_decimal(value, decimals, &digits)) {
        return -1;
    }
    for (; decimals > 0 && digits % 10 == 0; digits /= 10) {
        decimals--;
    }
    return decimals;
}

/* From 10^15 up, a decimal of 15 digits ends in zeros. */
static tc_i128 large_to_integer(double size)
{
    uint64_t exact = (uint64_t)size, unit = 10;
    while (exact / unit >= UINT64_C(1000000000000000)) {
        unit *= 10;
    }
    uint64_t rounded = (exact + unit / 2) / unit * unit;
    return (double)rounded == size ? (tc_i128)rounded : -1;
}

static tc_i128 round_exact(double size)
{
    int exponent;
    tc_u128 scaled = (tc_u128)(uint64_t)(frexp(size, &exponent) * 0x1p53) * TC_FIXED_ONE;
    int dropped = 53 - exponent;
    if (dropped <= 0) {
        return (tc_i128)(scaled << -dropped);
    }
    if (dropped > 120) {
        return 0;
    }
    tc_u128 just_below_half = ((tc_u128)1 << (dropped - 1)) - 1;
    return (tc_i128)((scaled + just_below_half + (scaled >> dropped & 1)) >> dropped);
}

bool tc_number_to_fixed(tc_value value, tc_i128 *fixed)
{
    if (value.type == TC_TYPE_INT) {
        *fixed = (tc_i128)value.as.i * TC_FIXED_ONE;
        return true;
    }
    double size = fabs(value.as.d);
    if (!(size <= 0x1p63)) {
        return false;
    }
    int decimals = most_decimals(size);
    int64_t digits;
    tc_i128 result = -1;
    if (decimals < 0) {
        result = large_to_integer(size) * TC_FIXED_ONE;
    } else if (tc_number_is_decimal(size, decimals, &digits)) {
        result = (tc_i128)digits * (int64_t)tc_powers_of_ten[TC_FIXED_DECIMALS - decimals];
    }
    if (result < 0) {
        result = round_exact(size);
    }
    *fixed = value.as.d < 0 ? -result : result;
    return true;
}

static int compare_int_with_double(int64_t integer, double real)
{
    if ((double)integer != real) {
        return TC_COMPARE((double)integer, real);
    }
    return real >= 0x1p63 ? -1 : TC_COMPARE(integer, (int64_t)real);
}

int tc_number_compare(tc_value a, tc_value b)
{
    if (a.type == b.type) {
        return a.type == TC_TYPE_INT ? TC_COMPARE(a.as.i, b.as.i) : TC_COMPARE(a.as.d, b.as.d);
    }
    return a.type == TC_TYPE_INT ? compare_int_with_double(a.as.i, b.as.d)
                                 : -compare_int_with_double(b.as.i, a.as.d);
}

enum {
    MAX_NUMBER_BYTES = 400
};

/* strtod reads the locale's decimal mark, so it is given digits and an exponent alone. */
static double parse_slowly(tc_bytes mantissa, long exponent)
{
    char text[MAX_NUMBER_BYTES + 32];
    size_t len = 0;
    for (size_t i = 0; i < mantissa.len; i++) {
        if (mantissa.data[i] >= '0' && mantissa.data[i] <= '9') {
            text[len++] = (char)mantissa.data[i];
        }
    }
    snprintf(text + len, sizeof text - len, "e%ld", exponent);
    return strtod(text, NULL);
}

static bool parse_exponent(const uint8_t *at, const uint8_t *end, long *exponent)
{
    if ((*at++ | 0x20) != 'e' || at == end) {
        return false;
    }
    bool negative = *at == '-';
    at += negative || *at == '+';
    long size = 0;
    for (const uint8_t *digit = at; digit < end; digit++) {
        if (*digit < '0' || *digit > '9') {
            return false;
        }
        size = TC_MIN(size * 10 + (*digit - '0'), 99999);
    }
    *exponent += negative ? -size : size;
    return at < end;
}

bool tc_number_parse(tc_bytes text, char point, tc_value *value)
{
    if (text.len == 0 || text.len > MAX_NUMBER_BYTES) {
        return false;
    }
    const uint8_t *at = text.data, *end = text.data + text.len, *mark = NULL;
    bool negative = *at == '-', overflow = false;
    at += negative || *at == '+';
    const uint8_t *start = at;
    uint64_t digits = 0;
    for (; at < end; at++) {
        unsigned digit = (unsigned)*at - '0';
        if (digit <= 9) {
            overflow |= digits >= UINT64_MAX / 10;
            digits = digits * 10 + digit;
        } else if (*at == (uint8_t)point && mark == NULL) {
            mark = at;
        } else {
            break;
        }
    }
    long exponent = mark != NULL ? mark + 1 - at : 0;
    if (at - start == (mark != NULL) || (at < end && !parse_exponent(at, end, &exponent))) {
        return false;
    }
    /* "-0" is a double, which keeps its sign. */
    if (mark == NULL && at == end && !overflow && digits - negative <= INT64_MAX) {
        *value = tc_value_int((int64_t)(negative ? 0 - digits : digits));
        return true;
    }
    double size = !overflow && digits <= UINT64_C(1) << 53 && exponent <= 0 && exponent >= -22
                      ? (double)digits / tc_powers_of_ten[-exponent]
                      : parse_slowly(tc_bytes_at(start, (size_t)(at - start)), exponent);
    *value = tc_value_double(negative ? -size : size);
    return isfinite(size);
}

static size_t format_decimal(bool negative, uint64_t digits, int decimals, char *text)
{
    char reversed[32];
    size_t count = 0, len = 0;
    for (int place = 0; place <= decimals || digits > 0; place++, digits /= 10) {
        if (place == decimals && place > 0) {
            reversed[count++] = '.';
        }
        reversed[count++] = (char)('0' + digits % 10);
    }
    if (negative) {
        text[len++] = '-';
    }
    while (count > 0) {
        text[len++] = reversed[--count];
    }
    text[len] = '\0';
    return len;
}

/* What format_slowly gives, for a value that it prints without an exponent, in integers that are
 * exact. Zero if it does not apply. */
static size_t format_quickly(double value, char text[TC_TEXT_BYTES])
{
    int exponent, decimals = 2;
    uint64_t mantissa = (uint64_t)(frexp(fabs(value), &exponent) * 0x1p53);
    /* Below a power of two the doubles lie closer, and these bounds do not hold. */
    if (!(fabs(value) >= 0x1p-13 && fabs(value) < 0x1p49) || mantissa == UINT64_C(1) << 52) {
        return 0;
    }
    int shift = 53 - exponent;
    tc_u128 power = 100;
    for (; (mantissa * power) >> shift < UINT64_C(10000000000000000); decimals++) {
        power *= 10;
    }
    /* The value is exact / 2^shift in units of the 17th digit, and its neighbours are `power` away.
     */
    tc_u128 exact = mantissa * power;
    for (uint64_t unit = 100; unit > 0; unit /= 10) {
        tc_u128 step = (tc_u128)unit << shift;
        uint64_t digits = (uint64_t)(exact >> shift) / unit;
        tc_u128 error = exact - digits * step;
        if (2 * error > step || (2 * error == step && digits % 2 == 1)) {
            digits++;
            error = step - error;
        }
        if (2 * error < power + (mantissa % 2 == 0)) {
            for (digits *= unit; decimals > 1 && digits % 10 == 0; decimals--) {
                digits /= 10;
            }
            return format_decimal(value < 0, digits, decimals, text);
        }
    }
    return 0;
}

static size_t format_slowly(double value, char text[TC_TEXT_BYTES])
{
    char local[TC_TEXT_BYTES];
    for (int digits = fabs(value) < 0x1p-1022 ? 1 : 15; digits <= 17; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if (strtod(local, NULL) == value) {
            break;
        }
    }
    /* Whatever is not part of a C number is the locale's decimal mark. */
    size_t whole = strspn(local, "-0123456789");
    const char *rest = local + whole + strcspn(local + whole, "0123456789e");
    const char *mark = *rest == '\0' ? ".0" : rest > local + whole ? "." : "";
    return (size_t)snprintf(text, TC_TEXT_BYTES, "%.*s%s%s", (int)whole, local, mark, rest);
}

size_t tc_value_format(tc_value value, char text[TC_TEXT_BYTES])
{
    if (value.type == TC_TYPE_INT) {
        uint64_t bits = (uint64_t)value.as.i;
        return format_decimal(value.as.i < 0, value.as.i < 0 ? 0 - bits : bits, 0, text);
    }
    double real = value.as.d;
    if (value.type != TC_TYPE_DOUBLE || !isfinite(real)) {
        const char *word = isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf";
        return (size_t)snprintf(text, TC_TEXT_BYTES, "%s",
                                value.type == TC_TYPE_DOUBLE ? word : "");
    }
    int decimals = tc_number_decimals(real);
    int64_t digits;
    if (decimals < 0 || !tc_number_scale(fabs(real), decimals, &digits)) {
        size_t len = format_quickly(real, text);
        return len > 0 ? len : format_slowly(real, text);
    }
    return format_decimal(signbit(real) != 0, (uint64_t)(decimals == 0 ? digits * 10 : digits),
                          TC_MAX(decimals, 1), text);
}

size_t tc_value_format_plain(tc_value value, char text[TC_TEXT_BYTES])
{
    size_t len = tc_value_format(value, text);
    if (len > 2 && strcmp(text + len - 2, ".0") == 0) {
        len -= 2;
        text[len] = '\0';
    }
    return len;
}
