#include "client/core/stream/move.h"

static bool has_destination(const tc_move *move)
{
    return move->stage != TC_SETTLED && move->stage != TC_DELETED;
}

void tc_move_encode(const tc_move *move, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)move->stage);
    if (has_destination(move)) {
        tc_buf_put(out, TC_BYTES_OF(move->id));
        tc_buf_put(out, TC_BYTES_OF(move->tag));
        tc_period_encode(move->window, out);
        tc_buf_varint(out, move->version);
    }
}

tc_move tc_move_decode(tc_cursor *in)
{
    tc_move move = {.stage = (tc_move_stage)tc_cursor_varint(in, TC_DELETED)};
    if (has_destination(&move)) {
        TC_CURSOR_INTO(in, move.id);
        TC_CURSOR_INTO(in, move.tag);
        move.window = tc_period_decode(in);
        move.version = tc_cursor_varint(in, INT64_MAX);
    }
    return move;
}
