#include "storage/stream_keys.h"

#include "crypto/public/envelope.h"

tc_status tc_stream_keys_delete(tc_db_view *view, const tc_stream_id *stream, tc_batch *batch)
{
    static const tc_key_kind kinds[] = {
        TC_KIND_PIECE, TC_KIND_DEFINITION, TC_KIND_EARLIER, TC_KIND_HISTORY, TC_KIND_PAGE_VERSION,
        TC_KIND_PAGE,  TC_KIND_TAIL,       TC_KIND_NODE,    TC_KIND_RECORD,  TC_KIND_CHUNK};
    for (size_t i = 0; i < TC_COUNT(kinds); i++) {
        tc_key prefix = tc_key_stream(kinds[i], stream);
        TC_TRY(tc_db_delete_range(batch, view, prefix, tc_key_after(prefix)));
    }
    tc_batch_delete(batch, tc_key_stream(TC_KIND_HEAD, stream));
    return tc_buf_status(batch);
}

tc_status tc_stream_keys_list_users(tc_bytes definition, bool puts, tc_batch *batch)
{
    tc_definition_envelope envelope;
    if (tc_envelope_read_definition(definition, &envelope) != TC_OK) {
        return TC_DAMAGED("definition");
    }
    tc_stream_id stream = tc_envelope_stream_id(&envelope.owner, &envelope.name_tag);
    uint8_t format = (uint8_t)tc_envelope_format(&envelope);
    tc_cursor members = tc_cursor_over(envelope.members);
    tc_member user = {.key = envelope.owner};
    do {
        tc_key key = tc_key_stream_user(&stream, &user.key);
        if (puts) {
            tc_batch_put(batch, key, tc_bytes_at(&format, format > 1), (tc_bytes){0});
        } else {
            tc_batch_delete(batch, key);
        }
    } while (tc_envelope_next_member(&members, &user));
    return tc_buf_status(batch);
}
