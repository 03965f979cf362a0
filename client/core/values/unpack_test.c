#include "client/core/values/unpack.h"

#include "client/core/values/intpack.h"
#include "tests/support/check.h"

static uint64_t number_at(const tc_packed_block *block, size_t index)
{
    uint64_t number = 0;
    for (size_t bit = 0, at = index * block->width; bit < block->width; bit++, at++) {
        number |= (uint64_t)(block->bits[at / 8] >> at % 8 & 1) << bit;
    }
    return block->least + number;
}

static void check(const tc_unpacker *unpacker, const tc_packed_block *block, uint64_t start,
                  uint64_t unit)
{
    int64_t numbers[TC_INTPACK_BLOCK], totals[TC_INTPACK_BLOCK];
    uint64_t sum = 0;
    unpacker->numbers(block, numbers);
    unpacker->running_totals(block, start, unit, totals);
    bool same = true;
    for (size_t i = 0; i < block->count; i++) {
        sum += number_at(block, i);
        same &= (uint64_t)numbers[i] == number_at(block, i) &&
                (uint64_t)totals[i] == start + sum * unit;
    }
    cr_assert(same && unpacker->sum(block) == sum, "%zu numbers of %zu bits", block->count,
              block->width);
}

Test(unpack, both_builds_agree_with_one_bit_at_a_time)
{
    static const size_t counts[] = {1, 7, 8, 9, 31, 120, 127, 128};
    static const uint64_t units[] = {1, 1000000, UINT32_MAX, UINT64_C(1) << 32, INT64_MAX};
    uint64_t seed = 1;
    for (size_t test = 0; test < 65 * TC_COUNT(counts) * TC_COUNT(units); test++) {
        tc_packed_block block = {NULL, counts[test / 65 % TC_COUNT(counts)], test % 65,
                                 tc_splitmix(&seed)};
        /* Just the stated slack, so that a sanitizer sees any read past it. */
        size_t len = (block.count * block.width + 7) / 8 + TC_UNPACK_SLACK_BYTES;
        uint8_t *bits = malloc(len);
        cr_assert_not_null(bits);
        for (size_t i = 0; i < len; i++) {
            bits[i] = test % 3 == 0 ? UINT8_MAX : (uint8_t)tc_splitmix(&seed);
        }
        block.bits = bits;
        uint64_t start = tc_splitmix(&seed), unit = units[test / 65 / TC_COUNT(counts)];
        check(tc_unpacker_portable(), &block, start, unit);
        if (tc_unpacker_native() != NULL) {
            check(tc_unpacker_native(), &block, start, unit);
        }
        free(bits);
    }
}
