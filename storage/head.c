#include "storage/head.h"

#include "base/cursor.h"

/* Beyond any disk, and small enough to add. */
#define MAX_BYTES (UINT64_C(1) << 56)

void tc_stored_head_encode(const tc_stored_head *head, tc_buf *out)
{
    tc_buf_u64(out, head->version);
    tc_buf_u64(out, head->definition_version);
    tc_buf_put(out, TC_BYTES_OF(head->owner));
    tc_buf_put(out, TC_BYTES_OF(head->hash));
    tc_buf_u8(out, head->deleted);
    tc_buf_varint(out, (uint64_t)head->data_bytes);
    tc_buf_varint(out, (uint64_t)head->tail_bytes);
    tc_buf_varint(out, (uint64_t)head->history_bytes);
    tc_buf_varint(out, head->tail_segments);
    tc_buf_svarint(out, head->tail_window);
    tc_buf_blob(out, head->peaks);
    tc_buf_put(out, head->manifest);
}

tc_status tc_stored_head_decode(tc_bytes value, tc_stored_head *head)
{
    tc_cursor in = tc_cursor_over(value);
    head->version = tc_cursor_u64(&in);
    head->definition_version = tc_cursor_u64(&in);
    TC_CURSOR_INTO(&in, head->owner);
    TC_CURSOR_INTO(&in, head->hash);
    head->deleted = tc_cursor_varint(&in, 1) == 1;
    head->data_bytes = (int64_t)tc_cursor_varint(&in, MAX_BYTES);
    head->tail_bytes = (int64_t)tc_cursor_varint(&in, MAX_BYTES);
    head->history_bytes = (int64_t)tc_cursor_varint(&in, MAX_BYTES);
    head->tail_segments = tc_cursor_varint(&in, TC_MAX_TAIL_SEGMENTS);
    head->tail_window = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
    head->peaks = tc_cursor_blob(&in);
    head->manifest = in.rest;
    return in.failed || head->version == 0 ? TC_DAMAGED("head") : TC_OK;
}

tc_usage tc_stored_head_usage(const tc_stored_head *head, size_t encoded_bytes)
{
    if (head->version == 0) {
        return (tc_usage){0};
    }
    size_t own_bytes = tc_key_stream(TC_KIND_HEAD, &(tc_stream_id){0}).len + encoded_bytes;
    return (tc_usage){!head->deleted, head->data_bytes + head->tail_bytes + head->history_bytes +
                                          (int64_t)own_bytes};
}
