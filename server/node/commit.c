#include "server/node/commit.h"

#include "base/format.h"
#include "crypto/public/history.h"
#include "server/node/access.h"
#include "server/node/key_logs.h"
#include "server/node/relay_check.h"
#include "server/node/timed_check.h"
#include "storage/history.h"
#include "storage/reclaim.h"
#include "storage/stream_keys.h"
#include "storage/transaction.h"

#include <inttypes.h>

/* One stream's commit, while it is checked. */
typedef struct {
    const tc_public_key *caller;
    tc_commit *commit;
    bool is_signed; /* its manifest, by the key that it names */
    tc_member member;
    tc_commit_extras extras;
    tc_buf earlier;
} candidate;

static tc_status check_writer(tc_snapshot *before, candidate *c)
{
    tc_rights rights;
    tc_status status = tc_rights_find(before, c->caller, (tc_bytes){0}, &rights);
    c->member = rights.writer;
    tc_rights_free(&rights);
    TC_TRY(status);
    return c->member.writer ? TC_OK
                            : TC_FAIL(TC_ERR_DENIED, "only the owner or a writer may write");
}

/* A commit whose reply was lost comes again. It was stored if its session has come as far. */
static tc_status check_repeat(tc_snapshot *before, const tc_commit *commit)
{
    tc_manifest_envelope manifest;
    if (commit->expected_version < before->head.version &&
        tc_envelope_read_manifest(commit->manifest, &manifest) == TC_OK) {
        tc_history_place last;
        tc_hash hash = tc_envelope_manifest_hash(commit->manifest);
        TC_TRY(tc_stored_history_last(before, manifest.leaves, &last));
        if (tc_history_is_marked(&last.hash)) {
            tc_history_mark(&hash);
        }
        tc_history_place sent = tc_envelope_place(&manifest, &hash);
        if (TC_SAME(sent.hash, last.hash) || tc_history_shares_session(&sent, &last)) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_CONFLICT, "the stream is at version %" PRIu64, before->head.version);
}

/* Who finds the stream in their lists, before and after a commit that brings a definition. */
static tc_status list_users(tc_snapshot *before, const tc_commit *commit, tc_commit_extras *extras)
{
    tc_stream_users leaving = {0}, users = {0};
    tc_bytes former;
    tc_status status = tc_stream_keys_users(commit->definition, &users);
    if (before->head.version > 0) {
        TC_THEN(status, tc_snapshot_definition(before, &former));
        TC_THEN(status, tc_stream_keys_users(former, &leaving));
    }
    extras->leaving_users = leaving.keys;
    extras->users = users.keys;
    extras->format = users.format;
    return status;
}

static tc_status accept_definition(tc_snapshot *before, candidate *c)
{
    const tc_commit *commit = c->commit;
    tc_definition_envelope definition, former = {0};
    if (before->head.version > 0) {
        TC_TRY(tc_access_definition(before, &former));
    }
    TC_TRY(tc_envelope_read_definition(commit->definition, &definition));
    tc_stream_id stream = tc_envelope_stream_id(&definition.owner, &definition.name_tag);
    if (!TC_SAME(definition.owner, *c->caller) || !TC_SAME(stream, commit->stream) ||
        !tc_envelope_is_signed(&definition)) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may sign and send its definition");
    }
    if (definition.number != commit->expected_version + 1) {
        return TC_FAIL(TC_ERR_INVALID, "a definition's number is the version of its commit");
    }
    if (tc_envelope_format(&definition) < tc_envelope_format(&former)) {
        return TC_FAIL(TC_ERR_FORMAT, "the stream has format %u, and cannot go back",
                       tc_envelope_format(&former));
    }
    if (definition.owner_log.key_number < former.owner_log.key_number) {
        return TC_FAIL(TC_ERR_DENIED, "the definition is signed by a key that has been replaced");
    }
    c->extras.owner = definition.owner;
    c->extras.erase = definition.deleted;
    c->member.numbered_key = *tc_key_log_newest(&definition.owner_log);
    return list_users(before, commit, &c->extras);
}

/* The definition that the next manifest keeps by default. */
static tc_status find_definition(const tc_snapshot *before, tc_hash *definition)
{
    tc_manifest_envelope manifest = {0};
    if (before->head.version > 0) {
        tc_status status = tc_envelope_read_manifest(before->head.manifest, &manifest);
        if (status != TC_OK) {
            return status == TC_ERR_FORMAT ? status : TC_DAMAGED("head");
        }
    }
    *definition = manifest.definition;
    return TC_OK;
}

