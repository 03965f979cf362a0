#include "client/formats/cell.h"

#include "base/clock.h"
#include "base/number.h"

bool tc_cell_infinity(tc_bytes text, tc_value *value)
{
    tc_cursor in = tc_cursor_over(text);
    bool negative = tc_text_accept(&in, '-');
    if (!negative) {
        tc_text_accept(&in, '+');
    }
    *value = tc_value_double(negative ? -INFINITY : INFINITY);
    return tc_text_is(in.rest, "inf") || tc_text_is(in.rest, "infinity");
}

tc_cell_kind tc_cell_value(tc_bytes text, char point, tc_value *value)
{
    static const char *const missing[] = {"",     "na",   "n/a", "#n/a",        "nan",     "-nan",
                                          "null", "none", "nil", "unavailable", "unknown", "?",
                                          "-",    "--",   "\\n", "<na>",        "missing"};
    if (tc_number_parse(text, point, value)) {
        return TC_CELL_NUMBER;
    }
    for (size_t i = 0; i < TC_COUNT(missing); i++) {
        if (tc_text_is(text, missing[i])) {
            return TC_CELL_MISSING;
        }
    }
    if (tc_text_is(text, "true") || tc_text_is(text, "false")) {
        *value = tc_value_int(text.len == 4);
        return TC_CELL_NUMBER;
    }
    return tc_cell_infinity(text, value) ? TC_CELL_NUMBER : TC_CELL_TEXT;
}

static bool accept_text(tc_cursor *in, const char *text)
{
    size_t len = strlen(text);
    bool found = in->rest.len >= len && memcmp(in->rest.data, text, len) == 0;
    tc_cursor_take(in, found ? len : 0);
    return found;
}

static bool accept_group_mark(tc_cursor *in, char point)
{
    return tc_text_accept(in, point == '.' ? ',' : '.') || tc_text_accept(in, ' ') ||
           tc_text_accept(in, '\'') || accept_text(in, "\u00a0") || accept_text(in, "\u202f") ||
           accept_text(in, "\u2019");
}

bool tc_cell_typeset_number(tc_bytes text, char point, tc_value *value)
{
    uint8_t plain[64];
    if (text.len > sizeof plain) {
        return false;
    }
    size_t len = 0;
    tc_cursor in = tc_cursor_over(text);
    if (tc_text_accept(&in, '-') || accept_text(&in, "\u2212")) {
        plain[len++] = '-';
    }
    bool starts_with_zero = tc_text_peek(&in) == '0';
    for (bool first = true, more = true; more; first = false) {
        size_t digits = 0;
        for (; tc_is_digit(tc_text_peek(&in)); digits++) {
            plain[len++] = tc_cursor_u8(&in);
        }
        more = accept_group_mark(&in, point);
        if (first ? digits == 0 || (more && (digits > 3 || starts_with_zero)) : digits != 3) {
            return false;
        }
    }
    memcpy(plain + len, in.rest.data, in.rest.len);
    return tc_number_parse(tc_bytes_at(plain, len + in.rest.len), point, value);
}

/* One of a date's three parts. */
typedef struct {
    int64_t number;
    size_t digits; /* zero for a month's name */
} date_part;

