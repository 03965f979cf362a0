/* text: UTF-8, through utf8proc. */
#ifndef TC_BASE_TEXT_H
#define TC_BASE_TEXT_H

#include "base/bytes.h"

/* Takes the first character off a text that is not empty. A byte that starts none is taken alone,
 * and gives -1. */
int32_t tc_text_take_character(tc_bytes *text);

#define TC_REPLACEMENT_CHARACTER 0xfffd

/* Whether this is well-formed UTF-8 without control characters. */
bool tc_text_is_printable(tc_bytes text);

/* How many cells of a terminal it fills. */
size_t tc_text_width(tc_bytes text);

/* The greatest length up to `len` at which the text can be cut without splitting a character. */
size_t tc_text_cut(tc_bytes text, size_t len);

/* Appends the text, with U+FFFD for each byte that is not part of a character. */
void tc_text_put_well_formed(tc_bytes text, tc_buf *out);

/* Appends one character; U+FFFD for a number that is none. */
void tc_text_put_character(int32_t character, tc_buf *out);

/* Appends the text in lower case and without accents, for comparing; nothing if it is malformed. */
void tc_text_put_folded(tc_bytes text, tc_buf *out);

bool tc_text_is_well_formed(tc_bytes text);

#endif
