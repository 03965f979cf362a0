/* ring_internal: what the builds of ring.h share. */
#ifndef TC_CRYPTO_LATTICE_RING_INTERNAL_H
#define TC_CRYPTO_LATTICE_RING_INTERNAL_H

#include "base/field.h"
#include "crypto/lattice/ring.h"

/* Entry i is psi^reverse(i) for the forward transform, and its inverse for the other. The inverse
 * transform has no use for entry 0, which is 1 / 2048 instead. */
void tc_ring_make_roots(uint64_t forward[TC_RING_DEGREE], uint64_t inverse[TC_RING_DEGREE]);

/* Each fills its tables on first use. NULL where the processor lacks it. */
const tc_ring *tc_ring_portable(void);
const tc_ring *tc_ring_avx2(void);
const tc_ring *tc_ring_ifma(void);

#endif
