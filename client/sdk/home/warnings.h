/* warnings: tells a program of damage to its home that a call has worked around.
 *
 * Each text is told once, since a gateway meets the same damage at every request. Threads may share
 * it. Nothing here changes the thread's last error. */
#ifndef TC_CLIENT_SDK_HOME_WARNINGS_H
#define TC_CLIENT_SDK_HOME_WARNINGS_H

#include "base/map.h"
#include "timecrypt.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    tc_warning_handler *handler; /* NULL for standard error */
    void *context;
    tc_map texts;
    TC_VEC(tc_cause) causes; /* by text */
    size_t told;
} tc_warnings;

void tc_warnings_init(tc_warnings *warnings);
void tc_warnings_free(tc_warnings *warnings);

/* It is told at once of those that wait. */
void tc_warnings_set_handler(tc_warnings *warnings, tc_warning_handler *handler, void *context);

/* The first only keeps a warning, for a time when the program may not have set its handler yet. */
void tc_warnings_keep(tc_warnings *warnings, tc_cause cause, const char *format, ...) TC_PRINTF(3);
void tc_warnings_tell(tc_warnings *warnings);

#define TC_WARN(warnings, cause, ...)                                                              \
    (tc_warnings_keep(warnings, cause, __VA_ARGS__), tc_warnings_tell(warnings))

#endif
