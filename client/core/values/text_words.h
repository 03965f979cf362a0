/* text_words: how text is stored as points.
 *
 * A column's texts lie in a **text column** of their own, whose name is the byte 2 and then the
 * column's. A text is one or more **words**: points with its time, each a double whose bits are
 *
 *   up to 7 bytes of the text, padded with zeros, and then 0x7e in the first word or 0x7d in the
 * others
 *
 * So whatever keeps, moves or erases points does that to text too. No statistic counts a double
 * that large, and no view has anything of a text column. */
#ifndef TC_CLIENT_CORE_VALUES_TEXT_WORDS_H
#define TC_CLIENT_CORE_VALUES_TEXT_WORDS_H

#include "base/name.h"
#include "client/core/values/points.h"

enum {
    TC_TEXT_COLUMN_MARK = 2,
    TC_TEXT_WORD_BYTES = 7,
    TC_TEXT_TAIL_WORDS = 64 /* a tail counts each segment's words up to a multiple of this */
};

typedef struct {
    char text[TC_MAX_COLUMN_NAME_BYTES + 2];
} tc_text_column_name;

/* If the name is too long for a text column, so is the result for any column. */
tc_text_column_name tc_text_column_of(const char *name);

static inline bool tc_is_text_column(const char *name)
{
    return name[0] == TC_TEXT_COLUMN_MARK;
}

/* TC_ERR_INVALID unless a column or a text column can have this name. */
TC_MUST_CHECK tc_status tc_text_words_check_name(tc_bytes name);

static inline size_t tc_text_word_count(size_t len)
{
    return len > 0 ? (len - 1) / TC_TEXT_WORD_BYTES + 1 : 1;
}

/* Needs room for the words. */
void tc_text_words_push(tc_points *points, int64_t time_ns, tc_bytes text);

/* Replaces `text` with the first one of some words, and takes its words off that slice. */
void tc_text_words_take(tc_points *words, tc_buf *text);

/* Keeps only the last text of each time. The words are in order of time. */
void tc_text_words_keep_last(tc_points *words);

#endif