/* Finds its place, and gives the history before it. */
static tc_status check_manifest(const tc_snapshot *before, candidate *c, const tc_hash *definition,
                                tc_manifest_envelope *manifest, tc_history *history)
{
    const tc_commit *commit = c->commit;
    TC_TRY(tc_envelope_read_manifest(commit->manifest, manifest));
    tc_hash hash = tc_envelope_manifest_hash(commit->manifest);
    if (c->member.relay) {
        tc_history_mark(&hash);
    }
    c->extras.place = tc_envelope_place(manifest, &hash);
    TC_TRY(tc_stored_history_before(before, &c->extras.place, history));
    tc_hash root = tc_history_root(history);
    if (!TC_SAME(manifest->stream, commit->stream) || !TC_SAME(manifest->signer, *c->caller) ||
        manifest->version != commit->expected_version + 1) {
        return TC_FAIL(TC_ERR_INVALID,
                       "the manifest must name this stream, its next version and the caller");
    }
    if (!TC_SAME(manifest->history, root) || manifest->leaves != history->leaves) {
        return TC_FAIL(TC_ERR_CONFLICT, "the manifest continues another history");
    }
    if (!TC_SAME(manifest->definition, *definition)) {
        return TC_FAIL(TC_ERR_INVALID, "the manifest must name the stream's definition");
    }
    /* Otherwise whoever saw a token could spoil the stream. */
    return c->is_signed && TC_SAME(manifest->key, c->member.numbered_key)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the manifest's signature is not valid");
}

/* A page under another's hash could replace that one, and no client could name it to drop it. */
static tc_status check_pages(const tc_commit *commit)
{
    TC_EACH (page, &commit->pages) {
        if (page->content.len > 0 && !TC_SAME(tc_envelope_page_hash(page->content), page->hash)) {
            return TC_FAIL(TC_ERR_INVALID, "a page's hash is not that of its content");
        }
    }
    return TC_OK;
}

/* A server cannot tell which pages a manifest needs, and an owner must be able to read them all,
 * and to name them all in one commit that drops them. So others may store only so many. Counting
 * means reading them, so it is left out while the commits in between can add at most a quarter
 * more. */
enum {
    MAX_SHARED_PAGES = 1 << 17,
    MAX_SHARED_PAGE_BYTES = 64 << 20,
    COMMITS_TO_A_COUNT = 256
};

typedef struct {
    tc_sink sink;
    size_t pages, bytes;
} page_count;

static tc_status count_page(tc_sink *sink, const tc_item *item)
{
    page_count *count = (page_count *)sink;
    count->pages++;
    count->bytes += item->bytes.len;
    return count->pages <= MAX_SHARED_PAGES && count->bytes <= MAX_SHARED_PAGE_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "only its owner may take a stream past %d pages or %d MiB of them",
                         MAX_SHARED_PAGES, MAX_SHARED_PAGE_BYTES >> 20);
}

static tc_status check_page_room(tc_snapshot *before, const tc_commit *commit)
{
    page_count count = {.sink.put = count_page};
    TC_EACH (page, &commit->pages) {
        if (page->content.len > 0) {
            TC_TRY(count_page(&count.sink, &(tc_item){.bytes = page->content}));
        }
    }
    bool is_small = count.pages <= MAX_SHARED_PAGES / 4 / COMMITS_TO_A_COUNT &&
                    count.bytes <= MAX_SHARED_PAGE_BYTES / 4 / COMMITS_TO_A_COUNT;
    return is_small && before->head.version % COMMITS_TO_A_COUNT != 0
               ? TC_OK
               : tc_snapshot_pages(before, 0, &count.sink);
}

/* A server cannot tell whether a writer's manifest is sound. So that the owner has something to
 * return to, it keeps the one that is replaced, and the last by someone else than this writer.
 * Against a timed writer it keeps the pages of that one too. */
