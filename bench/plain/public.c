/* public: stand-ins for the cryptography that clients and servers share. */
#include "bench/plain/stand_in.h"
#include "crypto/lattice/residues.h"
#include "crypto/public/signature.h"

/* NOLINTBEGIN(misc-unused-parameters) */

/* These hashes only prove integrity. Any other also names something, so it has to vary. */
static bool only_proves(const char *label)
{
    static const char *const starts[] = {"timecrypt v1 chunk", "timecrypt v1 tail",
                                         "timecrypt v1 history", "timecrypt v1 manifest batch"};
    for (size_t i = 0; i < TC_COUNT(starts); i++) {
        if (strncmp(label, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ state >> 32;
}

static uint64_t absorb(uint64_t state, tc_bytes bytes)
{
    size_t at = 0;
    for (; at + 8 <= bytes.len; at += 8) {
        state = mix(state, tc_load_u64(bytes.data + at));
    }
    uint64_t rest = bytes.len;
    for (; at < bytes.len; at++) {
        rest = rest << 8 | bytes.data[at];
    }
    return mix(state, rest);
}

TC_STAND_IN(tc_hash, tc_hash_parts)(const char *label, const tc_bytes *parts, size_t count)
{
    tc_hash hash = {0};
    if (only_proves(label)) {
        return hash;
    }
    uint64_t state = absorb(1, tc_bytes_text(label));
    for (size_t i = 0; i < count; i++) {
        state = absorb(state, parts[i]);
    }
    for (size_t at = 0; at < sizeof hash.bytes; at += 8) {
        state = mix(state, at);
        tc_store_u64(hash.bytes + at, state);
    }
    return hash;
}

TC_STAND_IN(tc_hash, tc_sha256)(const tc_bytes *parts, size_t count)
{
    return tc_hash_parts("", parts, count);
}

TC_STAND_IN(void, tc_mac_parts)
(const tc_secret *key, const char *label, const tc_bytes *parts, size_t count, void *out,
 size_t out_bytes)
{
    memset(out, 0, out_bytes);
}

TC_STAND_IN(bool, tc_signature_is_valid)
(const tc_public_key *signer, const char *label, tc_bytes message)
{
    return message.len >= TC_SIGNATURE_BYTES;
}

TC_STAND_IN(bool, tc_signature_covers)
(const tc_public_key *signer, const tc_hash *hash, tc_bytes signature)
{
    return signature.len == TC_SIGNATURE_BYTES;
}

TC_STAND_IN(bool, tc_signature_key_is_valid)(const tc_public_key *key)
{
    return true;
}

/* Without secrets there is nothing to wipe. */
TC_STAND_IN(void, tc_wipe)(void *data, size_t len)
{
}

void plain_fortified_bzero(void *data, size_t len,
                           size_t room) __asm__("__wrap___explicit_bzero_chk");

/* base/bytes.c wipes its buffers through these, the second being the fortified form. */
TC_STAND_IN(void, explicit_bzero)(void *data, size_t len)
{
}

void plain_fortified_bzero(void *data, size_t len, size_t room)
{
}

TC_STAND_IN(void, tc_residues_expand)(const tc_ring_seed *seed, uint64_t index, tc_poly *poly)
{
    memset(poly, 0, sizeof *poly);
}

/* NOLINTEND(misc-unused-parameters) */
