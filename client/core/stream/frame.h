/* frame: what a device sends. Each frame stands alone, so any may be lost, repeated or late.
 *
 *   u8 format, u8 kind, stream id, varint generation, u8 columns, salt, and then:
 *
 *   kind 1, a window     svarint window, digest, summary, chunk, the record's MAC,
 *                        mac(link key, "timecrypt v1 frame", all before) in 16 bytes
 *   kind 2, a signature  u8 count, for each u64 window and its chunk's hash, then the signature
 *                        (client/core/stream/proof.h) over those windows' leaves
 *
 * A window's frame is the record of the first column group, as any writer would have sealed it. */
#ifndef TC_CLIENT_CORE_STREAM_FRAME_H
#define TC_CLIENT_CORE_STREAM_FRAME_H

#include "client/core/stream/record.h"

/* These numbers are stored. */
typedef enum {
    TC_FRAME_WINDOW = 1,
    TC_FRAME_SIGNATURE = 2
} tc_frame_kind;

/* The sizes are those of client/core/values/fields.h in a base series. */
enum {
    TC_FRAME_FORMAT = 1,
    TC_FRAME_ELEMENTS = 7,
    TC_FRAME_COLUMN_DIGEST_BYTES = TC_FRAME_ELEMENTS * 16,
    TC_FRAME_CHUNK_REF_BYTES = 64,
    TC_FRAME_MAX_BATCH = 64,
    TC_FRAME_MAX_BYTES = 8 << 20
};

static inline size_t tc_frame_summary_bytes(size_t columns)
{
    return TC_FRAME_CHUNK_REF_BYTES + 97 * columns + 16;
}

typedef struct {
    int64_t window;
    tc_hash chunk_hash;
} tc_frame_window;

static inline void tc_frame_put_head(tc_frame_kind kind, const tc_stream_id *stream,
                                     const tc_run *run, tc_buf *out)
{
    tc_buf_u8(out, TC_FRAME_FORMAT);
    tc_buf_u8(out, (uint8_t)kind);
    tc_buf_put(out, TC_BYTES_OF(*stream));
    tc_buf_varint(out, run->generation);
    tc_buf_u8(out, (uint8_t)run->columns);
    tc_buf_put(out, TC_BYTES_OF(run->salt));
}

static inline tc_block tc_frame_link_mac(const tc_secret *link_key, tc_bytes content)
{
    tc_block mac;
    TC_MAC(link_key, mac, "timecrypt v1 frame", content);
    return mac;
}

/* It borrows the frame's bytes. */
typedef struct {
    tc_frame_kind kind;
    tc_stream_id stream;
    tc_run run; /* of a window's frame, with that window */

    tc_record record;
    tc_bytes content, link_mac;

    size_t window_count;
    tc_bytes windows, signature;
} tc_frame;

/* Checks only the form: TC_ERR_INVALID, or TC_ERR_FORMAT. */
TC_MUST_CHECK tc_status tc_frame_read(tc_bytes bytes, tc_frame *frame);

/* One of a signature's windows. */
tc_frame_window tc_frame_signed_window(const tc_frame *frame, size_t index);

#endif
