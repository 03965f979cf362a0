/* envelope: the parts of a manifest and of a definition that servers read. Only clients read
 * their bodies.
 *
 *   manifest    u8 format, stream id, u64 version, definition hash, history root, signer,
 *               in format 2 varint leaves of that history and a session id, body, batch signature
 * (batch_signature.h) definition  u8 format, owner, name tag, u64 number, u8 deleted, blob members,
 * body, signature member      public key, u8 may commit, blob of (varint series, svarint first,
 * svarint end)...
 *
 * A definition's number is the version of the commit that brought it. A manifest's hash covers all
 * but its batch signature.
 *
 * A body starts with the stream's format, so that a client can check the signature before it
 * believes that a stream is newer than it is. In format 2 a relay is a writer whose blob of spans
 * is the one byte 1, and its manifests have the body of relay_log.h. */
#ifndef TC_CRYPTO_PUBLIC_ENVELOPE_H
#define TC_CRYPTO_PUBLIC_ENVELOPE_H

#include "base/cursor.h"
#include "crypto/public/batch_signature.h"
#include "crypto/public/history.h"

#define TC_ENVELOPE_FORMAT 1
#define TC_SESSION_ENVELOPE_FORMAT 2 /* of a manifest that names its session (history.h) */
#define TC_STREAM_FORMAT 2           /* the newest */

typedef struct {
    uint8_t bytes[16];
} tc_session_id;

typedef struct {
    tc_stream_id stream;
    uint64_t version;
    tc_hash definition, history;
    tc_public_key signer;
    tc_bytes body;
    tc_session_id session; /* zero for none */
    uint64_t leaves;       /* without a session, one less than the version */
} tc_manifest_envelope;

typedef struct {
    tc_public_key owner;
    tc_stream_id name_tag; /* a PRF of the name under the owner's key */
    uint64_t number;
    bool deleted;
    tc_bytes members, body;
} tc_definition_envelope;

/* Someone other than the owner who may use a stream. */
typedef struct {
    tc_public_key key;
    bool writer;    /* it may commit */
    bool relay;     /* but only to add frames; never set in format 1 */
    tc_bytes spans; /* the windows that a reader may fetch */
} tc_member;

tc_stream_id tc_envelope_stream_id(const tc_public_key *owner, const tc_stream_id *name_tag);
tc_hash tc_envelope_manifest_hash(tc_bytes manifest);
tc_hash tc_envelope_unsigned_manifest_hash(tc_bytes content);
tc_hash tc_envelope_definition_hash(tc_bytes definition);
tc_hash tc_envelope_page_hash(tc_bytes page);

/* `hash` is the manifest's, marked if it is a relay's. */
tc_history_place tc_envelope_place(const tc_manifest_envelope *manifest, const tc_hash *hash);

/* These write all but the signature. */
void tc_envelope_write_manifest(const tc_manifest_envelope *manifest, tc_buf *out);
void tc_envelope_write_definition(const tc_definition_envelope *definition, tc_buf *out);
void tc_envelope_write_member(const tc_member *member, tc_buf *out);
void tc_envelope_write_span(uint32_t series, tc_range windows, tc_buf *out);

/* These check the form and not the signature: TC_ERR_INVALID, or TC_ERR_FORMAT. */
TC_MUST_CHECK tc_status tc_envelope_read_manifest(tc_bytes bytes, tc_manifest_envelope *manifest);
TC_MUST_CHECK tc_status tc_envelope_read_definition(tc_bytes bytes,
                                                    tc_definition_envelope *definition);

/* The stream's format. A deleted stream of format 1 has no body. */
static inline unsigned tc_envelope_format(const tc_definition_envelope *definition)
{
    return definition->body.len > 0 ? definition->body.data[0] : 1;
}

/* Steps through a definition's members; false after the last. */
bool tc_envelope_next_member(tc_cursor *members, tc_member *member);

/* Finds what someone may do. The owner counts as a writer. */
bool tc_envelope_find_member(const tc_definition_envelope *definition, const tc_public_key *key,
                             tc_member *member);

bool tc_member_may_read(const tc_member *member, uint32_t series, tc_range windows);

#endif
