#include "client/formats/cell.h"

#include "base/clock.h"
#include "base/number.h"
#include "client/formats/quick.h"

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
    /* Dutch, French, German, Italian, Portuguese and Spanish. */
    static const char *const others[] = {
        "ene|gen|janv|januar|januari|janvier|enero|j\u00e4n",
        "fev|f\u00e9v|f\u00e9vr|februar|februari|f\u00e9vrier|febrero",
        "mrt|mrz|m\u00e4r|mars|m\u00e4rz|maart|marzo",
        "abr|avr|avril|abril",
        "mai|mei|mag|mayo",
        "giu|juin|juni|junio",
        "lug|juil|juli|juillet|julio",
        "ago|ao\u00fbt|augustus|agosto",
        "set|septembre|septiembre",
        "okt|ott|out|oktober|octobre|octubre",
        "novembre|noviembre",
        "dez|dic|d\u00e9c|dezember|d\u00e9cembre|diciembre"};
    for (size_t i = 0; i < TC_COUNT(others); i++) {
        if (tc_text_is_among(word, others[i])) {
            return (int)i + 1;
        }
    }
    return 0;
}

static date_part read_part(tc_cursor *in)
{
    if (tc_is_letter(tc_text_peek(in))) {
        size_t len = 0;
        while (len < in->rest.len &&
               (tc_is_letter(in->rest.data[len]) || in->rest.data[len] >= 0x80)) {
            len++;
        }
        int month = month_named(tc_cursor_take(in, len));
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

bool tc_cell_add_compact_clock(int64_t number, size_t digits, tc_wall_time *wall)
{
    number *= digits == 2 ? 10000 : digits == 4 ? 100 : 1;
    wall->local_s += number / 10000 * 3600 + number / 100 % 100 * 60 + number % 100;
    return number <= 240000 && number / 100 % 100 < 60 && number % 100 < 60;
}

/* What follows YYYYMMDD as :HHMM, THHMMSSZ and the like. */
static bool read_clock_after_compact(tc_cursor in, tc_wall_time *wall)
{
    uint8_t joint = tc_cursor_u8(&in);
    size_t before = in.rest.len;
    int64_t number = tc_text_digits(&in, 4, 6);
    size_t digits = before - in.rest.len;
    wall->has_offset = tc_time_read_offset(&in, &wall->offset_s);
    return joint != 0 && strchr(":T_ -", joint) != NULL && tc_cursor_done(&in) && digits % 2 == 0 &&
           tc_cell_add_compact_clock(number, digits, wall);
}

static bool read_compact(tc_cursor *in, date_part all, tc_cell_time *time)
{
    if (all.digits == 10 && tc_text_accept(in, ':')) {
        all = (date_part){all.number * 100 + tc_text_digits(in, 2, 2), 12};
    }
    int64_t scale = (int64_t)tc_powers_of_ten[all.digits - 8], day = all.number / scale;
    tc_date date = {day / 10000, (int)(day / 100 % 100), (int)(day % 100)};
    time->has_clock = all.digits > 8 || in->rest.len > 0;
    /* Ten digits from 18 on are the Unix times of the years from 2027. */
    if (date.year < (all.digits == 10 ? 1900 : 1800) || date.year > 2200 ||
        !tc_civil_is_valid(date)) {
        return false;
    }
    tc_wall_time midnight = {.local_s = tc_civil_days(date) * TC_S_PER_DAY};
    tc_cursor rest = *in;
    if (all.digits == 8 && tc_time_read_clock(in, date, &time->wall)) {
        return true;
    }
    time->wall = midnight;
    return all.digits == 8
               ? read_clock_after_compact(rest, &time->wall)
               : tc_cursor_done(&rest) &&
                     tc_cell_add_compact_clock(all.number % scale, all.digits - 8, &time->wall);
}

static bool read_date(tc_bytes text, tc_date_order order, tc_cell_time *time)
{
    tc_cursor in = tc_cursor_over(text);
    *time = (tc_cell_time){0};
    date_part first = read_part(&in);
    time->year_first = first.digits >= 4;
    if (!in.failed && first.digits >= 8 && first.digits % 2 == 0) {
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
    time->may_start_with_year = first.digits == 2 && second.digits > 0 && third.digits <= 2;
    if (first.digits != 4 && !(order == TC_ORDER_YMD && third.digits <= 2 && first.digits == 2)) {
        year = third;
        if (first.digits > 0 && second.digits > 0) {
            time->only_order = first.number > 12    ? TC_ORDER_DMY
                               : second.number > 12 ? TC_ORDER_MDY
                                                    : TC_ORDER_UNKNOWN;
            time->needs_order = first.number != second.number;
            order = order != TC_ORDER_UNKNOWN ? order : time->only_order;
        }
        if (order == TC_ORDER_YMD && time->needs_order) {
            return false;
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

enum {
    MAX_TIME_BYTES = 96
};

static const uint8_t *find_text(tc_bytes text, const char *part)
{
    return memmem(text.data, text.len, part, strlen(part));
}

/* All before the first word that parts the ends of a span; or else nothing. */
static tc_bytes start_of_span(tc_bytes text)
{
    static const char *const joints[] = {" to ", " - ", "\u2013", " bis ", " tot ",
                                         " ~ ",  "->",  "Z/",     ":00/",  ".0/"};
    for (size_t i = 0; i < TC_COUNT(joints); i++) {
        const uint8_t *at = find_text(text, joints[i]);
        size_t len = strlen(joints[i]);
        if (at != NULL && at + len < text.data + text.len) {
            text.len = (size_t)(at - text.data) + (joints[i][len - 1] == '/' ? len - 1 : 0);
            text.len -= text.len > 0 && text.data[text.len - 1] == ' ';
            return text;
        }
    }
    return (tc_bytes){0};
}

static tc_bytes without_weekday(tc_bytes text)
{
    tc_cursor in = tc_cursor_over(text);
    if (!tc_text_is_among(tc_text_letters(&in), "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|"
                                                "wednesday|thursday|friday|saturday|sunday")) {
        return text;
    }
    tc_text_accept(&in, ',');
    tc_text_skip_spaces(&in);
    return in.rest;
}

/* Spells a time in the usual way. It gives at most three bytes for each that it takes. Zones whose
 * short names are in use for several, such as CST and IST, are left as they are. */
static size_t respell(tc_bytes text, uint8_t *to)
{
    static const char *const spellings[][2] = {
        {" at ", " "},      {" - ", " "},        {"_", " "},         {"\u202f", " "},
        {"\u00a0", " "},    {" a.m.", " AM"},    {" p.m.", " PM"},   {" Uhr", ""},
        {" dop.", " AM"},   {" odp.", " PM"},    {" CEST+", "+"},    {" CET+", "+"},
        {"\u5e74", "-"},    {"\u6708", "-"},     {"\u65e5", ""},     {" CEST", "+02:00"},
        {" CET", "+01:00"}, {" MESZ", "+02:00"}, {" MEZ", "+01:00"}, {" EEST", "+03:00"},
        {" EET", "+02:00"}, {" EDT", "-04:00"},  {" EST", "-05:00"}, {" MDT", "-06:00"},
        {" MST", "-07:00"}, {" PDT", "-07:00"},  {" PST", "-08:00"}, {" AEDT", "+11:00"},
        {" AEST", "+10:00"}};
    size_t len = 0;
    for (tc_cursor in = tc_cursor_over(without_weekday(text)); in.rest.len > 0;) {
        uint8_t first = in.rest.data[0];
        size_t i = first == ' ' || first == '_' || first >= 0x80 ? 0 : TC_COUNT(spellings);
        while (i < TC_COUNT(spellings) && !tc_bytes_start_with(in.rest, spellings[i][0])) {
            i++;
        }
        tc_bytes taken = tc_cursor_take(&in, i < TC_COUNT(spellings) ? strlen(spellings[i][0]) : 1);
        tc_bytes given = i < TC_COUNT(spellings) ? tc_bytes_text(spellings[i][1]) : taken;
        memcpy(to + len, given.data, given.len);
        len += given.len;
    }
    return len;
}

static bool read_any_spelling(tc_bytes text, tc_date_order order, tc_cell_time *time)
{
    uint8_t usual[3 * MAX_TIME_BYTES];
    return read_date(text, order, time) ||
           (text.len >= strlen("1-1-01") && text.len <= MAX_TIME_BYTES &&
            read_date(tc_bytes_at(usual, respell(text, usual)), order, time));
}

bool tc_cell_date(tc_bytes text, tc_date_order order, tc_cell_time *time)
{
    tc_value number;
    size_t letters = 0;
    while (letters < text.len && !tc_is_digit(text.data[letters])) {
        letters++;
    }
    if (letters == text.len) {
        return false;
    }
    if (tc_quick_number(text.data, text.data + text.len, '.', &number) == text.data + text.len) {
        return read_date(text, order, time);
    }
    if (read_any_spelling(text, order, time)) {
        return true;
    }
    tc_bytes start =
        text.len <= MAX_TIME_BYTES && text.len > 0 ? start_of_span(text) : (tc_bytes){0};
    return start.len > 0 && read_any_spelling(start, order, time);
}

bool tc_cell_is_clock(tc_bytes text)
{
    static const char day[] = "1970-01-01 ";
    uint8_t dated[MAX_TIME_BYTES];
    if (text.len == 0 || text.len > sizeof dated - strlen(day) ||
        memchr(text.data, ':', text.len) == NULL) {
        return false;
    }
    memcpy(mempcpy(dated, day, strlen(day)), text.data, text.len);
    return tc_cell_date(tc_bytes_at(dated, strlen(day) + text.len), TC_ORDER_UNKNOWN,
                        &(tc_cell_time){0});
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
