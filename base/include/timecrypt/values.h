/* Values, times and zones.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_VALUES_H
#define TIMECRYPT_VALUES_H

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tc_type {
    TC_TYPE_NONE = 0, /* no value: an undefined statistic */
    TC_TYPE_INT = 1,
    TC_TYPE_DOUBLE = 2,
    TC_TYPE_TEXT = 3, /* only from a scan with TC_SCAN_TEXT */
} tc_type;

typedef struct tc_value {
    tc_type type;
    union {
        int64_t i;
        double d;
        const char *text;
    } as;
} tc_value;

/* A number whose type is given beside it. */
typedef union tc_scalar {
    int64_t i;
    double d;
} tc_scalar;

/* As the ends of a range these mean "unbounded". No point can lie at TC_TIME_MAX. */
#define TC_TIME_MIN INT64_MIN
#define TC_TIME_MAX INT64_MAX

/* Room for any time or number that the library prints, with its NUL. */
#define TC_TEXT_BYTES 80

/* The shortest text that reads back as the same value. A double always has a point or an
 * exponent; TC_TYPE_NONE and TC_TYPE_TEXT give the empty string. Returns the length. Ignores the
 * locale. */
TC_API size_t tc_value_format(tc_value value, char text[TC_TEXT_BYTES]);

typedef struct tc_zone tc_zone;

/* Loads "UTC", an offset such as "+05:30", or an IANA zone from $TZDIR or /usr/share/zoneinfo. */
TC_API TC_MUST_CHECK tc_status tc_zone_load(const char *name, tc_zone **zone);
TC_API const char *tc_zone_name(const tc_zone *zone);
TC_API void tc_zone_free(tc_zone *zone);

/* Reads RFC 3339, a date, a date and time without an offset, "now", or an elapsed time from now
 * such as "-7d". Times without an offset are read in `zone`; a repeated one is the earlier. */
TC_API TC_MUST_CHECK tc_status tc_time_parse(const tc_zone *zone, const char *text,
                                             int64_t *time_ns);

/* Prints RFC 3339 with the zone's offset, and returns the length. */
TC_API size_t tc_time_format(const tc_zone *zone, int64_t time_ns, char text[TC_TEXT_BYTES]);

#ifdef __cplusplus
}
#endif

#endif
