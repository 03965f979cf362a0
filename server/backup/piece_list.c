#include "server/backup/piece_list.h"

#include "base/format.h"
#include "crypto/public/hash.h"

enum {
    FORMAT = 2
};

static tc_hash checksum_of(tc_bytes body)
{
    return TC_HASH("timecrypt backup manifest", body);
}

tc_status tc_piece_list_write(const tc_piece_list *piece_list, tc_buf *out)
{
    tc_buf_u8(out, FORMAT);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_buf_varint(out, piece_list->shards[shard].count);
        TC_EACH (piece, &piece_list->shards[shard]) {
            tc_piece_write(piece, out);
        }
    }
    tc_hash checksum = checksum_of(tc_buf_view(out));
    tc_buf_put(out, TC_BYTES_OF(checksum));
    return out->len <= TC_PIECE_LIST_MAX_BYTES
               ? tc_buf_status(out)
               : TC_FAIL(TC_ERR_LIMIT, "the data has too many pieces for one backup");
}

tc_status tc_piece_list_read(tc_bytes bytes, tc_piece_list *piece_list)
{
    tc_hash checksum;
    tc_cursor file = tc_cursor_over(bytes);
    tc_cursor in =
        tc_cursor_over(tc_cursor_take(&file, bytes.len - TC_MIN(bytes.len, sizeof checksum)));
    TC_CURSOR_INTO(&file, checksum);
    tc_hash expected = checksum_of(in.rest);
    tc_cursor_require(&in, tc_cursor_done(&file) && TC_SAME(checksum, expected));
    TC_TRY(tc_format_read(&in, "its piece list", FORMAT));
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        size_t count = tc_cursor_varint(&in, in.rest.len / sizeof checksum);
        for (size_t i = 0; i < count; i++) {
            TC_TRY(TC_PUSH(&piece_list->shards[shard], tc_piece_read(&in)));
        }
    }
    return tc_cursor_done(&in) ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "its piece list is damaged");
}

uint64_t tc_piece_list_bytes(const tc_piece_list *piece_list, tc_shard_set shards)
{
    uint64_t bytes = 0;
    TC_EACH_SHARD (shard, shards) {
        TC_EACH (piece, &piece_list->shards[shard]) {
            bytes += piece->bytes;
        }
    }
    return bytes;
}

void tc_piece_list_free(tc_piece_list *piece_list)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_VEC_FREE(&piece_list->shards[shard]);
    }
}