static tc_status keep_earlier(tc_snapshot *before, candidate *c)
{
    tc_manifest_envelope replaced;
    tc_bytes kept[TC_EARLIER_MANIFESTS] = {{0}}, pages = {0};
    if (tc_envelope_read_manifest(before->head.manifest, &replaced) == TC_OK &&
        TC_SAME(replaced.signer, *c->caller)) {
        TC_TRY(tc_snapshot_earlier(before, kept, &pages));
    } else if (tc_history_is_marked(&before->head.hash)) {
        /* Any other signer has stored every page again. */
        TC_TRY(tc_snapshot_earlier(before, (tc_bytes[TC_EARLIER_MANIFESTS]){{0}}, &pages));
    }
    tc_buf_blob(&c->earlier, before->head.manifest);
    tc_bytes by_another = kept[1].len > 0 ? kept[1] : kept[0];
    tc_buf_blob(&c->earlier, by_another);
    tc_buf_put(&c->earlier, pages);
    if (tc_member_is_timed(&c->member) &&
        tc_envelope_read_manifest(by_another.len > 0 ? by_another : before->head.manifest,
                                  &replaced) == TC_OK) {
        TC_TRY(tc_timed_check_keep_pages(before, c->commit, replaced.version, &c->earlier));
    }
    c->extras.earlier = tc_buf_view(&c->earlier);
    return tc_buf_status(&c->earlier);
}

/* A person can always pin, and rotate with their groups, whatever a thief has done to their quota.
 */
static tc_status add_key_log(tc_node *node, tc_transaction *transaction, candidate *c)
{
    tc_snapshot *before = &transaction->snapshot;
    tc_commit bare = {c->commit->stream, before->head.version, .definition = c->commit->definition};
    tc_key_log log;
    bool is_stored, is_rotation;
    TC_TRY(tc_key_logs_check(before, c->caller, bare.definition, &log, &is_stored, &is_rotation));
    if (is_stored) {
        return TC_OK;
    }
    TC_TRY(list_users(before, &bare, &c->extras));
    tc_limits limits = tc_admission_limits(node->admission, c->caller);
    tc_commit_extras complete = c->extras;
    complete.owner = *c->caller;
    tc_usage most = {limits.streams, limits.bytes};
    complete.limits = is_rotation ? NULL : &most;
    return tc_transaction_add(transaction, &bare, &complete);
}

static tc_status add_commit(tc_node *node, tc_transaction *transaction, candidate *c)
{
    tc_snapshot *before = &transaction->snapshot;
    tc_commit *commit = c->commit;
    TC_TRY(tc_format_check("the stream", commit->format, TC_STREAM_FORMAT));
    TC_TRY(tc_snapshot_select(before, &commit->stream));
    if (tc_key_log_is_place(&commit->stream)) {
        commit->reclaim = false;
        return add_key_log(node, transaction, c);
    }
    if (before->head.version > 0 || commit->expected_version > 0 || commit->definition.len == 0) {
        TC_TRY(check_writer(before, c));
    }
    if (commit->expected_version != before->head.version) {
        commit->reclaim = false; /* a client that tired of waiting for it must not wait again */
        return check_repeat(before, commit);
    }
    if (commit->unless_backup_runs && node->running_backups > 0) {
        return TC_FAIL(TC_ERR_INCOMPLETE, "a backup is being taken");
    }
    tc_history history;
    tc_hash definition = {0};
    TC_TRY(find_definition(before, &definition));
    c->extras.owner = before->head.owner;
    if (commit->definition.len > 0) {
        TC_TRY(accept_definition(before, c));
        definition = tc_envelope_definition_hash(commit->definition);
    }
    tc_manifest_envelope manifest;
    TC_TRY(check_manifest(before, c, &definition, &manifest, &history));
    TC_TRY(check_pages(commit));
    if (!TC_SAME(*c->caller, c->extras.owner)) {
        TC_TRY(check_page_room(before, commit));
    }

    if (tc_member_is_timed(&c->member)) {
        TC_TRY(tc_timed_check_commit(before, &c->member, commit));
    }
    if (c->member.relay) {
        TC_TRY(tc_relay_check(before, manifest.body, commit));

    } else if (!TC_SAME(*c->caller, c->extras.owner)) {
        TC_TRY(keep_earlier(before, c));
    }

    tc_limits limits = tc_admission_limits(node->admission, &c->extras.owner);
    tc_commit_extras complete = c->extras;
    complete.limits = &(tc_usage){limits.streams, limits.bytes};
    complete.peaks = tc_history_peaks(&history);

    return tc_transaction_add(transaction, commit, &complete);
}

