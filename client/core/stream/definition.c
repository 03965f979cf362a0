#include "client/core/stream/definition.h"

#include "base/format.h"
#include "crypto/secret/box.h"
#include "crypto/secret/seal.h"

static const char seal_context[] = "timecrypt v1 definition";

tc_range tc_definition_readable(const tc_definition *definition, uint32_t series, int64_t window)
{
    tc_range stored = {definition->config.series.items[series].first, TC_MAX_WINDOW};
    if (definition->keyring.has_secrets) {
        return stored;
    }
    TC_EACH (span, &definition->spans) {
        if (span->track.series == series && span->windows.to > TC_MAX(window, stored.from)) {
            return tc_range_clip(span->windows, stored);
        }
    }
    return (tc_range){TC_MAX_WINDOW, TC_MAX_WINDOW};
}

void tc_definition_release(tc_definition *definition)
{
    if (definition != NULL && --definition->references == 0) {
        for (size_t i = 0; i < TC_MAX_SERIES; i++) {
            tc_key_path_free(definition->spare_paths[i]);
        }
        tc_keyring_free(&definition->keyring);
        tc_zone_free(definition->zone);
        tc_buf_free(&definition->signed_bytes);
        tc_buf_free(&definition->config_bytes);
        tc_stream_config_free(&definition->config);
        TC_VEC_FREE(&definition->spans);
        free(definition->name);
        free(definition);
    }
}

static tc_status malformed(void)
{
    return TC_FAIL(TC_ERR_VERIFY, "the definition is malformed");
}

/* `boxes` has one for each member. */
static tc_status open_granted_keys(const tc_keys *caller, tc_cursor *boxes,
                                   tc_definition *definition)
{
    tc_cursor members = tc_cursor_over(definition->envelope.members);
    for (tc_member member; tc_envelope_next_member(&members, &member);) {
        tc_bytes box = tc_cursor_blob(boxes);
        if (TC_SAME(member.key, caller->public_key)) {
            tc_buf keys = {.secret = true};
            tc_status status = tc_box_open(caller, box, &keys);
            /* Without the id, anyone could copy the box into a stream of their own. */
            tc_cursor in = tc_cursor_over(tc_buf_view(&keys));
            if (status == TC_OK && !tc_bytes_equal(tc_cursor_take(&in, sizeof definition->stream),
                                                   TC_BYTES_OF(definition->stream))) {
                status = TC_FAIL(TC_ERR_VERIFY, "the granted keys are another stream's");
            }
            TC_THEN(status,
                    tc_keyring_read(in.rest, definition->config.nonces.len / sizeof(tc_block),
                                    &definition->keyring, &definition->config_bytes));
            tc_buf_free(&keys);
            definition->access = definition->keyring.has_secrets ? TC_ACCESS_WRITER
                                 : definition->keyring.is_relay  ? TC_ACCESS_RELAY
                                                                 : TC_ACCESS_READER;
            return status;
        }
    }
    return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
}

static tc_status read_body(const tc_keys *caller, tc_definition *definition)
{
    tc_stream_config *config = &definition->config;
    tc_cursor in = tc_cursor_over(definition->envelope.body);
    bool deleted = definition->envelope.deleted;
    config->format = in.rest.len > 0 ? tc_cursor_u8(&in) : 1;
    TC_TRY(tc_format_check("the stream's definition", config->format, TC_STREAM_FORMAT));
    if (deleted && config->format == 1) {
        return TC_OK;
    }
    config->nonces = tc_cursor_blob(&in);
    definition->lineage = config->format > 1 ? tc_cursor_blob(&in) : config->nonces;
    definition->lineage_digest = tc_lineage_digest_of(definition->lineage);
    tc_bytes sealed = deleted ? (tc_bytes){0} : tc_cursor_blob(&in);
    if (in.failed || config->format == 0 || (config->nonces.len == 0) != deleted ||
        config->nonces.len % sizeof(tc_block) != 0 || definition->lineage.len == 0 ||
        definition->lineage.len % sizeof(tc_block) != 0) {
        return malformed();
    }
    if (deleted) {
        return TC_OK;
    }
    definition->holder = caller->public_key;
    TC_TRY(
        TC_SAME(caller->public_key, definition->envelope.owner)
            ? tc_keyring_derive(caller, &definition->stream, config->nonces, &definition->keyring)
            : open_granted_keys(caller, &in, definition));
    const tc_block *key =
        &definition->keyring.generations[tc_definition_generation(definition)].label_key;
    if (!definition->keyring.is_relay) {
        TC_TRY(tc_unseal_salted(key, TC_BYTES_OF(seal_context), sealed, &definition->config_bytes));
    }
    TC_TRY(
        tc_stream_config_decode(tc_buf_view(&definition->config_bytes), config, &definition->zone));
    TC_TRY(tc_text_copy(config->name, &definition->name));
    return definition->access == TC_ACCESS_READER
               ? tc_stream_config_spans(config, &caller->public_key, false, &definition->spans)
               : TC_OK;
}

