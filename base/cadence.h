/* cadence: chooses a new stream's window from the gaps between its rows. */
#ifndef TC_BASE_CADENCE_H
#define TC_BASE_CADENCE_H

#include <stdint.h>

/* Zeroed, it has seen no gap. */
typedef struct {
    uint64_t counts[65]; /* by the gap's length in bits */
    double sums_ns[65];
} tc_cadence;

void tc_cadence_add(tc_cadence *cadence, uint64_t gap_ns);

/* The longest usual window, up to 1d, that holds at most 4,000 rows, and few enough for this many
 * columns. The longest hundredth of the gaps counts as outages. One row alone gets 1h. */
const char *tc_cadence_window(const tc_cadence *cadence, uint64_t columns);

#endif
