#include "client/sdk/change/upkeep.h"

#include "client/core/write/rekey.h"
#include "client/sdk/session/key_logs.h"

void tc_upkeep_restart(tc_upkeep *upkeep, tc_client *client)
{
    upkeep->client = client;
    upkeep->since_ms = tc_key_logs_fresh_since();
}

void tc_upkeep_free(tc_upkeep *upkeep)
{
    TC_VEC_FREE(&upkeep->wanted);
}

static bool is_own(const tc_client *client, const tc_state *state)
{
    return state != NULL && TC_SAME(state->definition->envelope.owner, client->keys.public_key);
}

static bool is_rotating(const tc_client *client)
{
    const tc_keys *keys = &client->keys;
    return keys->key_number > 0 &&
           tc_key_directory_facts(keys->directory, &keys->public_key).oldest < keys->key_number;
}

tc_status tc_upkeep_foresee(tc_upkeep *upkeep, const tc_state *state)
{
    tc_client *client = upkeep->client;
    if (!is_own(client, state)) {
        return TC_OK;
    }
    TC_EACH (grant, &state->definition->config.grants) {
        if (!grant->revoked) {
            TC_TRY(tc_key_logs_want(client, &grant->reader, upkeep->since_ms, &upkeep->wanted));
        }
    }
    /* Another copy of the home may have finished it. */
    return is_rotating(client) ? tc_key_logs_want(client, &client->keys.public_key,
                                                  upkeep->since_ms, &upkeep->wanted)
                               : TC_OK;
}

tc_status tc_upkeep_fetch(tc_upkeep *upkeep)
{
    return tc_key_logs_fetch(upkeep->client, &upkeep->wanted);
}

tc_status tc_upkeep_judge(tc_upkeep *upkeep, const tc_stream *container, const tc_draft *draft,
                          tc_upkeep_need *need)
{
    const tc_state *next = draft->next;
    size_t wanted = upkeep->wanted.count;
    TC_TRY(tc_upkeep_foresee(upkeep, next));
    *need = upkeep->wanted.count > wanted ? TC_UPKEEP_FETCH : TC_UPKEEP_NONE;
    if (*need != TC_UPKEEP_NONE || !is_own(upkeep->client, next)) {
        return TC_OK;
    }
    if (!tc_stream_takes_old_keys(container) && is_rotating(upkeep->client)) {
        return TC_FAIL_FOR(
            TC_CAUSE_ROTATION_UNFINISHED, TC_ERR_DENIED,
            "your streams cannot be changed until the rotation of your key is finished");
    }
    if (draft->commit.definition.len == 0 &&
        tc_rekey_is_due(draft->keys, &next->definition->config)) {
        *need = TC_UPKEEP_REKEY;
    }
    return TC_OK;
}

tc_status tc_upkeep_rekey(tc_draft *draft)
{
    const tc_definition *definition = draft->base->definition;
    return tc_draft_define(draft, definition->name, &definition->config);
}

void tc_upkeep_warn(tc_client *client, const tc_state *before, const tc_state *after, bool is_rekey)
{
    if (!tc_state_exists(before) || !tc_state_exists(after) ||
        before->definition == after->definition) {
        return;
    }
    tc_warnings *warnings = tc_anchor_store_warnings(client->anchors);
    bool needs_format = false, has_device = false;
    TC_EACH (grant, &after->definition->config.grants) {
        needs_format |= tc_grant_needs_format_2(grant);
        has_device |= !grant->revoked && (grant->kind == TC_GRANT_RELAY || grant->is_device);
    }
    if (needs_format && tc_state_format(before) == 1) {
        TC_WARN(warnings, TC_CAUSE_NONE,
                "%s has been upgraded to stream format 2, which release 0.1.0 cannot read: a grant "
                "needs that to expire, to be private, to write from a time, or to go to a device, "
                "a group or a rotated key",
                after->definition->name);
    }
    if (is_rekey && has_device &&
        tc_stream_config_frame_generation(&after->definition->config, &(int64_t){0}) !=
            tc_stream_config_frame_generation(&before->definition->config, &(int64_t){0})) {
        TC_WARN(warnings, TC_CAUSE_NONE,
                "%s has new keys, since a grant has expired or a reader's key has changed. Its "
                "devices' frames are held until they are provisioned again",
                after->definition->name);
    }
}
