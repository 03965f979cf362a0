#include "client/core/stream/definition.h"

#include "base/format.h"
#include "client/core/stream/granted.h"
#include "crypto/secret/key_directory.h"
#include "crypto/secret/seal.h"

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

/* Generations never go back to an earlier key, and the last is the signer's. */
static bool has_sound_key_numbers(const tc_definition *definition)
{
    const tc_definition_envelope *envelope = &definition->envelope;
    tc_bytes numbers = envelope->generation_keys;
    uint32_t newest = envelope->owner_log.key_number;
    bool rises = true;
    for (size_t i = 1; i < numbers.len; i++) {
        rises &= numbers.data[i - 1] <= numbers.data[i];
    }
    return rises &&
           numbers.len == (newest > 0 ? definition->config.nonces.len / sizeof(tc_block) : 0) &&
           (numbers.len == 0 || numbers.data[numbers.len - 1] == newest);
}

/* `boxes` has one for each member. */
static tc_status open_body(const tc_keys *caller, tc_bytes sealed, tc_cursor *boxes,
                           tc_granted *granted, tc_definition *definition)
{
    tc_stream_config *config = &definition->config;
    TC_TRY(tc_granted_open(caller, boxes, granted, definition));
    const tc_block *key =
        &definition->keyring.generations[tc_definition_generation(definition)].label_key;
    if (!definition->keyring.is_relay) {
        TC_TRY(tc_unseal_salted(key, TC_BYTES_OF(TC_DEFINITION_SEAL_CONTEXT), sealed,
                                &definition->config_bytes));
    }
    TC_TRY(
        tc_stream_config_decode(tc_buf_view(&definition->config_bytes), config, &definition->zone));
    TC_TRY(tc_text_copy(config->name, &definition->name));
    return tc_granted_apply(granted, definition);
}

static tc_status read_body(const tc_keys *caller, tc_definition *definition)
{
    tc_stream_config *config = &definition->config;
    tc_cursor in = tc_cursor_over(definition->envelope.body);
    bool deleted = definition->envelope.deleted;
    config->format = in.rest.len > 0 ? tc_cursor_u8(&in) : 1;
    TC_TRY(tc_format_check("the stream's definition", config->format, TC_STREAM_FORMAT));
    if (config->format == 1 && definition->envelope.signed_part.data[0] != TC_ENVELOPE_FORMAT) {
        return malformed();
    }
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
    if (config->format > 1 &&
        (!tc_lineage_fits(definition->lineage, &definition->envelope.owner_log) ||
         !has_sound_key_numbers(definition))) {
        return TC_FAIL(TC_ERR_VERIFY, "the definition is not under its owner's newest key");
    }
    if (deleted) {
        definition->key_number = definition->envelope.owner_log.key_number;
        return TC_OK;
    }
    tc_granted granted = {0};
    tc_status status = open_body(caller, sealed, &in, &granted, definition);
    tc_granted_free(&granted);
    return status;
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
    if (stream != NULL &&
        (!TC_SAME(definition->stream, *stream) || !tc_envelope_is_signed(envelope))) {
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

tc_status tc_definition_open_own(const tc_keys *owner, tc_bytes bytes, tc_definition **definition)
{
    return tc_definition_open(owner, NULL, bytes, definition);
}

tc_status tc_definition_check_key(const tc_keys *caller, const tc_definition *definition)
{
    const tc_key_log *log = &definition->envelope.owner_log;
    if (!tc_key_directory_agrees(caller->directory, log)) {
        return TC_FAIL(TC_ERR_VERIFY, "the definition is under another key log than its owner's");
    }
    if (definition->envelope.deleted ||
        log->key_number >= tc_key_directory_facts(caller->directory, &log->id).oldest) {
        return TC_OK;
    }
    return TC_FAIL_FOR(
        definition->access == TC_ACCESS_OWNER ? TC_CAUSE_ROTATION_UNFINISHED : TC_CAUSE_NONE,
        TC_ERR_VERIFY, "the definition is signed by a key that its owner has replaced");
}
