/* time_text: times as RFC 3339 and its everyday variations. */
#ifndef TC_BASE_TIME_TEXT_H
#define TC_BASE_TIME_TEXT_H

#include "base/civil.h"
#include "base/text_cursor.h"

/* What a text says, before any zone is applied. */
typedef struct {
    int64_t local_s; /* since 1970-01-01 00:00 on the text's own clock */
    int64_t fraction_ns;
    bool has_offset;
    int32_t offset_s;
} tc_wall_time;

/* Reads Z, UTC, GMT, +HH, +HHMM or +HH:MM. False, with nothing read, if none is next. */
bool tc_time_read_offset(tc_cursor *text, int32_t *offset_s);

/* Reads the digits after a decimal mark as billionths, dropping any past the ninth. */
int64_t tc_time_read_fraction(tc_cursor *text);

/* Reads all that follows a date: nothing, or [T]H:MM[:SS[.fraction]][ AM|PM][ offset].
 * False unless the date and the rest are valid. */
bool tc_time_read_clock(tc_cursor *text, tc_date date, tc_wall_time *time);

#endif
