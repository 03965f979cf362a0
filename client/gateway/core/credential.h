/* credential: recognises the gateway's token in what a caller offers.
 *
 * Only the token's hash is kept, so the time of a check depends on neither its bytes nor its
 * length. */
#ifndef TC_CLIENT_GATEWAY_CORE_CREDENTIAL_H
#define TC_CLIENT_GATEWAY_CORE_CREDENTIAL_H

#include "base/bytes.h"

typedef struct {
    uint8_t hash[32];
} tc_credential;

tc_credential tc_credential_of(tc_bytes token);
bool tc_credential_is(const tc_credential *token, tc_bytes offered);

/* In an Authorization header: as a Basic password, or after Token or Bearer with or without
 * "USER:". */
bool tc_credential_is_in_header(const tc_credential *token, const char *header);

#endif