/* A refusal tells of the stream's state, so like any read it needs the other copies' word. */
static void confirm_refusals(tc_gate *gate, const tc_terms *terms, const tc_commit *commits,
                             size_t count, tc_outcome *outcomes)
{
    tc_shard_set doubted = 0;
    for (size_t i = 0; i < count; i++) {
        doubted |= outcomes[i].status != TC_OK ? TC_SHARD_BIT(tc_shard_of(&commits[i].stream)) : 0;
    }
    doubted &= doubted != 0 ? ~gate->confirm(gate, terms, doubted) : 0;
    for (size_t i = 0; i < count; i++) {
        if (outcomes[i].status != TC_OK &&
            tc_shards_have(doubted, tc_shard_of(&commits[i].stream))) {
            outcomes[i] = (tc_outcome){TC_ERR_UNAVAILABLE, TC_NOT_SERVED};
        }
    }
}

static void replicate(tc_gate *gate, const tc_terms *terms, tc_transaction *transaction,
                      const tc_commit *commits, size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    tc_outcome failures[TC_SHARDS] = {0};
    confirm_refusals(gate, terms, commits, count, outcomes);
    transaction->stored = gate->replicate(gate, terms, tc_buf_view(&transaction->batch),
                                          !transaction->adds_data, arena, failures);
    for (size_t i = 0; i < count; i++) {
        tc_outcome failure = failures[tc_shard_of(&commits[i].stream)];
        outcomes[i] =
            outcomes[i].status == TC_OK && failure.status != TC_OK ? failure : outcomes[i];
    }
}

static tc_status judge(tc_node *node, tc_transaction *transaction, candidate *c, tc_arena *arena,
                       tc_outcome *outcome)
{
    outcome->status = tc_gate_defer_damage(node->gate, tc_shard_of(&c->commit->stream),
                                           add_commit(node, transaction, c));
    TC_VEC_FREE(&c->extras.users);
    TC_VEC_FREE(&c->extras.leaving_users);
    tc_buf_free(&c->earlier);
    tc_bytes message = tc_bytes_text(outcome->status == TC_OK ? "" : tc_last_error());
    TC_TRY(tc_arena_keep(arena, &message));
    outcome->message = (const char *)message.data;
    return TC_OK;
}

/* This is slow and needs no state, so it comes before the streams are locked. */
static void check_signatures(const tc_commit *commits, size_t count, bool *is_signed)
{
    tc_batch_signature_cache cache = {0};
    for (size_t i = 0; i < count; i++) {
        tc_hash hash = tc_envelope_manifest_hash(commits[i].manifest);
        tc_manifest_envelope manifest;
        is_signed[i] = tc_envelope_read_manifest(commits[i].manifest, &manifest) == TC_OK &&
                       tc_batch_signature_is_valid(tc_batch_signature_find(commits[i].manifest),
                                                   &hash, &manifest.key, &cache);
    }
}

tc_status tc_node_commit(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                         size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    tc_node *node = (tc_node *)backend;
    tc_terms terms;
    tc_transaction transaction;
    bool *is_signed;
    tc_stream_id *decayed;
    size_t decayed_count = 0;
    bool only_chunks = true;
    TC_TRY(TC_ARENA_NEW(arena, decayed, count));
    TC_TRY(TC_ARENA_NEW(arena, is_signed, count));
    check_signatures(commits, count, is_signed);
    tc_gate_before(node->gate, &terms);
    tc_status status = tc_transaction_begin(node->store, commits, count, &transaction);
    tc_shard_set served = tc_gate_after(node->gate, &terms);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        outcomes[i] = (tc_outcome){TC_ERR_UNAVAILABLE, TC_NOT_SERVED};
        if (tc_shards_have(served, tc_shard_of(&commits[i].stream))) {
            candidate c = {.caller = caller, .commit = &commits[i], .is_signed = is_signed[i]};
            status = judge(node, &transaction, &c, arena, &outcomes[i]);
        }
    }
    if (node->gate == NULL) {
        TC_THEN(status, tc_transaction_write(&transaction));
    } else if (status == TC_OK) {
        replicate(node->gate, &terms, &transaction, commits, count, arena, outcomes);
    }
    tc_transaction_end(&transaction);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (commits[i].reclaim && outcomes[i].status == TC_OK) {
            decayed[decayed_count++] = commits[i].stream;
            only_chunks &= commits[i].chunk_deletes.count > 0 && commits[i].deletes.count == 0;
        }
    }
    tc_reclaim_streams(node->store, decayed, decayed_count, only_chunks);
    return status;
}
