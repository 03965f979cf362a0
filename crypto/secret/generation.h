/* generation: what a key generation's secret yields. Only a stream's owner and writers hold one.
 *
 *   tree root, MAC key = mac(generation, "timecrypt v1 series", u64 series)         16 bytes each
 *   the writers' pair  = mac(generation, "timecrypt v1 writer series", u64 series)  16 bytes each
 *   label key          = mac(generation, "timecrypt v1 labels")                     16 bytes
 *   link key           = mac(generation, "timecrypt v1 link")                       32 bytes
 *
 * The link key only tells a relay that a frame comes from a writer. It opens nothing. */
#ifndef TC_CRYPTO_SECRET_GENERATION_H
#define TC_CRYPTO_SECRET_GENERATION_H

#include "crypto/public/hash.h"
#include "crypto/secret/aes.h"

typedef struct {
    tc_block root, mac_key;
} tc_series_secret;

void tc_keys_series(const tc_secret *generation, uint32_t series, tc_series_secret *secret);
/* The tree and the MAC key of the writers' tag (heac.h). No reader is ever given any of them. */
void tc_keys_writers_series(const tc_secret *generation, uint32_t series, tc_series_secret *secret);
void tc_keys_label_key(const tc_secret *generation, tc_block *key);
void tc_keys_link_key(const tc_secret *generation, tc_secret *key);

#endif
