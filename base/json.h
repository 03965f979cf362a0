/* json: writes JSON into a buffer as it goes, through YAJL.
 *
 * Each function that adds a value takes its key, which is NULL in an array and at the top. A
 * failure marks the buffer as failed. */
#ifndef TC_BASE_JSON_H
#define TC_BASE_JSON_H

#include "base/bytes.h"

/* It must not move. */
typedef struct {
    struct yajl_gen_t *generator;
    tc_buf *out, scratch;
    uint64_t open_arrays; /* a bit for each level, the innermost lowest */
    bool breaks_line;
} tc_json;

void tc_json_open(tc_buf *out, tc_json *json);

/* Also for a zeroed one. */
void tc_json_close(tc_json *json);

/* These nest up to 64 deep. */
void tc_json_begin_object(tc_json *json, const char *key);
void tc_json_begin_array(tc_json *json, const char *key);
void tc_json_end(tc_json *json);

/* Has whatever comes next start a line. */
void tc_json_break_line(tc_json *json);

/* Null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void tc_json_text(tc_json *json, const char *key, const char *text);
void tc_json_flag(tc_json *json, const char *key, bool flag);
void tc_json_count(tc_json *json, const char *key, uint64_t count);

/* The shortest number that reads back the same; null for none, NaN and infinities. */
void tc_json_value(tc_json *json, const char *key, tc_value value);

/* A value that is JSON already, such as a number with all its digits. */
void tc_json_raw(tc_json *json, const char *key, tc_bytes value);

/* Prints the buffer as a line on standard output, and frees it. */
TC_MUST_CHECK tc_status tc_json_print(tc_buf *document);

#endif
