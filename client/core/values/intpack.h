/* intpack: compresses a non-empty sequence of 64-bit integers whose length the reader knows.
 * All arithmetic wraps.
 *
 *   u8 0, svarint first, svarint step     an arithmetic progression
 *   u8 1, blocks                          the values
 *   u8 2, svarint first, varint unit, blocks    the differences, each divided by the unit
 *
 * A block is up to 128 numbers: svarint least, u8 width, then each number less the least in
 * `width` bits, lowest bit first. */
#ifndef TC_CLIENT_CORE_VALUES_INTPACK_H
#define TC_CLIENT_CORE_VALUES_INTPACK_H

#include "base/cursor.h"

void tc_intpack_encode(const int64_t *values, size_t count, tc_buf *out);
void tc_intpack_decode(tc_cursor *in, size_t count, int64_t *values);

void tc_intpack_skip(tc_cursor *in, size_t count);

/* The same for a sequence of one value, without an array. Reading takes nothing if it is another.
 */
void tc_intpack_encode_constant(int64_t value, tc_buf *out);
bool tc_intpack_decode_constant(tc_cursor *in, int64_t value);

#endif
