/* residues: residues as bytes, and from a public seed.
 *
 * In bytes each takes 50 bits, lowest first, and zeros fill the last byte. */
#ifndef TC_CRYPTO_LATTICE_RESIDUES_H
#define TC_CRYPTO_LATTICE_RESIDUES_H

#include "base/cursor.h"
#include "crypto/lattice/ring.h"

static inline size_t tc_residues_bytes(size_t count)
{
    return (count * TC_RING_BITS + 7) / 8;
}

#define TC_POLY_BYTES (TC_RING_DEGREE * TC_RING_BITS / 8)

/* Writes tc_residues_bytes(count) bytes. */
void tc_residues_store(const uint64_t *residues, size_t count, uint8_t *to);

/* Fails the cursor if a number is q or more, or the filling is not zero. */
void tc_residues_take(tc_cursor *in, size_t count, uint64_t *residues);

typedef struct {
    uint8_t bytes[32];
} tc_ring_seed;

/* Uniform polynomial number `index` of a seed. It is the low 50 bits of each little-endian 64-bit
 * word of ChaCha20 (RFC 8439) under the seed, with the nonce u64 index | u32 try. Tries count from
 * 0 until all 2048 are below q. */
void tc_residues_expand(const tc_ring_seed *seed, uint64_t index, tc_poly *poly);

#endif
