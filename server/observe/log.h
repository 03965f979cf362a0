/* log: one line on standard error for each event, as logfmt or JSON.
 *
 *   time=2026-01-02T03:04:05.678Z level=info msg=listening address=127.0.0.1:7410
 *   {"time":"2026-01-02T03:04:05.678Z","level":"info","msg":"listening","address":"..."}
 *
 * A line is printable ASCII, so no text can forge a line or a field. A logfmt value is bare if that
 * is unambiguous, and otherwise a JSON string. Any thread may log. Never log a secret. */
#ifndef TC_SERVER_OBSERVE_LOG_H
#define TC_SERVER_OBSERVE_LOG_H

#include "base/bytes.h"

/* A pipe takes a write of this size whole. Text that does not fit is cut and ends in "...". */
#define TC_LOG_LINE_BYTES 4096
#define TC_LOG_MAX_FIELDS 16
#define TC_LOG_KEY_BYTES 32

typedef enum {
    TC_LOG_INFO,
    TC_LOG_WARN,
    TC_LOG_ERROR
} tc_log_level;

typedef enum {
    TC_LOG_LOGFMT,
    TC_LOG_JSON
} tc_log_format;

typedef struct {
    const char *key;  /* a constant of lowercase letters, digits and underscores */
    const char *text; /* NULL for a number */
    int64_t number;
} tc_log_field;

/* A NULL text is logged as empty. */
#define TC_LOG_TEXT(key, text) ((tc_log_field){(key), tc_log_or_empty(text), 0})
#define TC_LOG_NUMBER(key, number) ((tc_log_field){(key), NULL, (int64_t)(number)})

/* TC_LOG(level, message, field...). It allocates nothing, and keeps errno and tc_last_error(). */
#define TC_LOG(level, ...) TC_LOG_FIELDS(level, __VA_ARGS__, {0})
#define TC_LOG_FIELDS(level, message, ...)                                                         \
    tc_log_write(level, message, (const tc_log_field[]){__VA_ARGS__})

static inline const char *tc_log_or_empty(const char *text)
{
    return text != NULL ? text : "";
}

/* `fields` ends with one whose key is NULL. */
void tc_log_write(tc_log_level level, const char *message, const tc_log_field *fields);

/* Makes the same line for a log of another kind. */
void tc_log_append(const char *message, const tc_log_field *fields, tc_buf *lines);

void tc_log_set_format(tc_log_format format);

#endif
