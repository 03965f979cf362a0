#include "server/observe/log.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Kept for each field still to come: its key, punctuation, and a number or "...". */
    FIELD_RESERVE_BYTES = TC_LOG_KEY_BYTES + 32,
    ESCAPE_BYTES = 16
};

typedef struct {
    char text[TC_LOG_LINE_BYTES];
    size_t len;
    bool json;
} line;

static atomic_bool as_json;

static void put(line *out, const char *text)
{
    size_t len = strlen(text);
    TC_ASSERT(len <= sizeof out->text - out->len);
    memcpy(out->text + out->len, text, len);
    out->len += len;
}

static void escape(uint32_t code, char escaped[ESCAPE_BYTES])
{
    if (code == '"' || code == '\\' || code == '\n') {
        snprintf(escaped, ESCAPE_BYTES, "\\%c", code == '\n' ? 'n' : (int)code);
    } else if (code >= ' ' && code <= '~') {
        snprintf(escaped, ESCAPE_BYTES, "%c", (int)code);
    } else if (code <= 0xffff) {
        snprintf(escaped, ESCAPE_BYTES, "\\u%04x", code);
    } else {
        snprintf(escaped, ESCAPE_BYTES, "\\u%04x\\u%04x", 0xd800 | ((code - 0x10000) >> 10 & 0x3ff),
                 0xdc00 | (code & 0x3ff));
    }
}

static bool can_be_bare(const char *text)
{
    for (const uint8_t *c = (const uint8_t *)text; *c != 0; c++) {
        if (*c <= ' ' || *c > '~' || *c == '"' || *c == '\\' || *c == '=') {
            return false;
        }
    }
    return *text != '\0';
}

static void put_text(line *out, const char *text, size_t end)
{
    const char *quote = out->json || !can_be_bare(text) ? "\"" : "";
    put(out, quote);
    for (tc_bytes rest = tc_bytes_text(text); rest.len > 0;) {
        char escaped[ESCAPE_BYTES];
        int32_t code = tc_text_take_character(&rest);
        escape(code >= 0 ? (uint32_t)code : TC_REPLACEMENT_CHARACTER, escaped);
        if (out->len + strlen(escaped) > end) {
            put(out, "...");
            break;
        }
        put(out, escaped);
    }
    put(out, quote);
}

static void put_field(line *out, tc_log_field field, size_t fields_to_come)
{
    TC_ASSERT(strlen(field.key) <= TC_LOG_KEY_BYTES && can_be_bare(field.key));
    if (out->json) {
        put(out, out->len == 0 ? "{\"" : ",\"");
    } else if (out->len > 0) {
        put(out, " ");
    }
    put(out, field.key);
    put(out, out->json ? "\":" : "=");
    if (field.text != NULL) {
        put_text(out, field.text, sizeof out->text - (fields_to_come + 1) * FIELD_RESERVE_BYTES);
    } else {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, field.number);
        put(out, number);
    }
}

static void format_now(char *text, size_t size)
{
    int64_t now_ns = tc_clock_now_ns();
    struct tm utc = {0};
    gmtime_r(&(time_t){now_ns / TC_NS_PER_S}, &utc);
    size_t len = strftime(text, size, "%Y-%m-%dT%H:%M:%S", &utc);
    snprintf(text + len, size - len, ".%03dZ", (int)(now_ns % TC_NS_PER_S / TC_NS_PER_MS));
}

static void format_line(tc_log_level level, const char *message, const tc_log_field *fields,
                        line *out)
{
    static const char *const levels[] = {"info", "warn", "error"};
    size_t count = 0;
    while (fields[count].key != NULL) {
        count++;
    }
    TC_ASSERT(count <= TC_LOG_MAX_FIELDS);
    char now[40];
    format_now(now, sizeof now);
    out->len = 0;
    out->json = as_json;
    put_field(out, TC_LOG_TEXT("time", now), count);
    put_field(out, TC_LOG_TEXT("level", levels[level]), count);
    put_field(out, TC_LOG_TEXT("msg", message), count);
    for (size_t i = 0; i < count; i++) {
        put_field(out, fields[i], count - 1 - i);
    }
    put(out, out->json ? "}\n" : "\n");
}

void tc_log_write(tc_log_level level, const char *message, const tc_log_field *fields)
{
    int saved_errno = errno;
    line out;
    format_line(level, message, fields, &out);
    /* There is nowhere to report a failure. */
    (void)tc_file_write_all(STDERR_FILENO, tc_bytes_at(out.text, out.len));
    errno = saved_errno;
}

void tc_log_append(const char *message, const tc_log_field *fields, tc_buf *lines)
{
    line out;
    format_line(TC_LOG_INFO, message, fields, &out);
    tc_buf_put(lines, tc_bytes_at(out.text, out.len));
}

void tc_log_set_format(tc_log_format format)
{
    as_json = format == TC_LOG_JSON;
}
