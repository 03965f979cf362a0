/* local_seal: a caller's own bytes, sealed for the identity alone:
 *
 *   u8 1, then the bytes salted and sealed (crypto/secret/seal.h) under the local key, bound to the
 *   purpose */
#ifndef TC_CLIENT_SDK_SESSION_LOCAL_SEAL_H
#define TC_CLIENT_SDK_SESSION_LOCAL_SEAL_H

#include "client/sdk/session/client.h"

/* As tc_client_unseal, and says which of the identity's keys they were sealed under. */
TC_MUST_CHECK tc_status tc_local_unseal(tc_client *client, const char *purpose, tc_bytes sealed,
                                        void *plain, uint32_t *key_number);

#endif
