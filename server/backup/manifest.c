#include "server/backup/manifest.h"

#include "base/format.h"
#include "crypto/hash.h"

enum {
    FORMAT = 1
};

static tc_hash checksum_of(tc_bytes body)
{
    return TC_HASH("timecrypt backup manifest", body);
}

tc_status tc_manifest_write(const tc_manifest *manifest, tc_buf *out)
{
    tc_buf_u8(out, FORMAT);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_buf_varint(out, manifest->shards[shard].count);
        TC_EACH (piece, &manifest->shards[shard]) {
            tc_piece_write(piece, out);
        }
    }
    tc_hash checksum = checksum_of(tc_buf_view(out));
    tc_buf_put(out, TC_BYTES_OF(checksum));
    return out->len <= TC_MANIFEST_MAX_BYTES
               ? tc_buf_status(out)
               : TC_FAIL(TC_ERR_LIMIT, "the data has too many pieces for one backup");
}

tc_status tc_manifest_read(tc_bytes bytes, tc_manifest *manifest)
{
    tc_hash checksum;
    tc_cursor file = tc_cursor_over(bytes);
    tc_cursor in =
        tc_cursor_over(tc_cursor_take(&file, bytes.len - TC_MIN(bytes.len, sizeof checksum)));
    TC_CURSOR_INTO(&file, checksum);
    tc_hash expected = checksum_of(in.rest);
    tc_cursor_require(&in, tc_cursor_done(&file) && TC_SAME(checksum, expected));
    TC_TRY(tc_format_read(&in, "its manifest", FORMAT));
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        size_t count = tc_cursor_varint(&in, in.rest.len / sizeof checksum);
        for (size_t i = 0; i < count; i++) {
            TC_TRY(TC_PUSH(&manifest->shards[shard], tc_piece_read(&in)));
        }
    }
    return tc_cursor_done(&in) ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "its manifest is damaged");
}

uint64_t tc_manifest_bytes(const tc_manifest *manifest, tc_shard_set shards)
{
    uint64_t bytes = 0;
    TC_EACH_SHARD (shard, shards) {
        TC_EACH (piece, &manifest->shards[shard]) {
            bytes += piece->bytes;
        }
    }
    return bytes;
}

void tc_manifest_free(tc_manifest *manifest)
{
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_VEC_FREE(&manifest->shards[shard]);
    }
}
