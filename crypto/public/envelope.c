#include "crypto/public/envelope.h"

#include "base/format.h"

static const uint8_t relay_mark = 1;

enum {
    MAY_COMMIT = 1,
    HAS_TERMS = 2
};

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
    tc_definition_envelope read;
    bool is_extended = definition.len > 0 && definition.data[0] == TC_EXTENDED_DEFINITION_FORMAT &&
                       tc_envelope_read_definition(definition, &read) == TC_OK;
    return TC_HASH("timecrypt v1 definition hash", is_extended ? read.signed_part : definition);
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
    bool is_keyed =
        !TC_SAME(manifest->key, manifest->signer) && !TC_SAME(manifest->key, (tc_public_key){0});
    tc_buf_u8(out, !has_session(manifest) ? TC_ENVELOPE_FORMAT
                   : is_keyed             ? TC_KEYED_ENVELOPE_FORMAT
                                          : TC_SESSION_ENVELOPE_FORMAT);
    tc_buf_put(out, TC_BYTES_OF(manifest->stream));
    tc_buf_u64(out, manifest->version);
    tc_buf_put(out, TC_BYTES_OF(manifest->definition));
    tc_buf_put(out, TC_BYTES_OF(manifest->history));
    tc_buf_put(out, TC_BYTES_OF(manifest->signer));
    if (has_session(manifest)) {
        tc_buf_varint(out, manifest->leaves);
        tc_buf_put(out, TC_BYTES_OF(manifest->session));
        tc_buf_put(out, tc_bytes_at(&manifest->key, is_keyed ? sizeof manifest->key : 0));
    }
    tc_buf_put(out, manifest->body);
}

void tc_envelope_write_definition(const tc_definition_envelope *definition, tc_buf *out)
{
    bool is_extended = definition->owner_log.bytes.len + definition->private_list.len > 0;
    tc_buf_u8(out, is_extended ? TC_EXTENDED_DEFINITION_FORMAT : TC_ENVELOPE_FORMAT);
    tc_buf_put(out, TC_BYTES_OF(definition->owner));
    tc_buf_put(out, TC_BYTES_OF(definition->name_tag));
    tc_buf_u64(out, definition->number);
    tc_buf_u8(out, definition->deleted);
    tc_buf_blob(out, definition->members);
    if (is_extended) {
        tc_buf_blob(out, definition->owner_log.bytes);
        tc_buf_blob(out, definition->generation_keys);
        tc_buf_blob(out, definition->private_list);
        tc_buf_varint(out, definition->body.len);
    }
    tc_buf_put(out, definition->body);
}

void tc_envelope_write_member(const tc_member *member, tc_buf *out)
{
    bool has_terms = member->expiry_s != 0 || member->key_number > 0;
    tc_buf_put(out, TC_BYTES_OF(member->key));
    tc_buf_u8(out, (member->writer ? MAY_COMMIT : 0) | (has_terms ? HAS_TERMS : 0));
    tc_buf_blob(out, member->relay ? TC_BYTES_OF(relay_mark) : member->spans);
    if (has_terms) {
        tc_buf_varint(out, (uint64_t)member->expiry_s);
        tc_buf_varint(out, member->key_number);
    }
    if (member->key_number > 0) {
        tc_buf_put(out, TC_BYTES_OF(member->numbered_key));
    }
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
    TC_TRY(tc_format_check("the manifest", format, TC_KEYED_ENVELOPE_FORMAT));
    TC_CURSOR_INTO(&in, manifest->stream);
    manifest->version = tc_cursor_u64(&in);
    tc_cursor_require(&in, manifest->version > 0 && manifest->version < INT64_MAX);
    TC_CURSOR_INTO(&in, manifest->definition);
    TC_CURSOR_INTO(&in, manifest->history);
    TC_CURSOR_INTO(&in, manifest->signer);
    manifest->leaves = manifest->version - 1;
    manifest->session = (tc_session_id){0};
    manifest->key = manifest->signer;
    if (format >= TC_SESSION_ENVELOPE_FORMAT) {
        manifest->leaves = tc_cursor_varint(&in, manifest->version - 1);
        TC_CURSOR_INTO(&in, manifest->session);
    }
    if (format == TC_KEYED_ENVELOPE_FORMAT) {
        TC_CURSOR_INTO(&in, manifest->key);
    }
    tc_cursor_require(&in, format == TC_ENVELOPE_FORMAT || has_session(manifest));
    return read_body(bytes, "the manifest", tc_batch_signature_find(bytes).len, &in,
                     &manifest->body);
}

static tc_status read_extension(tc_bytes bytes, tc_cursor *in, tc_definition_envelope *definition)
{
    TC_TRY(
        tc_key_log_read_embedded(tc_cursor_blob(in), &definition->owner, &definition->owner_log));
    definition->generation_keys = tc_cursor_blob(in);
    definition->private_list = tc_cursor_blob(in);
    definition->body = tc_cursor_blob(in);
    tc_cursor_take(in, TC_SIGNATURE_BYTES);
    definition->signed_part.len -= in->rest.len;
    definition->private_entries = in->rest;
    for (tc_private_entry entry; tc_envelope_next_private(in, &entry);) {
        tc_cursor_require(in, !entry.member.writer);
    }
    return tc_cursor_done(in) && bytes.len <= TC_MAX_SIGNED_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the definition is malformed");
}

