/* definition_make: the part of definition.h that writes and signs one. */
#include "client/core/stream/definition.h"
#include "crypto/secret/box.h"
#include "crypto/secret/key_directory.h"
#include "crypto/secret/seal.h"

typedef struct {
    const tc_keys *owner;
    const tc_definition *previous; /* may be NULL */
    tc_stream_id stream;
    tc_definition_envelope envelope;
    tc_held_log log;
    tc_keyring keyring;
    tc_issued_keys issued;
    tc_hash private_list;
    tc_buf key_numbers, body, bytes;
} making;

static tc_status find_owner_log(making *m)
{
    m->envelope.owner_log.id = m->owner->public_key;
    if (m->owner->key_number == 0) {
        return TC_OK;
    }
    TC_TRY(tc_key_directory_log_of(m->owner->directory, &m->owner->public_key, &m->log));
    m->envelope.owner_log = m->log.log;
    return m->log.log.key_number == m->owner->key_number
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "a rotation has replaced this key");
}

/* All of a body that comes before the stream config. */
static tc_status write_start(making *m, unsigned format, tc_bytes nonces)
{
    tc_buf_u8(&m->body, (uint8_t)format);
    tc_buf_blob(&m->body, nonces);
    if (format == 1) {
        return TC_OK;
    }
    const tc_definition *previous = m->previous;
    tc_buf lineage = {0};
    tc_block fresh;
    tc_random(&fresh, sizeof fresh);
    tc_buf_put(&lineage, previous != NULL ? previous->lineage : (tc_bytes){0});
    tc_buf_put(&lineage, TC_BYTES_OF(fresh));
    if (m->owner->key_number > (previous != NULL ? previous->envelope.owner_log.key_number : 0)) {
        tc_lineage_put_rotation(&m->envelope.owner_log, &lineage);
    }
    tc_buf_blob(&m->body, tc_buf_view(&lineage));
    tc_status status = tc_buf_status(&lineage);
    tc_buf_free(&lineage);
    return status;
}

/* The generations that the previous definition had keep their keys. */
static tc_status derive_keys(making *m, tc_bytes nonces)
{
    size_t known = m->previous != NULL ? m->previous->config.nonces.len / sizeof(tc_block) : 0;
    for (size_t i = 0; m->owner->key_number > 0 && i < nonces.len / sizeof(tc_block); i++) {
        tc_buf_u8(&m->key_numbers, (uint8_t)(i < known ? tc_definition_key_of(m->previous, i)
                                                       : m->owner->key_number));
    }
    TC_TRY(tc_buf_status(&m->key_numbers));
    m->envelope.generation_keys = tc_buf_view(&m->key_numbers);
    return tc_keyring_derive(m->owner, &m->stream, nonces, m->envelope.generation_keys,
                             &m->keyring);
}

static tc_status write_config(making *m, const tc_stream_config *config)
{
    tc_buf plain = {0}, sealed = {0};
    tc_stream_config_encode(config, &plain);
    const tc_block *key = &m->keyring.generations[m->keyring.generation_count - 1].label_key;
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, tc_seal_salted(key, TC_BYTES_OF(TC_DEFINITION_SEAL_CONTEXT),
                                   tc_buf_view(&plain), &sealed));
    tc_buf_blob(&m->body, tc_buf_view(&sealed));
    tc_buf_free(&plain);
    tc_buf_free(&sealed);
    return status;
}

static tc_status write_private_list(making *m, const tc_stream_config *config)
{
    tc_buf plain = {0}, box = {0}, entry = {0};
    tc_buf_put(&plain, TC_BYTES_OF(m->stream));
    TC_EACH (grant, &config->grants) {
        if (grant->is_private) {
            tc_stream_config_put_private(grant, &plain);
        }
    }
    tc_status status = tc_buf_status(&plain);
    if (status == TC_OK && plain.len > sizeof m->stream) {
        status = tc_box_seal(tc_key_log_newest(&m->envelope.owner_log), tc_buf_view(&plain), &box);
        m->private_list = tc_envelope_private_list_hash(tc_buf_view(&box));
        m->envelope.private_list = TC_BYTES_OF(m->private_list);
        tc_envelope_write_member(&(tc_member){.key = m->envelope.owner}, &entry);
        tc_buf_blob(&entry, tc_buf_view(&box));
        tc_buf_blob(&m->issued.private_entries, tc_buf_view(&entry));
        TC_THEN(status, tc_buf_status(&entry));
    }
    tc_buf_free(&plain);
    tc_buf_free(&box);
    tc_buf_free(&entry);
    return TC_THEN(status, tc_buf_status(&m->issued.private_entries));
}

