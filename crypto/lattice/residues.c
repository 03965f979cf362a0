#include "crypto/lattice/residues.h"

#include <sodium.h>

#define MASK ((UINT64_C(1) << TC_RING_BITS) - 1)

/* Four residues take whole bytes. */
enum {
    GROUP = 4,
    GROUP_BYTES = 25
};

static inline void store_group(const uint64_t *r, uint8_t *to)
{
    tc_store_u64(to, r[0] | r[1] << 50);
    tc_store_u64(to + 8, r[1] >> 14 | r[2] << 36);
    tc_store_u64(to + 16, r[2] >> 28 | r[3] << 22);
    to[24] = (uint8_t)(r[3] >> 42);
}

static inline void load_group(const uint8_t *from, uint64_t *r)
{
    r[0] = tc_load_u64(from) & MASK;
    r[1] = tc_load_u64(from + 6) >> 2 & MASK;
    r[2] = tc_load_u64(from + 12) >> 4 & MASK;
    r[3] = tc_load_u64(from + 17) >> 14;
}

void tc_residues_store(const uint64_t *residues, size_t count, uint8_t *to)
{
    for (; count >= GROUP; count -= GROUP, residues += GROUP, to += GROUP_BYTES) {
        store_group(residues, to);
    }
    uint64_t last[GROUP] = {0};
    uint8_t bytes[GROUP_BYTES];
    memcpy(last, residues, count * sizeof *last);
    store_group(last, bytes);
    memcpy(to, bytes, tc_residues_bytes(count));
}

static bool are_residues(const uint64_t *numbers, size_t count)
{
    uint64_t too_large = 0;
    for (size_t i = 0; i < count; i++) {
        too_large |= TC_RING_MODULUS - 1 - numbers[i];
    }
    return too_large >> 63 == 0;
}

void tc_residues_take(tc_cursor *in, size_t count, uint64_t *residues)
{
    const uint8_t *from = tc_cursor_take(in, tc_residues_bytes(count)).data;
    if (in->failed) {
        memset(residues, 0, count * sizeof *residues);
        return;
    }
    size_t whole = count / GROUP * GROUP, left = count - whole;
    for (size_t at = 0; at < whole; at += GROUP, from += GROUP_BYTES) {
        load_group(from, residues + at);
    }
    uint64_t last[GROUP];
    uint8_t bytes[GROUP_BYTES] = {0};
    memcpy(bytes, from, tc_residues_bytes(left));
    load_group(bytes, last);
    memcpy(residues + whole, last, left * sizeof *last);
    tc_cursor_require(in, last[left] == 0 && are_residues(residues, count));
}

void tc_residues_expand(const tc_ring_seed *seed, uint64_t index, tc_poly *poly)
{
    TC_ASSERT(sodium_init() >= 0);
    uint8_t nonce[crypto_stream_chacha20_ietf_NONCEBYTES] = {0};
    tc_store_u64(nonce, index);
    /* One try in thirty million fails. */
    do {
        crypto_stream_chacha20_ietf((uint8_t *)poly->at, sizeof poly->at, nonce, seed->bytes);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            poly->at[i] = le64toh(poly->at[i]) & MASK;
        }
        sodium_increment(nonce + sizeof index, sizeof nonce - sizeof index);
    } while (!are_residues(poly->at, TC_RING_DEGREE));
}
