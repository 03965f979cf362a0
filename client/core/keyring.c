#include "client/core/keyring.h"

#include <inttypes.h>

tc_status tc_keyring_derive(const tc_keys *owner, const tc_stream_id *stream, tc_bytes nonces,
                            tc_keyring *keyring)
{
    size_t count = nonces.len / sizeof(tc_block);
    TC_TRY(TC_NEW(keyring->generations, count));
    keyring->generation_count = count;
    for (size_t i = 0; i < count; i++) {
        tc_generation_keys *keys = &keyring->generations[i];
        tc_keys_generation(owner, stream, (const tc_block *)nonces.data + i, &keys->secret);
        tc_keys_label_key(&keys->secret, &keys->label_key);
    }
    return TC_OK;
}

void tc_keyring_free(tc_keyring *keyring)
{
    tc_wipe(keyring->generations, keyring->generation_count * sizeof *keyring->generations);
    free(keyring->generations);
    *keyring = (tc_keyring){0};
}

tc_status tc_keyring_generation(const tc_keyring *keyring, uint64_t generation,
                                const tc_generation_keys **keys)
{
    if (generation >= keyring->generation_count) {
        return TC_FAIL(TC_ERR_VERIFY, "data names key generation %" PRIu64 ", which does not exist",
                       generation);
    }
    *keys = &keyring->generations[generation];
    return TC_OK;
}

tc_status tc_keyring_series(const tc_keyring *keyring, uint32_t generation, uint32_t series,
                            tc_series_keys *keys)
{
    const tc_generation_keys *held;
    TC_TRY(tc_keyring_generation(keyring, generation, &held));
    tc_series_secret secret;
    tc_keys_series(&held->secret, series, &secret);
    keys->root = (tc_tree_node){0, TC_TREE_HEIGHT, secret.root};
    keys->mac_key = secret.mac_key;
    tc_tree_init(&keys->tree, &keys->root, 1);
    TC_WIPE(secret);
    return TC_OK;
}

tc_status tc_series_key(tc_series_keys *keys, int64_t window, tc_key_purpose purpose, tc_block *key)
{
    return tc_tree_key(&keys->tree, window, purpose, key)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "no key opens window %" PRId64, window);
}
