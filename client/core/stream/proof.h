/* proof: shows who signed one window's chunks (crypto/secret/attestation.h). Checking one takes no
 * keys.
 *
 *   proof      u8 format, u8 index, u8 levels, a hash for each level from the lowest up, signature
 *   signature  u8 scheme, the signer's public key, and then
 *                for Ed25519: 64 bytes over the message
 *                for LMS:     blob HSS public key, certificate, the message's HSS signature
 *
 * Format 2 is for streams of format 2. Its leaves are hash("timecrypt v1 attested names", leaf |
 * the digest of the run's column names), so that no writer can rename what another signed. Devices
 * sign in format 1, and the owner pins the names of their columns.
 *
 * A new scheme needs a new format, or an older release would take its proofs for forgeries.
 *
 * The certificate is the signer's Ed25519 signature over
 * hash("timecrypt v1 attestation key", stream id | HSS public key).
 *
 * A proof is stored as the chunk of a record with no digest, in a group that no column can reach,
 * so servers treat it as they do the window's other chunks. */
#ifndef TC_CLIENT_CORE_STREAM_PROOF_H
#define TC_CLIENT_CORE_STREAM_PROOF_H

#include "client/core/stream/state.h"
#include "crypto/secret/attestation.h"

#define TC_PROOF_FORMAT 2 /* the newest */

typedef struct {
    tc_public_key key;
    tc_attestation scheme;
} tc_signatory;

static inline tc_hash tc_proof_leaf(const tc_definition *definition, const tc_run *run,
                                    int64_t window, const tc_hash *chunks)
{
    return tc_attestation_leaf(&definition->stream, window, run->generation, run->columns,
                               &run->salt, chunks);
}

/* The leaf for a proof of format 2, from that for format 1. */
tc_hash tc_proof_bind_names(const tc_state *state, const tc_run *run, const tc_hash *leaf);

/* Appends all of a signature that does not depend on the message, so that only the scheme's own
 * bytes have to follow. It is for LMS if there is an HSS public key, and else for Ed25519. */
TC_MUST_CHECK tc_status tc_proof_begin_signature(const tc_keys *signer, const tc_stream_id *stream,
                                                 tc_bytes hss_key, tc_buf *out);

/* TC_ERR_VERIFY unless the owner, or someone whose write grant had this key generation, signed the
 * message for this stream. */
TC_MUST_CHECK tc_status tc_proof_check_signature(const tc_definition *definition,
                                                 uint32_t generation, const tc_hash *message,
                                                 tc_bytes signature, tc_signatory *signatory);

void tc_proof_write(unsigned format, const tc_batch_signature_tree *tree, size_t index,
                    tc_bytes signature, tc_buf *out);

/* Checks the proofs of one definition, and a signature that neighbours share only once. Zeroed, it
 * is ready. */
typedef struct {
    tc_signatory signatory; /* of the last proof that passed */
    tc_hash message;
    uint32_t generation;
    tc_buf signature;
} tc_proof_checker;

/* `leaf` is that for format 1. TC_ERR_VERIFY, or TC_ERR_FORMAT. */
TC_MUST_CHECK tc_status tc_proof_check(tc_proof_checker *checker, const tc_state *state,
                                       const tc_run *run, const tc_hash *leaf, tc_bytes proof);

/* After that: TC_ERR_VERIFY if the signer's grant starts later than this window, or is that of a
 * device with another generation. */
TC_MUST_CHECK tc_status tc_proof_check_reach(const tc_proof_checker *checker, const tc_state *state,
                                             int64_t window);
void tc_proof_checker_free(tc_proof_checker *checker);

#endif
