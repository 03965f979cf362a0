#include "crypto/secret/attestation.h"

tc_hash tc_attestation_leaf(const tc_stream_id *stream, int64_t window, uint32_t generation,
                            uint32_t columns, const tc_block *salt, const tc_hash *chunks)
{
    uint8_t numbers[3][8];
    tc_store_u64(numbers[0], (uint64_t)window);
    tc_store_u64(numbers[1], generation);
    tc_store_u64(numbers[2], columns);
    size_t groups = ((size_t)columns + TC_GROUP_COLUMNS - 1) / TC_GROUP_COLUMNS;
    return TC_HASH("timecrypt v1 attested window", TC_BYTES_OF(*stream), TC_BYTES_OF(numbers),
                   TC_BYTES_OF(*salt), tc_bytes_at(chunks, groups * sizeof *chunks));
}

tc_hash tc_attestation_message(tc_hash *leaves, size_t count)
{
    /* The root of a subtree, as high as the present level, that has no leaves. */
    tc_hash absent = {0};
    for (; count > 1; count = (count + 1) / 2) {
        for (size_t i = 0; i < count; i += 2) {
            leaves[i / 2] =
                tc_batch_signature_parent(&leaves[i], i + 1 < count ? &leaves[i + 1] : &absent);
        }
        absent = tc_batch_signature_parent(&absent, &absent);
    }
    return TC_HASH(TC_LABEL_ATTESTATION, TC_BYTES_OF(leaves[0]));
}
