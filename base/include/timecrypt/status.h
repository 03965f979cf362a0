/* How functions fail, and the release.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_STATUS_H
#define TIMECRYPT_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TC_API __attribute__((visibility("default")))
#define TC_MUST_CHECK __attribute__((warn_unused_result))
#else
#define TC_API
#define TC_MUST_CHECK
#endif

#define TC_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tc_status {
    TC_OK = 0,
    TC_ERR_INVALID = 1,     /* a bad argument or bad input */
    TC_ERR_LIMIT = 2,       /* past a stated limit */
    TC_ERR_NOT_FOUND = 3,   /* no such stream for this caller */
    TC_ERR_DENIED = 4,      /* not permitted */
    TC_ERR_VERIFY = 5,      /* the server's answer was altered, incomplete or rolled back */
    TC_ERR_UNAVAILABLE = 6, /* no answer in time; trying again may work */
    TC_ERR_NO_SPACE = 7,    /* the server's disk is full; trying again may work */
    TC_ERR_EXISTS = 8,      /* it would overwrite something */
    TC_ERR_CONFLICT = 9,    /* another writer came first; the SDK retries these itself */
    TC_ERR_FORMAT = 10,     /* it needs a newer release, and was left as it is */
    TC_ERR_IO = 11,         /* a file could not be read or written */
    TC_ERR_MEMORY = 12,
    TC_ERR_INCOMPLETE = 13, /* the answer needs data that has decayed, or is not yet published */
} tc_status;

/* Describes this thread's latest failure. Any later call may replace it, except *_free and
 * *_close. */
TC_API const char *tc_last_error(void);

/* What a failure was about, where a program could suggest a remedy in its own terms. Messages name
 * no program's commands or flags. */
typedef enum tc_cause {
    TC_CAUSE_NONE = 0,
    TC_CAUSE_ROLLED_BACK = 1,    /* see tc_client_recover */
    TC_CAUSE_STREAM_LOST = 2,    /* another server, a restore, or see tc_client_forget */
    TC_CAUSE_STREAM_BROKEN = 3,  /* see tc_stream_repair */
    TC_CAUSE_NO_IDENTITY = 4,    /* see tc_identity_create */
    TC_CAUSE_OTHER_IDENTITY = 5, /* the home is in use */
    TC_CAUSE_AUTHORITY = 6,      /* see tc_client_set_ca */
    TC_CAUSE_SERVER_NAME = 7,    /* its certificate has other names */
    TC_CAUSE_NO_COLUMN = 8,
    TC_CAUSE_NO_CONTACT = 9,
    TC_CAUSE_NO_GRANT = 10,
    TC_CAUSE_NOT_A_RELAY = 11,
    TC_CAUSE_UNSIGNED = 12,        /* see tc_stream_set_attestation */
    TC_CAUSE_ZONES_DIFFER = 13,    /* see tc_query_set_zone */
    TC_CAUSE_NEEDS_DIGEST = 14,    /* see tc_stream_add_histogram and tc_stream_add_regression */
    TC_CAUSE_EXACT_QUANTILES = 15, /* see tc_query_set_approximate */
    TC_CAUSE_NO_COHORT = 16,
    TC_CAUSE_COHORT_COLUMN = 17,       /* see tc_cohort_map_column */
    TC_CAUSE_COHORT_TOO_SMALL = 18,    /* see tc_cohort_set_minimum */
    TC_CAUSE_HOME_MOVED = 19,          /* see tc_cohort_confirm_move */
    TC_CAUSE_DROPPED = 20,             /* see tc_rules_remove */
    TC_CAUSE_WINDOW_FULL = 21,         /* see tc_stream_options_set_window */
    TC_CAUSE_DATA_DAMAGED = 22,        /* on the server's disk */
    TC_CAUSE_HOME_DAMAGED = 23,        /* one of its files */
    TC_CAUSE_ROTATION_UNFINISHED = 24, /* see tc_rotation_begin */
    TC_CAUSE_NO_GROUP = 25,
    TC_CAUSE_CANCELLED = 26, /* see tc_canceller_cancel */
    TC_CAUSE_TOO_MANY_COLUMNS = 27,
} tc_cause;

/* That of the failure which tc_last_error() describes. */
TC_API tc_cause tc_last_cause(void);

/* The release of the library in use, as TC_VERSION is that of the header. */
TC_API const char *tc_version(void);

#ifdef __cplusplus
}
#endif

#endif
