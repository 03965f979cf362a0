/* status: how functions fail. Bad input returns a status and leaves a message for the calling
 * thread; a broken invariant aborts. */
#ifndef TC_BASE_STATUS_H
#define TC_BASE_STATUS_H

#include "base/include/timecrypt/values.h"

#define TC_ERROR_BYTES 1024

#define TC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TC_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define TC_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define TC_PRINTF(at) __attribute__((format(printf, (at), (at) + 1)))

/* Sets the thread's message and evaluates to `status`. Arguments may include tc_last_error(). */
#define TC_FAIL(status, ...) (tc_error_set(__VA_ARGS__), (status))
/* The same for a failure with a tc_cause, which lasts as long as later messages quote this one. */
#define TC_FAIL_FOR(cause, status, ...)                                                            \
    (tc_error_set(__VA_ARGS__), tc_error_set_cause(cause), (status))
#define TC_NO_MEMORY() TC_FAIL(TC_ERR_MEMORY, "out of memory")

/* Returns a failure to the caller. For functions that own nothing at that point. */
#define TC_TRY(call)                                                                               \
    do {                                                                                           \
        tc_status tried_ = (call);                                                                 \
        if (tried_ != TC_OK) {                                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* Makes the call only while `status` is TC_OK. For functions that clean up at their end. */
#define TC_THEN(status, call) ((status) = (status) == TC_OK ? (call) : (status))

/* For invariants only: bytes from a network or a disk never reach it. */
#define TC_ASSERT(condition) ((condition) ? (void)0 : tc_abort(__FILE__, __LINE__, #condition))

void tc_error_set(const char *format, ...) TC_PRINTF(1);
void tc_error_set_cause(tc_cause cause);
_Noreturn void tc_abort(const char *file, int line, const char *condition);

#endif
