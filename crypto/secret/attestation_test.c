#include "crypto/secret/attestation.h"

#include "tests/support/check.h"

Test(attestation, folding_in_place_gives_the_root_that_each_path_leads_to)
{
    for (size_t count = 1; count <= TC_ATTESTATION_WINDOWS; count++) {
        tc_hash leaves[TC_ATTESTATION_WINDOWS];
        for (size_t i = 0; i < count; i++) {
            leaves[i] = TC_HASH("leaf", TC_BYTES_OF(i));
        }
        tc_batch_signature_tree tree;
        tc_buf path = {0};
        tc_batch_signature_grow(leaves, count, &tree);
        tc_batch_signature_write_path(&tree, count - 1, &path);
        tc_hash root = tc_batch_signature_climb(&leaves[count - 1], count - 1, tc_buf_view(&path));
        tc_hash expected = TC_HASH("timecrypt v1 attestation", TC_BYTES_OF(root));
        tc_hash message = tc_attestation_message(leaves, count);
        cr_assert(TC_SAME(message, expected), "%zu leaves", count);
        tc_buf_free(&path);
    }
}

Test(attestation, a_leaf_is_the_hash_of_the_documented_bytes)
{
    tc_hash chunks[3] = {{{5}}, {{6}}, {{7}}};
    tc_hash leaf = tc_attestation_leaf(&(tc_stream_id){{1}}, -2, 3, 17, &(tc_block){{4}}, chunks);
    uint8_t bytes[120] = {1, [24] = 3, [32] = 17, [40] = 4, [56] = 5, [88] = 6};
    tc_store_u64(bytes + 16, UINT64_MAX - 1);
    tc_hash expected = TC_HASH("timecrypt v1 attested window", TC_BYTES_OF(bytes));
    cr_assert(TC_SAME(leaf, expected));
}