tc_status tc_envelope_read_definition(tc_bytes bytes, tc_definition_envelope *definition)
{
    tc_cursor in = tc_cursor_over(bytes);
    uint8_t format = tc_cursor_u8(&in);
    TC_TRY(tc_format_check("the definition", format, TC_EXTENDED_DEFINITION_FORMAT));
    tc_cursor_require(&in, format > 0);
    *definition = (tc_definition_envelope){.signed_part = bytes};
    TC_CURSOR_INTO(&in, definition->owner);
    TC_CURSOR_INTO(&in, definition->name_tag);
    definition->number = tc_cursor_u64(&in);
    definition->deleted = tc_cursor_varint(&in, 1);
    definition->members = tc_cursor_blob(&in);
    definition->owner_log.id = definition->owner;
    tc_cursor members = tc_cursor_over(definition->members);
    for (tc_member member; tc_envelope_next_member(&members, &member);) {
    }
    tc_cursor_require(&in, tc_cursor_done(&members));
    return format == TC_EXTENDED_DEFINITION_FORMAT
               ? read_extension(bytes, &in, definition)
               : read_body(bytes, "the definition", TC_SIGNATURE_BYTES, &in, &definition->body);
}

bool tc_envelope_is_signed(const tc_definition_envelope *definition)
{
    return tc_key_log_is_signed(&definition->owner_log) &&
           tc_signature_is_valid(tc_key_log_newest(&definition->owner_log), TC_LABEL_DEFINITION,
                                 definition->signed_part);
}

bool tc_envelope_next_member(tc_cursor *members, tc_member *member)
{
    if (members->rest.len == 0) {
        return false;
    }
    *member = (tc_member){0};
    TC_CURSOR_INTO(members, member->key);
    uint64_t flags = tc_cursor_varint(members, MAY_COMMIT | HAS_TERMS);
    member->writer = flags & MAY_COMMIT;
    member->spans = tc_cursor_blob(members);
    member->relay = member->writer && tc_bytes_equal(member->spans, TC_BYTES_OF(relay_mark));
    member->numbered_key = member->key;
    if (flags & HAS_TERMS) {
        member->expiry_s = (int64_t)tc_cursor_varint(members, INT64_MAX / TC_NS_PER_S);
        member->key_number = (uint32_t)tc_cursor_varint(members, UINT16_MAX);
    }
    if (member->key_number > 0) {
        TC_CURSOR_INTO(members, member->numbered_key);
    }
    return !members->failed;
}

bool tc_envelope_next_private(tc_cursor *entries, tc_private_entry *entry)
{
    entry->bytes = entries->rest;
    if (!tc_envelope_next_member(entries, &entry->member)) {
        return false;
    }
    entry->box = tc_cursor_blob(entries);
    tc_cursor_take(entries, TC_SIGNATURE_BYTES);
    entry->bytes.len -= entries->rest.len;
    return !entries->failed;
}

bool tc_envelope_next_user(tc_cursor *members, tc_cursor *entries, tc_member *member)
{
    tc_private_entry entry;
    if (tc_envelope_next_member(members, member)) {
        return true;
    }
    bool found = tc_envelope_next_private(entries, &entry);
    *member = found ? entry.member : (tc_member){0};
    return found;
}

tc_hash tc_envelope_private_message(const tc_hash *definition, tc_bytes content)
{
    return TC_HASH(TC_LABEL_PRIVATE_GRANT, TC_BYTES_OF(*definition), content);
}

tc_hash tc_envelope_private_list_hash(tc_bytes box)
{
    return TC_HASH("timecrypt v1 private list", box);
}

bool tc_envelope_find_member(const tc_definition_envelope *definition, const tc_public_key *key,
                             tc_member *member)
{
    if (TC_SAME(definition->owner, *key)) {
        *member = (tc_member){.key = *key,
                              .writer = true,
                              .key_number = definition->owner_log.key_number,
                              .numbered_key = *tc_key_log_newest(&definition->owner_log)};
        return true;
    }
    bool found = false;
    tc_cursor members = tc_cursor_over(definition->members);
    for (tc_member each; !(found && member->writer) && tc_envelope_next_member(&members, &each);) {
        if (TC_SAME(each.key, *key)) {
            *member = each;
            found = true;
        }
    }
    return found;
}

bool tc_envelope_next_span(tc_cursor *spans, tc_span *span)
{
    if (spans->rest.len == 0) {
        return false;
    }
    span->track = (tc_track){.series = (uint32_t)tc_cursor_varint(spans, TC_MAX_SERIES_ID)};
    span->windows.from = tc_cursor_svarint(spans, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    span->windows.to = tc_cursor_svarint(spans, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    return !spans->failed;
}
