#include "server/node/commit.h"

#include "crypto/history.h"
#include "server/node/access.h"
#include "storage/transaction.h"

#include <inttypes.h>

static tc_status check_writer(tc_snapshot *before, const tc_public_key *caller)
{
    tc_member member;
    TC_TRY(tc_access_find(before, caller, &member));
    return member.writer ? TC_OK : TC_FAIL(TC_ERR_DENIED, "only the owner or a writer may write");
}

/* A commit whose reply was lost comes again. The history tells whether it was stored. */
static tc_status check_repeat(tc_snapshot *before, const tc_commit *commit)
{
    tc_hash sent = tc_envelope_manifest_hash(commit->manifest), stored = {0};
    if (commit->expected_version < before->head.version) {
        TC_TRY(tc_snapshot_history(before, 0, commit->expected_version, &stored));
    }
    return TC_SAME(sent, stored) ? TC_OK
                                 : TC_FAIL(TC_ERR_CONFLICT, "the stream is at version %" PRIu64,
                                           before->head.version);
}

static tc_status list_members(const tc_definition_envelope *definition, bool leaving,
                              tc_commit_extras *extras)
{
    tc_cursor members = tc_cursor_over(definition->members);
    for (tc_member member; tc_envelope_next_member(&members, &member);) {
        TC_TRY(leaving ? TC_PUSH(&extras->leaving_users, member.key)
                       : TC_PUSH(&extras->users, member.key));
    }
    return TC_OK;
}

static tc_status accept_definition(tc_snapshot *before, const tc_public_key *caller,
                                   const tc_commit *commit, tc_commit_extras *extras)
{
    tc_definition_envelope definition;
    if (before->head.version > 0) {
        TC_TRY(tc_access_definition(before, &definition));
        TC_TRY(list_members(&definition, true, extras));
    }
    TC_TRY(tc_envelope_read_definition(commit->definition, &definition));
    tc_stream_id stream = tc_envelope_stream_id(&definition.owner, &definition.name_tag);
    if (!TC_SAME(definition.owner, *caller) || !TC_SAME(stream, commit->stream) ||
        !tc_signature_is_valid(caller, TC_LABEL_DEFINITION, commit->definition)) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may sign and send its definition");
    }
    if (definition.number != commit->expected_version + 1) {
        return TC_FAIL(TC_ERR_INVALID, "a definition's number is the version of its commit");
    }
    extras->owner = definition.owner;
    extras->erase = definition.deleted;
    TC_TRY(TC_PUSH(&extras->users, definition.owner));
    return list_members(&definition, false, extras);
}

/* The history that the next manifest must name, and the definition that it keeps by default. */
static tc_status read_past(tc_snapshot *before, tc_history *history, tc_hash *definition)
{
    history->leaves = 0;
    if (before->head.version == 0) {
        return TC_OK;
    }
    tc_manifest_envelope manifest;
    tc_status status = tc_envelope_read_manifest(before->head.manifest, &manifest);
    if (status != TC_OK ||
        !tc_history_load(before->head.version - 1, before->head.peaks, history)) {
        return status == TC_ERR_FORMAT ? status : TC_DAMAGED("head");
    }
    *definition = manifest.definition;
    tc_hash made[TC_HISTORY_LEVELS];
    tc_history_append(history, &before->head.hash, made);
    return TC_OK;
}

/* Readers check the manifest's signature. The token has already shown that the caller is its
 * signer, and a writer who wanted to spoil the stream could do so with a valid one. */
static tc_status check_manifest(const tc_public_key *caller, const tc_commit *commit,
                                const tc_history *history, const tc_hash *definition)
{
    tc_manifest_envelope manifest;
    TC_TRY(tc_envelope_read_manifest(commit->manifest, &manifest));
    tc_hash root = tc_history_root(history);
    if (!TC_SAME(manifest.stream, commit->stream) || !TC_SAME(manifest.signer, *caller) ||
        manifest.version != commit->expected_version + 1) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the manifest must name this stream, its next version and the caller");
    }
    if (!TC_SAME(manifest.history, root)) {
        return TC_FAIL(TC_ERR_CONFLICT, "the manifest continues another history");
    }
    if (!TC_SAME(manifest.definition, *definition)) {
        return TC_FAIL(TC_ERR_INVALID, "the manifest must name the stream's definition");
    }
    return TC_OK;
}

