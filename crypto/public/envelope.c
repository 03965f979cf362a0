#include "crypto/public/envelope.h"

#include "base/format.h"

static const uint8_t relay_mark = 1;

tc_stream_id tc_envelope_stream_id(const tc_public_key *owner, const tc_stream_id *name_tag)
{
    tc_hash hash = TC_HASH("timecrypt v1 stream", TC_BYTES_OF(*owner), TC_BYTES_OF(*name_tag));
    tc_stream_id id;
    memcpy(id.bytes, hash.bytes, sizeof id.bytes);
    return id;
}

tc_hash tc_envelope_unsigned_manifest_hash(tc_bytes content)
{
    return TC_HASH("timecrypt v1 manifest hash", content);
}

tc_hash tc_envelope_manifest_hash(tc_bytes manifest)
{
    return tc_envelope_unsigned_manifest_hash(
        tc_bytes_at(manifest.data, manifest.len - tc_batch_signature_find(manifest).len));
}

tc_hash tc_envelope_definition_hash(tc_bytes definition)
{
    return TC_HASH("timecrypt v1 definition hash", definition);
}

tc_hash tc_envelope_page_hash(tc_bytes page)
{
    return TC_HASH("timecrypt v1 page", page);
}

static bool has_session(const tc_manifest_envelope *manifest)
{
    return !TC_SAME(manifest->session, (tc_session_id){0});
}

tc_history_place tc_envelope_place(const tc_manifest_envelope *manifest, const tc_hash *hash)
{
    if (!has_session(manifest)) {
        return (tc_history_place){manifest->version, *hash, .leaves = manifest->version - 1};
    }
    return (tc_history_place){manifest->version, *hash, manifest->leaves,
                              TC_HASH("timecrypt v1 session", TC_BYTES_OF(manifest->signer),
                                      TC_BYTES_OF(manifest->session))};
}

void tc_envelope_write_manifest(const tc_manifest_envelope *manifest, tc_buf *out)
{
    tc_buf_u8(out, has_session(manifest) ? TC_SESSION_ENVELOPE_FORMAT : TC_ENVELOPE_FORMAT);
    tc_buf_put(out, TC_BYTES_OF(manifest->stream));
    tc_buf_u64(out, manifest->version);
    tc_buf_put(out, TC_BYTES_OF(manifest->definition));
    tc_buf_put(out, TC_BYTES_OF(manifest->history));
    tc_buf_put(out, TC_BYTES_OF(manifest->signer));
    if (has_session(manifest)) {
        tc_buf_varint(out, manifest->leaves);
        tc_buf_put(out, TC_BYTES_OF(manifest->session));
    }
    tc_buf_put(out, manifest->body);
}

void tc_envelope_write_definition(const tc_definition_envelope *definition, tc_buf *out)
{
    tc_buf_u8(out, TC_ENVELOPE_FORMAT);
    tc_buf_put(out, TC_BYTES_OF(definition->owner));
    tc_buf_put(out, TC_BYTES_OF(definition->name_tag));
    tc_buf_u64(out, definition->number);
    tc_buf_u8(out, definition->deleted);
    tc_buf_blob(out, definition->members);
    tc_buf_put(out, definition->body);
}

void tc_envelope_write_member(const tc_member *member, tc_buf *out)
{
    tc_buf_put(out, TC_BYTES_OF(member->key));
    tc_buf_u8(out, member->writer);
    tc_buf_blob(out, member->relay ? TC_BYTES_OF(relay_mark) : member->spans);
}

void tc_envelope_write_span(uint32_t series, tc_range windows, tc_buf *out)
{
    tc_buf_varint(out, series);
    tc_buf_svarint(out, windows.from);
    tc_buf_svarint(out, windows.to);
}

static tc_status read_body(tc_bytes bytes, const char *what, size_t ending_bytes, tc_cursor *in,
                           tc_bytes *body)
{

    if (bytes.len > TC_MAX_SIGNED_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "%s has at most %d bytes", what, TC_MAX_SIGNED_BYTES);
    }
    *body = tc_cursor_take(in, in->rest.len - ending_bytes);
    if (in->failed || ending_bytes == 0) {
        return TC_FAIL(TC_ERR_INVALID, "%s is malformed", what);
    }
    return TC_OK;
}

