/* quick: shortcuts for the usual spellings of numbers and times.
 *
 * Each gives exactly what the general reader would, or fails and leaves the text to it. */
#ifndef TC_CLIENT_FORMATS_QUICK_H
#define TC_CLIENT_FORMATS_QUICK_H

#include "base/number.h"
#include "base/time_text.h"

/* Reads digits into `*value`, which may wrap, and returns where they end. */
static inline const uint8_t *tc_quick_digits(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
    for (unsigned digit; at < end && (digit = (unsigned)*at - '0') <= 9; at++) {
        *value = *value * 10 + digit;
    }
    return at;
}

/* Reads [-]digits[.digits], at most 15 of them, as tc_number_parse does. Returns where they end, or
 * NULL. The caller checks that what follows ends the number. */
static inline const uint8_t *tc_quick_number(const uint8_t *at, const uint8_t *end, char point,
                                             tc_value *value)
{
    enum {
        EXACT_DIGITS = 15
    };
    bool negative = at < end && *at == '-';
    const uint8_t *start = at + negative;
    uint64_t digits = 0;
    const uint8_t *mark = tc_quick_digits(start, end, &digits);
    bool has_mark = mark < end && *mark == (uint8_t)point;
    at = has_mark ? tc_quick_digits(mark + 1, end, &digits) : mark;
    if (mark == start || at - start - has_mark > EXACT_DIGITS || (negative && digits == 0)) {
        return NULL;
    }
    int64_t whole = negative ? -(int64_t)digits : (int64_t)digits;
    *value = has_mark ? tc_value_double(tc_number_unscale(whole, (int)(at - mark - 1)))
                      : tc_value_int(whole);
    return at;
}

/* As tc_cell_unix_time, for digits alone. */
bool tc_quick_unix_time(tc_bytes text, int64_t unit_ns, int64_t *time_ns);

enum {
    TC_QUICK_DATE_BYTES = sizeof "YYYY-MM-DDT" - 1
};

/* What surrounded the clock in an earlier time of the form YYYY-MM-DDTHH:MM:SS[.fraction][offset].
 * Zeroed, it knows none. */
typedef struct {
    bool known;
    uint8_t date[TC_QUICK_DATE_BYTES], offset[16];
    size_t offset_len;
    tc_wall_time midnight;
} tc_quick_day;

/* Remembers the day of a time that tc_cell_date has read as `wall`, if it has that form. */
void tc_quick_day_learn(tc_quick_day *day, tc_bytes text, const tc_wall_time *wall);

/* As tc_cell_date, for a time with the remembered date and offset. */
bool tc_quick_day_read(const tc_quick_day *day, tc_bytes text, tc_wall_time *wall);

#endif
