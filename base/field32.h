/* field32: the arithmetic of base/field.h for processors without 128-bit integers.
 *
 * No function branches on a value, though a multiplier that ends early may still tell of one. */
#ifndef TC_BASE_FIELD32_H
#define TC_BASE_FIELD32_H

#include <stdint.h>

typedef struct {
    uint64_t low, high;
} tc_field32;

/* a * b + c + d, which always fits. */
static inline tc_field32 tc_field32_mul_add(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    uint32_t a0 = (uint32_t)a, a1 = (uint32_t)(a >> 32), b0 = (uint32_t)b, b1 = (uint32_t)(b >> 32);
    uint64_t low = (uint64_t)a0 * b0 + (uint32_t)c + (uint32_t)d;
    uint64_t cross = (uint64_t)a0 * b1 + (c >> 32) + (low >> 32);
    uint64_t middle = (uint64_t)a1 * b0 + (d >> 32) + (uint32_t)cross;
    return (tc_field32){middle << 32 | (uint32_t)low,
                        (uint64_t)a1 * b1 + (cross >> 32) + (middle >> 32)};
}

/* Modulo 2^128. */
static inline tc_field32 tc_field32_sum(tc_field32 a, tc_field32 b)
{
    uint64_t low = a.low + b.low;
    return (tc_field32){low,
                        a.high + b.high + (((a.low & b.low) | ((a.low | b.low) & ~low)) >> 63)};
}

/* Reduces any value below 2p. */
static inline tc_field32 tc_field32_reduce(tc_field32 value)
{
    uint64_t over = tc_field32_sum(value, (tc_field32){1, 0}).high >> 63;
    value = tc_field32_sum(value, (tc_field32){over, 0});
    return (tc_field32){value.low, value.high & INT64_MAX};
}

static inline tc_field32 tc_field32_add(tc_field32 a, tc_field32 b)
{
    return tc_field32_reduce(tc_field32_sum(a, b));
}

static inline tc_field32 tc_field32_sub(tc_field32 a, tc_field32 b)
{
    return tc_field32_add(a, (tc_field32){~b.low, ~b.high & INT64_MAX});
}

static inline tc_field32 tc_field32_mul(tc_field32 a, tc_field32 b)
{
    tc_field32 low = tc_field32_mul_add(a.low, b.low, 0, 0);
    tc_field32 cross = tc_field32_mul_add(a.low, b.high, low.high, 0);
    tc_field32 middle = tc_field32_mul_add(a.high, b.low, cross.low, 0);
    tc_field32 high = tc_field32_mul_add(a.high, b.high, cross.high, middle.high);
    return tc_field32_add(
        (tc_field32){low.low, middle.low & INT64_MAX},
        (tc_field32){high.low << 1 | middle.low >> 63, high.high << 1 | high.low >> 63});
}

#endif
