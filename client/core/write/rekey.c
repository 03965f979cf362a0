#include "client/core/write/rekey.h"

#include "base/clock.h"
#include "crypto/secret/key_directory.h"

bool tc_rekey_is_due(const tc_keys *owner, const tc_stream_config *config)
{
    int64_t now_s = tc_clock_now_ns() / TC_NS_PER_S;
    TC_EACH (grant, &config->grants) {
        if (!grant->revoked &&
            (tc_has_expired(grant->expiry_s, now_s) ||
             tc_key_directory_facts(owner->directory, &grant->reader).current.key_number >
                 grant->key_number)) {
            return true;
        }
    }
    return false;
}

/* Another of the owner's homes may have seen a newer key than this one has. */
static void take_newest_key(const tc_keys *owner, const tc_stream_config *config,
                            tc_grant_terms *grant)
{
    tc_current_key newest = tc_key_directory_facts(owner->directory, &grant->reader).current;
    TC_EACH (other, &config->grants) {
        if (other->key_number > newest.key_number && TC_SAME(other->reader, grant->reader)) {
            newest = (tc_current_key){other->reader, other->key_number, other->key};
        }
    }
    grant->key_number = newest.key_number;
    grant->key = newest.key;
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
    /* This looks last, so it sees at least what the loop did. */
    bool needs_generation =
        previous != NULL && config->nonces.len == previous->config.nonces.len &&
        (previous->key_number < owner->key_number || tc_rekey_is_due(owner, &previous->config));
    return needs_generation ? tc_stream_config_add_generation(arena, config) : TC_OK;
}
