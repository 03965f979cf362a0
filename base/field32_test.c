#include "base/field.h"
#include "base/field32.h"
#include "tests/support/check.h"

static tc_field32 narrow(tc_u128 value)
{
    return (tc_field32){(uint64_t)value, (uint64_t)(value >> 64)};
}

static tc_u128 widen(tc_field32 value)
{
    return value.low | (tc_u128)value.high << 64;
}

/* Halves of all zeros or all ones reach every carry. */
static uint64_t draw_word(uint64_t *seed)
{
    const uint64_t halves[] = {
        0, 1, UINT32_MAX, UINT32_MAX - 1, (uint32_t)tc_splitmix(seed), (uint32_t)tc_splitmix(seed)};
    uint64_t high = halves[random_below(seed, TC_COUNT(halves))];
    return high << 32 | halves[random_below(seed, TC_COUNT(halves))];
}

Test(field32, agrees_with_128_bit_arithmetic)
{
    uint64_t seed = 1;
    size_t wrong = 0;
    for (int round = 0; round < 200000; round++) {
        uint64_t w[4];
        for (size_t i = 0; i < TC_COUNT(w); i++) {
            w[i] = draw_word(&seed);
        }
        tc_field a = tc_field_of(w[0], w[1] & INT64_MAX), b = tc_field_of(w[2], w[3] & INT64_MAX);
        wrong +=
            widen(tc_field32_mul_add(w[0], w[1], w[2], w[3])) != (tc_u128)w[0] * w[1] + w[2] + w[3];
        wrong += widen(tc_field32_reduce((tc_field32){w[0], w[1] & INT64_MAX})) != a;
        wrong += widen(tc_field32_add(narrow(a), narrow(b))) != tc_field_add(a, b);
        wrong += widen(tc_field32_sub(narrow(a), narrow(b))) != tc_field_sub(a, b);
        wrong += widen(tc_field32_mul(narrow(a), narrow(b))) != tc_field_mul(a, b);
    }
    cr_expect_eq(wrong, 0);
}
