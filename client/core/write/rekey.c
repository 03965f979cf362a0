#include "client/core/write/rekey.h"

#include "base/clock.h"
#include "crypto/secret/key_directory.h"

/* A group that is still under an earlier key of the owner's has a key that the owner's thief holds.
 * So it is left with key 0, which nobody has. */
static tc_key_facts facts_of(const tc_keys *owner, const tc_public_key *reader)
{
    tc_key_facts facts = tc_key_directory_facts(owner->directory, reader);
    if (facts.is_group && TC_SAME(facts.administrator, owner->public_key) &&
        facts.administrator_key_number < owner->key_number) {
        facts.current = (tc_current_key){*reader, 0, *reader};
    }
    return facts;
}

/* Whether a grant's key is of another log than the one that is known. */
static bool is_disproved(const tc_grant_terms *grant, const tc_key_facts *facts)
{
    return grant->key_number > 0 && !TC_SAME(facts->administrator, (tc_public_key){0}) &&
           (memcmp(&grant->administrator, &facts->administrator, sizeof grant->administrator) !=
                0 ||
            (grant->key_number == facts->current.key_number &&
             !TC_SAME(grant->key, facts->current.key)));
}

bool tc_rekey_is_due(const tc_keys *owner, const tc_stream_config *config)
{
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    TC_EACH (grant, &config->grants) {
        if (grant->revoked) {
            continue;
        }
        tc_key_facts facts = facts_of(owner, &grant->reader);
        if (tc_has_expired(grant->expiry_s, now_s) ||
            facts.current.key_number > grant->key_number || is_disproved(grant, &facts)) {
            return true;
        }
    }
    return false;
}

/* Another of the owner's homes may have seen a newer key than this one has. */
static void take_newest_key(const tc_keys *owner, const tc_stream_config *config,
                            tc_grant_terms *grant)
{
    tc_key_facts facts = facts_of(owner, &grant->reader);
    tc_grant_terms newest = {.key_number = facts.current.key_number, .key = facts.current.key};
    memcpy(&newest.administrator, &facts.administrator, sizeof newest.administrator);
    TC_EACH (other, &config->grants) {
        if (!other->revoked && other->key_number > newest.key_number &&
            TC_SAME(other->reader, grant->reader) && !is_disproved(other, &facts)) {
            newest = *other;
        }
    }
    tc_grant_take_key(&newest, grant);
}

/* Whether a grant of the last definition gave keys to windows that are yet to be written, and that
 * its reader is no longer to open. An expiry was in the keys from the start. */
static bool leaves_keys_behind(const tc_stream_config *before, size_t index,
                               const tc_stream_config *config)
{
    const tc_grant_terms *was = &before->grants.items[index],
                         *is = index < config->grants.count ? &config->grants.items[index] : NULL;
    int64_t now_ns = tc_clock_now_ns(), reach_ns = tc_stream_config_grant_times(before, was).to;
    if (was->revoked || was->kind == TC_GRANT_RESOLUTION || was->kind == TC_GRANT_RELAY ||
        (was->is_device && was->own_generation == 0) ||
        (was->kind == TC_GRANT_RANGE && tc_has_expired(was->expiry_s, now_ns / TC_NS_PER_S))) {
        return false;
    }
    bool goes_on = is != NULL && !is->revoked && TC_SAME(is->reader, was->reader) &&
                   is->key_number == was->key_number &&
                   (is->key_number == 0 || TC_SAME(is->key, was->key));
    return reach_ns > (goes_on ? tc_stream_config_grant_times(config, is).to : now_ns);
}

/* A device cannot change its keys, so its generation lasts for as long as that is safe. */
static void strand_devices(const tc_keys *owner, const tc_definition *previous,
                           tc_stream_config *config)
{
    bool strands = previous->key_number < owner->key_number;
    for (size_t i = 0; i < previous->config.grants.count && !strands; i++) {
        strands = leaves_keys_behind(&previous->config, i, config);
    }
    TC_EACH (grant, &config->grants) {
        if (strands && grant->is_device &&
            grant->own_generation <= tc_definition_generation(previous)) {
            grant->own_generation = 0;
        }
    }
}

tc_status tc_rekey_apply(const tc_keys *owner, const tc_definition *previous, tc_arena *arena,
                         tc_stream_config *config)
{
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    TC_EACH (grant, &config->grants) {
        if (!grant->revoked && tc_has_expired(grant->expiry_s, now_s)) {
            tc_stream_config_revoke(previous != NULL ? &previous->config : config, grant);
        }
        if (!grant->revoked) {
            take_newest_key(owner, config, grant);
        }
    }
    if (previous != NULL && !previous->envelope.deleted) {
        strand_devices(owner, previous, config);
    }
    /* This looks last, so it sees at least what the loop did. */
    bool needs_generation =
        previous != NULL && config->nonces.len == previous->config.nonces.len &&
        (previous->key_number < owner->key_number || tc_rekey_is_due(owner, &previous->config));
    return needs_generation ? tc_stream_config_add_generation(arena, config) : TC_OK;
}