static tc_status add_commit(tc_transaction *transaction, tc_admission *admission,
                            const tc_public_key *caller, tc_commit *commit,
                            tc_commit_extras *extras)
{
    tc_snapshot *before = &transaction->snapshot;
    TC_TRY(tc_snapshot_select(before, &commit->stream));
    if (before->head.version > 0 || commit->expected_version > 0 || commit->definition.len == 0) {
        TC_TRY(check_writer(before, caller));
    }
    if (commit->expected_version != before->head.version) {
        commit->reclaim = false; /* a client that tired of waiting for it must not wait again */
        return check_repeat(before, commit);
    }
    tc_history history;
    tc_hash definition = {0};
    TC_TRY(read_past(before, &history, &definition));
    extras->owner = before->head.owner;
    if (commit->definition.len > 0) {
        TC_TRY(accept_definition(before, caller, commit, extras));
        definition = tc_envelope_definition_hash(commit->definition);
    }
    TC_TRY(check_manifest(caller, commit, &history, &definition));

    tc_history after = history;
    tc_hash leaf = tc_envelope_manifest_hash(commit->manifest), made[TC_HISTORY_LEVELS];
    tc_limits limits = tc_admission_limits(admission, &extras->owner);
    tc_commit_extras complete = *extras;
    complete.limits = &(tc_usage){limits.streams, limits.bytes};
    complete.peaks = tc_history_peaks(&history);
    complete.history_nodes = made;
    complete.history_node_count = tc_history_append(&after, &leaf, made);
    return tc_transaction_add(transaction, commit, &complete);
}

/* A refusal tells of the stream's state, so like any read it needs the other copies' word. */
static void confirm_refusals(tc_gate *gate, const tc_epochs *epochs, const tc_commit *commits,
                             size_t count, tc_outcome *outcomes)
{
    tc_shard_set doubted = 0;
    for (size_t i = 0; i < count; i++) {
        doubted |= outcomes[i].status != TC_OK ? TC_SHARD_BIT(tc_shard_of(&commits[i].stream)) : 0;
    }
    doubted &= doubted != 0 ? ~gate->confirm(gate, epochs, doubted) : 0;
    for (size_t i = 0; i < count; i++) {
        if (outcomes[i].status != TC_OK &&
            tc_shards_have(doubted, tc_shard_of(&commits[i].stream))) {
            outcomes[i] = (tc_outcome){TC_ERR_UNAVAILABLE, TC_NOT_SERVED};
        }
    }
}

static void replicate(tc_gate *gate, const tc_epochs *epochs, tc_transaction *transaction,
                      const tc_commit *commits, size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    tc_outcome failures[TC_SHARDS] = {0};
    confirm_refusals(gate, epochs, commits, count, outcomes);
    transaction->stored = gate->replicate(gate, epochs, tc_buf_view(&transaction->batch),
                                          !transaction->adds_data, arena, failures);
    for (size_t i = 0; i < count; i++) {
        tc_outcome failure = failures[tc_shard_of(&commits[i].stream)];
        outcomes[i] =
            outcomes[i].status == TC_OK && failure.status != TC_OK ? failure : outcomes[i];
    }
}

static tc_status judge(tc_node *node, tc_transaction *transaction, const tc_public_key *caller,
                       tc_commit *commit, tc_arena *arena, tc_outcome *outcome)
{
    tc_commit_extras extras = {0};
    outcome->status = add_commit(transaction, node->admission, caller, commit, &extras);
    TC_VEC_FREE(&extras.users);
    TC_VEC_FREE(&extras.leaving_users);
    tc_bytes message = tc_bytes_text(outcome->status == TC_OK ? "" : tc_last_error());
    TC_TRY(tc_arena_keep(arena, &message));
    outcome->message = (const char *)message.data;
    return TC_OK;
}

tc_status tc_node_commit(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                         size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    tc_node *node = (tc_node *)backend;
    tc_epochs epochs;
    tc_transaction transaction;
    tc_gate_before(node->gate, &epochs);
    tc_status status = tc_transaction_begin(node->store, commits, count, &transaction);
    tc_shard_set served = tc_gate_after(node->gate, &epochs);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        outcomes[i] = (tc_outcome){TC_ERR_UNAVAILABLE, TC_NOT_SERVED};
        if (tc_shards_have(served, tc_shard_of(&commits[i].stream))) {
            status = judge(node, &transaction, caller, &commits[i], arena, &outcomes[i]);
        }
    }
    if (node->gate == NULL) {
        TC_THEN(status, tc_transaction_write(&transaction));
    } else if (status == TC_OK) {
        replicate(node->gate, &epochs, &transaction, commits, count, arena, outcomes);
    }
    tc_transaction_end(&transaction);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (commits[i].reclaim && outcomes[i].status == TC_OK) {
            tc_store_reclaim(node->store, &commits[i].stream);
        }
    }
    return status;
}
