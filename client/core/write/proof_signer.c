#include "client/core/write/proof_signer.h"

void tc_proof_signer_init(tc_proof_signer *proof_signer)
{
    proof_signer->signer = NULL;
    pthread_mutex_init(&proof_signer->lock, NULL);
}

void tc_proof_signer_free(tc_proof_signer *proof_signer)
{
    tc_hss_signer_free(proof_signer->signer);
    pthread_mutex_destroy(&proof_signer->lock);
}

static tc_status sign_with_hashes(tc_proof_signer *proof_signer, const tc_keys *keys,
                                  const tc_stream_id *stream, const tc_hash *message, tc_buf *out)
{
    if (proof_signer->signer == NULL || tc_hss_signer_remaining(proof_signer->signer) == 0) {
        tc_hss_signer_free(proof_signer->signer);
        proof_signer->signer = NULL;
        TC_TRY(tc_hss_signer_new(&proof_signer->signer));
    }
    TC_TRY(tc_proof_begin_signature(keys, stream, tc_hss_signer_public_key(proof_signer->signer),
                                    out));
    return tc_hss_signer_sign(proof_signer->signer, TC_BYTES_OF(*message), out);
}

static tc_status sign(tc_proof_signer *proof_signer, const tc_keys *keys,
                      const tc_definition *definition, const tc_hash *message, tc_buf *out)
{
    if (definition->config.attestation != TC_ATTESTATION_LMS) {
        TC_TRY(tc_proof_begin_signature(keys, &definition->stream, (tc_bytes){0}, out));
        return tc_keys_sign_hash(keys, message, out);
    }
    TC_ASSERT(proof_signer != NULL);
    pthread_mutex_lock(&proof_signer->lock);
    tc_status status = sign_with_hashes(proof_signer, keys, &definition->stream, message, out);
    pthread_mutex_unlock(&proof_signer->lock);
    return status;
}

/* A definition has all of its owner's keys, but only the present one of a writer. So a writer's
 * signature, which must hold for ever, is by its id. */
tc_status tc_proof_signer_sign(tc_proof_signer *proof_signer, const tc_keys *keys,
                               const tc_definition *definition, const tc_hash *message, tc_buf *out)
{
    tc_keys scratch;
    uint32_t number = definition->access == TC_ACCESS_OWNER ? definition->key_number : 0;
    tc_status status =
        sign(proof_signer, tc_keys_numbered(keys, number, &scratch), definition, message, out);
    tc_keys_wipe_first(&scratch);
    return status;
}