static tc_status write_body(making *m, const tc_stream_config *config, const tc_key_use *use)
{
    unsigned format = m->owner->key_number > 0 ? TC_STREAM_FORMAT_2
                      : m->previous != NULL    ? m->previous->config.format
                                               : 1;
    if (config == NULL) {
        return format > 1 ? write_start(m, format, (tc_bytes){0}) : TC_OK;
    }
    tc_stream_config terms = *config;
    terms.format = TC_MAX(format, config->format);
    TC_EACH (grant, &config->grants) {
        terms.format = tc_grant_needs_format_2(grant) ? TC_STREAM_FORMAT_2 : terms.format;
    }
    TC_TRY(write_start(m, terms.format, terms.nonces));
    TC_TRY(derive_keys(m, terms.nonces));
    TC_TRY(write_config(m, &terms));
    TC_TRY(tc_issue_keys(&m->stream, &terms, &m->keyring, use, &m->issued));
    tc_buf_put(&m->body, tc_buf_view(&m->issued.boxes));
    return write_private_list(m, &terms);
}

static tc_status sign(making *m, const tc_keys *key)
{
    TC_TRY(tc_buf_status(&m->body));
    m->envelope.members = tc_buf_view(&m->issued.members);
    m->envelope.body = tc_buf_view(&m->body);
    tc_envelope_write_definition(&m->envelope, &m->bytes);
    TC_TRY(tc_keys_sign(key, TC_LABEL_DEFINITION, &m->bytes));
    tc_hash hash = tc_envelope_definition_hash(tc_buf_view(&m->bytes));
    for (tc_cursor entries = tc_cursor_over(tc_buf_view(&m->issued.private_entries));
         entries.rest.len > 0;) {
        tc_bytes entry = tc_cursor_blob(&entries);
        tc_hash message = tc_envelope_private_message(&hash, entry);
        tc_buf_put(&m->bytes, entry);
        TC_TRY(tc_keys_sign_hash(key, &message, &m->bytes));
    }
    return m->bytes.len <= TC_MAX_SIGNED_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "the grants' keys would take more than %d bytes",
                         TC_MAX_SIGNED_BYTES);
}

tc_status tc_definition_make(const tc_keys *owner, const char *name, uint64_t version,
                             const tc_definition *previous, const tc_stream_config *config,
                             const tc_key_use *use, tc_definition **definition)
{
    *definition = NULL;
    /* A stream keeps its id when it is renamed. */
    tc_stream_id tag = previous != NULL ? previous->envelope.name_tag
                       : config != NULL && !TC_SAME(config->tag, (tc_stream_id){0})
                           ? config->tag
                           : tc_keys_name_tag(owner, name);
    making m = {owner, previous, tc_envelope_stream_id(&owner->public_key, &tag),
                .envelope = {owner->public_key, tag, version, .deleted = config == NULL}};
    tc_keys scratch;
    tc_status status = find_owner_log(&m);
    TC_THEN(status, write_body(&m, config, use));
    TC_THEN(status, sign(&m, tc_keys_numbered(owner, owner->key_number, &scratch)));
    TC_THEN(status, tc_definition_open_own(owner, tc_buf_view(&m.bytes), definition));
    tc_keys_wipe_first(&scratch);
    tc_keyring_free(&m.keyring);
    tc_issued_keys_free(&m.issued);
    tc_buf_free(&m.log.bytes);
    tc_buf_free(&m.key_numbers);
    tc_buf_free(&m.body);
    tc_buf_free(&m.bytes);
    return status;
}
