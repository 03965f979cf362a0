#include "client/core/values/intpack.h"

#include "client/core/values/kernels.h"

static int64_t difference(const int64_t *values, size_t at)
{
    return (int64_t)((uint64_t)values[at + 1] - (uint64_t)values[at]);
}

static unsigned width_of(const int64_t *block, size_t count, int64_t *least)
{
    int64_t low, high;
    tc_kernels()->bounds(block, count, &low, &high);
    *least = low;
    return low == high ? 0 : 64 - (unsigned)__builtin_clzll((uint64_t)high - (uint64_t)low);
}

static void put_block(const int64_t *block, size_t count, tc_buf *out)
{
    int64_t least;
    unsigned width = width_of(block, count, &least), held_bits = 0;
    tc_buf_svarint(out, least);
    tc_buf_u8(out, (uint8_t)width);
    /* Whole words are stored, so the last may reach past the end. */
    uint8_t *to = tc_buf_extend(out, (count * width + 7) / 8 + sizeof(uint64_t));
    if (to == NULL) {
        return;
    }
    out->len -= sizeof(uint64_t);
    uint64_t held = 0;
    size_t i = 0;
    /* Narrow numbers go four at a time, which never overflows what is held and needs no branch. */
    for (; i + 4 <= count && width > 0 && width <= TC_INTPACK_NARROW_BITS; i += 4) {
        uint64_t bits = 0;
        for (unsigned k = 0; k < 4; k++) {
            bits |= ((uint64_t)block[i + k] - (uint64_t)least) << k * width;
        }
        held |= bits << held_bits;
        held_bits += 4 * width;
        tc_store_u64(to, held);
        to += held_bits / 8;
        held >>= held_bits / 8 * 8;
        held_bits %= 8;
    }
    for (; i < count && width > 0; i++) {
        uint64_t bits = (uint64_t)block[i] - (uint64_t)least;
        held |= bits << held_bits;
        held_bits += width;
        if (held_bits >= 64) {
            tc_store_u64(to, held);
            to += 8;
            held_bits -= 64;
            held = held_bits > 0 ? bits >> (width - held_bits) : 0;
        }
    }
    tc_store_u64(to, held);
}

/* Timestamps are often whole milliseconds or seconds. */
static int64_t common_unit(const int64_t *values, size_t count)
{
    uint64_t unit = 0;
    for (size_t i = 0; i + 1 < count && unit != 1; i++) {
        int64_t step = difference(values, i);
        for (uint64_t other = step < 0 ? 0 - (uint64_t)step : (uint64_t)step; other != 0;) {
            uint64_t rest = unit % other;
            unit = other;
            other = rest;
        }
    }
    return unit == 0 || unit > INT64_MAX ? 1 : (int64_t)unit;
}

static size_t fill_differences(const int64_t *values, size_t count, int64_t unit, int64_t *block)
{
    size_t filled = TC_MIN(count - 1, (size_t)TC_INTPACK_BLOCK);
    for (size_t i = 0; i < filled; i++) {
        block[i] = difference(values, i);
    }
    for (size_t i = 0; i < filled && unit != 1; i++) {
        block[i] /= unit;
    }
    return filled;
}

static void put_progression(int64_t first, int64_t step, tc_buf *out)
{
    tc_buf_u8(out, TC_INTPACK_PROGRESSION);
    tc_buf_svarint(out, first);
    tc_buf_svarint(out, step);
}

void tc_intpack_encode_constant(int64_t value, tc_buf *out)
{
    put_progression(value, 0, out);
}

void tc_intpack_encode(const int64_t *values, size_t count, tc_buf *out)
{
    int64_t step = count > 1 ? difference(values, 0) : 0, block[TC_INTPACK_BLOCK], least;
    const tc_kernel_set *kernels = tc_kernels();
    if (kernels->is_progression(values, TC_MIN(count, (size_t)8), step) &&
        kernels->is_progression(values, count, step)) {
        put_progression(values[0], step, out);
        return;
    }
    /* One block from the middle decides. */
    int64_t unit = common_unit(values, count);
    size_t sample = count > TC_INTPACK_BLOCK ? (count - TC_INTPACK_BLOCK) / 2 : 0;
    size_t sampled = fill_differences(values + sample, count - sample, unit, block);
    if (width_of(values + sample, sampled, &least) < width_of(block, sampled, &least)) {
        tc_buf_u8(out, TC_INTPACK_PLAIN);
        for (size_t at = 0; at < count; at += TC_INTPACK_BLOCK) {
            put_block(values + at, TC_MIN(count - at, (size_t)TC_INTPACK_BLOCK), out);
        }
        return;
    }
    tc_buf_u8(out, TC_INTPACK_DIFFERENCES);
    tc_buf_svarint(out, values[0]);
    tc_buf_varint(out, (uint64_t)unit);
    for (size_t at = 0; at + 1 < count; at += TC_INTPACK_BLOCK) {
        put_block(block, fill_differences(values + at, count - at, unit, block), out);
    }
}
