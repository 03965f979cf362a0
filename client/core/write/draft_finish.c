/* draft_finish: the part of draft.h that stores pages, and writes and signs manifests. */
#include "client/core/stream/fence.h"
#include "client/core/stream/manifest.h"
#include "client/core/stream/relayed.h"
#include "client/core/stream/timed_writer.h"
#include "client/core/write/draft.h"

/* The tree whose pages the server has. */
static const tc_run_tree *base_tree(const tc_draft *draft, uint32_t series)
{
    return draft->base != NULL ? tc_state_written(draft->base)->trees[series] : NULL;
}

static const tc_columns *base_columns(const tc_draft *draft)
{
    return draft->base != NULL ? draft->base->columns : NULL;
}

static tc_status store_annex(tc_draft *draft)
{
    const tc_annex *before = draft->base != NULL ? draft->base->annex : NULL;
    tc_annex *annex = draft->next->annex;
    if (annex == before) {
        return TC_OK;
    }
    if (before != NULL) {
        TC_TRY(TC_PUSH(&draft->commit.pages, (tc_page){.hash = before->hash}));
    }
    tc_buf sealed = {0};
    tc_status status = tc_annex_seal(annex, draft->next->definition, &sealed);
    tc_page page = {annex->hash, tc_buf_view(&sealed)};
    TC_THEN(status, tc_arena_keep(&draft->arena, &page.content));
    tc_buf_free(&sealed);
    return TC_THEN(status, TC_PUSH(&draft->commit.pages, page));
}

/* A timed writer may have dropped pages that its manifest needs, which a client that has them in
 * its cache cannot tell. */
static bool doubts_pages(const tc_draft *draft)
{
    const tc_state *written = tc_state_written(draft->base);
    tc_member signer;
    return written != NULL && written->definition->had_timed_writers &&
           !TC_SAME(written->signer, draft->keys->public_key) &&
           tc_envelope_find_member(&written->definition->envelope, &written->signer, &signer) &&
           tc_member_is_timed(&signer);
}

static tc_status store_every_page(tc_draft *draft)
{
    const tc_state *next = draft->next;
    TC_TRY(next->columns != NULL ? tc_pages_diff(NULL, &next->columns->page, &draft->commit)
                                 : TC_OK);
    for (uint32_t series = 0; series < tc_state_series_count(next); series++) {
        TC_TRY(tc_pages_diff(NULL, &next->trees[series]->pages, &draft->commit));
    }
    return TC_OK;
}

static tc_status store_pages(tc_draft *draft)
{
    tc_state *next = draft->next;
    const tc_columns *columns = base_columns(draft);
    TC_TRY(store_annex(draft));
    if (next->columns != columns) {
        TC_TRY(tc_columns_seal(next->columns, next->definition, draft->keys));
        TC_TRY(tc_pages_diff(columns != NULL ? &columns->page : NULL, &next->columns->page,
                             &draft->commit));
    }
    for (uint32_t series = 0; series < tc_state_series_count(next); series++) {
        const tc_run_tree *before = base_tree(draft, series);
        if (draft->own_trees >> series & 1) {
            TC_TRY(tc_run_tree_build(next->trees[series], series));
            TC_TRY(tc_pages_diff(before != NULL ? &before->pages : NULL,
                                 &next->trees[series]->pages, &draft->commit));
        }
    }
    return doubts_pages(draft) ? store_every_page(draft) : TC_OK;
}

/* A relay's state is whatever every other client will work out from its log. */
static tc_status close_relayed(tc_draft *draft, tc_hash *hash)
{
    tc_state *next = draft->next;
    TC_TRY(tc_relayed_apply(next, next->frontier, false));
    TC_TRY(tc_manifest_encode(next, &draft->keys->public_key, false, &draft->manifest, hash));
    return tc_pages_diff(&draft->base->relay_pages, &next->relay_pages, &draft->commit);
}

