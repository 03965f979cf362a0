/* value_set: the values that an exact quantile is chosen from, in no order.
 *
 * Neighbouring scaled values are kept as a batch of 16-bit offsets from their least, and any others
 * as doubles. A rank is found by halving the range of values that it can have. A step counts only
 * within the batches whose own range it cuts, sixteen offsets at a time. */
#ifndef TC_CLIENT_CORE_VALUES_VALUE_SET_H
#define TC_CLIENT_CORE_VALUES_VALUE_SET_H

#include "base/vec.h"
#include "client/core/values/scaled.h"

/* Zeroed, it is empty. */
typedef struct {
    size_t count;
    struct tc_value_batch *batches;
    TC_VEC(double) doubles;
} tc_value_set;

void tc_value_set_free(tc_value_set *set);

/* These leave out what totals leave out: NaN, and magnitudes above 2^63. */
TC_MUST_CHECK tc_status tc_value_set_add(tc_value_set *set, const tc_points *points);
TC_MUST_CHECK tc_status tc_value_set_add_scaled(tc_value_set *set, const tc_scaled *points);

/* Empties the other set into this one. */
TC_MUST_CHECK tc_status tc_value_set_take(tc_value_set *set, tc_value_set *other);

/* Gives the value with `rank` others before it, and the one after that; the last follows itself. */
void tc_value_set_select(tc_value_set *set, size_t rank, double *value, double *next);

#endif
