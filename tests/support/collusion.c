#include "tests/support/collusion.h"

#include "storage/history.h"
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

stored_place stored_head(service *server, const tc_stream_id *stream)
{
    tc_snapshot snapshot;
    stored_place head;
    OK(tc_snapshot_open(server->node.store, &snapshot));
    OK(tc_snapshot_select(&snapshot, stream));
    OK(tc_stored_history_head(&snapshot, &head.place, &head.before));
    OK(tc_stored_history_before(&snapshot, &(tc_history_place){0}, &head.after));
    tc_manifest_envelope envelope;
    OK(tc_envelope_read_manifest(snapshot.head.manifest, &envelope));
    head.session = envelope.session;
    head.version = snapshot.head.version;
    tc_snapshot_close(&snapshot);
    return head;
}

void rebase_draft(service *server, tc_draft *draft)
{
    stored_place head = stored_head(server, &draft->next->definition->stream);
    tc_state *next = draft->next;
    tc_snapshot snapshot;
    tc_manifest_envelope envelope;
    OK(tc_snapshot_open(server->node.store, &snapshot));
    OK(tc_snapshot_select(&snapshot, &next->definition->stream));
    OK(tc_envelope_read_manifest(snapshot.head.manifest, &envelope));
    OK(tc_state_enter_history(next, &envelope, &head.before));
    tc_snapshot_close(&snapshot);
    next->hash = head.place.hash;
    draft->commit.expected_version = next->version = head.version;
    ((tc_state *)draft->base)->session_holder = 0;
}

tc_status commit_unchecked(service *server, tc_commit commit, bool as_relays)
{
    stored_place head = stored_head(server, &commit.stream);
    tc_manifest_envelope envelope;
    OK(tc_envelope_read_manifest(commit.manifest, &envelope));
    tc_hash hash = tc_envelope_manifest_hash(commit.manifest);
    if (as_relays) {
        tc_history_mark(&hash);
    }
    /* It shows the history that the manifest claims, if it has that; or else any of that length. */
    tc_history before = envelope.leaves == head.before.leaves ? head.before
                        : envelope.leaves == head.after.leaves
                            ? head.after
                            : (tc_history){.leaves = envelope.leaves};
    tc_transaction transaction;
    OK(tc_transaction_begin(server->node.store, &commit, 1, &transaction));
    OK(tc_snapshot_select(&transaction.snapshot, &commit.stream));
    commit.expected_version = head.version;
    tc_commit_extras extras = {.owner = transaction.snapshot.head.owner,
                               .place = tc_envelope_place(&envelope, &hash),
                               .peaks = tc_history_peaks(&before)};
    tc_status status = tc_transaction_add(&transaction, &commit, &extras);
    TC_THEN(status, tc_transaction_write(&transaction));
    tc_transaction_end(&transaction);
    return status;
}

tc_history history_before(const tc_state *last, tc_bytes manifest)
{
    tc_history history = {0};
    tc_manifest_envelope envelope;
    TC_ASSERT(tc_envelope_read_manifest(manifest, &envelope) == TC_OK);
    TC_ASSERT(last == NULL || tc_history_load(last->leaves, tc_buf_view(&last->peaks), &history));
    if (last != NULL && envelope.leaves > history.leaves) {
        tc_history_place place = tc_state_place(last);
        tc_hash leaf = tc_history_leaf(&place), made[TC_HISTORY_LEVELS];
        tc_history_append(&history, &leaf, made);
    }
    return history;
}