/* `stream` is NULL for bytes that this process has just signed. */
static tc_status read_signed(const tc_keys *caller, const tc_stream_id *stream,
                             tc_definition *definition)
{
    tc_bytes bytes = tc_buf_view(&definition->signed_bytes);
    tc_definition_envelope *envelope = &definition->envelope;
    TC_TRY(tc_buf_status(&definition->signed_bytes));
    if (tc_envelope_read_definition(bytes, envelope) != TC_OK) {
        return TC_FAIL(TC_ERR_VERIFY, "%s", tc_last_error());
    }
    definition->stream = tc_envelope_stream_id(&envelope->owner, &envelope->name_tag);
    definition->hash = tc_envelope_definition_hash(bytes);
    if (stream != NULL && (!TC_SAME(definition->stream, *stream) ||
                           !tc_signature_is_valid(&envelope->owner, TC_LABEL_DEFINITION, bytes))) {
        return TC_FAIL(TC_ERR_VERIFY, "the definition is not signed by this stream's owner");
    }
    return read_body(caller, definition);
}

static tc_status keep_if_ok(tc_status status, tc_definition **definition)
{
    if (status != TC_OK) {
        tc_definition_release(*definition);
        *definition = NULL;
    }
    return status;
}

tc_status tc_definition_open(const tc_keys *caller, const tc_stream_id *stream, tc_bytes bytes,
                             tc_definition **definition)
{
    TC_TRY(TC_NEW(*definition, 1));
    (*definition)->references = 1;
    tc_buf_put(&(*definition)->signed_bytes, bytes);
    return keep_if_ok(read_signed(caller, stream, *definition), definition);
}

/* All of a body that comes before the stream config. */
static void write_start(unsigned format, tc_bytes nonces, const tc_definition *previous,
                        tc_buf *body)
{
    tc_buf_u8(body, (uint8_t)format);
    tc_buf_blob(body, nonces);
    if (format > 1) {
        tc_bytes lineage = previous != NULL ? previous->lineage : (tc_bytes){0};
        tc_block fresh;
        tc_random(&fresh, sizeof fresh);
        tc_buf_varint(body, lineage.len + sizeof fresh);
        tc_buf_put(body, lineage);
        tc_buf_put(body, TC_BYTES_OF(fresh));
    }
}

static tc_status write_config(const tc_keyring *keyring, const tc_stream_config *config,
                              tc_buf *body)
{
    tc_buf plain = {0}, sealed = {0};
    tc_stream_config_encode(config, &plain);
    const tc_block *key = &keyring->generations[keyring->generation_count - 1].label_key;
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, tc_seal_salted(key, TC_BYTES_OF(seal_context), tc_buf_view(&plain), &sealed));
    tc_buf_blob(body, tc_buf_view(&sealed));
    tc_buf_free(&plain);
    tc_buf_free(&sealed);
    return status == TC_OK ? tc_buf_status(body) : status;
}

tc_status tc_definition_make(const tc_keys *owner, const char *name, uint64_t version,
                             const tc_definition *previous, const tc_stream_config *config,
                             const tc_key_use *use, tc_definition **definition)
{
    TC_TRY(TC_NEW(*definition, 1));
    (*definition)->references = 1;
    /* A stream keeps its id when it is renamed. */
    tc_stream_id tag = previous != NULL ? previous->envelope.name_tag
                       : config != NULL && !TC_SAME(config->tag, (tc_stream_id){0})
                           ? config->tag
                           : tc_keys_name_tag(owner, name);
    tc_definition_envelope envelope = {owner->public_key, tag, version, .deleted = config == NULL};
    tc_stream_id stream = tc_envelope_stream_id(&envelope.owner, &envelope.name_tag);
    tc_keyring keyring = {0};
    tc_buf members = {0}, body = {0};
    tc_status status = TC_OK;
    unsigned format = previous != NULL ? previous->config.format : 1;
    if (config != NULL) {
        tc_stream_config terms = *config;
        terms.format = TC_MAX(format, config->format);
        write_start(terms.format, terms.nonces, previous, &body);
        status = tc_keyring_derive(owner, &stream, terms.nonces, &keyring);
        TC_THEN(status, write_config(&keyring, &terms, &body));
        TC_THEN(status, tc_issue_keys(&stream, &terms, &keyring, use, &members, &body));
    } else if (format > 1) {
        write_start(format, (tc_bytes){0}, previous, &body);
    }
    TC_THEN(status, tc_buf_status(&body));
    if (members.len + body.len > TC_MAX_SIGNED_BYTES - 1024) {
        status = TC_FAIL(TC_ERR_LIMIT, "the grants' keys would take more than %d bytes",
                         TC_MAX_SIGNED_BYTES);
    }
    envelope.members = tc_buf_view(&members);
    envelope.body = tc_buf_view(&body);
    tc_envelope_write_definition(&envelope, &(*definition)->signed_bytes);
    TC_THEN(status, tc_keys_sign(owner, TC_LABEL_DEFINITION, &(*definition)->signed_bytes));
    TC_THEN(status, read_signed(owner, NULL, *definition));
    tc_keyring_free(&keyring);
    tc_buf_free(&members);
    tc_buf_free(&body);
    return keep_if_ok(status, definition);
}
