#include "client/core/stream/record.h"

tc_place_bytes tc_record_place(const tc_stream_id *stream, const tc_place *place)
{
    const uint64_t numbers[] = {place->track.series, place->run->generation, place->run->columns,
                                place->track.group, (uint64_t)place->window};
    tc_place_bytes bytes = {.stream = *stream, .salt = place->run->salt};
    for (size_t i = 0; i < TC_COUNT(numbers); i++) {
        tc_store_u64(bytes.numbers[i], numbers[i]);
    }
    return bytes;
}

tc_hash tc_record_chunk_hash(tc_bytes sealed)
{
    return TC_HASH("timecrypt v1 chunk", sealed);
}

void tc_record_put_chunk_ref(const tc_chunk_ref *chunk, tc_buf *out)
{
    tc_buf_put(out, TC_BYTES_OF(chunk->key));
    tc_buf_put(out, TC_BYTES_OF(chunk->hash));
    tc_buf_u64(out, (uint64_t)chunk->times.from);
    tc_buf_u64(out, (uint64_t)chunk->times.to);
}

tc_block tc_record_mac(const tc_secret *key, const tc_place_bytes *place, tc_bytes digest,
                       tc_bytes summary)
{
    tc_block mac;
    TC_MAC(key, mac, "timecrypt v1 record", TC_BYTES_OF(*place), TC_U64_PART(digest.len), digest,
           summary);
    return mac;
}
