#include "client/core/values/kernels.h"

#include "base/environment.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The loops have no early exit and no conversion between doubles and 64-bit integers, either of
 * which would keep the compiler from vectorising them. */
#define LOOP __attribute__((always_inline)) static inline

/* Between 2^52 and 2^53 consecutive doubles are consecutive integers, and so are their bits. */
#define ROUNDER 0x1.8p52
#define ROUNDER_BITS UINT64_C(0x4338000000000000)

LOOP double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

LOOP uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LOOP bool scale(const int64_t *restrict values, size_t count, int decimals,
                int64_t *restrict digits)
{
    const double power = tc_powers_of_ten[decimals];
    uint64_t different = 0, too_large = 0;
    for (size_t i = 0; i < count; i++) {
        double scaled = double_of((uint64_t)values[i]) * power, rounded = scaled + ROUNDER;
        digits[i] = (int64_t)(bits_of(rounded) - ROUNDER_BITS);
        different |= bits_of((rounded - ROUNDER) / power) ^ (uint64_t)values[i];
        too_large |= bits_of(1e15) - 1 - (bits_of(scaled) & INT64_MAX);
    }
    return different == 0 && too_large >> 63 == 0;
}

LOOP bool unscale(const int64_t *restrict digits, size_t count, int decimals,
                  int64_t *restrict values)
{
    const double power = tc_powers_of_ten[decimals];
    uint64_t spread = 0;
    for (size_t i = 0; i < count; i++) {
        spread |= (uint64_t)digits[i] + (UINT64_C(1) << 50);
        values[i] =
            (int64_t)bits_of((double_of((uint64_t)digits[i] + ROUNDER_BITS) - ROUNDER) / power);
    }
    return spread >> 51 == 0;
}

LOOP bool add_up(const int64_t *digits, size_t count, int64_t *sum)
{
    uint64_t spread = 0, all = 0;
    for (size_t i = 0; i < count; i++) {
        spread |= (uint64_t)digits[i] + (UINT64_C(1) << 49);
        all += (uint64_t)digits[i];
    }
    *sum = (int64_t)all;
    return spread >> 50 == 0;
}

LOOP bool total(const int64_t *digits, size_t count, tc_totals *totals)
{
    uint64_t spread = 0, sum = 0, squares = 0;
    int32_t low = 0, high = 0;
    uint64_t reset_sum = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t from = (uint64_t)digits[i - 1], to = (uint64_t)digits[i],
                 offset = to - (uint64_t)digits[0];
        int32_t narrow = (int32_t)offset;
        spread |= offset + (1 << 26);
        sum += offset;
        squares += (uint64_t)((int64_t)narrow * narrow);
        low = TC_MIN(low, narrow);
        high = TC_MAX(high, narrow);
        reset_sum += from & (uint64_t)((int64_t)((to - from) & (10 * to - 9 * from)) >> 63);
    }
    *totals = (tc_totals){(int64_t)sum, (int64_t)squares, low, high, (int64_t)reset_sum};
    return spread >> 27 == 0;
}

/* AVX2 has a minimum and a maximum only for 32 bits, which hold most offsets from the first. */
LOOP void bounds(const int64_t *numbers, size_t count, int64_t *low, int64_t *high)
{
    uint64_t first = (uint64_t)numbers[0], spread = 0;
    int32_t below = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)numbers[i] - first;
        spread |= offset + (UINT64_C(1) << 31);
        below = TC_MIN(below, (int32_t)offset);
        above = TC_MAX(above, (int32_t)offset);
    }
    if (spread >> 32 == 0 && !__builtin_add_overflow(numbers[0], below, low) &&
        !__builtin_add_overflow(numbers[0], above, high)) {
        return;
    }
    int64_t least = numbers[0], most = numbers[0];
    for (size_t i = 0; i < count; i++) {
        least = TC_MIN(least, numbers[i]);
        most = TC_MAX(most, numbers[i]);
    }
    *low = least;
    *high = most;
}

LOOP void narrow(const int64_t *restrict numbers, size_t count, int64_t least,
                 uint16_t *restrict offsets)
{
    for (size_t i = 0; i < count; i++) {
        offsets[i] = (uint16_t)((uint16_t)numbers[i] - (uint16_t)least);
    }
}

/* With wrapping, those above the threshold have the least distances upwards from it, and the others
 * the greatest. */
