/* kernels: the loops over whole arrays that the codec and the digests spend their time in.
 *
 * Each is compiled twice, and AVX2 is used where the processor has it. Setting TIMECRYPT_PORTABLE=1
 * turns that off. They cover the usual case, and say so where they do not: callers then take each
 * point in turn. Doubles are passed as their bits, and all differences wrap. */
#ifndef TC_CLIENT_CORE_VALUES_KERNELS_H
#define TC_CLIENT_CORE_VALUES_KERNELS_H

#include "base/number.h"

/* With digits of at most 15 places, so that nothing below overflows. */
enum {
    TC_KERNEL_MAX_TOTALS = 1024,
    TC_KERNEL_MAX_SUMMED = 8192
};

/* Of each number less the first, apart from `reset_sum`. */
typedef struct {
    int64_t sum, squares;
    int32_t low, high;
    int64_t reset_sum; /* of the numbers that the next falls below 90% of */
} tc_totals;

typedef struct {
    uint16_t at_most;      /* how many are at most the threshold */
    uint16_t below, above; /* the greatest of those, and the least of the others */
} tc_offset_split;

typedef struct {
    /* False unless every value is, bit for bit, tc_number_unscale of its digits. */
    bool (*scale)(const int64_t *values, size_t count, int decimals, int64_t *digits);

    /* The reverse. False if a number is beyond 2^50. */
    bool (*unscale)(const int64_t *digits, size_t count, int decimals, int64_t *values);

    /* Of at most TC_KERNEL_MAX_SUMMED. False if a number is beyond 2^49. */
    bool (*add_up)(const int64_t *digits, size_t count, int64_t *sum);

    /* False if a number is 2^26 or more from the first. There is at least one. */
    bool (*total)(const int64_t *digits, size_t count, tc_totals *totals);

    /* The least and the greatest number, of at least one. */
    void (*bounds)(const int64_t *numbers, size_t count, int64_t *low, int64_t *high);

    /* Whether each number is `step` more than the one before; or more than it at all. */
    bool (*is_progression)(const int64_t *numbers, size_t count, int64_t step);
    bool (*is_rising)(const int64_t *numbers, size_t count);

    /* Gives each number less `least`, which must fit. */
    void (*narrow)(const int64_t *numbers, size_t count, int64_t least, uint16_t *offsets);

    /* Of fewer than 65,536 offsets, with some on each side of the threshold. */
    tc_offset_split (*split)(const uint16_t *offsets, size_t count, uint16_t threshold);
} tc_kernel_set;

const tc_kernel_set *tc_kernels(void);

/* The two builds. The second is NULL where the processor lacks it. */
const tc_kernel_set *tc_kernels_portable(void);
const tc_kernel_set *tc_kernels_native(void);

#endif
