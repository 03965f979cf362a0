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

LOOP bool unscale(int64_t *numbers, size_t count, int decimals)
{
    const double power = tc_powers_of_ten[decimals];
    uint64_t spread = 0;
    for (size_t i = 0; i < count; i++) {
        spread |= (uint64_t)numbers[i] + (UINT64_C(1) << 50);
    }
    if (spread >> 51 != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] =
            (int64_t)bits_of((double_of((uint64_t)numbers[i] + ROUNDER_BITS) - ROUNDER) / power);
    }
    return true;
}

LOOP bool total(const int64_t *digits, size_t count, tc_totals *totals)
{
    uint64_t spread = 0, sum = 0, squares = 0;
    int32_t low = 0, high = 0;
    int64_t reset_sum = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t from = digits[i - 1], to = digits[i], offset = to - digits[0];
        int32_t narrow = (int32_t)offset;
        spread |= (uint64_t)(offset + (1 << 26));
        sum += (uint64_t)offset;
        squares += (uint64_t)((int64_t)narrow * narrow);
        low = TC_MIN(low, narrow);
        high = TC_MAX(high, narrow);
        reset_sum += from & ((to - from) & (10 * to - 9 * from)) >> 63;
    }
    *totals = (tc_totals){(int64_t)sum, (int64_t)squares, low, high, reset_sum};
    return spread >> 27 == 0;
}

LOOP void bounds(const int64_t *numbers, size_t count, int64_t *low, int64_t *high)
{
    int64_t least = numbers[0], most = numbers[0];
    for (size_t i = 0; i < count; i++) {
        least = TC_MIN(least, numbers[i]);
        most = TC_MAX(most, numbers[i]);
    }
    *low = least;
    *high = most;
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
    attributes static bool set##_unscale(int64_t *numbers, size_t count, int decimals)             \
    {                                                                                              \
        return unscale(numbers, count, decimals);                                                  \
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
    static const tc_kernel_set set = {set##_scale,  set##_unscale,        set##_total,             \
                                      set##_bounds, set##_is_progression, set##_is_rising}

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
