#include "client/sdk/home/warnings.h"

#include <stdarg.h>
#include <stdio.h>

void tc_warnings_init(tc_warnings *warnings)
{
    *warnings = (tc_warnings){0};
    pthread_mutex_init(&warnings->lock, NULL);
}

void tc_warnings_free(tc_warnings *warnings)
{
    tc_map_free(&warnings->texts);
    TC_VEC_FREE(&warnings->causes);
    pthread_mutex_destroy(&warnings->lock);
}

void tc_warnings_set_handler(tc_warnings *warnings, tc_warning_handler *handler, void *context)
{
    pthread_mutex_lock(&warnings->lock);
    warnings->handler = handler;
    warnings->context = context;
    pthread_mutex_unlock(&warnings->lock);
    tc_warnings_tell(warnings);
}

/* Needs the lock. The handler may well use the thread's message, as a log does. */
static void tell(const tc_warnings *warnings, tc_cause cause, const char *text)
{
    char error[TC_ERROR_BYTES];
    tc_cause error_cause = tc_last_cause();
    snprintf(error, sizeof error, "%s", tc_last_error());
    if (warnings->handler != NULL) {
        warnings->handler(warnings->context, cause, text);
    } else {
        fprintf(stderr, "libtimecrypt: warning: %s\n", text);
    }
    tc_error_set("%s", error);
    tc_error_set_cause(error_cause);
}

void tc_warnings_keep(tc_warnings *warnings, tc_cause cause, const char *format, ...)
{
    char error[TC_ERROR_BYTES], text[TC_ERROR_BYTES], *whole = NULL;
    tc_cause error_cause = tc_last_cause();
    snprintf(error, sizeof error, "%s", tc_last_error());
    va_list args;
    va_start(args, format);
    bool formatted = vasprintf(&whole, format, args) >= 0;
    va_end(args);
    /* That makes it safe to print, and keeps the end of one that is too long. */
    tc_error_set("%s", formatted ? whole : "the home is damaged");
    snprintf(text, sizeof text, "%s", tc_last_error());
    free(formatted ? whole : NULL);

    pthread_mutex_lock(&warnings->lock);
    size_t number;
    if (TC_RESERVE(&warnings->causes, 1) != TC_OK ||
        tc_map_add(&warnings->texts, tc_bytes_text(text), &number) != TC_OK) {
        tell(warnings, cause, text);
    } else if (number == warnings->causes.count) {
        warnings->causes.items[warnings->causes.count++] = cause;
    }
    pthread_mutex_unlock(&warnings->lock);
    tc_error_set("%s", error);
    tc_error_set_cause(error_cause);
}

void tc_warnings_tell(tc_warnings *warnings)
{
    pthread_mutex_lock(&warnings->lock);
    for (; warnings->told < warnings->causes.count; warnings->told++) {
        tell(warnings, warnings->causes.items[warnings->told],
             tc_map_text(&warnings->texts, warnings->told));
    }
    pthread_mutex_unlock(&warnings->lock);
}
