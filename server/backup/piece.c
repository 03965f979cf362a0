#include "server/backup/piece.h"

#include "crypto/public/hash.h"

#include <sodium.h>

enum {
    MAX_FRAMING_BYTES = 8 /* of one put */
};

tc_piece tc_piece_of(tc_bytes contents)
{
    return (tc_piece){TC_HASH("timecrypt backup piece", contents), contents.len};
}

void tc_piece_write(const tc_piece *piece, tc_buf *out)
{
    tc_buf_put(out, TC_BYTES_OF(piece->hash));
    tc_buf_varint(out, piece->bytes);
}

tc_piece tc_piece_read(tc_cursor *in)
{
    tc_piece piece;
    TC_CURSOR_INTO(in, piece.hash);
    piece.bytes = tc_cursor_varint(in, TC_PIECE_MAX_BYTES);
    tc_cursor_require(in, piece.bytes > 0);
    return piece;
}

bool tc_piece_suits(unsigned shard, tc_bytes contents)
{
    tc_cursor in = tc_cursor_over(contents);
    for (tc_op op; tc_batch_next(&in, &op);) {
        tc_cursor_require(&in, op.kind == TC_OP_PUT);
    }
    return tc_cursor_done(&in) && tc_shard_holds_batch(shard, contents);
}

void tc_piece_reader_open(tc_db_view *view, unsigned shard, tc_piece_reader *reader)
{
    tc_shard_scan_open(view, shard, (tc_key){0}, &reader->scan);
    reader->has_more = tc_shard_scan_next(&reader->scan);
}

static size_t size_of(const tc_op *op)
{
    return op->key.len + op->value.len + MAX_FRAMING_BYTES;
}

static bool is_border(const tc_op *op)
{
    static const uint8_t zeros[crypto_shorthash_siphash24_KEYBYTES] = {0};
    uint8_t hash[crypto_shorthash_siphash24_BYTES];
    crypto_shorthash_siphash24(hash, op->key.data, op->key.len, zeros);
    return tc_load_u64(hash) % TC_PIECE_AVERAGE_BYTES < size_of(op);
}

tc_status tc_piece_reader_next(tc_piece_reader *reader, tc_buf *out, tc_piece *piece)
{
    const tc_op *op = &reader->scan.op;
    const tc_family family = op->family;
    const size_t start = out->len;
    if (size_of(op) > TC_PIECE_MAX_BYTES) {
        return TC_DAMAGED("value");
    }
    for (bool ended = false; !ended;) {
        tc_batch_add(out, op);
        TC_TRY(tc_buf_status(out));
        ended = is_border(op);
        reader->has_more = tc_shard_scan_next(&reader->scan);
        ended = ended || !reader->has_more || op->family != family ||
                out->len - start + size_of(op) > TC_PIECE_USUAL_MAX_BYTES;
    }
    *piece = tc_piece_of(tc_bytes_at(out->data + start, out->len - start));
    return TC_OK;
}

tc_status tc_piece_reader_close(tc_piece_reader *reader, tc_status status)
{
    return tc_shard_scan_close(&reader->scan, status);
}
