#include "client/core/write/notary.h"

void tc_notary_init(tc_notary *notary)
{
    notary->signer = NULL;
    pthread_mutex_init(&notary->lock, NULL);
}

void tc_notary_free(tc_notary *notary)
{
    tc_hss_signer_free(notary->signer);
    pthread_mutex_destroy(&notary->lock);
}

static tc_status sign_with_hashes(tc_notary *notary, const tc_keys *keys,
                                  const tc_stream_id *stream, const tc_hash *message, tc_buf *out)
{
    if (notary->signer == NULL || tc_hss_signer_remaining(notary->signer) == 0) {
        tc_hss_signer_free(notary->signer);
        notary->signer = NULL;
        TC_TRY(tc_hss_signer_new(&notary->signer));
    }
    TC_TRY(tc_proof_begin_signature(keys, stream, tc_hss_signer_public_key(notary->signer), out));
    return tc_hss_signer_sign(notary->signer, TC_BYTES_OF(*message), out);
}

tc_status tc_notary_sign(tc_notary *notary, const tc_keys *keys, const tc_definition *definition,
                         const tc_hash *message, tc_buf *out)
{
    if (definition->charter.attestation != TC_ATTESTATION_LMS) {
        TC_TRY(tc_proof_begin_signature(keys, &definition->stream, (tc_bytes){0}, out));
        return tc_keys_sign_hash(keys, message, out);
    }
    TC_ASSERT(notary != NULL);
    pthread_mutex_lock(&notary->lock);
    tc_status status = sign_with_hashes(notary, keys, &definition->stream, message, out);
    pthread_mutex_unlock(&notary->lock);
    return status;
}