LOOP tc_offset_split split(const uint16_t *offsets, size_t count, uint16_t threshold)
{
    uint16_t at_most = 0, nearest = UINT16_MAX, farthest = 0, above = (uint16_t)(threshold + 1);
    for (size_t i = 0; i < count; i++) {
        uint16_t distance = (uint16_t)(offsets[i] - above);
        at_most = (uint16_t)(at_most + (offsets[i] <= threshold));
        nearest = distance < nearest ? distance : nearest;
        farthest = distance > farthest ? distance : farthest;
    }
    return (tc_offset_split){at_most, (uint16_t)(above + farthest), (uint16_t)(above + nearest)};
}

LOOP bool is_progression(const int64_t *numbers, size_t count, int64_t step)
{
    uint64_t different = 0;
    for (size_t i = 1; i < count; i++) {
        different |= ((uint64_t)numbers[i] - (uint64_t)numbers[i - 1]) ^ (uint64_t)step;
    }
    return different == 0;
}

LOOP bool is_rising(const int64_t *numbers, size_t count)
{
    int64_t stalls = 0;
    for (size_t i = 1; i < count; i++) {
        stalls += numbers[i] <= numbers[i - 1];
    }
    return stalls == 0;
}

#define BUILD(set, attributes)                                                                     \
    attributes static bool set##_scale(const int64_t *values, size_t count, int decimals,          \
                                       int64_t *digits)                                            \
    {                                                                                              \
        return scale(values, count, decimals, digits);                                             \
    }                                                                                              \
    attributes static bool set##_unscale(const int64_t *digits, size_t count, int decimals,        \
                                         int64_t *values)                                          \
    {                                                                                              \
        return unscale(digits, count, decimals, values);                                           \
    }                                                                                              \
    attributes static bool set##_add_up(const int64_t *digits, size_t count, int64_t *sum)         \
    {                                                                                              \
        return add_up(digits, count, sum);                                                         \
    }                                                                                              \
    attributes static bool set##_total(const int64_t *digits, size_t count, tc_totals *totals)     \
    {                                                                                              \
        return total(digits, count, totals);                                                       \
    }                                                                                              \
    attributes static void set##_bounds(const int64_t *numbers, size_t count, int64_t *low,        \
                                        int64_t *high)                                             \
    {                                                                                              \
        bounds(numbers, count, low, high);                                                         \
    }                                                                                              \
    attributes static bool set##_is_progression(const int64_t *numbers, size_t count,              \
                                                int64_t step)                                      \
    {                                                                                              \
        return is_progression(numbers, count, step);                                               \
    }                                                                                              \
    attributes static bool set##_is_rising(const int64_t *numbers, size_t count)                   \
    {                                                                                              \
        return is_rising(numbers, count);                                                          \
    }                                                                                              \
    attributes static void set##_narrow(const int64_t *numbers, size_t count, int64_t least,       \
                                        uint16_t *offsets)                                         \
    {                                                                                              \
        narrow(numbers, count, least, offsets);                                                    \
    }                                                                                              \
    attributes static tc_offset_split set##_split(const uint16_t *offsets, size_t count,           \
                                                  uint16_t threshold)                              \
    {                                                                                              \
        return split(offsets, count, threshold);                                                   \
    }                                                                                              \
    static const tc_kernel_set set = {set##_scale,     set##_unscale, set##_add_up,                \
                                      set##_total,     set##_bounds,  set##_is_progression,        \
                                      set##_is_rising, set##_narrow,  set##_split}

BUILD(portable, );

const tc_kernel_set *tc_kernels_portable(void)
{
    return &portable;
}

#if defined(__x86_64__)

BUILD(avx2, __attribute__((target("avx2"))));

const tc_kernel_set *tc_kernels_native(void)
{
    return __builtin_cpu_supports("avx2") ? &avx2 : NULL;
}

#else

const tc_kernel_set *tc_kernels_native(void)
{
    return NULL;
}

#endif

const tc_kernel_set *tc_kernels(void)
{
#ifdef TC_DEVICE
    /* Just what packing integers needs, so that the linker drops the rest. */
    static const tc_kernel_set few = {.bounds = portable_bounds,
                                      .is_progression = portable_is_progression};
    return &few;
#else
    static _Atomic(const tc_kernel_set *) chosen;
    const tc_kernel_set *set = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (set == NULL) {
        set = tc_environment_wants_portable() ? NULL : tc_kernels_native();
        chosen = set = set != NULL ? set : &portable;
    }
    return set;
#endif
}
