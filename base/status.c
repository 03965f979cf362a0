#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[TC_ERROR_BYTES];

void tc_error_set(const char *format, ...)
{
    char message[TC_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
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
