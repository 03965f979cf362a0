#include "client/core/stream/frame.h"

#include "base/cursor.h"
#include "base/format.h"

enum {
    SIGNED_WINDOW_BYTES = 8 + sizeof(tc_hash)
};

tc_frame_window tc_frame_signed_window(const tc_frame *frame, size_t index)
{
    const uint8_t *at = frame->windows.data + index * SIGNED_WINDOW_BYTES;
    tc_frame_window signed_window = {.window = (int64_t)tc_load_u64(at)};
    memcpy(signed_window.chunk_hash.bytes, at + 8, sizeof(tc_hash));
    return signed_window;
}

static void read_window(tc_cursor *in, tc_frame *frame)
{
    tc_record *record = &frame->record;
    record->window = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
    record->digest = tc_cursor_take(in, (size_t)frame->run.columns * TC_FRAME_COLUMN_DIGEST_BYTES);
    record->summary = tc_cursor_take(in, tc_frame_summary_bytes(frame->run.columns));
    record->chunk = tc_cursor_take(in, in->rest.len - (size_t)2 * TC_MAC_BYTES);
    record->mac = tc_cursor_take(in, TC_MAC_BYTES);
    frame->link_mac = tc_cursor_take(in, TC_MAC_BYTES);
    frame->run.windows = (tc_range){record->window, record->window + 1};
    tc_cursor_require(in, record->chunk.len > 0);
}

static void read_signature(tc_cursor *in, tc_frame *frame)
{
    frame->window_count = tc_cursor_varint(in, TC_FRAME_MAX_BATCH);
    frame->windows = tc_cursor_take(in, frame->window_count * SIGNED_WINDOW_BYTES);
    frame->signature = tc_cursor_take(in, in->rest.len);
    tc_cursor_require(in, frame->window_count > 0 && frame->signature.len > 0);
    int64_t least = -TC_MAX_WINDOW;
    for (size_t i = 0; i < frame->window_count && !in->failed; i++) {
        int64_t window = tc_frame_signed_window(frame, i).window;
        least =
            tc_cursor_require(in, window >= least && window < TC_MAX_WINDOW) ? window + 1 : least;
    }
}

tc_status tc_frame_read(tc_bytes bytes, tc_frame *frame)
{
    tc_cursor in = tc_cursor_over(bytes);
    *frame = (tc_frame){0};
    TC_TRY(tc_format_read(&in, "a frame", TC_FRAME_FORMAT));
    frame->kind = (tc_frame_kind)tc_cursor_varint(&in, TC_FRAME_SIGNATURE);
    TC_CURSOR_INTO(&in, frame->stream);
    frame->run.generation = (uint32_t)tc_cursor_varint(&in, UINT32_MAX);
    frame->run.columns = (uint32_t)tc_cursor_varint(&in, TC_GROUP_COLUMNS);
    TC_CURSOR_INTO(&in, frame->run.salt);
    tc_cursor_require(&in, frame->kind != 0 && frame->run.columns > 0 &&
                               bytes.len <= TC_FRAME_MAX_BYTES);
    frame->kind == TC_FRAME_WINDOW ? read_window(&in, frame) : read_signature(&in, frame);
    frame->content = tc_bytes_at(bytes.data, bytes.len - frame->link_mac.len);
    return tc_cursor_done(&in) ? TC_OK : TC_FAIL(TC_ERR_INVALID, "it is not a whole frame");
}
