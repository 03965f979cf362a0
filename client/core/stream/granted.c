#include "client/core/stream/granted.h"

#include "base/clock.h"
#include "crypto/secret/box.h"
#include "crypto/secret/key_directory.h"

void tc_granted_free(tc_granted *granted)
{
    TC_VEC_FREE(&granted->members);
    tc_buf_free(&granted->private_grants);
    tc_buf_free(&granted->keys);
}

/* Gives what follows the stream's id. Without that, anyone could copy a box into a stream of their
 * own. */
static tc_status unbox(const tc_keys *key, tc_bytes box, const tc_definition *definition,
                       tc_buf *plain, tc_cursor *in)
{
    TC_TRY(tc_box_open(key, box, plain));
    *in = tc_cursor_over(tc_buf_view(plain));
    return tc_bytes_equal(tc_cursor_take(in, sizeof definition->stream),
                          TC_BYTES_OF(definition->stream))
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the granted keys are another stream's");
}

static tc_status open_private_list(const tc_keys *owner, tc_granted *granted,
                                   const tc_definition *definition)
{
    const tc_definition_envelope *envelope = &definition->envelope;
    tc_cursor entries = tc_cursor_over(envelope->private_entries), in;
    tc_private_entry entry;
    bool found = false;
    while (!found && tc_envelope_next_private(&entries, &entry)) {
        tc_hash hash = tc_envelope_private_list_hash(entry.box);
        found = tc_bytes_equal(TC_BYTES_OF(hash), envelope->private_list);
    }
    if (!found) {
        return TC_FAIL(TC_ERR_VERIFY, "the definition lacks its list of private grants");
    }
    tc_keys scratch;
    tc_buf plain = {0};
    tc_status status = unbox(tc_keys_numbered(owner, definition->key_number, &scratch), entry.box,
                             definition, &plain, &in);
    if (status == TC_OK) {
        tc_buf_put(&granted->private_grants, in.rest);
    }
    tc_keys_wipe_first(&scratch);
    tc_buf_free(&plain);
    return status;
}

static tc_status open_as_owner(const tc_keys *owner, tc_granted *granted, tc_definition *definition)
{
    const tc_definition_envelope *envelope = &definition->envelope;
    definition->key_number = envelope->owner_log.key_number;
    if (definition->key_number > owner->key_number) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "the stream is under a newer key than this copy of the identity has");
    }
    TC_TRY(tc_keyring_derive(owner, &definition->stream, definition->config.nonces,
                             envelope->generation_keys, &definition->keyring));
    return envelope->private_list.len > 0 ? open_private_list(owner, granted, definition) : TC_OK;
}

typedef struct {
    const tc_keys *caller;
    tc_granted *granted;
    tc_definition *definition;
    int64_t now_s;
    tc_buf groups;
    tc_keys scratch;
} opening;

/* NULL if the member is not the caller's. */
static tc_status find_key(opening *o, const tc_member *member, const tc_keys **key)
{
    *key = NULL;
    if (tc_has_expired(member->expiry_s, o->now_s)) {
        return TC_OK;
    }
    if (TC_SAME(member->key, o->caller->public_key) &&
        member->key_number <= o->caller->key_number) {
        *key = tc_keys_numbered(o->caller, member->key_number, &o->scratch);
    } else if (!member->writer && tc_public_keys_have(tc_buf_view(&o->groups), &member->key)) {
        tc_status status =
            tc_key_directory_group_key(o->caller, &member->key, member->key_number, &o->scratch);
        TC_TRY(status == TC_ERR_NOT_FOUND ? TC_OK : status);
        /* A group's administrator could seal any seeds. */
        *key = status == TC_OK && TC_SAME(o->scratch.public_key, member->numbered_key) ? &o->scratch
                                                                                       : NULL;
    }
    return TC_OK;
}

static bool is_signed(const tc_definition *definition, const tc_private_entry *entry)
{
    tc_cursor in = tc_cursor_over(entry->bytes);
    tc_hash message = tc_envelope_private_message(
        &definition->hash, tc_cursor_take(&in, in.rest.len - TC_SIGNATURE_BYTES));
    return tc_signature_covers(tc_key_log_newest(&definition->envelope.owner_log), &message,
                               in.rest);
}

