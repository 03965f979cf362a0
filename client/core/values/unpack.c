#include "client/core/values/unpack.h"

#include "client/core/values/intpack.h"
#include "client/core/values/kernels.h"

static void portable_numbers(const tc_packed_block *block, int64_t *numbers)
{
    const uint8_t *packed = block->bits;
    size_t count = block->count, width = block->width, i = 0, bit = 0;
    uint64_t least = block->least, mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    for (; i + 4 <= count && width <= TC_INTPACK_NARROW_BITS; i += 4, bit += 4 * width) {
        uint64_t bits = tc_load_u64(packed + bit / 8) >> bit % 8;
        for (size_t k = 0; k < 4; k++, bits >>= width) {
            numbers[i + k] = (int64_t)(least + (bits & mask));
        }
    }
    for (; i < count; i++, bit += width) {
        uint64_t bits = width <= 56 ? tc_load_u64(packed + bit / 8) >> bit % 8
                                    : tc_word_across(tc_load_u64(packed + bit / 8),
                                                     tc_load_u64(packed + bit / 8 + 8), bit % 8);
        numbers[i] = (int64_t)(least + (bits & mask));
    }
}

static void portable_running_totals(const tc_packed_block *block, uint64_t start, uint64_t unit,
                                    int64_t *totals)
{
    portable_numbers(block, totals);
    for (size_t i = 0, count = block->count; i < count; i++) {
        totals[i] = (int64_t)(start += (uint64_t)totals[i] * unit);
    }
}

static uint64_t portable_sum(const tc_packed_block *block)
{
    int64_t numbers[TC_INTPACK_BLOCK];
    uint64_t sum = 0;
    portable_numbers(block, numbers);
    for (size_t i = 0; i < block->count; i++) {
        sum += (uint64_t)numbers[i];
    }
    return sum;
}

const tc_unpacker *tc_unpacker_portable(void)
{
    static const tc_unpacker portable = {portable_numbers, portable_running_totals, portable_sum};
    return &portable;
}

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Eight numbers take `width` whole bytes, and go into eight lanes of 32 bits. Up to this width a
 * number lies within four bytes, and a block's sum fits in a lane. */
enum {
    LANES = 8,
    MAX_LANE_BITS = 24
};

typedef struct {
    __m256i bytes, shifts, mask;
} lane_layout;

/* Each half of a register picks from 16 bytes. The upper half's start at width / 2. */
AVX2 static inline lane_layout layout_of(size_t width)
{
    int upper = (int)(width / 2 * 8);
    __m256i bit = _mm256_sub_epi32(_mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                                      _mm256_set1_epi32((int)width)),
                                   _mm256_setr_epi32(0, 0, 0, 0, upper, upper, upper, upper));
    __m256i first = _mm256_mullo_epi32(_mm256_srli_epi32(bit, 3), _mm256_set1_epi32(0x01010101));
    return (lane_layout){_mm256_add_epi32(first, _mm256_set1_epi32(0x03020100)),
                         _mm256_and_si256(bit, _mm256_set1_epi32(7)),
                         _mm256_set1_epi32((1 << width) - 1)};
}

AVX2 static inline __m256i load_lanes(const uint8_t *bits, size_t width, const lane_layout *layout)
{
    __m256i halves = _mm256_loadu2_m128i((const void *)(bits + width / 2), (const void *)bits);
    return _mm256_and_si256(
        _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, layout->bytes), layout->shifts),
        layout->mask);
}

AVX2 static inline __m256i lower_four(__m256i lanes)
{
    return _mm256_cvtepu32_epi64(_mm256_castsi256_si128(lanes));
}

AVX2 static inline __m256i upper_four(__m256i lanes)
{
    return _mm256_cvtepu32_epi64(_mm256_extracti128_si256(lanes, 1));
}

AVX2 static inline __m256i all_four(uint64_t number)
{
    return _mm256_set1_epi64x((long long)number);
}

/* How many numbers go by lanes. The portable loops take the rest. */
static size_t lane_count(const tc_packed_block *block)
{
    return block->width <= MAX_LANE_BITS ? block->count / LANES * LANES : 0;
}

static tc_packed_block rest_of(const tc_packed_block *block, size_t done)
{
    return (tc_packed_block){block->bits + done / LANES * block->width, block->count - done,
                             block->width, block->least};
}

