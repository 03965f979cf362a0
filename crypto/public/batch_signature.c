#include "crypto/public/batch_signature.h"

enum {
    FIXED_BYTES = 2 + TC_SIGNATURE_BYTES
};

tc_hash tc_batch_signature_grow(const tc_hash *leaves, size_t count, tc_batch_signature_tree *tree)
{
    TC_ASSERT(count > 0 && count <= TC_BATCH_SIGNATURE_LEAVES);
    tree->levels = count == 1 ? 0 : 64 - (unsigned)__builtin_clzll(count - 1);
    size_t width = (size_t)1 << tree->levels;
    for (size_t i = 0; i < width; i++) {
        tree->nodes[width + i] = i < count ? leaves[i] : (tc_hash){0};
    }
    for (size_t i = width - 1; i > 0; i--) {
        tree->nodes[i] = tc_batch_signature_parent(&tree->nodes[2 * i], &tree->nodes[2 * i + 1]);
    }
    return tree->nodes[1];
}

void tc_batch_signature_write_path(const tc_batch_signature_tree *tree, size_t index, tc_buf *out)
{
    for (size_t node = ((size_t)1 << tree->levels) + index; node > 1; node /= 2) {
        tc_buf_put(out, TC_BYTES_OF(tree->nodes[node ^ 1]));
    }
}

tc_hash tc_batch_signature_climb(const tc_hash *leaf, size_t index, tc_bytes path)
{
    tc_hash node = *leaf;
    for (size_t at = 0; at < path.len; at += sizeof node, index /= 2) {
        node = index % 2 == 1 ? tc_batch_signature_parent(path.data + at, &node)
                              : tc_batch_signature_parent(&node, path.data + at);
    }
    return node;
}

void tc_batch_signature_write(const tc_batch_signature_tree *tree, size_t index, tc_bytes signature,
                              tc_buf *out)
{
    tc_batch_signature_write_path(tree, index, out);
    tc_buf_u8(out, (uint8_t)index);
    tc_buf_u8(out, (uint8_t)tree->levels);
    tc_buf_put(out, signature);
}

tc_bytes tc_batch_signature_find(tc_bytes manifest)
{
    if (manifest.len < FIXED_BYTES) {
        return (tc_bytes){0};
    }
    const uint8_t *fixed = manifest.data + manifest.len - FIXED_BYTES;
    size_t index = fixed[0], levels = fixed[1], len = levels * sizeof(tc_hash) + FIXED_BYTES;
    bool fits = levels <= TC_BATCH_SIGNATURE_LEVELS && index >> levels == 0 && len <= manifest.len;
    return fits ? tc_bytes_at(manifest.data + manifest.len - len, len) : (tc_bytes){0};
}

bool tc_batch_signature_is_valid(tc_bytes batch_signature, const tc_hash *leaf,
                                 const tc_public_key *signer, tc_batch_signature_cache *cache)
{
    if (batch_signature.len == 0 ||
        tc_batch_signature_find(batch_signature).len != batch_signature.len) {
        return false;
    }
    tc_bytes path = tc_bytes_at(batch_signature.data, batch_signature.len - FIXED_BYTES);
    const uint8_t *fixed = batch_signature.data + path.len;
    tc_hash root = tc_batch_signature_climb(leaf, fixed[0], path);
    tc_bytes signature = tc_bytes_at(fixed + 2, TC_SIGNATURE_BYTES);
    if (cache != NULL && cache->filled && TC_SAME(cache->signer, *signer) &&
        TC_SAME(cache->root, root) && tc_bytes_equal(TC_BYTES_OF(cache->signature), signature)) {
        return true;
    }
    tc_hash hash = TC_HASH(TC_LABEL_MANIFEST, TC_BYTES_OF(root));
    bool valid = tc_signature_covers(signer, &hash, signature);
    if (valid && cache != NULL) {
        *cache = (tc_batch_signature_cache){.filled = true, .signer = *signer, .root = root};
        memcpy(cache->signature, signature.data, signature.len);
    }
    return valid;
}
