/* field: arithmetic modulo p = 2^127 - 1, in which all ciphertexts and tags live.
 *
 * An element is always below p, and is stored as 16 little-endian bytes. No function branches on
 * a value. */
#ifndef TC_BASE_FIELD_H
#define TC_BASE_FIELD_H

#include "base/bytes.h"

#define TC_FIELD_BYTES ((size_t)16)

#ifndef __SIZEOF_INT128__

#include "base/field32.h"

/* The integers are here only for declarations, of functions that devices do without. */
typedef tc_field32 tc_field, tc_u128, tc_i128;

#define tc_field_add tc_field32_add
#define tc_field_sub tc_field32_sub
#define tc_field_mul tc_field32_mul

static inline tc_field tc_field_of(uint64_t low, uint64_t high)
{
    return tc_field32_reduce((tc_field){low, high});
}

static inline void tc_field_store(uint8_t *to, tc_field value)
{
    tc_store_u64(to, value.low);
    tc_store_u64(to + 8, value.high);
}

static inline uint64_t tc_word_mul_add(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry)
{
    tc_field32 sum = tc_field32_mul_add(a, b, c, *carry);
    *carry = sum.high;
    return sum.low;
}

#else

typedef unsigned __int128 tc_u128;
typedef __int128 tc_i128;
typedef tc_u128 tc_field;

#define TC_FIELD_P (((tc_u128)1 << 127) - 1)

/* The low word of a * b + c + *carry. The high one goes to `carry`. */
static inline uint64_t tc_word_mul_add(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry)
{
    tc_u128 sum = (tc_u128)a * b + c + *carry;
    *carry = (uint64_t)(sum >> 64);
    return (uint64_t)sum;
}

/* Reduces any value below 2p. */
static inline tc_field tc_field_reduce(tc_u128 value)
{
    return (value + ((value + 1) >> 127)) & TC_FIELD_P;
}

/* For a `high` below 2^63. */
static inline tc_field tc_field_of(uint64_t low, uint64_t high)
{
    return tc_field_reduce(low | (tc_u128)high << 64);
}

static inline tc_field tc_field_add(tc_field a, tc_field b)
{
    return tc_field_reduce(a + b);
}

static inline tc_field tc_field_sub(tc_field a, tc_field b)
{
    return tc_field_reduce(a + (TC_FIELD_P - b));
}

static inline tc_field tc_field_mul(tc_field a, tc_field b)
{
    uint64_t a0 = (uint64_t)a, a1 = (uint64_t)(a >> 64);
    uint64_t b0 = (uint64_t)b, b1 = (uint64_t)(b >> 64);
    tc_u128 low = (tc_u128)a0 * b0;
    tc_u128 middle = (tc_u128)a0 * b1 + (tc_u128)a1 * b0 + (low >> 64);
    tc_u128 high = (tc_u128)a1 * b1 + (middle >> 64);
    low = (uint64_t)low | middle << 64;
    /* 2^127 = 1, so the product's upper 127 bits add to its lower 127. */
    return tc_field_reduce((low & TC_FIELD_P) + (high << 1 | low >> 127));
}

/* Between elements and integers of magnitude below 2^126. */
static inline tc_field tc_field_from_signed(tc_i128 value)
{
    return (tc_u128)value + (TC_FIELD_P & (0 - ((tc_u128)value >> 127)));
}

static inline tc_i128 tc_field_to_signed(tc_field value)
{
    return (tc_i128)(value - (TC_FIELD_P & (0 - (value >> 126))));
}

static inline tc_u128 tc_load_u128(const uint8_t *from)
{
    return tc_load_u64(from) | (tc_u128)tc_load_u64(from + 8) << 64;
}

/* Returns false for an encoding of p or more, which would be a second name for an element. */
static inline TC_MUST_CHECK bool tc_field_load(const uint8_t *from, tc_field *value)
{
    *value = tc_load_u128(from);
    return *value < TC_FIELD_P;
}

static inline void tc_field_store(uint8_t *to, tc_field value)
{
    tc_store_u64(to, (uint64_t)value);
    tc_store_u64(to + 8, (uint64_t)(value >> 64));
}

#endif

/* The 64 bits of two words from bit `at`, which is below 64. */
static inline uint64_t tc_word_across(uint64_t low, uint64_t high, unsigned at)
{
    return low >> at | high << 1 << (63 - at);
}

/* Maps 16 uniform bytes to an element, with a bias of 2^-127. */
static inline tc_field tc_field_from_random(const uint8_t *from)
{
    return tc_field_of(tc_load_u64(from), tc_load_u64(from + 8) & INT64_MAX);
}

#endif
