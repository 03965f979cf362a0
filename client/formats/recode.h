/* recode: copies a file as plain UTF-8, in one pass: through gunzip, then through iconv. */
#ifndef TC_CLIENT_FORMATS_RECODE_H
#define TC_CLIENT_FORMATS_RECODE_H

#include "client/formats/input.h"

/* Whether a file that starts with these two bytes says that it is gzip or UTF-16. */
bool tc_recode_is_announced(const uint8_t start[2]);

/* Appends the rest of the input's file to the file `to`, and notes in the input how it was saved.
 * `encoding` is as iconv calls it; NULL is UTF-16 after its byte-order mark, and otherwise UTF-8.
 * A zip is copied as it is: the encoding is its members'.
 */
TC_MUST_CHECK tc_status tc_recode(tc_input *input, const char *encoding, int to);

#endif
