/* inherit: gives a container what is left of another's decayed time: its records, and then its
 * marks. The container has the other's points by then. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_INHERIT_H
#define TC_CLIENT_CORE_WRITE_INHERIT_H

#include "client/core/write/draft.h"

/* How far the other has decayed. A time is TC_TIME_MIN if nothing has. */
typedef struct {
    tc_period window;
    int64_t points_ns, windows_ns, writable_ns;
} tc_inherited_decay;

tc_inherited_decay tc_inherited_decay_of(const tc_state *source);

/* The time before which the destination gets a series from the other's records. That takes in the
 * bucket in which the points start, unless it gets windows that make up its earlier part. */
int64_t tc_inherited_until(const tc_inherited_decay *source, const tc_state *destination,
                           uint32_t series);

/* Puts a bucket, unless it is empty. `row` has an aggregate for each place of each column group. */
TC_MUST_CHECK tc_status tc_inherit_record(tc_draft *draft, uint32_t series, tc_salt *salt,
                                          int64_t bucket, const tc_aggregate *row,
                                          size_t row_length);
TC_MUST_CHECK tc_status tc_inherit_marks(const tc_inherited_decay *source, tc_draft *draft);

#endif
