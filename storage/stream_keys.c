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

tc_status tc_stream_keys_users(tc_bytes definition, tc_stream_users *users)
{
    tc_key_log log;
    tc_definition_envelope envelope;
    if (definition.len > 0 && definition.data[0] == TC_KEY_LOG_MARK) {
        tc_status status = tc_key_log_read(definition, &log);
        TC_TRY(status == TC_ERR_INVALID ? TC_DAMAGED("key log") : status);
        users->stream = tc_key_log_place(&log.id);
        users->format = 2;
        for (size_t i = 0; i < log.member_count; i++) {
            TC_TRY(TC_PUSH(&users->keys, log.members[i].id));
        }
        return TC_PUSH(&users->keys, log.is_group ? log.administrator : log.id);
    }
    if (tc_envelope_read_definition(definition, &envelope) != TC_OK) {
        return TC_DAMAGED("definition");
    }
    users->stream = tc_envelope_stream_id(&envelope.owner, &envelope.name_tag);
    users->format = (uint8_t)tc_envelope_format(&envelope);
    tc_cursor members = tc_cursor_over(envelope.members),
              entries = tc_cursor_over(envelope.private_entries);
    for (tc_member user; tc_envelope_next_user(&members, &entries, &user);) {
        TC_TRY(TC_PUSH(&users->keys, user.key));
    }
    return TC_PUSH(&users->keys, envelope.owner);
}

tc_status tc_stream_keys_list_users(tc_bytes definition, bool puts, tc_batch *batch)
{
    tc_stream_users users = {0};
    tc_status status = tc_stream_keys_users(definition, &users);
    TC_EACH (user, &users.keys) {
        tc_key key = tc_key_stream_user(&users.stream, user);
        if (puts) {
            tc_batch_put(batch, key, tc_bytes_at(&users.format, users.format > 1), (tc_bytes){0});
        } else {
            tc_batch_delete(batch, key);
        }
    }
    TC_VEC_FREE(&users.keys);
    return TC_THEN(status, tc_buf_status(batch));
}
