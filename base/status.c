#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[TC_ERROR_BYTES];

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* A long name is what makes a message too long, and the cause comes after it: the middle goes. */
static void shorten(const char *whole, size_t len, char message[TC_ERROR_BYTES])
{
    int head = TC_ERROR_BYTES / 4;
    const char *tail = whole + len - TC_ERROR_BYTES / 2;
    while (head > 0 && continues_character(whole[head])) {
        head--;
    }
    while (continues_character(*tail)) {
        tail++;
    }
    snprintf(message, TC_ERROR_BYTES, "%.*s...%s", head, whole, tail);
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

const char *tc_version(void)
{
    return TC_VERSION;
}

void tc_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "timecrypt: broken invariant at %s:%d: %s\n", file, line, condition);
    abort();
}
