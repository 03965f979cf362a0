#include "client/core/values/intpack.h"

#include "client/core/values/kernels.h"

enum {
    PROGRESSION,
    PLAIN,
    DIFFERENCES
};
enum {
    BLOCK = 128,
    NARROW_BITS = 14
};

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
    for (; i + 4 <= count && width > 0 && width <= NARROW_BITS; i += 4) {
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

static void take_block(tc_cursor *in, size_t count, int64_t *block)
{
    uint64_t least = (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
    size_t width = tc_cursor_varint(in, 64), len = (count * width + 7) / 8;
    uint8_t packed[(BLOCK + 2) * 8];
    tc_cursor_copy(in, packed, len);
    memset(packed + len, 0, 16);
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    size_t i = 0, bit = 0;
    for (; i + 4 <= count && width <= NARROW_BITS; i += 4, bit += 4 * width) {
        uint64_t bits = tc_load_u64(packed + bit / 8) >> bit % 8;
        for (size_t k = 0; k < 4; k++, bits >>= width) {
            block[i + k] = (int64_t)(least + (bits & mask));
        }
    }
    for (; i < count; i++, bit += width) {
        uint64_t bits = width <= 56 ? tc_load_u64(packed + bit / 8) >> bit % 8
                                    : tc_word_across(tc_load_u64(packed + bit / 8),
                                                     tc_load_u64(packed + bit / 8 + 8), bit % 8);
        block[i] = (int64_t)(least + (bits & mask));
    }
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
    size_t filled = TC_MIN(count - 1, (size_t)BLOCK);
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
    tc_buf_u8(out, PROGRESSION);
    tc_buf_svarint(out, first);
    tc_buf_svarint(out, step);
}

void tc_intpack_encode_constant(int64_t value, tc_buf *out)
{
    put_progression(value, 0, out);
}

bool tc_intpack_decode_constant(tc_cursor *in, int64_t value)
{
    tc_cursor after = *in;
    bool is_constant = tc_cursor_u8(&after) == PROGRESSION &&
                       tc_cursor_svarint(&after, value, value) == value &&
                       tc_cursor_u8(&after) == 0 && !after.failed;
    *in = is_constant ? after : *in;
    return is_constant;
}

void tc_intpack_encode(const int64_t *values, size_t count, tc_buf *out)
{
    int64_t step = count > 1 ? difference(values, 0) : 0, block[BLOCK], least;
    const tc_kernel_set *kernels = tc_kernels();
    if (kernels->is_progression(values, TC_MIN(count, (size_t)8), step) &&
        kernels->is_progression(values, count, step)) {
        put_progression(values[0], step, out);
        return;
    }
    /* One block from the middle decides. */
    int64_t unit = common_unit(values, count);
    size_t sample = count > BLOCK ? (count - BLOCK) / 2 : 0;
    size_t sampled = fill_differences(values + sample, count - sample, unit, block);
    if (width_of(values + sample, sampled, &least) < width_of(block, sampled, &least)) {
        tc_buf_u8(out, PLAIN);
        for (size_t at = 0; at < count; at += BLOCK) {
            put_block(values + at, TC_MIN(count - at, (size_t)BLOCK), out);
        }
        return;
    }
    tc_buf_u8(out, DIFFERENCES);
    tc_buf_svarint(out, values[0]);
    tc_buf_varint(out, (uint64_t)unit);
    for (size_t at = 0; at + 1 < count; at += BLOCK) {
        put_block(block, fill_differences(values + at, count - at, unit, block), out);
    }
}

void tc_intpack_decode(tc_cursor *in, size_t count, int64_t *values)
{
    uint64_t form = tc_cursor_varint(in, DIFFERENCES), value = 0, unit = 1;
    if (form != PLAIN) {
        value = (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
        values[0] = (int64_t)value;
    }
    if (form == PROGRESSION) {
        uint64_t step = (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
        for (size_t i = 1; i < count; i++) {
            values[i] = (int64_t)(value += step);
        }
        return;
    }
    if (form == DIFFERENCES) {
        unit = tc_cursor_varint(in, INT64_MAX);
    }
    for (size_t at = form == DIFFERENCES; at < count; at += BLOCK) {
        size_t end = TC_MIN(count, at + BLOCK);
        take_block(in, end - at, values + at);
        for (size_t i = at; i < end && form == DIFFERENCES; i++) {
            values[i] = (int64_t)(value += (uint64_t)values[i] * unit);
        }
    }
}

void tc_intpack_skip(tc_cursor *in, size_t count)
{
    uint64_t form = tc_cursor_varint(in, DIFFERENCES);
    if (form != PLAIN) {
        tc_cursor_varint(in, UINT64_MAX);
        tc_cursor_varint(in, UINT64_MAX);
    }
    for (size_t at = form == DIFFERENCES; form != PROGRESSION && at < count && !in->failed;
         at += BLOCK) {
        tc_cursor_varint(in, UINT64_MAX);
        tc_cursor_take(in, (TC_MIN(count - at, (size_t)BLOCK) * tc_cursor_varint(in, 64) + 7) / 8);
    }
}