/* Whether this is the first draft to be signed on top of a manifest that this process signed. */
static bool takes_session(const tc_draft *draft)
{
    tc_state *base = (tc_state *)draft->base;
    return base != NULL && TC_SAME(base->signer, draft->keys->public_key) &&
           atomic_exchange(&base->session_holder, 0) == tc_this_process();
}

/* A timed writer withdraws a bucket that its time cuts, and leaves the record to the next writer.
 */
static void leave_cut_buckets(tc_draft *draft)
{
    const tc_definition *definition = draft->next->definition;
    size_t kept = 0;
    TC_EACH (span, &draft->commit.deletes) {
        if (span->track.series != TC_BASE_SERIES) {
            int64_t first = tc_timed_first_window(&definition->config, span->track.series,
                                                  tc_timed_start(definition));
            span->windows.from = TC_MAX(span->windows.from, first);
        }
        if (!tc_range_is_empty(span->windows)) {
            draft->commit.deletes.items[kept++] = *span;
        }
    }
    draft->commit.deletes.count = kept;
}

/* Gives the hash to sign. */
static tc_status close_draft(tc_draft *draft, tc_hash *hash)
{
    tc_state *next = draft->next;
    draft->commit.stream = next->definition->stream;
    draft->commit.format = tc_state_format(next) > 1 ? tc_state_format(next) : 0;
    if (next->written != NULL) {
        return close_relayed(draft, hash);
    }
    TC_TRY(tc_draft_sign_windows(draft));
    leave_cut_buckets(draft);
    /* Servers refuse deletes that overlap. */
    draft->commit.deletes.count =
        tc_spans_join(draft->commit.deletes.items, draft->commit.deletes.count);
    if (tc_state_exists(next)) {
        TC_TRY(store_pages(draft));
        TC_TRY(tc_fences_make(draft->keys, draft->base, next));
    }
    next->session_holder = tc_state_format(next) > 1 ? tc_this_process() : 0;
    return tc_manifest_encode(next, &draft->keys->public_key, takes_session(draft),
                              &draft->manifest, hash);
}

/* The drafts are all to be signed with one key. */
static tc_status sign_batch(tc_draft *const *drafts, size_t count, const tc_hash *leaves)
{
    tc_batch_signature_tree tree;
    tc_hash root = tc_batch_signature_grow(leaves, count, &tree);
    tc_buf message = {0};
    tc_keys scratch;
    tc_buf_put(&message, TC_BYTES_OF(root));
    tc_status status = tc_keys_sign(
        tc_keys_numbered(drafts[0]->keys, drafts[0]->next->definition->key_number, &scratch),
        TC_LABEL_MANIFEST, &message);
    tc_keys_wipe_first(&scratch);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_batch_signature_write(&tree, i,
                                 tc_bytes_at(message.data + sizeof root, TC_SIGNATURE_BYTES),
                                 &drafts[i]->manifest);
        drafts[i]->commit.manifest = tc_buf_view(&drafts[i]->manifest);
        status = tc_buf_status(&drafts[i]->manifest);
    }
    tc_buf_free(&message);
    return status;
}

/* A writer who has rotated signs with an earlier key until the stream's owner has noticed. */
tc_status tc_drafts_finish(tc_draft *const *drafts, size_t count)
{
    tc_hash leaves[TC_BATCH_SIGNATURE_LEAVES];
    TC_ASSERT(count > 0 && count <= TC_BATCH_SIGNATURE_LEAVES);
    for (size_t i = 0, first = 0; i < count; i++) {
        TC_TRY(close_draft(drafts[i], &leaves[i]));
        if (i + 1 == count || drafts[i + 1]->next->definition->key_number !=
                                  drafts[i]->next->definition->key_number) {
            TC_TRY(sign_batch(drafts + first, i + 1 - first, leaves + first));
            first = i + 1;
        }
    }
    return TC_OK;
}
