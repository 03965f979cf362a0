/* packing: where samples and weights go in polynomials, so that a product is a convolution.
 *
 * A **filter bank** gives, for each output m and position p,
 *
 *   y[m][p] = sum over channels c and taps o of w[m][c][o] * x[c][p + o]
 *
 * Its taps are offsets from 0 to its **reach** K. A **tile** is T samples of every channel, and
 * gives the positions below T - K. With cw channels and mw outputs to a polynomial, and cw * mw * T
 * <= 2048:
 *
 *   x[c][p]      is coefficient c * T + p                             of input polynomial i
 *   w[m][c][o]   is coefficient m * cw * T + (cw - 1 - c) * T + K - o of weight polynomial (j, i)
 *   y[m][p]      is coefficient m * cw * T + (cw - 1) * T + K + p     of the sum over i of their
 * products
 *
 * Here c and m count within the polynomial. Terms that wrap around land below the first y. */
#ifndef TC_CRYPTO_LATTICE_PACKING_H
#define TC_CRYPTO_LATTICE_PACKING_H

#include "crypto/lattice/ring.h"

/* It borrows its arrays. */
typedef struct {
    size_t outputs, channels, tap_count;
    const uint32_t *taps;  /* rising */
    const int8_t *weights; /* by output, channel and tap */
} tc_filter_bank;

typedef struct {
    size_t tile;              /* T */
    size_t channels, outputs; /* cw and mw */
} tc_packing;

static inline size_t tc_filter_bank_reach(const tc_filter_bank *bank)
{
    return bank->taps[bank->tap_count - 1];
}

static inline size_t tc_filter_bank_size(const tc_filter_bank *bank)
{
    return bank->outputs * bank->channels * bank->tap_count;
}

/* How many polynomials a tile has, and how many come of it. */
static inline size_t tc_packing_inputs(const tc_packing *packing, const tc_filter_bank *bank)
{
    return (bank->channels + packing->channels - 1) / packing->channels;
}

static inline size_t tc_packing_outputs(const tc_packing *packing, const tc_filter_bank *bank)
{
    return (bank->outputs + packing->outputs - 1) / packing->outputs;
}

/* The coefficient of y[output][position], counting outputs within the polynomial. */
static inline size_t tc_packing_place(const tc_packing *packing, const tc_filter_bank *bank,
                                      size_t output, size_t position)
{
    return ((output + 1) * packing->channels - 1) * packing->tile + tc_filter_bank_reach(bank) +
           position;
}

/* Gives the coefficients of weight polynomial (j, i). */
void tc_packing_weights(const tc_packing *packing, const tc_filter_bank *bank, size_t j, size_t i,
                        tc_poly *poly);

/* Which of a tile's positions are wanted: a bit for each below T - K, lowest first. */
static inline size_t tc_packing_mask_bytes(const tc_packing *packing, const tc_filter_bank *bank)
{
    return (packing->tile - tc_filter_bank_reach(bank) + 7) / 8;
}

/* Lists the coefficients of the wanted positions, by output and then position. Returns how many. */
size_t tc_packing_wanted(const tc_packing *packing, const tc_filter_bank *bank, const uint8_t *mask,
                         uint16_t places[TC_RING_DEGREE]);

#endif
