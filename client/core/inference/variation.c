#include "client/core/inference/variation.h"

#include "base/vec.h"
#include "client/core/inference/evaluate.h"

#include <math.h>

enum {
    LEAST_INPUTS = 8,
    LEAST_UNITS = 8
};

tc_status tc_variation_add(tc_variation *variation, const double *inputs, size_t size, size_t count)
{
    if (variation->least == NULL) {
        TC_TRY(TC_NEW(variation->least, 2 * size));
        variation->greatest = variation->least + size;
        variation->size = size;
        for (size_t i = 0; i < size; i++) {
            variation->least[i] = INFINITY;
            variation->greatest[i] = -INFINITY;
        }
    }
    for (const double *input = inputs; input < inputs + count * size; input += size) {
        double largest = 0;
        for (size_t i = 0; i < size; i++) {
            variation->least[i] = input[i] < variation->least[i] ? input[i] : variation->least[i];
            variation->greatest[i] =
                input[i] > variation->greatest[i] ? input[i] : variation->greatest[i];
            largest = fabs(input[i]) > largest ? fabs(input[i]) : largest;
        }
        variation->units += isfinite(largest) ? largest / TC_MAX_ACTIVATION : 0;
    }
    variation->inputs += count;
    return TC_OK;
}

bool tc_variation_is_lost(const tc_variation *variation)
{
    if (variation->inputs < LEAST_INPUTS) {
        return false;
    }
    size_t varying = 0, lost = 0;
    for (size_t i = 0; i < variation->size; i++) {
        double span = variation->greatest[i] - variation->least[i];
        varying += span > 0;
        lost += span > 0 && span < LEAST_UNITS * variation->units / (double)variation->inputs;
    }
    return 4 * lost > varying;
}

void tc_variation_free(tc_variation *variation)
{
    free(variation->least);
    *variation = (tc_variation){0};
}
