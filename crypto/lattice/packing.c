#include "crypto/lattice/packing.h"

void tc_packing_weights(const tc_packing *packing, const tc_filter_bank *bank, size_t j, size_t i,
                        tc_poly *poly)
{
    size_t first_output = j * packing->outputs, first_channel = i * packing->channels;
    size_t outputs = TC_MIN(packing->outputs, bank->outputs - first_output),
           channels = TC_MIN(packing->channels, bank->channels - first_channel);
    memset(poly, 0, sizeof *poly);
    for (size_t m = 0; m < outputs; m++) {
        const int8_t *weight =
            bank->weights + ((first_output + m) * bank->channels + first_channel) * bank->tap_count;
        for (size_t c = 0; c < channels; c++) {
            size_t place = tc_packing_place(packing, bank, m, 0) - c * packing->tile;
            for (size_t tap = 0; tap < bank->tap_count; tap++) {
                poly->at[place - bank->taps[tap]] = tc_ring_residue(*weight++);
            }
        }
    }
}

size_t tc_packing_wanted(const tc_packing *packing, const tc_filter_bank *bank, const uint8_t *mask,
                         uint16_t places[TC_RING_DEGREE])
{
    size_t count = 0, positions = packing->tile - tc_filter_bank_reach(bank);
    for (size_t m = 0; m < packing->outputs; m++) {
        size_t first = tc_packing_place(packing, bank, m, 0);
        for (size_t p = 0; p < positions; p++) {
            places[count] = (uint16_t)(first + p);
            count += mask[p / 8] >> p % 8 & 1;
        }
    }
    return count;
}
