#include "client/core/stream/lineage.h"

#include "crypto/public/hash.h"

tc_lineage_digest tc_lineage_digest_of(tc_bytes lineage)
{
    tc_lineage_digest digest = {.len = lineage.len};
    if (lineage.len >= sizeof digest.first) {
        memcpy(&digest.first, lineage.data, sizeof digest.first);
        digest.hash = TC_HASH("timecrypt v1 lineage", lineage);
    }
    return digest;
}

bool tc_lineage_continues(tc_bytes offered, const tc_lineage_digest *remembered, unsigned format)
{
    tc_lineage_digest prefix =
        tc_lineage_digest_of(tc_bytes_at(offered.data, TC_MIN(offered.len, remembered->len)));
    bool is_namesake = format < 2 && !TC_SAME(prefix.first, remembered->first);
    return is_namesake || (prefix.len == remembered->len && TC_SAME(prefix.hash, remembered->hash));
}

typedef struct {
    char text[15];
    uint8_t key_number;
    tc_block pin;
} rotation_mark;

static rotation_mark mark_of(const tc_key_log *log)
{
    rotation_mark mark = {"timecrypt key ", .key_number = (uint8_t)log->key_number};
    memcpy(&mark.pin, TC_HASH("timecrypt v1 pin hash", log->pin).bytes, sizeof mark.pin);
    return mark;
}

void tc_lineage_put_rotation(const tc_key_log *owner_log, tc_buf *lineage)
{
    rotation_mark mark = mark_of(owner_log);
    tc_buf_put(lineage, TC_BYTES_OF(mark));
}

bool tc_lineage_fits(tc_bytes lineage, const tc_key_log *owner_log)
{
    rotation_mark wanted = mark_of(owner_log), found;
    uint32_t newest = 0;
    for (size_t at = 0; at + sizeof found <= lineage.len; at += sizeof(tc_block)) {
        memcpy(&found, lineage.data + at, sizeof found);
        if (memcmp(found.text, wanted.text, sizeof found.text) != 0) {
            continue;
        }
        if (found.key_number <= newest || !TC_SAME(found.pin, wanted.pin)) {
            return false;
        }
        newest = found.key_number;
    }
    return newest == owner_log->key_number;
}
