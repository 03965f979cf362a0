#include "base/status.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[TC_ERROR_BYTES];

/* The cause, and the end of the message that had it. */
static _Thread_local tc_cause last_cause;
static _Thread_local char caused_message[80];

/* A long name is what makes a message too long, and the reason comes after it: the middle goes. */
static void shorten(const char *whole, size_t len, char message[TC_ERROR_BYTES])
{
    tc_bytes text = tc_bytes_at(whole, len);
    snprintf(message, TC_ERROR_BYTES, "%.*s...%s", (int)tc_text_cut(text, TC_ERROR_BYTES / 4),
             whole, whole + tc_text_cut(text, len - TC_ERROR_BYTES / 2));
}

void tc_error_set(const char *format, ...)
{
    char message[TC_ERROR_BYTES], *whole;
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    int whole_len = vsnprintf(message, sizeof message, format, args);
    if (whole_len >= TC_ERROR_BYTES && vasprintf(&whole, format, again) == whole_len) {
        shorten(whole, (size_t)whole_len, message);
        free(whole);
    }
    va_end(again);
    va_end(args);

    /* Messages quote files and servers, neither of which may steer a terminal. */
    size_t len = strlen(message);
    for (size_t i = 0; i < len; i++) {
        if ((unsigned char)message[i] < ' ' || message[i] == 0x7f) {
            message[i] = '?';
        }
    }
    memcpy(last_error, message, len + 1);
}

const char *tc_last_error(void)
{
    return last_error;
}

void tc_error_set_cause(tc_cause cause)
{
    size_t len = strlen(last_error), kept = TC_MIN(len, sizeof caused_message - 1);
    last_cause = cause;
    memcpy(caused_message, last_error + len - kept, kept + 1);
}

/* Callers add to a message, and some keep it while they go on, so the text tells whether this is
 * still that failure. */
tc_cause tc_last_cause(void)
{
    return strstr(last_error, caused_message) != NULL ? last_cause : TC_CAUSE_NONE;
}

const char *tc_version(void)
{
    return TC_VERSION;
}

void tc_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "timecrypt: broken invariant at %s:%d: %s\n", file, line, condition);
    abort();
}
