#include "client/core/definition.h"

#include "base/name.h"
#include "base/zone.h"
#include "crypto/seal.h"

static const char seal_context[] = "timecrypt v1 definition";

void tc_charter_init(const char *name, tc_period window, const tc_zone *zone, int64_t now_ns,
                     tc_charter *charter)
{
    const tc_period periods[] = {
        window, {TC_UNIT_MONTHS, 1}, {TC_UNIT_DAYS, 1}, {TC_UNIT_NS, 3600 * TC_NS_PER_S}};
    bool wants_hours = tc_period_nominal_ns(window) <= 60 * TC_NS_PER_S;
    *charter =
        (tc_charter){.name = tc_bytes_text(name), .zone = zone, .series_count = 3 + wants_hours};
    for (size_t i = 0; i < charter->series_count; i++) {
        charter->series[i] =
            (tc_series){.grid = tc_grid_near(periods[i], zone, now_ns), .parts = TC_USUAL_PARTS};
    }
}

void tc_definition_release(tc_definition *definition)
{
    if (definition != NULL && --definition->references == 0) {
        tc_keyring_free(&definition->keyring);
        tc_zone_free(definition->zone);
        tc_buf_free(&definition->signed_bytes);
        tc_buf_free(&definition->labels);
        free(definition->name);
        free(definition->series);
        free(definition);
    }
}

static tc_status malformed(void)
{
    return TC_FAIL(TC_ERR_VERIFY, "the definition is malformed");
}

static tc_status read_labels(tc_definition *definition)
{
    tc_cursor in = tc_cursor_over(tc_buf_view(&definition->labels));
    tc_bytes name = tc_cursor_blob(&in);
    tc_cursor_require(&in, name.len <= TC_MAX_NAME_BYTES && tc_text_is_printable(name));
    TC_TRY(tc_text_copy(name, &definition->name));
    tc_status status = tc_zone_decode(&in, &definition->zone);
    TC_TRY(status == TC_ERR_INVALID ? malformed() : status);

    definition->series_count = tc_cursor_varint(&in, TC_MAX_SERIES);
    TC_TRY(TC_NEW(definition->series, definition->series_count));
    for (size_t i = 0; i < definition->series_count; i++) {
        tc_series_decode(&in, definition->zone, &definition->series[i]);
    }
    const tc_series *base = &definition->series[TC_BASE_SERIES];
    tc_cursor_require(&in, base->parts == TC_USUAL_PARTS && base->column_masks.len == 0);
    return tc_cursor_done(&in) ? TC_OK : malformed();
}

static tc_status read_body(const tc_keys *caller, tc_definition *definition)
{
    tc_cursor in = tc_cursor_over(definition->envelope.body);
    definition->nonces = tc_cursor_blob(&in);
    tc_bytes sealed = tc_cursor_blob(&in);
    if (!tc_cursor_done(&in) || definition->nonces.len == 0 ||
        definition->nonces.len % sizeof(tc_block) != 0) {
        return malformed();
    }
    if (!TC_SAME(caller->public_key, definition->envelope.owner)) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
    }
    TC_TRY(
        tc_keyring_derive(caller, &definition->stream, definition->nonces, &definition->keyring));
    const tc_generation_keys *keys;
    TC_TRY(
        tc_keyring_generation(&definition->keyring, tc_definition_generation(definition), &keys));
    TC_TRY(
        tc_unseal_salted(&keys->label_key, TC_BYTES_OF(seal_context), sealed, &definition->labels));
    return read_labels(definition);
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
    return envelope->deleted ? TC_OK : read_body(caller, definition);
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

static tc_status write_body(const tc_keyring *keyring, const tc_charter *charter, tc_buf *body)
{
    tc_buf labels = {0}, sealed = {0};
    tc_buf_blob(&labels, charter->name);
    tc_zone_encode(charter->zone, &labels);
    tc_buf_varint(&labels, charter->series_count);
    for (size_t i = 0; i < charter->series_count; i++) {
        tc_series_encode(&charter->series[i], &labels);
    }
    const tc_block *key = &keyring->generations[keyring->generation_count - 1].label_key;
    tc_status status = tc_buf_status(&labels);
    TC_THEN(status, tc_seal_salted(key, TC_BYTES_OF(seal_context), tc_buf_view(&labels), &sealed));
    tc_buf_blob(body, charter->nonces);
    tc_buf_blob(body, tc_buf_view(&sealed));
    tc_buf_free(&labels);
    tc_buf_free(&sealed);
    return status == TC_OK ? tc_buf_status(body) : status;
}

tc_status tc_definition_make(const tc_keys *owner, const char *name, uint64_t version,
                             const tc_charter *charter, tc_definition **definition)
{
    TC_TRY(TC_NEW(*definition, 1));
    (*definition)->references = 1;
    tc_definition_envelope envelope = {owner->public_key, tc_keys_name_tag(owner, name), version,
                                       .deleted = charter == NULL};
    tc_stream_id stream = tc_envelope_stream_id(&envelope.owner, &envelope.name_tag);
    tc_keyring keyring = {0};
    tc_buf body = {0};
    tc_status status = TC_OK;
    if (charter != NULL) {
        status = tc_keyring_derive(owner, &stream, charter->nonces, &keyring);
        TC_THEN(status, write_body(&keyring, charter, &body));
    }
    envelope.body = tc_buf_view(&body);
    tc_envelope_write_definition(&envelope, &(*definition)->signed_bytes);
    TC_THEN(status, tc_keys_sign(owner, TC_LABEL_DEFINITION, &(*definition)->signed_bytes));
    TC_THEN(status, read_signed(owner, NULL, *definition));
    tc_keyring_free(&keyring);
    tc_buf_free(&body);
    return keep_if_ok(status, definition);
}
