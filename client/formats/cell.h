/* cell: what the text of a CSV cell says: a value, or in cell_time.c a time. */
#ifndef TC_CLIENT_FORMATS_CELL_H
#define TC_CLIENT_FORMATS_CELL_H

#include "base/time_text.h"

typedef enum {
    TC_CELL_MISSING,
    TC_CELL_NUMBER,
    TC_CELL_TEXT
} tc_cell_kind;

/* Reads a number with this decimal mark, a boolean or an infinity, or finds a word for missing. */
tc_cell_kind tc_cell_value(tc_bytes text, char point, tc_value *value);

/* Reads a number as it is typeset: with U+2212 for minus, or with thousands set apart by spaces,
 * apostrophes or the mark that is not `point`. */
bool tc_cell_typeset_number(tc_bytes text, char point, tc_value *value);

/* Reads Inf, -Infinity and the like. */
bool tc_cell_infinity(tc_bytes text, tc_value *value);

/* Reads a plain number, with a point or a comma as its decimal mark. */
bool tc_cell_number_with_either_mark(tc_bytes text, tc_value *value);

typedef enum {
    TC_ORDER_UNKNOWN,
    TC_ORDER_DMY,
    TC_ORDER_MDY,
    TC_ORDER_YMD
} tc_date_order;

typedef struct {
    tc_wall_time wall;
    bool has_clock, year_first;
    bool may_start_with_year; /* it is three numbers of up to two digits */

    bool needs_order;         /* it would be another date in the other order */
    tc_date_order only_order; /* if just one order makes it a date */
} tc_cell_time;

/* Reads a date and any time of day after it: year first, day or month first, with the month's
 * name, or as YYYYMMDD[HH[MM[SS]]]. An unknown order is taken as whichever fits, day first. Of a
 * span such as "A to B" it reads the start. */
bool tc_cell_date(tc_bytes text, tc_date_order order, tc_cell_time *time);

/* Whether this is a time of day alone. */
bool tc_cell_is_clock(tc_bytes text);

/* Adds HH, HHMM or HHMMSS to a time. False if that is no time of day. */
bool tc_cell_add_compact_clock(int64_t number, size_t digits, tc_wall_time *wall);

/* Reads a count of `unit_ns` since 1970, exactly, with any fraction or exponent. */
bool tc_cell_unix_time(tc_bytes text, int64_t unit_ns, int64_t *time_ns);

/* The unit that puts a count between 1973 and 5138, or seconds for less. */
int64_t tc_cell_unix_time_unit(double count);

#endif
