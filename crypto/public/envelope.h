/* envelope: the parts of a manifest and of a definition that servers read. Only clients read
 * their bodies.
 *
 *   manifest    u8 format, stream id, u64 version, definition hash, history root, signer,
 *               from format 2 on: varint leaves of that history, session id,
 *               in format 3: the key that signs for the signer,
 *               body, batch signature (batch_signature.h)
 *   definition  u8 format, owner, name tag, u64 number, u8 deleted, blob members, and then
 *               in format 1: body, signature
 *               in format 2: blob of the owner's key log (key_log.h), blob of generations' keys,
 *               blob of the private list's hash, blob body, signature, private entry...
 *   member      id, u8 1 if it may commit, plus 2 if it has terms,
 *               blob of (varint series, svarint first, svarint end)...,
 *               terms: varint expiry in Unix seconds or 0, varint key number, unless 0 that key
 *   private entry  member, blob box, the owner's signature over those and the definition's hash
 *
 * A definition's number is the version of the commit that brought it. A manifest's hash covers all
 * but its batch signature, and a definition's all but its private entries. A server gives a reader
 * only those that are meant for it.
 *
 * A body starts with the stream's format, so that a client can check the signature before it
 * believes that a stream is newer than it is. In format 2 a relay is a writer whose blob of spans
 * is the one byte 1, and its manifests have the body of relay_log.h. */
#ifndef TC_CRYPTO_PUBLIC_ENVELOPE_H
#define TC_CRYPTO_PUBLIC_ENVELOPE_H

#include "base/cursor.h"
#include "crypto/public/batch_signature.h"
#include "crypto/public/history.h"
#include "crypto/public/key_log.h"

#define TC_ENVELOPE_FORMAT 1
#define TC_SESSION_ENVELOPE_FORMAT 2 /* of a manifest that names its session (history.h) */
#define TC_KEYED_ENVELOPE_FORMAT 3   /* of one whose signer has rotated */
#define TC_EXTENDED_DEFINITION_FORMAT 2
#define TC_STREAM_FORMAT 2 /* the newest */
/* For what needs that format, and should not take a stream to any later one. */
#define TC_STREAM_FORMAT_2 2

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
    tc_public_key key;     /* that signs it; to write one, zero stands for the signer's id */
} tc_manifest_envelope;

typedef struct {
    tc_public_key owner;
    tc_stream_id name_tag; /* a PRF of the name under the owner's key */
    uint64_t number;
    bool deleted;
    tc_bytes members, body;

    tc_key_log owner_log;     /* its newest key signs */
    tc_bytes generation_keys; /* for each generation, u8 the owner's key number; empty for zeros */
    tc_bytes private_list;    /* the hash of the box in the owner's private entry; empty for none */
    tc_bytes signed_part, private_entries; /* of one that was read */
} tc_definition_envelope;

/* Someone other than the owner who may use a stream. One id can be several members. */
typedef struct {
    tc_public_key key;
    bool writer;         /* it may commit */
    bool relay;          /* but only to add frames; never set in format 1 */
    tc_bytes spans;      /* the windows that a reader or a timed writer may fetch */
    int64_t expiry_s;    /* 0 for none */
    uint32_t key_number; /* in its key log, of the key that its box is for and that it signs with */
    tc_public_key numbered_key; /* that key; not written for number 0 */
} tc_member;

typedef struct {
    tc_member member;
    tc_bytes box;
    tc_bytes bytes; /* all of it */
} tc_private_entry;

/* A writer who is listed with spans may change only those (client/core/stream/timed_writer.h). */
static inline bool tc_member_is_timed(const tc_member *member)
{
    return member->writer && !member->relay && member->spans.len > 0;
}

static inline bool tc_member_reads_all(const tc_member *member)
{
    return member->writer && !tc_member_is_timed(member);
}

static inline bool tc_has_expired(int64_t expiry_s, int64_t now_s)
{
    return expiry_s != 0 && expiry_s <= now_s;
}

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

bool tc_envelope_next_private(tc_cursor *entries, tc_private_entry *entry);

/* The same over members and then private entries, for a cursor of each. */
bool tc_envelope_next_user(tc_cursor *members, tc_cursor *entries, tc_member *member);

/* What the owner signs for a private entry, given all of that but the signature. */
tc_hash tc_envelope_private_message(const tc_hash *definition, tc_bytes content);

tc_hash tc_envelope_private_list_hash(tc_bytes box);

/* Whether the owner's newest key has signed a definition that was read. */
bool tc_envelope_is_signed(const tc_definition_envelope *definition);

/* Finds the member with an id, one that may commit if there is one. The owner counts as such. */
bool tc_envelope_find_member(const tc_definition_envelope *definition, const tc_public_key *key,
                             tc_member *member);

/* Steps through a member's spans; false after the last. */
bool tc_envelope_next_span(tc_cursor *spans, tc_span *span);

#endif
