/* body: the bytes of one request, decompressed within a limit that all requests share. */
#ifndef TC_CLIENT_GATEWAY_CORE_BODY_H
#define TC_CLIENT_GATEWAY_CORE_BODY_H

#include "base/bytes.h"

#include <stdatomic.h>

/* Of one body, before and after it is decompressed; and of all bodies at once. */
#define TC_BODY_MAX_BYTES ((size_t)32 << 20)
#define TC_BODY_MAX_HELD_BYTES ((size_t)128 << 20)

/* Zeroed apart from `held_bytes`, it is empty. */
typedef struct {
    atomic_size_t *held_bytes;
    tc_buf bytes;
} tc_body;

/* These fail with TC_ERR_LIMIT for a body that is too large, and with TC_ERR_UNAVAILABLE while
 * others take the room. */
TC_MUST_CHECK tc_status tc_body_check_length(uint64_t len);
TC_MUST_CHECK tc_status tc_body_add(tc_body *body, tc_bytes bytes);
TC_MUST_CHECK tc_status tc_body_gunzip(tc_body *body);
TC_MUST_CHECK tc_status tc_body_unsnappy(tc_body *body);

void tc_body_free(tc_body *body);

#endif
