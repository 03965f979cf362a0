#include "base/time_text.h"

#include "base/grid.h"
#include "base/zone.h"

bool tc_time_read_offset(tc_cursor *text, int32_t *offset_s)
{
    tc_cursor ahead = *text;
    tc_bytes word = tc_text_letters(&ahead);
    bool named = tc_text_is(word, "z") || tc_text_is(word, "utc") || tc_text_is(word, "gmt");
    bool west = tc_text_accept(&ahead, '-');
    int64_t hours = 0, minutes = 0;
    if (west || tc_text_accept(&ahead, '+')) {
        hours = tc_text_digits(&ahead, 1, 2);
        if (tc_text_accept(&ahead, ':') || tc_is_digit(tc_text_peek(&ahead))) {
            minutes = tc_text_digits(&ahead, 2, 2);
        }
    } else if (!named) {
        return false;
    }
    if (ahead.failed || (word.len > 0 && !named) || hours > 23 || minutes > 59) {
        return false;
    }
    *offset_s = (int32_t)(hours * 3600 + minutes * 60) * (west ? -1 : 1);
    *text = ahead;
    return true;
}

int64_t tc_time_read_fraction(tc_cursor *text)
{
    size_t before = text->rest.len;
    int64_t fraction = tc_text_digits(text, 1, 9);
    for (size_t place = before - text->rest.len; place < 9; place++) {
        fraction *= 10;
    }
    while (tc_is_digit(tc_text_peek(text))) {
        tc_cursor_u8(text);
    }
    return fraction;
}

static int64_t apply_half_day(tc_cursor *text, int64_t hour)
{
    tc_cursor ahead = *text;
    tc_bytes word = tc_text_letters(&ahead);
    bool afternoon = tc_text_is(word, "pm");
    if (!afternoon && !tc_text_is(word, "am")) {
        return hour;
    }
    *text = ahead;
    tc_cursor_require(text, hour <= 12);
    tc_text_skip_spaces(text);
    return hour % 12 + (afternoon ? 12 : 0);
}

bool tc_time_read_clock(tc_cursor *text, tc_date date, tc_wall_time *time)
{
    if (text->failed || !tc_civil_is_valid(date)) {
        return false;
    }
    *time = (tc_wall_time){.local_s = tc_civil_days(date) * TC_S_PER_DAY};
    if (text->rest.len == 0) {
        return true;
    }
    if (!tc_text_accept(text, 'T') && !tc_text_accept(text, 't')) {
        tc_text_accept(text, ',');
        tc_text_expect(text, ' ');
        tc_text_skip_spaces(text);
    }
    int64_t hour = tc_text_digits(text, 1, 2), second = 0;
    tc_text_expect(text, ':');
    int64_t minute = tc_text_digits(text, 2, 2);
    if (tc_text_accept(text, ':')) {
        second = tc_text_digits(text, 2, 2);
        if (tc_text_accept(text, '.') || tc_text_accept(text, ',')) {
            time->fraction_ns = tc_time_read_fraction(text);
        }
    }
    tc_text_skip_spaces(text);
    if (tc_text_accept(text, 'Z')) {
        time->has_offset = true;
    } else if (text->rest.len > 0) {
        hour = apply_half_day(text, hour);
        time->has_offset = tc_time_read_offset(text, &time->offset_s);
    }
    /* As in Unix time, a leap second is the second after it. 24:00 ends a day. */
    int64_t into_day_s = hour * 3600 + minute * 60 + second;
    time->local_s += into_day_s;
    return tc_cursor_done(text) && minute < 60 && second <= 60 && into_day_s <= TC_S_PER_DAY;
}

static tc_status out_of_range(const char *text)
{
    return TC_FAIL(TC_ERR_INVALID, "the time '%.80s' is outside the years 1678 to 2261", text);
}

static tc_status parse_relative(const char *text, int64_t *time_ns)
{
    tc_period period;
    TC_TRY(tc_period_parse(text + 1, &period));
    bool fits = tc_period_move(period, text[0] == '-' ? -1 : 1, tc_clock_now_ns(), time_ns);
    return fits ? TC_OK : out_of_range(text);
}

tc_status tc_time_parse(const tc_zone *zone, const char *text, int64_t *time_ns)
{
    if (tc_text_is(tc_bytes_text(text), "now")) {
        *time_ns = tc_clock_now_ns();
        return TC_OK;
    }
    if (text[0] == '-' || text[0] == '+') {
        return parse_relative(text, time_ns);
    }
    tc_cursor cursor = tc_cursor_over(tc_bytes_text(text));
    tc_date date = {.year = tc_text_digits(&cursor, 4, 4)};
    tc_text_expect(&cursor, '-');
    date.month = (int)tc_text_digits(&cursor, 2, 2);
    tc_text_expect(&cursor, '-');
    date.day = (int)tc_text_digits(&cursor, 2, 2);
    tc_wall_time wall;
    if (!tc_time_read_clock(&cursor, date, &wall)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "'%.80s' is not a time: use 2024-03-31, 2024-03-31T12:00:00+02:00, now or -7d", text);
    }
    int64_t time_s = wall.has_offset ? wall.local_s - wall.offset_s
                                     : tc_zone_resolve(zone, wall.local_s).earlier_s;
    return tc_civil_join(time_s, wall.fraction_ns, time_ns) ? TC_OK : out_of_range(text);
}

static char *put_digits(char *to, char before, int64_t value, int width)
{
    if (before != '\0') {
        *to++ = before;
    }
    for (int i = width - 1; i >= 0; i--, value /= 10) {
        to[i] = (char)('0' + value % 10);
    }
    return to + width;
}

size_t tc_time_format(const tc_zone *zone, int64_t time_ns, char text[TC_TEXT_BYTES])
{
    int64_t time_s = tc_floor_div(time_ns, TC_NS_PER_S);
    int64_t offset_s = tc_zone_offset(zone, time_s);
    if (offset_s % 60 != 0) {
        offset_s = 0; /* RFC 3339 cannot write the seconds of a local mean time */
    }
    tc_date date = tc_civil_date(tc_floor_div(time_s + offset_s, TC_S_PER_DAY));
    int64_t into_day_s = tc_floor_mod(time_s + offset_s, TC_S_PER_DAY);
    char *to = put_digits(text, '\0', date.year, 4);
    to = put_digits(to, '-', date.month, 2);
    to = put_digits(to, '-', date.day, 2);
    to = put_digits(to, 'T', into_day_s / 3600, 2);
    to = put_digits(to, ':', into_day_s / 60 % 60, 2);
    to = put_digits(to, ':', into_day_s % 60, 2);

    int64_t fraction = tc_floor_mod(time_ns, TC_NS_PER_S);
    int width = 9;
    for (; width > 0 && fraction % 1000 == 0; width -= 3) {
        fraction /= 1000;
    }
    if (width > 0) {
        to = put_digits(to, '.', fraction, width);
    }
    if (offset_s == 0) {
        *to++ = 'Z';
    } else {
        int64_t minutes = (offset_s < 0 ? -offset_s : offset_s) / 60;
        to = put_digits(to, offset_s < 0 ? '-' : '+', minutes / 60, 2);
        to = put_digits(to, ':', minutes % 60, 2);
    }
    *to = '\0';
    return (size_t)(to - text);
}
