/* unit: the units of measure that files put in cells and headers. Only listed ones count, so that a
 * text such as "3 Main St" stays one. */
#ifndef TC_CLIENT_FORMATS_UNIT_H
#define TC_CLIENT_FORMATS_UNIT_H

#include "base/map.h"
#include "base/number.h"

bool tc_unit_is_known(tc_bytes text);

/* Parts "19.5 kW" or "-$5" into the unit and the rest, which replaces what `number` holds. False if
 * it has no unit beside its digits. */
bool tc_unit_split(tc_bytes cell, tc_buf *number, tc_bytes *unit);

/* The unit in a name such as "Power (kW)" or "energy_kWh", or in a cell under it; else empty. */
tc_bytes tc_unit_in_name(tc_bytes name);
tc_bytes tc_unit_under_name(tc_bytes cell);

/* Converts between units that differ only by a prefix, as by moving the decimal mark. */
bool tc_unit_convert(tc_bytes from, tc_bytes to, tc_value *value);

/* The first unit that each place has had, under any key for a place. Zeroed, it is empty. */
typedef struct {
    tc_map places, units; /* with the same numbers */
} tc_first_units;

/* Gives the place's first unit, which is `unit` if it is new. That ends in a NUL. */
TC_MUST_CHECK tc_status tc_first_units_add(tc_first_units *known, tc_bytes place, tc_bytes unit,
                                           tc_bytes *first);
void tc_first_units_free(tc_first_units *known);

#endif
