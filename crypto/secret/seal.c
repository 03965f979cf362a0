#include "crypto/secret/seal.h"

#include "base/cursor.h"
#include "crypto/secret/cipher_context.h"

#include <limits.h>

static bool run_gcm(bool encrypt, const tc_block *key, uint64_t number, tc_bytes context,
                    tc_bytes in, uint8_t *out, uint8_t tag[TC_SEAL_OVERHEAD])
{
    EVP_CIPHER_CTX *gcm = tc_cipher_context(TC_CIPHER_GCM);
    tc_block nonce = tc_block_of(number, 0);
    int len;
    bool ok =
        in.len <= INT_MAX && context.len <= INT_MAX &&
        EVP_CipherInit_ex(gcm, NULL, NULL, key->bytes, nonce.bytes, encrypt) &&
        (context.len == 0 || EVP_CipherUpdate(gcm, NULL, &len, context.data, (int)context.len)) &&
        (in.len == 0 || EVP_CipherUpdate(gcm, out, &len, in.data, (int)in.len)) &&
        (encrypt || EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_SET_TAG, TC_SEAL_OVERHEAD, tag)) &&
        EVP_CipherFinal_ex(gcm, out, &len) > 0 &&
        (!encrypt || EVP_CIPHER_CTX_ctrl(gcm, EVP_CTRL_AEAD_GET_TAG, TC_SEAL_OVERHEAD, tag));
    tc_cipher_context_forget_key(gcm);
    return ok;
}

tc_status tc_seal(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes plain,
                  tc_buf *out)
{
    uint8_t *to = tc_buf_extend(out, plain.len + TC_SEAL_OVERHEAD);
    TC_TRY(tc_buf_status(out));
    TC_ASSERT(run_gcm(true, key, number, context, plain, to, to + plain.len));
    return TC_OK;
}

tc_status tc_unseal(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes sealed,
                    tc_buf *out)
{
    tc_cursor in = tc_cursor_over(sealed);
    tc_bytes body = tc_cursor_take(&in, sealed.len - TC_SEAL_OVERHEAD);
    uint8_t tag[TC_SEAL_OVERHEAD];
    TC_CURSOR_INTO(&in, tag);
    uint8_t *to = tc_buf_extend(out, body.len);
    TC_TRY(tc_buf_status(out));
    if (in.failed || !run_gcm(false, key, number, context, body, to, tag)) {
        tc_wipe(to, body.len);
        out->len -= body.len;
        return TC_FAIL(TC_ERR_VERIFY, "sealed data does not open with its key");
    }
    return TC_OK;
}

tc_status tc_seal_salted(const tc_block *key, tc_bytes context, tc_bytes plain, tc_buf *out)
{
    tc_block salt, once;
    tc_random(&salt, sizeof salt);
    tc_aes_encrypt(key, &salt, 1, &once);
    tc_buf_put(out, TC_BYTES_OF(salt));
    tc_status status = tc_seal(&once, 0, context, plain, out);
    TC_WIPE(once);
    return status;
}

tc_status tc_unseal_salted(const tc_block *key, tc_bytes context, tc_bytes sealed, tc_buf *out)
{
    tc_cursor in = tc_cursor_over(sealed);
    tc_block salt, once;
    TC_CURSOR_INTO(&in, salt);
    tc_aes_encrypt(key, &salt, 1, &once);
    tc_status status = tc_unseal(&once, 0, context, in.rest, out);
    TC_WIPE(once);
    return status;
}
