#include "client/sdk/session/local_seal.h"

#include "base/format.h"
#include "crypto/secret/seal.h"

enum {
    FORMAT = 1,
    MAX_BYTES = 1 << 30
};

_Static_assert(TC_SEALED_OVERHEAD == 1 + sizeof(tc_block) + TC_SEAL_OVERHEAD, "the format");

typedef tc_status cipher(const tc_block *key, tc_bytes context, tc_bytes from, tc_buf *out);

static tc_status apply(tc_client *client, cipher *run, uint32_t key_number, const char *purpose,
                       tc_bytes from, void *to)
{
    TC_TRY(tc_client_need_identity(client));
    tc_block key;
    tc_buf out = {.secret = true};
    tc_keys_local_key(tc_keys_seed(&client->keys, key_number), &key);
    tc_status status = run(&key, tc_bytes_text(purpose), from, &out);
    if (status == TC_OK && out.len > 0) {
        memcpy(to, out.data, out.len);
    }
    TC_WIPE(key);
    tc_buf_free(&out);
    return status;
}

tc_status tc_client_seal(tc_client *client, const char *purpose, const void *plain, size_t len,
                         void *sealed)
{
    if (len > MAX_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "at most %d bytes can be sealed at once", MAX_BYTES);
    }
    *(uint8_t *)sealed = FORMAT;
    return apply(client, tc_seal_salted, client->keys.key_number, purpose, tc_bytes_at(plain, len),
                 (uint8_t *)sealed + 1);
}

tc_status tc_local_unseal(tc_client *client, const char *purpose, tc_bytes sealed, void *plain,
                          uint32_t *key_number)
{
    const uint8_t *from = sealed.data;
    size_t len = sealed.len;
    TC_TRY(tc_format_check("the sealed data", len > 0 ? from[0] : 0, FORMAT));
    if (len < TC_SEALED_OVERHEAD || len - TC_SEALED_OVERHEAD > MAX_BYTES) {
        return TC_FAIL(TC_ERR_VERIFY, "sealed bytes cannot have a length of %zu", len);
    }
    if (from[0] != FORMAT) {
        return TC_FAIL(TC_ERR_VERIFY, "the sealed data was altered");
    }
    /* What was sealed before a rotation still opens. */
    tc_status status = TC_ERR_VERIFY;
    for (uint32_t left = client->keys.key_number + 1; left > 0 && status == TC_ERR_VERIFY; left--) {
        *key_number = left - 1;
        status = apply(client, tc_unseal_salted, *key_number, purpose,
                       tc_bytes_at(from + 1, len - 1), plain);
    }
    return status;
}

tc_status tc_client_unseal(tc_client *client, const char *purpose, const void *sealed, size_t len,
                           void *plain)
{
    return tc_local_unseal(client, purpose, tc_bytes_at(sealed, len), plain, &(uint32_t){0});
}
