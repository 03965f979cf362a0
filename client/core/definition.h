/* definition: what only a stream's owner can change, signed by the owner. After the envelope
 * (crypto/envelope.h) its body is empty for a deleted stream, and otherwise:
 *
 *   blob of a 16-byte nonce for each key generation
 *   blob, sealed under the last generation's label key, of
 *       blob name, zone, varint series count, series... */
#ifndef TC_CLIENT_CORE_DEFINITION_H
#define TC_CLIENT_CORE_DEFINITION_H

#include "client/core/keyring.h"
#include "client/core/series.h"
#include "crypto/envelope.h"

#include <stdatomic.h>

/* What the owner decides. It borrows everything. */
typedef struct {
    tc_bytes nonces;
    tc_bytes name;
    const tc_zone *zone;
    tc_series series[TC_MAX_SERIES];
    size_t series_count;
} tc_charter;

/* Immutable, and shared between the versions of a stream that have it. */
typedef struct {
    atomic_size_t references;
    tc_stream_id stream;
    tc_hash hash;
    tc_definition_envelope envelope;
    tc_keyring keyring; /* of whoever opened it */

    tc_bytes nonces;
    char *name;
    tc_zone *zone;
    tc_series *series;
    size_t series_count;

    tc_buf signed_bytes, labels;
} tc_definition;

static inline uint32_t tc_definition_generation(const tc_definition *definition)
{
    return (uint32_t)(definition->nonces.len / sizeof(tc_block)) - 1;
}

/* A new stream's: this window, counted from the midnight before `now_ns`, and the default views.
 * The caller sets the nonces. */
void tc_charter_init(const char *name, tc_period window, const tc_zone *zone, int64_t now_ns,
                     tc_charter *charter);

/* Signs a definition for the commit of this version. A NULL charter deletes the stream. */
TC_MUST_CHECK tc_status tc_definition_make(const tc_keys *owner, const char *name, uint64_t version,
                                           const tc_charter *charter, tc_definition **definition);

/* Verifies that the stream's owner signed it, and opens it with the caller's keys. */
TC_MUST_CHECK tc_status tc_definition_open(const tc_keys *caller, const tc_stream_id *stream,
                                           tc_bytes bytes, tc_definition **definition);
void tc_definition_release(tc_definition *definition);

#endif
