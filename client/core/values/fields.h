/* fields: an aggregate as a digest's field elements and as a summary's bytes.
 *
 * A digest has, for the parts that its series stores, in this order:
 *
 *   count + left out * 2^64     1 element
 *   sum                         2 limbs
 *   squares                     3 limbs
 *   times, their squares, and times multiplied by values: 1, 2 and 3 limbs
 *   histogram                   three counts of 42 bits to an element
 *   tag                         1 element, if there is any other
 *
 * Limbs have 86 bits, lowest first, and the top one is signed and takes the rest. So sums of 2^40
 * points of magnitude up to 2^63 never wrap around the field.
 *
 * A summary has a byte, with bit 0 for "any point" and bits 1 to 4 set where min, max, first and
 * last are integers, then for the parts stored: u64 min; u64 max; u64 first, u64 its time; u64
 * last, u64 its time; a 24-byte integral; a 24-byte increase. Its length says nothing of values. */
#ifndef TC_CLIENT_CORE_VALUES_FIELDS_H
#define TC_CLIENT_CORE_VALUES_FIELDS_H

#include "base/cursor.h"
#include "client/core/values/aggregate.h"

enum {
    TC_LIMB_BITS = 86
};

/* With the tag. */
size_t tc_fields_digest_elements(uint32_t parts);
void tc_fields_write_digest(const tc_aggregate *aggregate, uint32_t parts, tc_field *elements);
void tc_fields_read_digest(const tc_field *elements, uint32_t parts, tc_aggregate *aggregate);

void tc_fields_write_summary(const tc_aggregate *aggregate, uint32_t parts, tc_buf *out);
void tc_fields_read_summary(tc_cursor *in, uint32_t parts, tc_aggregate *aggregate);

#endif
