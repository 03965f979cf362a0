/* keyring: the keys that one identity holds for one stream, by generation. */
#ifndef TC_CLIENT_CORE_KEYRING_H
#define TC_CLIENT_CORE_KEYRING_H

#include "crypto/keys.h"
#include "crypto/treekd.h"

typedef struct {
    tc_secret secret;
    tc_block label_key;
} tc_generation_keys;

typedef struct {
    tc_generation_keys *generations;
    size_t generation_count;
} tc_keyring;

/* The keys of one series in one generation. It must not move, and is wiped after use. */
typedef struct {
    tc_tree tree;
    tc_tree_node root;
    tc_block mac_key;
} tc_series_keys;

/* Derives an owner's keys from the generations' 16-byte nonces. */
TC_MUST_CHECK tc_status tc_keyring_derive(const tc_keys *owner, const tc_stream_id *stream,
                                          tc_bytes nonces, tc_keyring *keyring);
void tc_keyring_free(tc_keyring *keyring);

/* TC_ERR_VERIFY if there is no such generation. */
TC_MUST_CHECK tc_status tc_keyring_generation(const tc_keyring *keyring, uint64_t generation,
                                              const tc_generation_keys **keys);
TC_MUST_CHECK tc_status tc_keyring_series(const tc_keyring *keyring, uint32_t generation,
                                          uint32_t series, tc_series_keys *keys);

/* TC_ERR_DENIED if the keys do not reach. */
TC_MUST_CHECK tc_status tc_series_key(tc_series_keys *keys, int64_t window, tc_key_purpose purpose,
                                      tc_block *key);

#endif
