#include "client/core/values/text_words.h"

#include "base/limits.h"

enum {
    FIRST_WORD = 0x7e,
    LATER_WORD = 0x7d
};

tc_text_column_name tc_text_column_of(const char *name)
{
    tc_text_column_name made;
    size_t len = strnlen(name, TC_MAX_COLUMN_NAME_BYTES);
    made.text[0] = TC_TEXT_COLUMN_MARK;
    memcpy(made.text + 1, name, len);
    made.text[len + 1] = '\0';
    return made;
}

tc_status tc_text_words_check_name(tc_bytes name)
{
    if (name.len == 0 || name.data[0] != TC_TEXT_COLUMN_MARK) {
        return tc_name_check_column(name);
    }
    return name.len <= TC_MAX_COLUMN_NAME_BYTES
               ? tc_name_check_column(tc_bytes_at(name.data + 1, name.len - 1))
               : TC_FAIL(TC_ERR_INVALID, "the name of a column with text has at most %d bytes",
                         TC_MAX_COLUMN_NAME_BYTES - 1);
}

void tc_text_words_push(tc_points *points, int64_t time_ns, tc_bytes text)
{
    for (size_t at = 0; at == 0 || at < text.len; at += TC_TEXT_WORD_BYTES) {
        uint8_t word[8] = {[TC_TEXT_WORD_BYTES] = at == 0 ? FIRST_WORD : LATER_WORD};
        memcpy(word, text.data + at, TC_MIN(text.len - at, (size_t)TC_TEXT_WORD_BYTES));
        tc_points_push(points, time_ns,
                       tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)tc_load_u64(word)));
    }
}

/* Where the text that starts here ends. */
static size_t end_of_text(const tc_points *words, size_t first)
{
    size_t end = first + 1;
    while (end < words->count && words->times[end] == words->times[first] &&
           (uint64_t)words->values[end] >> 56 == LATER_WORD) {
        end++;
    }
    return end;
}

void tc_text_words_take(tc_points *words, tc_buf *text)
{
    size_t end = end_of_text(words, 0);
    text->len = 0;
    for (size_t at = 0; at < end && text->len < TC_MAX_TEXT_BYTES; at++) {
        uint8_t word[8];
        tc_store_u64(word, (uint64_t)words->values[at]);
        tc_buf_put(text, tc_bytes_at(word, strnlen((const char *)word,
                                                   TC_MIN(TC_MAX_TEXT_BYTES - text->len,
                                                          (size_t)TC_TEXT_WORD_BYTES))));
    }
    *words = tc_points_slice(words, end, words->count);
}

void tc_text_words_keep_last(tc_points *words)
{
    tc_points all = *words;
    words->count = 0;
    for (size_t at = 0; at < all.count;) {
        size_t end = end_of_text(&all, at);
        for (at = end < all.count && all.times[end] == all.times[at] ? end : at; at < end; at++) {
            tc_points_push(words, all.times[at], tc_points_value(&all, at));
        }
    }
}
