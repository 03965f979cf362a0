#include "crypto/public/key_log.h"

#include "base/cursor.h"
#include "base/format.h"

enum {
    PIN_FORMAT = 1
};

static const uint8_t place_mark[] = {'k', 'e', 'y', 'l', 'o', 'g'};
#define PLACE_MARK_AT (sizeof(tc_stream_id) - sizeof place_mark)

tc_stream_id tc_key_log_place(const tc_public_key *id)
{
    tc_hash hash = TC_HASH("timecrypt v1 key log", TC_BYTES_OF(*id));
    tc_stream_id place;
    memcpy(place.bytes, hash.bytes, PLACE_MARK_AT);
    memcpy(place.bytes + PLACE_MARK_AT, place_mark, sizeof place_mark);
    return place;
}

bool tc_key_log_is_place(const tc_stream_id *stream)
{
    return memcmp(stream->bytes + PLACE_MARK_AT, place_mark, sizeof place_mark) == 0;
}

void tc_key_log_write_pin(const tc_key_log *log, tc_buf *out)
{
    tc_buf_u8(out, TC_KEY_LOG_MARK);
    tc_buf_u8(out, PIN_FORMAT);
    tc_buf_u8(out, log->is_group);
    tc_buf_put(out, TC_BYTES_OF(log->id));
    tc_buf_put(out, TC_BYTES_OF(log->administrator));
}

void tc_key_log_write(const tc_key_log *log, tc_buf *out)
{
    tc_buf_put(out, log->pin);
    tc_buf_varint(out, log->sequence);
    tc_buf_varint(out, log->oldest);
    tc_buf_blob(out, tc_bytes_at(log->later_keys, log->key_number * sizeof *log->later_keys));
    tc_buf_blob(out, log->administrator_log);
    tc_buf_blob(out, tc_bytes_at(log->members, log->member_count * sizeof *log->members));
    tc_buf_put(out, TC_BYTES_OF(log->administrator_box));
    tc_buf_blob(out, log->sealed);
}

static const void *take_array(tc_cursor *in, size_t item_bytes, size_t *count)
{
    tc_bytes array = tc_cursor_blob(in);
    tc_cursor_require(in, array.len % item_bytes == 0);
    *count = array.len / item_bytes;
    return array.data;
}

static tc_status malformed(void)
{
    return TC_FAIL(TC_ERR_INVALID, "a key log is malformed");
}

static tc_status refuse_later_entry(tc_cursor *in, tc_key_log *log)
{
    unsigned format = tc_cursor_u8(in);
    log->administrator_log = tc_cursor_blob(in);
    tc_cursor_take(in, TC_SIGNATURE_BYTES);
    return in->failed || format <= TC_KEY_LOG_FORMAT ||
                   (!log->is_group && log->administrator_log.len > 0)
               ? malformed()
               : tc_format_check("a key log", format, TC_KEY_LOG_FORMAT);
}

/* All but the administrator's log. */
static tc_status read_fields(tc_bytes bytes, tc_key_log *log)
{
    tc_cursor in = tc_cursor_over(bytes);
    size_t keys;
    *log = (tc_key_log){.bytes = bytes};
    uint8_t mark = tc_cursor_u8(&in), pin_format = tc_cursor_u8(&in);
    if (mark != TC_KEY_LOG_MARK || pin_format != PIN_FORMAT || bytes.len > TC_MAX_KEY_LOG_BYTES) {
        return malformed();
    }
    log->is_group = tc_cursor_varint(&in, 1);
    TC_CURSOR_INTO(&in, log->id);
    TC_CURSOR_INTO(&in, log->administrator);
    tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    log->pin = tc_bytes_at(bytes.data, bytes.len - in.rest.len);
    log->sequence = tc_cursor_varint(&in, UINT32_MAX);
    if (log->sequence == 0) {
        return refuse_later_entry(&in, log);
    }
    log->oldest = (uint32_t)tc_cursor_varint(&in, TC_MAX_ROTATIONS);
    log->later_keys = take_array(&in, sizeof *log->later_keys, &keys);
    log->key_number = (uint32_t)keys;
    log->administrator_log = tc_cursor_blob(&in);
    log->members = take_array(&in, sizeof *log->members, &log->member_count);
    TC_CURSOR_INTO(&in, log->administrator_box);
    log->sealed = tc_cursor_blob(&in);
    tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    bool fits = log->is_group
                    ? keys > 0 && log->oldest == 0 && log->member_count <= TC_MAX_GROUP_MEMBERS
                    : keys <= TC_MAX_ROTATIONS && log->oldest <= keys &&
                          log->member_count + log->administrator_log.len == 0 &&
                          bytes.len <= TC_MAX_PERSON_LOG_BYTES;
    return tc_cursor_done(&in) && fits ? TC_OK : malformed();
}

