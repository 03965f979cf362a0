/* batch_signature: the end of a manifest, which shows that its signer signed it. Signing costs more
 * than all the rest of a small commit, so one signature covers up to 64 manifests, of any streams:
 *
 *   a hash for each level from the lowest up, u8 index, u8 levels, signature
 *
 * The manifests' hashes are the leaves of a binary tree, with zeros for those that are missing. A
 * node is hash("timecrypt v1 manifest batch", left | right), and the root is the signed message. */
#ifndef TC_CRYPTO_PUBLIC_BATCH_SIGNATURE_H
#define TC_CRYPTO_PUBLIC_BATCH_SIGNATURE_H

#include "crypto/public/signature.h"

enum {
    TC_BATCH_SIGNATURE_LEVELS = 6,
    TC_BATCH_SIGNATURE_LEAVES = 1 << TC_BATCH_SIGNATURE_LEVELS
};

/* Node 1 is the root, and node i has the children 2i and 2i + 1. */
typedef struct {
    unsigned levels;
    tc_hash nodes[2 * TC_BATCH_SIGNATURE_LEAVES];
} tc_batch_signature_tree;

static inline tc_hash tc_batch_signature_parent(const void *left, const void *right)
{
    return TC_HASH("timecrypt v1 manifest batch", tc_bytes_at(left, sizeof(tc_hash)),
                   tc_bytes_at(right, sizeof(tc_hash)));
}

/* Returns the root, for 1 to TC_BATCH_SIGNATURE_LEAVES leaves. */
tc_hash tc_batch_signature_grow(const tc_hash *leaves, size_t count, tc_batch_signature_tree *tree);
void tc_batch_signature_write(const tc_batch_signature_tree *tree, size_t index, tc_bytes signature,
                              tc_buf *out);

/* Writes just a leaf's siblings; and gives the root that they lead to. */
void tc_batch_signature_write_path(const tc_batch_signature_tree *tree, size_t index, tc_buf *out);
tc_hash tc_batch_signature_climb(const tc_hash *leaf, size_t index, tc_bytes path);

/* The batch signature that ends these bytes; empty if they cannot hold one. */
tc_bytes tc_batch_signature_find(tc_bytes manifest);
/* The last signature that passed, so that the manifests of one batch cost one check. Zeroed, it is
 * empty. */
typedef struct {
    bool filled;
    tc_public_key signer;
    tc_hash root;
    uint8_t signature[TC_SIGNATURE_BYTES];
} tc_batch_signature_cache;

/* `cache` may be NULL. */
bool tc_batch_signature_is_valid(tc_bytes batch_signature, const tc_hash *leaf,
                                 const tc_public_key *signer, tc_batch_signature_cache *cache);

#endif
