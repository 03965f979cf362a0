#include "client/formats/quick.h"

#include "base/clock.h"

/* Neighbouring digits, then pairs, then fours are joined by one multiplication each. */
static inline bool eight_digits(const uint8_t *at, uint64_t *value)
{
    uint64_t word = tc_load_u64(at) ^ 0x3030303030303030U;
    if (((word | (word + 0x7676767676767676U)) & 0x8080808080808080U) != 0) {
        return false;
    }
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *value = (word * 10000 + (word >> 32)) & 0xffffffffU;
    return true;
}

bool tc_quick_unix_time(tc_bytes text, int64_t unit_ns, int64_t *time_ns)
{
    enum {
        MAX_DIGITS = 19 /* they fit 64 bits */
    };
    if (text.len == 0 || text.len > MAX_DIGITS) {
        return false;
    }
    const uint8_t *at = text.data, *end = text.data + text.len;
    uint64_t count = 0;
    for (uint64_t eight; end - at >= 8 && eight_digits(at, &eight); at += 8) {
        count = count * 100000000 + eight;
    }
    return tc_quick_digits(at, end, &count) == end &&
           !__builtin_mul_overflow(count, unit_ns, time_ns) && *time_ns < TC_TIME_MAX;
}

static inline bool two_digits(const uint8_t *at, int64_t limit, int64_t *value)
{
    *value = (at[0] - '0') * 10 + (at[1] - '0');
    return tc_is_digit(at[0]) && tc_is_digit(at[1]) && *value < limit;
}

typedef struct {
    int64_t into_day_s, fraction_ns;
    tc_bytes offset;
} clock_text;

static inline bool read_clock(tc_bytes text, clock_text *clock)
{
    const size_t least = TC_QUICK_DATE_BYTES + strlen("HH:MM:SS");
    if (text.len < least) {
        return false;
    }
    const uint8_t *at = text.data + TC_QUICK_DATE_BYTES;
    int64_t hour, minute, second;
    if (!two_digits(at, 24, &hour) || at[2] != ':' || !two_digits(at + 3, 60, &minute) ||
        at[5] != ':' || !two_digits(at + 6, 60, &second)) {
        return false;
    }
    tc_cursor in = tc_cursor_over(tc_bytes_at(text.data + least, text.len - least));
    bool has_fraction = tc_text_accept(&in, '.') || tc_text_accept(&in, ',');
    clock->into_day_s = hour * 3600 + minute * 60 + second;
    clock->fraction_ns = has_fraction ? tc_time_read_fraction(&in) : 0;
    clock->offset = in.rest;
    return !in.failed;
}

void tc_quick_day_learn(tc_quick_day *day, tc_bytes text, const tc_wall_time *wall)
{
    clock_text clock;
    /* With an M, the offset may hold AM or PM, which changes what the hour means. */
    if (!read_clock(text, &clock) || !tc_is_digit(text.data[0]) || text.data[4] != '-' ||
        text.data[7] != '-' || tc_is_digit(text.data[10]) || !tc_is_digit(text.data[1]) ||
        !tc_is_digit(text.data[2]) || clock.offset.len > sizeof day->offset ||
        memchr(clock.offset.data, 'M', clock.offset.len) != NULL ||
        memchr(clock.offset.data, 'm', clock.offset.len) != NULL) {
        return;
    }
    *day = (tc_quick_day){.known = true, .offset_len = clock.offset.len, .midnight = *wall};
    day->midnight.local_s -= clock.into_day_s;
    memcpy(day->date, text.data, sizeof day->date);
    memcpy(day->offset, clock.offset.data, clock.offset.len);
}

bool tc_quick_day_read(const tc_quick_day *day, tc_bytes text, tc_wall_time *wall)
{
    clock_text clock;
    if (!day->known || !read_clock(text, &clock) ||
        memcmp(text.data, day->date, sizeof day->date) != 0 ||
        clock.offset.len != day->offset_len) {
        return false;
    }
    for (size_t at = 0; at < clock.offset.len; at++) { /* too short for a call to pay */
        if (clock.offset.data[at] != day->offset[at]) {
            return false;
        }
    }
    *wall = day->midnight;
    wall->local_s += clock.into_day_s;
    wall->fraction_ns = clock.fraction_ns;
    return true;
}
