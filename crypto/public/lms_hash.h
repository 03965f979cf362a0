/* lms_hash: the parameters and hashes of LMS (RFC 8554) that signing and verifying share.
 *
 * Each leaf of a Merkle tree is a one-time key: a set of hash chains, one for each digit of the
 * message's hash and of its checksum. A signature shows each chain's value at that digit. Nodes
 * are numbered from the root, 1, and the children of n are 2n and 2n + 1.
 *
 * Freestanding: it also runs on devices. */
#ifndef TC_CRYPTO_PUBLIC_LMS_HASH_H
#define TC_CRYPTO_PUBLIC_LMS_HASH_H

#include "crypto/public/hash.h"

enum {
    TC_LMS_ID_BYTES = 16,
    TC_LMS_MAX_CHAINS = 265
};

/* What is public about a tree, apart from its root. */
typedef struct {
    uint8_t id[TC_LMS_ID_BYTES];
    uint8_t height; /* 5, 10, 15, 20 or 25 */
    uint8_t width;  /* the bits in a digit: 1, 2, 4 or 8 */
} tc_lms_params;

/* A message's hash and then its checksum. */
typedef struct {
    uint8_t bytes[34];
} tc_lms_digits;

static inline bool tc_lms_width_is_valid(unsigned width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

static inline unsigned tc_lms_chains(unsigned width)
{
    return 256 / width + (width == 1 ? 9 : width == 2 ? 5 : width == 4 ? 3 : 2);
}

/* The position of a chain's last value, and so the largest digit. */
static inline unsigned tc_lms_chain_end(unsigned width)
{
    return (1U << width) - 1;
}

static inline unsigned tc_lms_digit(const tc_lms_digits *digits, unsigned width, unsigned chain)
{
    unsigned bit = chain * width;
    return (unsigned)digits->bytes[bit / 8] >> (8 - width - bit % 8) & tc_lms_chain_end(width);
}

/* The RFC's numbers for the tree's and the one-time keys' parameter sets. */
static inline uint32_t tc_lms_tree_type(unsigned height)
{
    return 4 + height / 5;
}

static inline uint32_t tc_lms_leaf_type(unsigned width)
{
    return width == 8 ? 4 : 1 + width / 2;
}

/* The RFC's integers are big-endian. */
static inline void tc_lms_store_u32(uint8_t *to, uint32_t value)
{
    for (unsigned i = 0; i < 4; i++) {
        to[i] = (uint8_t)(value >> (24 - 8 * i));
    }
}

tc_lms_digits tc_lms_digits_of(const tc_lms_params *params, uint32_t leaf,
                               const tc_hash *randomizer, tc_bytes message);

/* Moves a chain's value from one position to a later one, in `to - from` hashes. */
void tc_lms_advance(const tc_lms_params *params, uint32_t leaf, unsigned chain, unsigned from,
                    unsigned to, tc_hash *value);

/* A leaf's node, from the last values of all its chains. */
tc_hash tc_lms_leaf_node(const tc_lms_params *params, uint32_t leaf, const tc_hash *ends);

tc_hash tc_lms_inner_node(const tc_lms_params *params, uint32_t node, const tc_hash children[2]);

#endif
