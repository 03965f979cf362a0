/* What firmware supplies to the device writer: cryptographic primitives from its own library,
 * randomness, a little flash, and a way out for frames. None is called from an interrupt. */
#ifndef TIMECRYPT_PORT_H
#define TIMECRYPT_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Primitives ---- */

/* Those that return nothing must give the right result, or not return: going on after a failed
 * hardware engine could send plaintext. A reset is as safe as a power cut, at any point. */

/* AES-128 on each of some blocks. `out` may be `in`, or the key. */
void tc_port_aes128(const uint8_t key[16], const uint8_t *in, size_t blocks, uint8_t *out);

/* AES-128-GCM in place, with a nonce of twelve zero bytes: each key is used once. */
void tc_port_gcm_seal(const uint8_t key[16], const uint8_t *context, size_t context_bytes,
                      uint8_t *data, size_t data_bytes, uint8_t tag[16]);

/* One hash is under way at a time. With a key, which has 32 bytes, it is HMAC-SHA-256. */
void tc_port_sha256_begin(const uint8_t *key);
void tc_port_sha256_add(const uint8_t *data, size_t len);
void tc_port_sha256_end(uint8_t hash[32]);

/* Only for a stream that is attested with Ed25519; otherwise it may just return false.
 * The key is the RFC 8032 seed and then the public key. */
bool tc_port_ed25519_sign(const uint8_t key[64], const uint8_t message[32], uint8_t signature[64]);

/* From a true random generator. False if it has no entropy, or fails its own checks. */
bool tc_port_random(uint8_t *out, size_t len);

/* ---- Flash ---- */

/* Offsets count from the start of the area that holds the provisioned image. Erasing sets one
 * sector to 0xff. Programming is in whole, aligned units, each at most once between erasures. A
 * power cut may leave the sector or the units under way with any of their bits changed, and nothing
 * else. */
enum {
    TC_PORT_SECTOR_BYTES = 4096,
    TC_PORT_UNIT_BYTES = 8
};

bool tc_port_flash_read(uint32_t offset, void *out, size_t len);
bool tc_port_flash_program(uint32_t offset, const void *data, size_t len);
bool tc_port_flash_erase(uint32_t offset);

/* ---- Frames ---- */

/* Takes a frame piece by piece, to send or to queue. Frames hold no secret. `len` may be 0.
 * The writer keeps no copy, so wait or queue while the link is busy: a dropped frame is a lost
 * window. */
void tc_port_emit(const uint8_t *piece, size_t len, bool ends_frame);

#ifdef __cplusplus
}
#endif

#endif
