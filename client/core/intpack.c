#include "client/core/intpack.h"

#include "base/field.h"

enum {
    PROGRESSION,
    PLAIN,
    DIFFERENCES
};
enum {
    BLOCK = 128
};

static int64_t difference(const int64_t *values, size_t at)
{
    return (int64_t)((uint64_t)values[at + 1] - (uint64_t)values[at]);
}

static unsigned width_of(const int64_t *block, size_t count, int64_t *least)
{
    int64_t low = block[0], high = block[0];
    for (size_t i = 1; i < count; i++) {
        low = TC_MIN(low, block[i]);
        high = TC_MAX(high, block[i]);
    }
    *least = low;
    return low == high ? 0 : 64 - (unsigned)__builtin_clzll((uint64_t)high - (uint64_t)low);
}

static void put_block(const int64_t *block, size_t count, tc_buf *out)
{
    int64_t least;
    unsigned width = width_of(block, count, &least), held_bits = 0;
    uint8_t packed[(BLOCK + 1) * 8], *to = packed;
    uint64_t held = 0;
    for (size_t i = 0; i < count && width > 0; i++) {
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
    tc_buf_svarint(out, least);
    tc_buf_u8(out, (uint8_t)width);
    tc_buf_put(out, tc_bytes_at(packed, (count * width + 7) / 8));
}

static void take_block(tc_cursor *in, size_t count, int64_t *block)
{
    uint64_t least = (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
    size_t width = tc_cursor_varint(in, 64), len = (count * width + 7) / 8;
    uint8_t packed[(BLOCK + 2) * 8];
    tc_cursor_copy(in, packed, len);
    memset(packed + len, 0, 16);
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t bits = width <= 56 ? tc_load_u64(packed + bit / 8) >> bit % 8
                                    : (uint64_t)(tc_load_u128(packed + bit / 8) >> bit % 8);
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

void tc_intpack_encode(const int64_t *values, size_t count, tc_buf *out)
{
    int64_t step = count > 1 ? difference(values, 0) : 0, block[BLOCK] = {0}, least;
    size_t regular = 1;
    while (regular < count && difference(values, regular - 1) == step) {
        regular++;
    }
    if (regular >= count) {
        tc_buf_u8(out, PROGRESSION);
        tc_buf_svarint(out, values[0]);
        tc_buf_svarint(out, step);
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
        take_block(in, TC_MIN(count - at, (size_t)BLOCK), values + at);
    }
    for (size_t i = 1; i < count && form == DIFFERENCES; i++) {
        values[i] = (int64_t)(value += (uint64_t)values[i] * unit);
    }
}
