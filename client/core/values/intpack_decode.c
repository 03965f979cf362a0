/* intpack_decode: the part of intpack.h that reads. */
#include "client/core/values/intpack.h"
#include "client/core/values/unpack.h"

static int64_t take_signed(tc_cursor *in)
{
    return tc_unzigzag(tc_cursor_varint(in, UINT64_MAX));
}

bool tc_intpack_decode_progression(tc_cursor *in, int64_t *first, int64_t *step)
{
    tc_cursor after = *in;
    if (tc_cursor_varint(&after, TC_INTPACK_DIFFERENCES) != TC_INTPACK_PROGRESSION) {
        return false;
    }
    *first = take_signed(&after);
    *step = take_signed(&after);
    *in = after.failed ? *in : after;
    return !after.failed;
}

bool tc_intpack_decode_constant(tc_cursor *in, int64_t value)
{
    tc_cursor after = *in;
    int64_t first, step;
    bool is_constant =
        tc_intpack_decode_progression(&after, &first, &step) && first == value && step == 0;
    *in = is_constant ? after : *in;
    return is_constant;
}

/* Its bits are NULL if the cursor has failed. */
static inline tc_packed_block take_block(tc_cursor *in, size_t left)
{
    tc_packed_block block = {.count = TC_MIN(left, (size_t)TC_INTPACK_BLOCK)};
    block.least = (uint64_t)take_signed(in);
    block.width = tc_cursor_varint(in, 64);
    const uint8_t *bits =
        in->rest.data; /* also for a width of 0, since the slack must follow them */
    tc_cursor_take(in, (block.count * block.width + 7) / 8);
    block.bits = in->failed ? NULL : bits;
    return block;
}

typedef uint8_t padded_bits[TC_INTPACK_BLOCK * sizeof(uint64_t) + TC_UNPACK_SLACK_BYTES];

/* A block near the end of the input is read from a copy. One that is cut off reads as zeros. */
static inline void provide_slack(const tc_cursor *in, tc_packed_block *block, padded_bits copy)
{
    if (block->bits != NULL && in->rest.len >= TC_UNPACK_SLACK_BYTES) {
        return;
    }
    size_t len = (block->count * block->width + 7) / 8;
    memset(copy, 0, len + TC_UNPACK_SLACK_BYTES);
    if (block->bits != NULL) {
        memcpy(copy, block->bits, len);
    }
    block->bits = copy;
}

static void skip_blocks(tc_cursor *in, size_t count, size_t at)
{
    for (; at < count && !in->failed; at += TC_INTPACK_BLOCK) {
        take_block(in, count - at);
    }
}

void tc_intpack_decode_part(tc_cursor *in, size_t count, size_t first, size_t end, int64_t *values)
{
    uint64_t form = tc_cursor_varint(in, TC_INTPACK_DIFFERENCES), unit = 1;
    uint64_t value = form != TC_INTPACK_PLAIN ? (uint64_t)take_signed(in) : 0;
    if (form == TC_INTPACK_PROGRESSION) {
        uint64_t step = (uint64_t)take_signed(in);
        value += first * step;
        for (size_t i = first; i < end; i++, value += step) {
            values[i] = (int64_t)value;
        }
        return;
    }
    bool has_differences = form == TC_INTPACK_DIFFERENCES;
    if (has_differences) {
        values[0] = (int64_t)value;
        unit = tc_cursor_varint(in, INT64_MAX);
    }
    const tc_unpacker *unpacker = tc_unpacker_chosen();
    padded_bits copy;
    size_t at = has_differences;
    for (; at < end; at += TC_INTPACK_BLOCK) {
        tc_packed_block block = take_block(in, count - at);
        provide_slack(in, &block, copy);
        if (at + block.count <= first) {
            value += has_differences ? unpacker->sum(&block) * unit : 0;
        } else if (has_differences) {
            unpacker->running_totals(&block, value, unit, values + at);
            value = (uint64_t)values[at + block.count - 1];
        } else {
            unpacker->numbers(&block, values + at);
        }
    }
    skip_blocks(in, count, at);
}

void tc_intpack_skip(tc_cursor *in, size_t count)
{
    uint64_t form = tc_cursor_varint(in, TC_INTPACK_DIFFERENCES);
    if (form != TC_INTPACK_PLAIN) {
        tc_cursor_varint(in, UINT64_MAX);
        tc_cursor_varint(in, UINT64_MAX);
    }
    if (form != TC_INTPACK_PROGRESSION) {
        skip_blocks(in, count, form == TC_INTPACK_DIFFERENCES);
    }
}
