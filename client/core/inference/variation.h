/* variation: notices inputs that differ from each other by too little to survive a linear step's
 * rounding (evaluate.h), whose unit follows an input's largest number. */
#ifndef TC_CLIENT_CORE_INFERENCE_VARIATION_H
#define TC_CLIENT_CORE_INFERENCE_VARIATION_H

#include "base/bytes.h"

/* Zeroed, it has seen no input. */
typedef struct {
    size_t size, inputs;
    double *least, *greatest; /* at each place */
    double units;             /* the sum of the inputs' */
} tc_variation;

/* Every input must have the same size. */
TC_MUST_CHECK tc_status tc_variation_add(tc_variation *variation, const double *inputs, size_t size,
                                         size_t count);

/* Whether over a quarter of the places that vary span fewer than 8 units. It takes 8 inputs to say
 * so. */
bool tc_variation_is_lost(const tc_variation *variation);
void tc_variation_free(tc_variation *variation);

#endif
