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
