/* totals: a column's aggregate, exactly as the SDK computes it, from numbers of 32 bits. */
#include "client/device/state.h"

static uint64_t power_of_ten(unsigned exponent)
{
    uint64_t power = 1;
    while (exponent-- > 0) {
        power *= 10;
    }
    return power;
}

static tc_value value_of(int32_t number, unsigned decimals)
{
    return decimals == 0
               ? tc_value_int(number)
               : tc_value_double((double)number / (double)(int32_t)power_of_ten(decimals));
}

static tc_wide wide_of(int64_t number)
{
    uint64_t sign = number < 0 ? UINT64_MAX : 0;
    return (tc_wide){{(uint64_t)number, sign, sign, sign, sign, sign}};
}

static void scale(tc_wide *total, uint64_t unit)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < TC_WIDE_WORDS; i++) {
        total->words[i] = tc_word_mul_add(total->words[i], unit, 0, &carry);
    }
}

/* For totals of two words. */
static void add_product(tc_wide *total, uint64_t a, uint64_t b)
{
    uint64_t carry = 0;
    total->words[0] = tc_word_mul_add(a, b, total->words[0], &carry);
    total->words[1] += carry;
}

void tc_totals_of(const tc_device *device, size_t column, tc_aggregate *aggregate)
{
    const int32_t *numbers = device->numbers + column * device->max_rows;
    const int64_t *times = device->times;
    unsigned decimals = device->image.decimals[column];
    size_t last = device->rows - 1;
    int32_t low = numbers[0], high = numbers[0];
    int64_t sum = 0, increase = 0;
    tc_wide below_zero = {{0}};
    *aggregate = (tc_aggregate){
        .count = device->rows, .present = true, .first_ns = times[0], .last_ns = times[last]};
    for (size_t row = 0; row <= last; row++) {
        int64_t number = numbers[row];
        uint64_t size = (uint64_t)(number < 0 ? -number : number);
        sum += number;
        low = TC_MIN(low, numbers[row]);
        high = TC_MAX(high, numbers[row]);
        add_product(&aggregate->squares, size, size);
        if (row < last) {
            add_product(number < 0 ? &below_zero : &aggregate->integral, size,
                        (uint64_t)(times[row + 1] - times[row]));
            increase += TC_COUNTER_STEP(number, (int64_t)numbers[row + 1]);
        }
    }
    aggregate->sum = wide_of(sum);
    aggregate->increase = wide_of(increase);
    aggregate->integral = tc_wide_sub(aggregate->integral, below_zero);
    tc_wide *totals[] = {&aggregate->sum, &aggregate->squares, &aggregate->squares,
                         &aggregate->integral, &aggregate->increase};
    for (size_t i = 0; i < TC_COUNT(totals); i++) {
        scale(totals[i], power_of_ten(TC_FIXED_DECIMALS - decimals));
    }
    aggregate->min = value_of(low, decimals);
    aggregate->max = value_of(high, decimals);
    aggregate->first = value_of(numbers[0], decimals);
    aggregate->last = value_of(numbers[last], decimals);
}