tc_status tc_envelope_read_manifest(tc_bytes bytes, tc_manifest_envelope *manifest)
{
    tc_cursor in = tc_cursor_over(bytes);
    uint8_t format = tc_cursor_u8(&in);
    TC_TRY(tc_format_check("the manifest", format, TC_SESSION_ENVELOPE_FORMAT));
    TC_CURSOR_INTO(&in, manifest->stream);
    manifest->version = tc_cursor_u64(&in);
    tc_cursor_require(&in, manifest->version > 0 && manifest->version < INT64_MAX);
    TC_CURSOR_INTO(&in, manifest->definition);
    TC_CURSOR_INTO(&in, manifest->history);
    TC_CURSOR_INTO(&in, manifest->signer);
    manifest->leaves = manifest->version - 1;
    manifest->session = (tc_session_id){0};
    if (format == TC_SESSION_ENVELOPE_FORMAT) {
        manifest->leaves = tc_cursor_varint(&in, manifest->version - 1);
        TC_CURSOR_INTO(&in, manifest->session);
    }
    tc_cursor_require(&in, format == TC_ENVELOPE_FORMAT || has_session(manifest));
    return read_body(bytes, "the manifest", tc_batch_signature_find(bytes).len, &in,
                     &manifest->body);
}

tc_status tc_envelope_read_definition(tc_bytes bytes, tc_definition_envelope *definition)
{
    tc_cursor in = tc_cursor_over(bytes);
    TC_TRY(tc_format_read(&in, "the definition", TC_ENVELOPE_FORMAT));
    TC_CURSOR_INTO(&in, definition->owner);
    TC_CURSOR_INTO(&in, definition->name_tag);
    definition->number = tc_cursor_u64(&in);
    definition->deleted = tc_cursor_varint(&in, 1);
    definition->members = tc_cursor_blob(&in);
    tc_cursor members = tc_cursor_over(definition->members);
    for (tc_member member; tc_envelope_next_member(&members, &member);) {
    }
    tc_cursor_require(&in, tc_cursor_done(&members));
    return read_body(bytes, "the definition", TC_SIGNATURE_BYTES, &in, &definition->body);
}

bool tc_envelope_next_member(tc_cursor *members, tc_member *member)
{
    if (members->rest.len == 0) {
        return false;
    }
    TC_CURSOR_INTO(members, member->key);
    member->writer = tc_cursor_varint(members, 1);
    member->spans = tc_cursor_blob(members);
    member->relay = member->writer && tc_bytes_equal(member->spans, TC_BYTES_OF(relay_mark));
    return !members->failed;
}

bool tc_envelope_find_member(const tc_definition_envelope *definition, const tc_public_key *key,
                             tc_member *member)
{
    if (TC_SAME(definition->owner, *key)) {
        *member = (tc_member){.key = *key, .writer = true};
        return true;
    }
    for (tc_cursor members = tc_cursor_over(definition->members);
         tc_envelope_next_member(&members, member);) {
        if (TC_SAME(member->key, *key)) {
            return true;
        }
    }
    return false;
}

bool tc_member_may_read(const tc_member *member, uint32_t series, tc_range windows)
{
    bool allowed = member->writer;
    for (tc_cursor spans = tc_cursor_over(member->spans); !allowed && spans.rest.len > 0;) {
        uint64_t id = tc_cursor_varint(&spans, TC_MAX_SERIES_ID);
        int64_t first = tc_cursor_svarint(&spans, -TC_MAX_WINDOW, TC_MAX_WINDOW);
        int64_t end = tc_cursor_svarint(&spans, -TC_MAX_WINDOW, TC_MAX_WINDOW);
        allowed = !spans.failed && id == series && first <= windows.from && windows.to <= end;
    }
    return allowed;
}
