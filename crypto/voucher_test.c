#include "crypto/voucher.h"

#include "crypto/keys.h"
#include "tests/support/check.h"

Test(voucher, vouches_for_its_own_leaf_and_signer_and_no_other)
{
    static const size_t counts[] = {1, 2, 3, 5, 33, TC_VOUCHER_LEAVES};
    tc_keys signer, stranger;
    tc_hash leaves[TC_VOUCHER_LEAVES + 1];
    tc_keys_from_seed(&(tc_secret){{1}}, &signer);
    tc_keys_from_seed(&(tc_secret){{2}}, &stranger);
    for (size_t i = 0; i < TC_COUNT(leaves); i++) {
        leaves[i] = TC_HASH("leaf", TC_BYTES_OF(i));
    }
    for (const size_t *count = counts; count < counts + TC_COUNT(counts); count++) {
        tc_voucher_tree tree;
        tc_buf root = {0}, voucher = {0};
        tc_hash hash = tc_voucher_grow(leaves, *count, &tree);
        tc_buf_put(&root, TC_BYTES_OF(hash));
        OK(tc_keys_sign(&signer, TC_LABEL_MANIFEST, &root));
        for (size_t i = 0; i < *count; i++) {
            voucher.len = 0;
            tc_voucher_write(&tree, i, tc_bytes_at(root.data + sizeof hash, TC_SIGNATURE_BYTES),
                             &voucher);
            cr_assert_eq(tc_voucher_find(tc_buf_view(&voucher)).len, voucher.len);
            cr_assert(
                tc_voucher_is_valid(tc_buf_view(&voucher), &leaves[i], &signer.public_key, NULL));
            cr_assert_not(tc_voucher_is_valid(tc_buf_view(&voucher), &leaves[i + 1],
                                              &signer.public_key, NULL));
        }
        const tc_hash *last = &leaves[*count - 1];
        cr_assert_not(tc_voucher_is_valid(tc_buf_view(&voucher), last, &stranger.public_key, NULL));
        for (size_t at = 0; at < voucher.len; at++) {
            cr_assert_not(
                tc_voucher_is_valid(tc_bytes_at(voucher.data + at + 1, voucher.len - at - 1), last,
                                    &signer.public_key, NULL));
            voucher.data[at] ^= 1 << at % 8;
            cr_assert_not(
                tc_voucher_is_valid(tc_buf_view(&voucher), last, &signer.public_key, NULL));
            voucher.data[at] ^= 1 << at % 8;
        }
        tc_buf_free(&root);
        tc_buf_free(&voucher);
    }
}
