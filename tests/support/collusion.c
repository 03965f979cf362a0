#include "tests/support/collusion.h"

#include "storage/transaction.h"

void sign_manifest(const tc_keys *keys, tc_buf *manifest)
{
    static const uint8_t zeros[TC_SIGNATURE_BYTES];
    tc_batch_signature_tree tree;
    tc_buf message = {0};
    tc_hash leaf = tc_envelope_unsigned_manifest_hash(tc_buf_view(manifest));
    tc_hash root = tc_batch_signature_grow(&leaf, 1, &tree);
    tc_buf_put(&message, TC_BYTES_OF(root));
    if (keys != NULL) {
        OK(tc_keys_sign(keys, TC_LABEL_MANIFEST, &message));
    }
    tc_batch_signature_write(
        &tree, 0, tc_bytes_at(keys != NULL ? message.data + sizeof root : zeros, sizeof zeros),
        manifest);
    tc_buf_free(&message);
}

tc_status commit_checked(service *server, const tc_public_key *caller, tc_commit commit)
{
    tc_arena arena = {0};
    tc_outcome outcome;
    tc_backend *node = server->faulty.honest;
    OK(node->commit(node, caller, &commit, 1, &arena, &outcome));
    tc_error_set("%s", outcome.message);
    tc_arena_free(&arena);
    return outcome.status;
}

static tc_history select_stream(tc_snapshot *snapshot, const tc_stream_id *stream)
{
    tc_history history;
    tc_hash made[TC_HISTORY_LEVELS];
    OK(tc_snapshot_select(snapshot, stream));
    cr_assert(tc_history_load(snapshot->head.version - 1, snapshot->head.peaks, &history));
    tc_history_append(&history, &snapshot->head.hash, made);
    return history;
}

tc_history stored_history(service *server, const tc_stream_id *stream)
{
    tc_snapshot snapshot;
    OK(tc_snapshot_open(server->node.store, &snapshot));
    tc_history history = select_stream(&snapshot, stream);
    tc_snapshot_close(&snapshot);
    return history;
}

tc_status commit_unchecked(service *server, tc_commit commit, bool as_relays)
{
    tc_transaction transaction;
    OK(tc_transaction_begin(server->node.store, &commit, 1, &transaction));
    tc_history before = select_stream(&transaction.snapshot, &commit.stream), after = before;
    tc_hash leaf = tc_envelope_manifest_hash(commit.manifest), made[TC_HISTORY_LEVELS];
    if (as_relays) {
        tc_history_mark(&leaf);
    }
    commit.expected_version = before.leaves;
    tc_commit_extras extras = {.owner = transaction.snapshot.head.owner,
                               .peaks = tc_history_peaks(&before),
                               .history_nodes = made,
                               .history_node_count = tc_history_append(&after, &leaf, made)};
    tc_status status = tc_transaction_add(&transaction, &commit, &extras);
    TC_THEN(status, tc_transaction_write(&transaction));
    tc_transaction_end(&transaction);
    return status;
}
