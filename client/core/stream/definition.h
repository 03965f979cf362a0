/* definition: what only a stream's owner can change, signed by the owner. After the envelope
 * (crypto/public/envelope.h) its body is:
 *
 *   u8 the stream's format
 *   blob of a 16-byte nonce for each key generation
 *   in format 2, blob of its lineage (lineage.h)
 *   blob of the stream config, sealed under the last generation's label key
 *   for each member, a blob of a box with the stream's id and its keys (keyring.h)
 *
 * That of a deleted stream is empty in format 1. In format 2 it has no nonces, and ends after the
 * lineage.
 *
 * The box of a private entry has the stream's id, a blob of that member's grants, and its keys. One
 * more entry is for the owner: its box has the stream's id and all private grants. */
#ifndef TC_CLIENT_CORE_STREAM_DEFINITION_H
#define TC_CLIENT_CORE_STREAM_DEFINITION_H

#include "client/core/stream/issue.h"
#include "client/core/stream/lineage.h"
#include "crypto/public/envelope.h"

#include <stdatomic.h>

/* Immutable, and shared between the versions of a stream that have it. */
typedef struct {
    atomic_size_t references;
    tc_stream_id stream;
    tc_hash hash;
    tc_definition_envelope envelope;
    tc_stream_config config; /* of a deleted stream, just the format */
    tc_bytes lineage;
    tc_lineage_digest lineage_digest;
    char *name;
    tc_zone *zone;

    /* Of whoever opened it. */

    tc_access access;
    uint32_t key_number; /* of the key with which it signs manifests */
    tc_keyring keyring;
    tc_spans spans;                    /* a reader's or a timed writer's */
    const tc_grant_terms *timed_grant; /* a timed writer's own */
    bool had_timed_writers;            /* whoever opened it: revoked ones count */

    tc_buf signed_bytes; /* with the private entries that came with it */
    tc_buf config_bytes;

    /* Key paths that a cipher has walked and left for the next, one for each series. */
    _Atomic(tc_key_path *) spare_paths[TC_MAX_SERIES];
} tc_definition;

#define TC_DEFINITION_SEAL_CONTEXT "timecrypt v1 definition"

static inline uint32_t tc_definition_generation(const tc_definition *definition)
{
    return (uint32_t)definition->keyring.generation_count - 1;
}

/* The first stretch of a series that the holder may read and that ends after `window`. It is empty
 * and at TC_MAX_WINDOW if there is none. */
tc_range tc_definition_readable(const tc_definition *definition, uint32_t series, int64_t window);

/* Signs the definition that follows `previous`, which may be NULL, for the commit of this version.
 * A NULL stream config deletes the stream. The format is the stream config's, or that of `previous`
 * if it is newer. */
TC_MUST_CHECK tc_status tc_definition_make(const tc_keys *owner, const char *name, uint64_t version,
                                           const tc_definition *previous,
                                           const tc_stream_config *config, const tc_key_use *use,
                                           tc_definition **definition);

/* Verifies that the stream's owner signed it, and opens it with the caller's keys.
 * TC_ERR_NOT_FOUND if it grants the caller nothing. */
TC_MUST_CHECK tc_status tc_definition_open(const tc_keys *caller, const tc_stream_id *stream,
                                           tc_bytes bytes, tc_definition **definition);

/* The same for bytes that this process has just signed. */
TC_MUST_CHECK tc_status tc_definition_open_own(const tc_keys *owner, tc_bytes bytes,
                                               tc_definition **definition);
void tc_definition_release(tc_definition *definition);

/* The number of the owner's key from which a generation's secret comes. */
static inline uint32_t tc_definition_key_of(const tc_definition *definition, size_t generation)
{
    tc_bytes numbers = definition->envelope.generation_keys;
    return generation < numbers.len ? numbers.data[generation] : 0;
}

/* TC_ERR_VERIFY if the owner's key log, as far as the caller knows it, rules the definition out. */
TC_MUST_CHECK tc_status tc_definition_check_key(const tc_keys *caller,
                                                const tc_definition *definition);

#endif
