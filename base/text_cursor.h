/* text_cursor: reading ASCII tokens through a cursor. */
#ifndef TC_BASE_TEXT_CURSOR_H
#define TC_BASE_TEXT_CURSOR_H

#include "base/cursor.h"

#include <strings.h>

static inline bool tc_is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline bool tc_is_letter(int c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* The next byte, or -1 at the end. */
static inline int tc_text_peek(const tc_cursor *text)
{
    return text->rest.len > 0 ? text->rest.data[0] : -1;
}

static inline bool tc_text_accept(tc_cursor *text, char c)
{
    if (tc_text_peek(text) != (uint8_t)c) {
        return false;
    }
    text->rest.data++;
    text->rest.len--;
    return true;
}

static inline void tc_text_expect(tc_cursor *text, char c)
{
    tc_cursor_require(text, tc_text_accept(text, c));
}

static inline void tc_text_skip_spaces(tc_cursor *text)
{
    while (tc_text_accept(text, ' ') || tc_text_accept(text, '\t')) {
    }
}

/* Reads at least `min` and at most `max` digits, where `max` is 18 or less. */
static inline int64_t tc_text_digits(tc_cursor *text, size_t min, size_t max)
{
    int64_t value = 0;
    size_t count = 0;
    for (; count < max && tc_is_digit(tc_text_peek(text)); count++) {
        value = value * 10 + (*text->rest.data++ - '0');
        text->rest.len--;
    }
    tc_cursor_require(text, count >= min);
    return value;
}

static inline tc_bytes tc_text_letters(tc_cursor *text)
{
    size_t count = 0;
    while (count < text->rest.len && tc_is_letter(text->rest.data[count])) {
        count++;
    }
    return tc_cursor_take(text, count);
}

/* Compares without regard to ASCII case. */
static inline bool tc_text_is(tc_bytes text, const char *word)
{
    return text.len == strlen(word) &&
           (text.len == 0 || strncasecmp((const char *)text.data, word, text.len) == 0);
}

static inline bool tc_text_starts_with(tc_bytes text, const char *word)
{
    return tc_text_is(tc_bytes_at(text.data, TC_MIN(text.len, strlen(word))), word);
}

/* Whether it is one of the words, which have a bar between them. */
static inline bool tc_text_is_among(tc_bytes text, const char *words)
{
    for (size_t len;; words += len + 1) {
        len = strcspn(words, "|");
        if (len == text.len &&
            (len == 0 || strncasecmp((const char *)text.data, words, len) == 0)) {
            return true;
        }
        if (words[len] == '\0') {
            return false;
        }
    }
}

#endif