AVX2 static void avx2_numbers(const tc_packed_block *block, int64_t *numbers)
{
    size_t count = lane_count(block), width = TC_MIN(block->width, (size_t)MAX_LANE_BITS);
    const lane_layout layout = layout_of(width);
    const __m256i least = all_four(block->least);
    const uint8_t *bits = block->bits;
    for (size_t i = 0; i < count; i += LANES, bits += width) {
        __m256i lanes = load_lanes(bits, width, &layout);
        _mm256_storeu_si256((void *)(numbers + i), _mm256_add_epi64(lower_four(lanes), least));
        _mm256_storeu_si256((void *)(numbers + i + 4), _mm256_add_epi64(upper_four(lanes), least));
    }
    tc_packed_block rest = rest_of(block, count);
    if (rest.count > 0) {
        portable_numbers(&rest, numbers + count);
    }
}

AVX2 static inline __m256i prefix_sums(__m256i lanes)
{
    lanes = _mm256_add_epi32(lanes, _mm256_slli_si256(lanes, 4));
    lanes = _mm256_add_epi32(lanes, _mm256_slli_si256(lanes, 8));
    __m256i lasts = _mm256_shuffle_epi32(lanes, 0xff);
    return _mm256_add_epi32(lanes, _mm256_permute2x128_si256(lasts, lasts, 0x08));
}

/* A total is `unit` times the sum of the packed bits, plus a ramp for what `least` adds. */
AVX2 static void avx2_running_totals(const tc_packed_block *block, uint64_t start, uint64_t unit,
                                     int64_t *totals)
{
    size_t count = unit <= UINT32_MAX ? lane_count(block) : 0,
           width = TC_MIN(block->width, (size_t)MAX_LANE_BITS);
    const lane_layout layout = layout_of(width);
    const uint64_t step = block->least * unit;
    const __m256i units = all_four(unit), stride = all_four(4 * step);
    const uint64_t firsts[] = {start + step, start + 2 * step, start + 3 * step, start + 4 * step};
    __m256i ramp = _mm256_setr_epi64x((long long)firsts[0], (long long)firsts[1],
                                      (long long)firsts[2], (long long)firsts[3]);
    __m256i earlier = _mm256_setzero_si256();
    const uint8_t *bits = block->bits;
    for (size_t i = 0; i < count; i += LANES, bits += width) {
        __m256i own = prefix_sums(load_lanes(bits, width, &layout));
        __m256i sums = _mm256_add_epi32(own, earlier);
        earlier = _mm256_add_epi32(earlier, _mm256_permutevar8x32_epi32(own, _mm256_set1_epi32(7)));
        _mm256_storeu_si256((void *)(totals + i),
                            _mm256_add_epi64(_mm256_mul_epu32(lower_four(sums), units), ramp));
        ramp = _mm256_add_epi64(ramp, stride);
        _mm256_storeu_si256((void *)(totals + i + 4),
                            _mm256_add_epi64(_mm256_mul_epu32(upper_four(sums), units), ramp));
        ramp = _mm256_add_epi64(ramp, stride);
    }
    tc_packed_block rest = rest_of(block, count);
    if (rest.count > 0) {
        portable_running_totals(&rest, count > 0 ? (uint64_t)totals[count - 1] : start, unit,
                                totals + count);
    }
}

AVX2 static uint64_t avx2_sum(const tc_packed_block *block)
{
    size_t count = lane_count(block), width = TC_MIN(block->width, (size_t)MAX_LANE_BITS);
    const lane_layout layout = layout_of(width);
    __m256i sums = _mm256_setzero_si256();
    const uint8_t *bits = block->bits;
    for (size_t i = 0; i < count; i += LANES, bits += width) {
        sums = _mm256_add_epi32(sums, load_lanes(bits, width, &layout));
    }
    uint64_t sum = (uint32_t)_mm256_extract_epi32(prefix_sums(sums), LANES - 1);
    tc_packed_block rest = rest_of(block, count);
    return sum + count * block->least + (rest.count > 0 ? portable_sum(&rest) : 0);
}

const tc_unpacker *tc_unpacker_native(void)
{
    static const tc_unpacker avx2 = {avx2_numbers, avx2_running_totals, avx2_sum};
    return tc_kernels_native() != NULL ? &avx2 : NULL;
}

#else

const tc_unpacker *tc_unpacker_native(void)
{
    return NULL;
}

#endif

const tc_unpacker *tc_unpacker_chosen(void)
{
    return tc_kernels() == tc_kernels_portable() ? tc_unpacker_portable() : tc_unpacker_native();
}
