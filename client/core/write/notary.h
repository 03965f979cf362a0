/* notary: makes the signatures of proofs (proof.h), and holds the hash-based key for that. The key
 * is drawn when it is first needed and again whenever it is used up. Threads may share a notary. */
#ifndef TC_CLIENT_CORE_WRITE_NOTARY_H
#define TC_CLIENT_CORE_WRITE_NOTARY_H

#include "client/core/stream/proof.h"
#include "crypto/hss_signer.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    tc_hss_signer *signer;
} tc_notary;

void tc_notary_init(tc_notary *notary);
void tc_notary_free(tc_notary *notary);

/* Appends a signature in the definition's scheme. Only LMS needs a notary. */
TC_MUST_CHECK tc_status tc_notary_sign(tc_notary *notary, const tc_keys *keys,
                                       const tc_definition *definition, const tc_hash *message,
                                       tc_buf *out);

#endif
