/* json: writes JSON's strings and numbers. */
#ifndef TC_BASE_JSON_H
#define TC_BASE_JSON_H

#include "base/bytes.h"

/* Appends a quoted string. Bytes that are not UTF-8 become U+FFFD. */
void tc_json_put_text(const char *text, tc_buf *out);

/* Appends the shortest number that reads back the same; null for none, NaN and infinities. */
void tc_json_put_value(tc_value value, tc_buf *out);

#endif
