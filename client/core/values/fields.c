#include "client/core/values/fields.h"

enum {
    SUMMARY_WORDS = 3,
    BIN_BITS = 42,
    BINS_PER_ELEMENT = 3
};

static size_t stored_bins(uint32_t parts)
{
    return parts & TC_PART_HISTOGRAM ? TC_BIN_COUNT(parts) + 2 : 0;
}

#define MEMBER(aggregate, type, offset) ((type *)((const char *)(aggregate) + (offset)))

static const struct {
    tc_part part;
    size_t offset, limbs;
} totals[] = {
    {TC_PART_SUM, offsetof(tc_aggregate, sum), 2},
    {TC_PART_SQUARES, offsetof(tc_aggregate, squares), 3},
    {TC_PART_REGRESSION, offsetof(tc_aggregate, times), 1},
    {TC_PART_REGRESSION, offsetof(tc_aggregate, time_squares), 2},
    {TC_PART_REGRESSION, offsetof(tc_aggregate, products), 3},
};

static const struct {
    tc_part part;
    size_t offset, time_offset; /* the second is zero where there is no time */
} values[] = {
    {TC_PART_MIN, offsetof(tc_aggregate, min), 0},
    {TC_PART_MAX, offsetof(tc_aggregate, max), 0},
    {TC_PART_FIRST, offsetof(tc_aggregate, first), offsetof(tc_aggregate, first_ns)},
    {TC_PART_LAST, offsetof(tc_aggregate, last), offsetof(tc_aggregate, last_ns)},
};

static const struct {
    tc_part part;
    size_t offset;
} running[] = {
    {TC_PART_INTEGRAL, offsetof(tc_aggregate, integral)},
    {TC_PART_INCREASE, offsetof(tc_aggregate, increase)},
};

size_t tc_fields_digest_elements(uint32_t parts)
{
    size_t count = ((parts & TC_PART_COUNT) != 0) +
                   (stored_bins(parts) + BINS_PER_ELEMENT - 1) / BINS_PER_ELEMENT;
    for (size_t i = 0; i < TC_COUNT(totals); i++) {
        count += parts & totals[i].part ? totals[i].limbs : 0;
    }
    return count > 0 ? count + 1 : 0;
}

void tc_fields_write_digest(const tc_aggregate *aggregate, uint32_t parts, tc_field *elements)
{
    if (parts & TC_PART_COUNT) {
        *elements++ = tc_field_of(aggregate->count, aggregate->left_out & INT64_MAX);
    }
    for (size_t i = 0; i < TC_COUNT(totals); i++) {
        if (parts & totals[i].part) {
            tc_wide rest = *MEMBER(aggregate, const tc_wide, totals[i].offset);
            for (size_t limb = 1; limb < totals[i].limbs; limb++) {
                *elements++ = tc_field_of(
                    rest.words[0], rest.words[1] & ((UINT64_C(1) << (TC_LIMB_BITS - 64)) - 1));
                rest = tc_wide_shift_right(rest, TC_LIMB_BITS);
            }
            /* The sign bit stands for -2^127, which is -1 in the field. */
            *elements++ = tc_field_sub(tc_field_of(rest.words[0], rest.words[1] & INT64_MAX),
                                       tc_field_of(rest.words[1] >> 63, 0));
        }
    }
    for (size_t bin = 0; bin < stored_bins(parts); bin += BINS_PER_ELEMENT) {
        uint64_t counts[BINS_PER_ELEMENT] = {0};
        for (size_t i = 0;
             aggregate->bins != NULL && i < BINS_PER_ELEMENT && bin + i < stored_bins(parts); i++) {
            counts[i] = aggregate->bins->counts[bin + i] & ((UINT64_C(1) << BIN_BITS) - 1);
        }
        *elements++ = tc_field_of(counts[0] | counts[1] << BIN_BITS,
                                  counts[1] >> (64 - BIN_BITS) | counts[2] << (2 * BIN_BITS - 64));
    }
}

