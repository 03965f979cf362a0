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

/* The forms. These numbers are stored. */
enum {
    TC_INTPACK_PROGRESSION,
    TC_INTPACK_PLAIN,
    TC_INTPACK_DIFFERENCES
};
enum {
    TC_INTPACK_BLOCK = 128,
    TC_INTPACK_NARROW_BITS = 14 /* four such numbers fit in a word, from any bit of a byte */
};

void tc_intpack_encode(const int64_t *values, size_t count, tc_buf *out);

/* The same for a sequence of one value, without an array. */
void tc_intpack_encode_constant(int64_t value, tc_buf *out);

/* The rest is in intpack_decode.c. */

/* Takes the whole sequence, and unpacks only the blocks that values [first, end) lie in. Each value
 * goes to its own place in `values`, which has room for `count`. */
void tc_intpack_decode_part(tc_cursor *in, size_t count, size_t first, size_t end, int64_t *values);

static inline void tc_intpack_decode(tc_cursor *in, size_t count, int64_t *values)
{
    tc_intpack_decode_part(in, count, 0, count, values);
}

void tc_intpack_skip(tc_cursor *in, size_t count);

/* These take nothing if the sequence has another form, or another value. */
bool tc_intpack_decode_progression(tc_cursor *in, int64_t *first, int64_t *step);
bool tc_intpack_decode_constant(tc_cursor *in, int64_t value);

#endif
