/* proof_signer: makes the signatures of proofs (proof.h), and holds the hash-based key for that.
 * The key is drawn when it is first needed and again whenever it is used up. Threads may share it.
 */
#ifndef TC_CLIENT_CORE_WRITE_PROOF_SIGNER_H
#define TC_CLIENT_CORE_WRITE_PROOF_SIGNER_H

#include "client/core/stream/proof.h"
#include "crypto/secret/hss_signer.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    tc_hss_signer *signer;
} tc_proof_signer;

void tc_proof_signer_init(tc_proof_signer *proof_signer);
void tc_proof_signer_free(tc_proof_signer *proof_signer);

/* Appends a signature in the definition's scheme. Only LMS needs `proof_signer`. */
TC_MUST_CHECK tc_status tc_proof_signer_sign(tc_proof_signer *proof_signer, const tc_keys *keys,
                                             const tc_definition *definition,
                                             const tc_hash *message, tc_buf *out);

#endif
