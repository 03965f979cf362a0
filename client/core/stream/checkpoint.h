/* checkpoint: a signed statement of what a home has seen of one stream, for another home to check.
 *
 *   "tcc1" | base64url(content | signature)
 *   content = signer, stream id, varint version, manifest hash, history root, u8 format,
 *             varint definition number, definition hash, varint lineage bytes, their first 16,
 *             their hash, varint leaves, session,
 *             varint written version, varint relayed entries, and unless that is zero
 *             svarint their end, their hash
 *
 * That is the signer's anchor (anchor.h) without the names. */
#ifndef TC_CLIENT_CORE_STREAM_CHECKPOINT_H
#define TC_CLIENT_CORE_STREAM_CHECKPOINT_H

#include "base/limits.h"
#include "client/core/stream/anchor.h"
#include "timecrypt/streams.h"

typedef struct {
    tc_public_key signer;
    tc_stream_id stream;
    tc_anchor anchor;
} tc_checkpoint;

TC_MUST_CHECK tc_status tc_checkpoint_sign(const tc_keys *signer, const tc_stream_id *stream,
                                           const tc_anchor *anchor, char text[TC_CHECKPOINT_BYTES]);

/* TC_ERR_INVALID unless it is whole, and signed by the signer that it names. */
TC_MUST_CHECK tc_status tc_checkpoint_parse(const char *text, tc_checkpoint *checkpoint);

#endif
