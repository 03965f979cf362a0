/* glue: the functions that the shared sources expect of a host, made from the port. Only firmware
 * compiles it. */
#include "client/device/timecrypt_port.h"
#include "crypto/public/hash.h"
#include "crypto/secret/seal.h"

void tc_abort(const char *file, int line, const char *condition)
{
    (void)file, (void)line, (void)condition;
    __builtin_trap();
}

void tc_error_set(const char *format, ...)
{
    (void)format;
}

void tc_wipe(void *data, size_t len)
{
    memset(data, 0, len);
    __asm__ volatile("" : : "r"(data) : "memory");
}

void tc_aes_encrypt(const tc_block *key, const tc_block *in, size_t count, tc_block *out)
{
    tc_port_aes128(key->bytes, in->bytes, count, out->bytes);
}

/* A device seals only message 0, and only in place. */
tc_status tc_seal(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes plain,
                  tc_buf *out)
{
    uint8_t *to = tc_buf_extend(out, plain.len + TC_SEAL_OVERHEAD);
    TC_ASSERT(number == 0 && to != NULL && to == plain.data);
    tc_port_gcm_seal(key->bytes, context.data, context.len, to, plain.len, to + plain.len);
    return TC_OK;
}

static void hash_all(const tc_secret *key, const char *label, const tc_bytes *parts, size_t count,
                     tc_hash *hash)
{
    tc_port_sha256_begin(key != NULL ? key->bytes : NULL);
    if (label != NULL) {
        tc_port_sha256_add((const uint8_t *)label, strlen(label) + 1);
    }
    for (size_t i = 0; i < count; i++) {
        tc_port_sha256_add(parts[i].data, parts[i].len);
    }
    tc_port_sha256_end(hash->bytes);
}

tc_hash tc_hash_parts(const char *label, const tc_bytes *parts, size_t count)
{
    tc_hash hash;
    hash_all(NULL, label, parts, count, &hash);
    return hash;
}

tc_hash tc_sha256(const tc_bytes *parts, size_t count)
{
    return tc_hash_parts(NULL, parts, count);
}

void tc_mac_parts(const tc_secret *key, const char *label, const tc_bytes *parts, size_t count,
                  void *out, size_t out_bytes)
{
    tc_hash full;
    hash_all(key, label, parts, count, &full);
    memcpy(out, full.bytes, out_bytes);
    TC_WIPE(full);
}
