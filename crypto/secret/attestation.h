/* attestation: what a writer signs to vouch for the chunks of some windows.
 *
 *   leaf     hash("timecrypt v1 attested window", stream id | u64 window | u64 generation |
 *            u64 columns | salt | a chunk's hash for each group, or zeros for no chunk)
 *   message  hash("timecrypt v1 attestation", the root of crypto/public/batch_signature.h's tree
 * over the leaves)
 *
 * A salt encrypts a window once, and the manifest names it, so no other version of the window has
 * the same leaf. This is freestanding, for microcontrollers: it needs only tc_hash_parts. */
#ifndef TC_CRYPTO_SECRET_ATTESTATION_H
#define TC_CRYPTO_SECRET_ATTESTATION_H

#include "crypto/public/batch_signature.h"
#include "crypto/secret/aes.h"

enum {
    TC_ATTESTATION_WINDOWS = TC_BATCH_SIGNATURE_LEAVES /* the most under one signature */
};

/* The generation, the columns and the salt are those of the window's run. `chunks` has a hash for
 * each group of TC_GROUP_COLUMNS columns. */
tc_hash tc_attestation_leaf(const tc_stream_id *stream, int64_t window, uint32_t generation,
                            uint32_t columns, const tc_block *salt, const tc_hash *chunks);

/* The 32 bytes to sign, in either scheme, for 1 to TC_ATTESTATION_WINDOWS leaves, which it
 * overwrites. */
tc_hash tc_attestation_message(tc_hash *leaves, size_t count);

#endif