#ifndef TC_DEVICE

void tc_fields_read_digest(const tc_field *elements, uint32_t parts, tc_aggregate *aggregate)
{
    if (parts & TC_PART_COUNT) {
        aggregate->count = (uint64_t)*elements;
        aggregate->left_out = (uint64_t)(*elements++ >> 64);
    }
    for (size_t i = 0; i < TC_COUNT(totals); i++) {
        if (parts & totals[i].part) {
            size_t limb = totals[i].limbs - 1;
            tc_wide total = tc_wide_from(tc_field_to_signed(elements[limb]));
            while (limb-- > 0) {
                total = tc_wide_add(tc_wide_shift_left(total, TC_LIMB_BITS),
                                    tc_wide_from((tc_i128)elements[limb]));
            }
            *MEMBER(aggregate, tc_wide, totals[i].offset) = total;
            elements += totals[i].limbs;
        }
    }
    for (size_t bin = 0; bin < stored_bins(parts); bin++) {
        tc_field element = elements[bin / BINS_PER_ELEMENT];
        aggregate->bins->counts[bin] = (uint64_t)(element >> (bin % BINS_PER_ELEMENT * BIN_BITS)) &
                                       ((UINT64_C(1) << BIN_BITS) - 1);
    }
}

#endif

void tc_fields_write_summary(const tc_aggregate *aggregate, uint32_t parts, tc_buf *out)
{
    unsigned flags = aggregate->present && (parts & TC_SUMMARY_PARTS) != 0;
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        bool integer = MEMBER(aggregate, const tc_value, values[i].offset)->type == TC_TYPE_INT;
        flags |= (unsigned)(integer && (parts & values[i].part) != 0) << (i + 1);
    }
    tc_buf_u8(out, (uint8_t)flags);
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        if (parts & values[i].part) {
            tc_buf_u64(out, (uint64_t)MEMBER(aggregate, const tc_value, values[i].offset)->as.i);
            if (values[i].time_offset != 0) {
                tc_buf_u64(out, (uint64_t)*MEMBER(aggregate, const int64_t, values[i].time_offset));
            }
        }
    }
    for (size_t i = 0; i < TC_COUNT(running); i++) {
        for (size_t word = 0; (parts & running[i].part) != 0 && word < SUMMARY_WORDS; word++) {
            tc_buf_u64(out, MEMBER(aggregate, const tc_wide, running[i].offset)->words[word]);
        }
    }
}

void tc_fields_read_summary(tc_cursor *in, uint32_t parts, tc_aggregate *aggregate)
{
    uint64_t flags = tc_cursor_varint(in, 0x1f);
    aggregate->present = flags & 1;
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        tc_type type = !aggregate->present    ? TC_TYPE_NONE
                       : flags >> (i + 1) & 1 ? TC_TYPE_INT
                                              : TC_TYPE_DOUBLE;
        bool stored = parts & values[i].part;
        tc_value value = tc_value_from_bits(type, stored ? (int64_t)tc_cursor_u64(in) : 0);
        tc_cursor_require(in, type != TC_TYPE_DOUBLE || fabs(value.as.d) <= 0x1p63);
        *MEMBER(aggregate, tc_value, values[i].offset) = value;
        if (stored && values[i].time_offset != 0) {
            *MEMBER(aggregate, int64_t, values[i].time_offset) = (int64_t)tc_cursor_u64(in);
        }
    }
    for (size_t i = 0; i < TC_COUNT(running); i++) {
        uint64_t *words = MEMBER(aggregate, tc_wide, running[i].offset)->words;
        for (size_t word = 0; (parts & running[i].part) != 0 && word < TC_WIDE_WORDS; word++) {
            words[word] = word < SUMMARY_WORDS ? tc_cursor_u64(in) : 0 - (words[word - 1] >> 63);
        }
    }
}