static int month_named(tc_bytes word)
{
    static const char *const names[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
    for (size_t i = 0; word.len >= 3 && i < TC_COUNT(names); i++) {
        if (word.len <= strlen(names[i]) &&
            strncasecmp(names[i], (const char *)word.data, word.len) == 0) {
            return (int)i + 1;
        }
    }
    return 0;
}

static date_part read_part(tc_cursor *in)
{
    if (tc_is_letter(tc_text_peek(in))) {
        int month = month_named(tc_text_letters(in));
        tc_cursor_require(in, month > 0);
        return (date_part){month, 0};
    }
    size_t before = in->rest.len;
    int64_t number = tc_text_digits(in, 1, 14);
    return (date_part){number, before - in->rest.len};
}

static void skip_date_separator(tc_cursor *in)
{
    size_t before = in->rest.len;
    (void)(tc_text_accept(in, '-') || tc_text_accept(in, '/') || tc_text_accept(in, '.') ||
           tc_text_accept(in, ','));
    tc_text_accept(in, ' ');
    tc_cursor_require(in, in->rest.len < before);
}

static bool read_compact(tc_cursor *in, date_part all, tc_cell_time *time)
{
    int64_t clock = 0;
    if (all.digits > 8) {
        all.number *= all.digits == 12 ? 100 : 1;
        clock = all.number % 1000000;
        all.number /= 1000000;
    }
    tc_date date = {all.number / 10000, (int)(all.number / 100 % 100), (int)(all.number % 100)};
    time->has_clock = all.digits > 8 || in->rest.len > 0;
    if (date.year < 1800 || date.year > 2200 || (all.digits > 8 && in->rest.len > 0) ||
        !tc_time_read_clock(in, date, &time->wall)) {
        return false;
    }
    time->wall.local_s += clock / 10000 * 3600 + clock / 100 % 100 * 60 + clock % 100;
    return clock / 10000 < 24 && clock / 100 % 100 < 60 && clock % 100 < 60;
}

bool tc_cell_date(tc_bytes text, tc_date_order order, tc_cell_time *time)
{
    tc_cursor in = tc_cursor_over(text);
    *time = (tc_cell_time){0};
    date_part first = read_part(&in);
    time->year_first = first.digits >= 4;
    if (first.digits == 8 || first.digits == 12 || first.digits == 14) {
        return read_compact(&in, first, time);
    }
    bool year_and_month = first.digits == 4 && in.rest.len == 3 && in.rest.data[0] == '-';
    skip_date_separator(&in);
    date_part second = read_part(&in), third = {1, 1};
    if (!year_and_month) {
        skip_date_separator(&in);
        third = read_part(&in);
    }
    date_part year = first, month = second, day = third;
    if (first.digits != 4) {
        year = third;
        if (first.digits > 0 && second.digits > 0) {
            time->only_order = first.number > 12    ? TC_ORDER_DMY
                               : second.number > 12 ? TC_ORDER_MDY
                                                    : TC_ORDER_UNKNOWN;
            time->needs_order = first.number != second.number;
            order = order != TC_ORDER_UNKNOWN ? order : time->only_order;
        }
        bool month_first = first.digits == 0 || (second.digits > 0 && order == TC_ORDER_MDY);
        month = month_first ? first : second;
        day = month_first ? second : first;
    }
    if ((year.digits != 4 && year.digits != 2) || month.digits > 2 || day.digits < 1 ||
        day.digits > 2) {
        return false;
    }
    /* Two digits mean 1969 to 2068, as in POSIX. */
    year.number += year.digits == 4 ? 0 : year.number >= 69 ? 1900 : 2000;
    time->has_clock = in.rest.len > 0;
    return tc_time_read_clock(&in, (tc_date){year.number, (int)month.number, (int)day.number},
                              &time->wall);
}

bool tc_cell_is_clock(tc_bytes text)
{
    uint8_t spaced[48] = {' '};
    if (text.len == 0 || text.len >= sizeof spaced) {
        return false;
    }
    memcpy(spaced + 1, text.data, text.len);
    tc_cursor in = tc_cursor_over(tc_bytes_at(spaced, text.len + 1));
    return tc_time_read_clock(&in, (tc_date){1970, 1, 1}, &(tc_wall_time){0});
}

bool tc_cell_unix_time(tc_bytes text, int64_t unit_ns, int64_t *time_ns)
{
    enum {
        MAX_DIGITS = 28
    }; /* times 10^9, they fit 128 bits */
    tc_cursor in = tc_cursor_over(text);
    bool negative = tc_text_accept(&in, '-'), fraction = false;
    tc_i128 count = 0;
    int64_t exponent = 0;
    size_t digits = 0;
    for (int c; (c = tc_text_peek(&in)) >= 0; in.rest.data++, in.rest.len--) {
        if (tc_is_digit(c) && digits++ < MAX_DIGITS) {
            count = count * 10 + (c - '0');
            exponent -= fraction;
        } else if ((c == '.' || c == ',') && !fraction) {
            fraction = true;
        } else if (!tc_is_digit(c) || !fraction) {
            break;
        }
    }
    if (tc_text_accept(&in, 'e') || tc_text_accept(&in, 'E')) {
        tc_text_accept(&in, '+');
        exponent += tc_text_digits(&in, 1, 2);
    }
    count *= unit_ns;
    for (; exponent < 0; exponent++) {
        count /= 10;
    }
    for (; exponent > 0 && count < INT64_MAX; exponent--) {
        count *= 10;
    }
    count = negative ? -count : count;
    *time_ns = (int64_t)count;
    return digits > 0 && tc_cursor_done(&in) && count >= TC_TIME_MIN && count < TC_TIME_MAX;
}

int64_t tc_cell_unix_time_unit(double count)
{
    count = fabs(count);
    return count < 1e11 ? TC_NS_PER_S : count < 1e14 ? TC_NS_PER_MS : count < 1e17 ? 1000 : 1;
}
