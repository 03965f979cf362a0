#include "crypto/public/batch_signature.h"

#include "crypto/secret/keys.h"
#include "tests/support/check.h"

Test(batch_signature, vouches_for_its_own_leaf_and_signer_and_no_other)
{
    static const size_t counts[] = {1, 2, 3, 5, 33, TC_BATCH_SIGNATURE_LEAVES};
    tc_keys signer, stranger;
    tc_hash leaves[TC_BATCH_SIGNATURE_LEAVES + 1];
    tc_keys_from_seed(&(tc_secret){{1}}, &signer);
    tc_keys_from_seed(&(tc_secret){{2}}, &stranger);
    for (size_t i = 0; i < TC_COUNT(leaves); i++) {
        leaves[i] = TC_HASH("leaf", TC_BYTES_OF(i));
    }
    for (const size_t *count = counts; count < counts + TC_COUNT(counts); count++) {
        tc_batch_signature_tree tree;
        tc_buf root = {0}, batch_signature = {0};
        tc_hash hash = tc_batch_signature_grow(leaves, *count, &tree);
        tc_buf_put(&root, TC_BYTES_OF(hash));
        OK(tc_keys_sign(&signer, TC_LABEL_MANIFEST, &root));
        for (size_t i = 0; i < *count; i++) {
            batch_signature.len = 0;
            tc_batch_signature_write(&tree, i,
                                     tc_bytes_at(root.data + sizeof hash, TC_SIGNATURE_BYTES),
                                     &batch_signature);
            cr_assert_eq(tc_batch_signature_find(tc_buf_view(&batch_signature)).len,
                         batch_signature.len);
            cr_assert(tc_batch_signature_is_valid(tc_buf_view(&batch_signature), &leaves[i],
                                                  &signer.public_key, NULL));
            cr_assert_not(tc_batch_signature_is_valid(tc_buf_view(&batch_signature), &leaves[i + 1],
                                                      &signer.public_key, NULL));
        }
        const tc_hash *last = &leaves[*count - 1];
        cr_assert_not(tc_batch_signature_is_valid(tc_buf_view(&batch_signature), last,
                                                  &stranger.public_key, NULL));
        for (size_t at = 0; at < batch_signature.len; at++) {
            cr_assert_not(tc_batch_signature_is_valid(
                tc_bytes_at(batch_signature.data + at + 1, batch_signature.len - at - 1), last,
                &signer.public_key, NULL));
            batch_signature.data[at] ^= 1 << at % 8;
            cr_assert_not(tc_batch_signature_is_valid(tc_buf_view(&batch_signature), last,
                                                      &signer.public_key, NULL));
            batch_signature.data[at] ^= 1 << at % 8;
        }
        tc_buf_free(&root);
        tc_buf_free(&batch_signature);
    }
}