tc_status tc_key_log_read_embedded(tc_bytes bytes, const tc_public_key *id, tc_key_log *log)
{
    *log = (tc_key_log){.id = *id};
    if (bytes.len == 0) {
        return TC_OK;
    }
    TC_TRY(read_fields(bytes, log));
    return !log->is_group && log->key_number > 0 && TC_SAME(log->id, *id) ? TC_OK : malformed();
}

tc_status tc_key_log_read(tc_bytes bytes, tc_key_log *log)
{
    tc_key_log administrator;
    TC_TRY(read_fields(bytes, log));
    TC_TRY(tc_key_log_read_embedded(log->administrator_log, &log->administrator, &administrator));
    log->administrator_key_number = administrator.key_number;
    return log->key_number <= TC_MAX_GROUP_KEYS + administrator.key_number ? TC_OK : malformed();
}

/* Of a log that has been read. */
static tc_key_log administrator_of(const tc_key_log *log)
{
    tc_key_log administrator;
    TC_ASSERT(tc_key_log_read_embedded(log->administrator_log, &log->administrator,
                                       &administrator) == TC_OK);
    return administrator;
}

static bool is_signed_by(const tc_key_log *log, const tc_public_key *key)
{
    return log->bytes.len == 0 || (tc_signature_is_valid(&log->id, TC_LABEL_KEY_PIN, log->pin) &&
                                   tc_signature_is_valid(key, TC_LABEL_KEY_ENTRY, log->bytes));
}

bool tc_key_log_is_signed(const tc_key_log *log)
{
    tc_key_log administrator = administrator_of(log);
    return is_signed_by(&administrator, &administrator.administrator) &&
           is_signed_by(log, tc_key_log_newest(&administrator));
}

/* For a log that is of a later format, or has an administrator's that is. That one's newest key is
 * then unknown, so its own signature has to do. */
static bool is_later_format_signed(const tc_key_log *log)
{
    tc_key_log administrator;
    tc_status status =
        tc_key_log_read_embedded(log->administrator_log, &log->administrator, &administrator);
    return (status == TC_OK || status == TC_ERR_FORMAT) && !administrator.is_group &&
           TC_SAME(administrator.id, log->administrator) &&
           is_signed_by(&administrator, &administrator.administrator) &&
           (status == TC_OK ? is_signed_by(log, tc_key_log_newest(&administrator))
                            : tc_signature_is_valid(&log->id, TC_LABEL_KEY_PIN, log->pin));
}

tc_status tc_key_log_verify(tc_bytes bytes, tc_key_log *log)
{
    tc_status status = tc_key_log_read(bytes, log);
    TC_TRY(status == TC_ERR_FORMAT && !is_later_format_signed(log) ? malformed() : status);
    /* Nobody who has granted to this id could sign a definition again. */
    if (!tc_signature_key_is_valid(tc_key_log_newest(log))) {
        return malformed();
    }
    return tc_key_log_is_signed(log)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a key log is not signed by its administrator");
}

bool tc_key_log_agrees(const tc_key_log *a, const tc_key_log *b)
{
    size_t shared = TC_MIN(a->key_number, b->key_number) * sizeof *a->later_keys;
    return a->bytes.len == 0 || b->bytes.len == 0 ||
           (tc_bytes_equal(a->pin, b->pin) &&
            tc_bytes_equal(tc_bytes_at(a->later_keys, shared), tc_bytes_at(b->later_keys, shared)));
}

/* A thief of a group's administrator may have raised the sequence as far as it goes, so it starts
 * again with each key of the administrator. */
bool tc_key_log_follows(const tc_key_log *later, const tc_key_log *earlier)
{
    tc_key_log by = administrator_of(later), earlier_by = administrator_of(earlier);
    return tc_key_log_agrees(later, earlier) && tc_key_log_agrees(&by, &earlier_by) &&
           later->key_number >= earlier->key_number && later->oldest >= earlier->oldest &&
           (by.key_number != earlier_by.key_number ? by.key_number > earlier_by.key_number
                                                   : later->sequence > earlier->sequence);
}

const tc_group_member *tc_key_log_member(const tc_key_log *log, const tc_public_key *id)
{
    for (size_t i = 0; i < log->member_count; i++) {
        if (TC_SAME(log->members[i].id, *id)) {
            return &log->members[i];
        }
    }
    return NULL;
}
