#include "storage/batch.h"

static void begin_op(tc_batch *batch, tc_op_kind kind, tc_family family, tc_bytes key)
{
    tc_buf_u8(batch, (uint8_t)kind);
    tc_buf_u8(batch, (uint8_t)family);
    tc_buf_blob(batch, key);
}

void tc_batch_put(tc_batch *batch, tc_key key, tc_bytes first, tc_bytes second)
{
    begin_op(batch, TC_OP_PUT, key.family, tc_key_view(&key));
    tc_buf_varint(batch, first.len + second.len);
    tc_buf_put(batch, first);
    tc_buf_put(batch, second);
}

void tc_batch_delete(tc_batch *batch, tc_key key)
{
    tc_batch_add(batch, &(tc_op){TC_OP_DELETE, key.family, .key = tc_key_view(&key)});
}

void tc_batch_add(tc_batch *batch, const tc_op *op)
{
    begin_op(batch, op->kind, op->family, op->key);
    tc_buf_blob(batch, op->value);
}

bool tc_batch_next(tc_cursor *batch, tc_op *op)
{
    if (batch->rest.len == 0) {
        return false;
    }
    op->encoded = batch->rest;
    op->kind = (tc_op_kind)tc_cursor_varint(batch, TC_OP_RECLAIM);
    op->family = (tc_family)tc_cursor_varint(batch, TC_FAMILY_COUNT - 1);
    op->key = tc_cursor_blob(batch);
    op->value = tc_cursor_blob(batch);
    op->encoded.len -= batch->rest.len;
    return tc_cursor_require(
        batch, op->key.len >= 2 && op->key.len <= TC_KEY_BYTES &&
                   (op->kind != TC_OP_RECLAIM || op->value.len == sizeof(tc_stream_id)));
}
