/* hash: SHA-256 and HMAC-SHA-256 from OpenSSL, over a label and then some parts:
 *
 *   hash(label, parts)     = SHA-256(label | 0x00 | parts...)
 *   mac(key, label, parts) = HMAC-SHA-256(key, label | 0x00 | parts...)
 *
 * Under one label at most one part varies in length, so the parts cannot run into each other. */
#ifndef TC_CRYPTO_PUBLIC_HASH_H
#define TC_CRYPTO_PUBLIC_HASH_H

#include "proto/api/structs.h"

#define TC_PARTS(...)                                                                              \
    (const tc_bytes[]){__VA_ARGS__}, sizeof((const tc_bytes[]){__VA_ARGS__}) / sizeof(tc_bytes)

#define TC_HASH(label, ...) tc_hash_parts(label, TC_PARTS(__VA_ARGS__))

/* Fills `out`, an object of at most 32 bytes. */
#define TC_MAC(key, out, label, ...)                                                               \
    tc_mac_parts(key, label, TC_PARTS(__VA_ARGS__), &(out), sizeof(out))

/* A number as an 8-byte part. */
#define TC_U64_PART(value) tc_bytes_at(&(uint64_t){htole64((uint64_t)(value))}, 8)

typedef struct {
    uint8_t bytes[32];
} tc_secret;

/* Without a label, for a standard that separates its hashes in its own way. */
tc_hash tc_sha256(const tc_bytes *parts, size_t count);

tc_hash tc_hash_parts(const char *label, const tc_bytes *parts, size_t count);
void tc_mac_parts(const tc_secret *key, const char *label, const tc_bytes *parts, size_t count,
                  void *out, size_t out_bytes);

#endif