/* `entry->bytes` is empty for a member that is not private. */
static tc_status open_member(opening *o, const tc_private_entry *entry)
{
    const tc_keys *key;
    bool is_private = entry->bytes.len > 0;
    TC_TRY(find_key(o, &entry->member, &key));
    if (key == NULL) {
        return TC_OK;
    }
    if (is_private && !is_signed(o->definition, entry)) {
        return TC_FAIL(TC_ERR_VERIFY, "a private grant is not signed by this stream's owner");
    }
    tc_buf plain = {.secret = true};
    tc_cursor in;
    tc_status status = unbox(key, entry->box, o->definition, &plain, &in);
    if (status == TC_OK) {
        tc_buf_put(&o->granted->private_grants, is_private ? tc_cursor_blob(&in) : (tc_bytes){0});
        tc_keyring_gather(in.rest, o->definition->config.nonces.len / sizeof(tc_block),
                          &o->granted->keys);
        o->definition->key_number =
            entry->member.writer ? entry->member.key_number : o->definition->key_number;
        status = is_private ? TC_OK : TC_PUSH(&o->granted->members, entry->member);
    }
    tc_buf_free(&plain);
    return status;
}

static tc_status open_members(opening *o, tc_cursor *boxes)
{
    const tc_definition_envelope *envelope = &o->definition->envelope;
    tc_cursor members = tc_cursor_over(envelope->members),
              entries = tc_cursor_over(envelope->private_entries);
    TC_TRY(tc_buf_status(&o->groups));
    for (tc_private_entry entry = {0}; tc_envelope_next_member(&members, &entry.member);) {
        entry.box = tc_cursor_blob(boxes);
        TC_TRY(open_member(o, &entry));
    }
    for (tc_private_entry entry; tc_envelope_next_private(&entries, &entry);) {
        TC_TRY(open_member(o, &entry));
    }
    return tc_buf_status(&o->granted->keys);
}

tc_status tc_granted_open(const tc_keys *caller, tc_cursor *boxes, tc_granted *granted,
                          tc_definition *definition)
{
    if (TC_SAME(caller->public_key, definition->envelope.owner)) {
        return open_as_owner(caller, granted, definition);
    }
    opening o = {caller, granted, definition, .now_s = tc_clock_now_ns() / TC_NS_PER_S};
    granted->keys.secret = true;
    tc_key_directory_put_groups(caller->directory, &o.groups);
    tc_status status = open_members(&o, boxes);
    tc_keys_wipe_first(&o.scratch);
    tc_buf_free(&o.groups);
    TC_TRY(status);
    if (granted->keys.len == 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
    }
    tc_keyring *keyring = &definition->keyring;
    TC_TRY(tc_keyring_read(tc_buf_view(&granted->keys),
                           definition->config.nonces.len / sizeof(tc_block), keyring,
                           &definition->config_bytes));
    definition->access = keyring->has_secrets || keyring->is_timed ? TC_ACCESS_WRITER
                         : keyring->is_relay                       ? TC_ACCESS_RELAY
                                                                   : TC_ACCESS_READER;
    return TC_OK;
}

static bool is_held(const tc_granted *granted, const tc_grant_terms *grant)
{
    bool held = grant->is_private;
    TC_EACH (member, &granted->members) {
        held |= TC_SAME(member->key, grant->reader) && member->expiry_s == grant->expiry_s &&
                (member->writer || grant->kind < TC_GRANT_WRITE);
    }
    return held && !grant->revoked;
}

tc_status tc_granted_apply(const tc_granted *granted, tc_definition *definition)
{
    tc_stream_config *config = &definition->config;
    TC_TRY(tc_buf_status(&granted->private_grants));
    TC_TRY(tc_stream_config_add_private(tc_buf_view(&granted->private_grants), config));
    TC_EACH (grant, &config->grants) {
        grant->is_held = definition->access != TC_ACCESS_OWNER && is_held(granted, grant);
        definition->had_timed_writers |= tc_grant_is_timed(grant);
        if (grant->is_held && definition->keyring.is_timed && tc_grant_is_timed(grant)) {
            definition->timed_grant = grant;
        }
        if (grant->is_held &&
            (definition->access == TC_ACCESS_READER || definition->keyring.is_timed)) {
            grant->times = tc_stream_config_grant_times(config, grant);
            TC_TRY(tc_stream_config_add_spans(config, grant, &definition->spans));
        }
    }
    return definition->keyring.is_timed == (definition->timed_grant != NULL)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the granted keys are not those of the grant");
}
