/* evaluate: runs a network's steps, in doubles, on a batch of inputs.
 *
 * A linear step scales each input so that its largest number is 255 in size, and rounds it. Whoever
 * multiplies those integers by the weights, the results are then the same to the bit. Nothing here
 * fails because of the numbers: a server must not be able to tell them from a client's stopping. */
#ifndef TC_CLIENT_CORE_INFERENCE_EVALUATE_H
#define TC_CLIENT_CORE_INFERENCE_EVALUATE_H

#include "client/core/inference/network.h"

enum {
    TC_MAX_ACTIVATION = 255
};

/* Adds the integer products of a linear step to `sums`. Both arrays have a value for each input of
 * the batch. */
typedef struct tc_multiplier {
    tc_status (*multiply)(struct tc_multiplier *multiplier, const tc_network *network, size_t step,
                          size_t batch, const int16_t *activations, int64_t *sums);
} tc_multiplier;

/* The one that works in the clear, on this machine. It is in local.c. */
tc_multiplier *tc_local_multiplier(void);

/* `batch` is at most the network's. */
TC_MUST_CHECK tc_status tc_network_evaluate(const tc_network *network, tc_multiplier *multiplier,
                                            size_t batch, const double *inputs, double *outputs);

#endif
