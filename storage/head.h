/* head: a stream's newest state, stored as
 *
 *   u64 version, u64 version of the definition, owner, hash of the manifest, u8 deleted,
 *   varint data bytes, varint tail bytes, varint bytes of the definition and history,
 *   varint tail segments, svarint tail window, blob peaks of the history before its session,
 *   manifest
 *
 * Bytes are those of keys and values. Data is pages, pieces, records, chunks and index nodes. */
#ifndef TC_STORAGE_HEAD_H
#define TC_STORAGE_HEAD_H

#include "storage/db.h"

typedef struct {
    uint64_t version, definition_version;
    tc_public_key owner;
    tc_hash hash;
    bool deleted;
    int64_t data_bytes, tail_bytes, history_bytes;
    uint64_t tail_segments;
    int64_t tail_window;
    tc_bytes peaks, manifest;
} tc_stored_head;

/* What counts against an owner's limits, or a change in it. */
typedef struct {
    int64_t streams, bytes;
} tc_usage;

void tc_stored_head_encode(const tc_stored_head *head, tc_buf *out);
TC_MUST_CHECK tc_status tc_stored_head_decode(tc_bytes value, tc_stored_head *head);

/* What a stream uses, given the length of its encoded head. Nothing at version 0. */
tc_usage tc_stored_head_usage(const tc_stored_head *head, size_t encoded_bytes);

#endif
