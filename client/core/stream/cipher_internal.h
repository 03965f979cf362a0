/* cipher_internal: what cipher.c, for records, shares with cipher_points.c. */
#ifndef TC_CLIENT_CORE_STREAM_CIPHER_INTERNAL_H
#define TC_CLIENT_CORE_STREAM_CIPHER_INTERNAL_H

#include "client/core/stream/cipher.h"

/* The cipher's buffer for plaintext, which is wiped when it is freed. */
tc_buf *tc_cipher_emptied_plain(tc_cipher *cipher);

TC_MUST_CHECK tc_status tc_cipher_window_key(tc_cipher *cipher, uint32_t series,
                                             uint32_t generation, int64_t window,
                                             tc_key_purpose purpose, tc_block *key);

/* TC_ERR_VERIFY, saying what is not as it was written. */
tc_status tc_cipher_altered(const char *what, tc_track track, int64_t window);

#endif
