#include "storage/transaction.h"

#include "base/cursor.h"
#include "base/map.h"
#include "storage/history.h"
#include "storage/stream_keys.h"
#include "storage/track_update.h"

static const tc_bytes nothing;

static int compare_locks(const void *a, const void *b)
{
    return TC_COMPARE(*(const uint16_t *)a, *(const uint16_t *)b);
}

static tc_status choose_locks(const tc_commit *commits, size_t count, tc_transaction *transaction)
{
    tc_map streams = {0}, locks = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        const uint8_t *id = commits[i].stream.bytes;
        uint16_t lock = (uint16_t)(id[0] << 8 | id[1]);
        size_t number = 0;
        status = tc_map_add(&streams, TC_BYTES_OF(commits[i].stream), &number);
        if (status == TC_OK && number != i) {
            status = TC_FAIL(TC_ERR_INVALID, "a request commits twice to one stream");
        }
        TC_THEN(status, tc_map_add(&locks, TC_BYTES_OF(lock), &number));
        if (status == TC_OK && number == transaction->locks.count) {
            status = TC_PUSH(&transaction->locks, lock);
        }
    }
    tc_map_free(&streams);
    tc_map_free(&locks);
    TC_SORT(&transaction->locks, compare_locks);
    return status;
}

tc_status tc_transaction_begin(tc_store *store, const tc_commit *commits, size_t count,
                               tc_transaction *transaction)
{
    *transaction = (tc_transaction){0};
    TC_TRY(choose_locks(commits, count, transaction));
    TC_TRY(tc_store_recover(store));
    tc_store_lock(store, transaction->locks.items, transaction->locks.count);
    transaction->store = store;
    return tc_snapshot_open(store, &transaction->snapshot);
}

static int compare_puts(const void *left, const void *right)
{
    const tc_record *a = left, *b = right;
    return tc_span_compare(&(tc_span){a->track, {a->window, 0}},
                           &(tc_span){b->track, {b->window, 0}});
}

static tc_status check_window(tc_track track, int64_t window)
{
    return tc_span_check(&(tc_span){track, {window, window + (window < INT64_MAX)}});
}

static tc_status sort_and_check(tc_commit *commit)
{
    TC_SORT(&commit->deletes, tc_span_compare);
    TC_SORT(&commit->puts, compare_puts);
    TC_EACH (span, &commit->deletes) {
        TC_TRY(tc_span_check(span));
        if (span > commit->deletes.items &&
            tc_track_order(span[-1].track) == tc_track_order(span->track) &&
            span[-1].windows.to > span->windows.from) {
            return TC_FAIL(TC_ERR_INVALID, "a commit's deletes overlap");
        }
    }
    TC_EACH (record, &commit->puts) {
        TC_TRY(check_window(record->track, record->window));
        if (record > commit->puts.items && compare_puts(record - 1, record) == 0) {
            return TC_FAIL(TC_ERR_INVALID, "a commit puts one record twice");
        }
        if (record->mac.len != TC_MAC_BYTES || record->summary.len > TC_MAX_SUMMARY_BYTES) {
            return TC_FAIL(TC_ERR_INVALID,
                           "a record needs a MAC of %d bytes and a summary of at most %d",
                           TC_MAC_BYTES, TC_MAX_SUMMARY_BYTES);
        }
    }
    return check_window((tc_track){0}, commit->tail_window);
}

static tc_status update_tracks(tc_transaction *transaction, const tc_commit *commit, tc_edit *edit)
{
    TC_EACH (span, &commit->chunk_deletes) {
        TC_TRY(tc_span_check(span));
        tc_key chunks = tc_key_track(TC_KIND_CHUNK, &commit->stream, span->track);
        TC_TRY(tc_edit_delete_range(edit, tc_key_at(chunks, tc_position_of(span->windows.from)),
                                    tc_key_at(chunks, tc_position_of(span->windows.to))));
    }
    size_t deletes = 0, puts = 0;
    while (deletes < commit->deletes.count || puts < commit->puts.count) {
        const tc_span *span =
            deletes < commit->deletes.count ? &commit->deletes.items[deletes] : NULL;
        const tc_record *record = puts < commit->puts.count ? &commit->puts.items[puts] : NULL;
        TC_ASSERT(span != NULL || record != NULL);
        bool delete_first = record == NULL || (span != NULL && tc_track_order(span->track) <
                                                                   tc_track_order(record->track));
        tc_track_changes changes = {delete_first ? span->track : record->track, span, 0, record, 0};
        uint64_t order = tc_track_order(changes.track);
        for (; deletes < commit->deletes.count &&
               tc_track_order(commit->deletes.items[deletes].track) == order;
             deletes++) {
            changes.delete_count++;
        }
        for (; puts < commit->puts.count && tc_track_order(commit->puts.items[puts].track) == order;
             puts++) {
            changes.put_count++;
        }
        TC_TRY(tc_track_update(&transaction->snapshot.index, &changes, edit));
    }
    return TC_OK;
}

static tc_status delete_all(tc_transaction *transaction, tc_key_kind kind)
{
    tc_key prefix = tc_key_stream(kind, &transaction->snapshot.stream);
    return tc_db_delete_range(&transaction->batch, transaction->snapshot.view, prefix,
                              tc_key_after(prefix));
}

static tc_status erase(tc_transaction *transaction, const tc_commit *commit)
{
    static const tc_key_kind kinds[] = {TC_KIND_PAGE_VERSION, TC_KIND_PAGE,   TC_KIND_PIECE,
                                        TC_KIND_NODE,         TC_KIND_RECORD, TC_KIND_CHUNK};
    if (commit->puts.count > 0 || commit->deletes.count > 0 || commit->pages.count > 0 ||
        commit->pieces.count > 0 || commit->segment.len > 0) {
        return TC_FAIL(TC_ERR_INVALID, "a commit that deletes a stream carries no data");
    }
    for (size_t i = 0; i < TC_COUNT(kinds); i++) {
        TC_TRY(delete_all(transaction, kinds[i]));
    }
    return TC_OK;
}

static tc_status update_page(tc_snapshot *before, const tc_page *page, tc_edit *edit)
{
    tc_key pages = tc_key_stream(TC_KIND_PAGE, &before->stream);
    tc_bytes hash = TC_BYTES_OF(page->hash);
    tc_key version_key =
        tc_key_with_bytes(tc_key_stream(TC_KIND_PAGE_VERSION, &before->stream), hash);
    tc_status status = tc_db_get(before->view, &version_key, &before->scratch);
    if (status == TC_OK) {
        tc_cursor in = tc_cursor_over(tc_buf_view(&before->scratch));
        TC_TRY(tc_edit_delete(edit, tc_key_with_bytes(tc_key_at(pages, tc_cursor_u64(&in)), hash)));
        TC_TRY(tc_edit_delete(edit, version_key));
    }
    if (page->content.len > 0) {
        uint64_t version = before->head.version + 1, stored = htole64(version);
        tc_edit_put(edit, version_key, TC_BYTES_OF(stored), nothing);
        tc_edit_put(edit, tc_key_with_bytes(tc_key_at(pages, version), hash), page->content,
                    nothing);
    }
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* Where a commit names a page more than once, the last wins. */
static tc_status update_pages(tc_snapshot *before, const tc_commit *commit, tc_edit *edit)
{
    tc_map seen = {0};
    tc_status status = TC_OK;
    for (size_t i = commit->pages.count; i > 0 && status == TC_OK; i--) {
        const tc_page *page = &commit->pages.items[i - 1];
        size_t count = seen.keys.count, number = 0;
        status = tc_map_add(&seen, TC_BYTES_OF(page->hash), &number);
        if (status == TC_OK && number == count) {
            status = update_page(before, page, edit);
        }
    }
    tc_map_free(&seen);
    return status;
}

static tc_status update_tail(tc_transaction *transaction, const tc_commit *commit, bool clear,
                             tc_stored_head *head)
{
    tc_key tail = tc_key_stream(TC_KIND_TAIL, &commit->stream);
    while (clear && head->tail_segments > 0) {
        tc_batch_delete(&transaction->batch, tc_key_at(tail, --head->tail_segments));
        head->tail_bytes = 0;
    }
    if (commit->segment.len == 0) {
        return TC_OK;
    }
    if (head->tail_segments == TC_MAX_TAIL_SEGMENTS ||
        (head->tail_segments > 0 && head->tail_window != commit->tail_window)) {
        return TC_FAIL(TC_ERR_INVALID, "a tail has one window and at most %d segments",
                       TC_MAX_TAIL_SEGMENTS);
    }
    head->tail_window = commit->tail_window;
    tc_key key = tc_key_at(tail, head->tail_segments++);
    tc_batch_put(&transaction->batch, key, commit->segment, nothing);
    head->tail_bytes += (int64_t)(key.len + commit->segment.len);
    return TC_OK;
}

/* Deletions come first. */
static int compare_pieces(const void *left, const void *right)
{
    const tc_window_piece *a = left, *b = right;
    return (a->content.len > 0) != (b->content.len > 0) ? (a->content.len > 0 ? 1 : -1)
           : a->window != b->window                     ? TC_COMPARE(a->window, b->window)
           : a->block != b->block                       ? TC_COMPARE(a->block, b->block)
                                                        : TC_COMPARE(a->number, b->number);
}

static tc_status update_pieces(tc_commit *commit, tc_edit *edit)
{
    TC_SORT(&commit->pieces, compare_pieces);
    TC_EACH (piece, &commit->pieces) {
        TC_TRY(check_window((tc_track){0, piece->number}, piece->window));
        if ((piece->content.len == 0 && piece->number > 0) ||
            (piece > commit->pieces.items && compare_pieces(piece - 1, piece) == 0)) {
            return TC_FAIL(TC_ERR_INVALID,
                           "a commit names a piece twice, or deletes a part of a block");
        }
        tc_key block = tc_key_block(&commit->stream, piece->window, piece->block);
        if (piece->content.len == 0) {
            TC_TRY(tc_edit_delete_range(edit, block, tc_key_after(block)));
        } else {
            tc_key key = tc_key_with_number(block, piece->number, 2);
            tc_edit_put(edit, key, piece->content, nothing);
            TC_TRY(tc_edit_release(edit, key));
        }
    }
    return TC_OK;
}

static tc_charge_kind kind_of(const tc_stored_head *before, const tc_commit *commit,
                              size_t new_chunks)
{
    if (before->version == 0 || before->deleted) {
        return TC_CHARGE_DATA;
    }
    if (commit->definition.len > 0) {
        return TC_CHARGE_DEFINITION;
    }
    /* Deleting from an open window turns the rest of it into chunks. */
    bool deletes_block = commit->pieces.count > 0 && commit->pieces.items[0].content.len == 0;
    bool closes = deletes_block || (commit->clear_tail && before->tail_segments > 0);
    int64_t closed = deletes_block ? commit->pieces.items[0].window : before->tail_window;
    size_t folded = 0;
    TC_EACH (record, &commit->puts) {
        folded += closes && record->window == closed && record->chunk.len > 0;
    }
    bool appends =
        commit->segment.len > 0 || (commit->pieces.count > 0 &&
                                    commit->pieces.items[commit->pieces.count - 1].content.len > 0);
    return appends || new_chunks > folded ? TC_CHARGE_DATA : TC_CHARGE_MAINTENANCE;
}

static tc_status update_data(tc_transaction *transaction, tc_commit *commit, bool erases,
                             tc_stored_head *head, tc_charge *charge)
{
    tc_snapshot *before = &transaction->snapshot;
    tc_edit edit = {.batch = &transaction->batch, .view = before->view};
    tc_status status =
        erases ? erase(transaction, commit) : update_tracks(transaction, commit, &edit);
    TC_THEN(status, update_pages(before, commit, &edit));
    TC_THEN(status, update_pieces(commit, &edit));
    TC_TRY(tc_edit_finish(&edit, status));
    head->data_bytes = erases ? 0 : head->data_bytes + edit.growth_bytes;
    charge->kind = kind_of(&before->head, commit, edit.new_chunks);
    return update_tail(transaction, commit, commit->clear_tail || erases, head);
}

static tc_status update_history(tc_transaction *transaction, const tc_commit *commit,
                                const tc_commit_extras *extras, tc_stored_head *head)
{
    tc_edit edit = {.batch = &transaction->batch, .view = transaction->snapshot.view};
    tc_status status = TC_OK;
    if (extras->place.version > 0) {
        tc_history_packing packing = !tc_store_packs_history(transaction->store) ? TC_PACK_NOTHING
                                     : commit->definition.len > 0                ? TC_PACK_ALL
                                                                                 : TC_PACK_NEWEST;
        status = tc_stored_history_append(&transaction->snapshot, &extras->place, packing, &edit);
    }
    head->version++;
    if (commit->definition.len > 0) {
        tc_key key = tc_key_stream(TC_KIND_DEFINITION, &commit->stream);
        if (head->definition_version > 0) {
            TC_THEN(status, tc_edit_release(&edit, key));
        }
        tc_edit_put(&edit, key, commit->definition, nothing);
        head->definition_version = head->version;
    }
    tc_key earlier = tc_key_stream(TC_KIND_EARLIER, &commit->stream);
    if (extras->erase) {
        TC_THEN(status, tc_edit_delete(&edit, earlier));
    } else if (extras->earlier.len > 0) {
        TC_THEN(status, tc_edit_release(&edit, earlier));
        tc_edit_put(&edit, earlier, extras->earlier, nothing);
    }
    TC_TRY(tc_edit_finish(&edit, status));
    head->history_bytes += edit.growth_bytes;
    return TC_OK;
}

static tc_status write_commit(tc_transaction *transaction, tc_commit *commit,
                              const tc_commit_extras *extras, tc_charge *charge)
{
    tc_snapshot *before = &transaction->snapshot;
    tc_batch *batch = &transaction->batch;
    tc_stored_head head = before->head;
    TC_TRY(update_data(transaction, commit, extras->erase, &head, charge));
    TC_TRY(update_history(transaction, commit, extras, &head));
    TC_EACH (user, &extras->leaving_users) {
        tc_batch_delete(batch, tc_key_stream_user(&commit->stream, user));
    }
    uint8_t format = (uint8_t)extras->format;
    TC_EACH (user, &extras->users) {
        tc_batch_put(batch, tc_key_stream_user(&commit->stream, user),
                     format > 1 ? TC_BYTES_OF(format) : nothing, nothing);
    }
    head.owner = extras->owner;
    head.hash = extras->place.hash;
    head.deleted = extras->erase;
    head.peaks = extras->peaks;
    head.manifest = commit->manifest;
    before->scratch.len = 0;
    tc_stored_head_encode(&head, &before->scratch);
    tc_batch_put(batch, tc_key_stream(TC_KIND_HEAD, &commit->stream), tc_buf_view(&before->scratch),
                 nothing);

    tc_usage was = tc_stored_head_usage(&before->head, before->head_bytes.len);
    tc_usage is = tc_stored_head_usage(&head, before->scratch.len);
    charge->growth = (tc_usage){is.streams - was.streams, is.bytes - was.bytes};
    if (commit->reclaim) {
        tc_key key = tc_key_stream(TC_KIND_HEAD, &commit->stream);
        tc_batch_add(batch, &(tc_op){TC_OP_RECLAIM, key.family, tc_key_view(&key),
                                     .value = TC_BYTES_OF(commit->stream)});
    }
    TC_TRY(tc_buf_status(batch));
    return tc_buf_status(&before->scratch);
}

tc_status tc_transaction_add(tc_transaction *transaction, tc_commit *commit,
                             const tc_commit_extras *extras)
{
    TC_ASSERT(TC_SAME(commit->stream, transaction->snapshot.stream));
    TC_TRY(sort_and_check(commit));
    TC_TRY(TC_RESERVE(&transaction->charges, 1));
    size_t mark = transaction->batch.len;
    tc_charge charge = {.owner = extras->owner, .shard = tc_shard_of(&commit->stream)};
    tc_status status = write_commit(transaction, commit, extras, &charge);
    TC_THEN(status, tc_usage_tracker_charge(tc_store_usage_tracker(transaction->store),
                                            extras->limits, &charge));
    if (status == TC_OK) {
        transaction->charges.items[transaction->charges.count++] = charge;
    } else {
        transaction->batch.len = mark;
    }
    bool deletes = commit->deletes.count + commit->chunk_deletes.count > 0;
    transaction->adds_data |=
        status == TC_OK && !extras->erase && (charge.kind == TC_CHARGE_DATA || !deletes);
    return status;
}

tc_status tc_transaction_purge(tc_transaction *transaction)
{
    tc_snapshot *before = &transaction->snapshot;
    tc_usage was = tc_stored_head_usage(&before->head, before->head_bytes.len);
    tc_charge charge = {before->head.owner, tc_shard_of(&before->stream),
                        .growth = {-was.streams, -was.bytes}};
    tc_key head = tc_key_stream(TC_KIND_HEAD, &before->stream);
    tc_bytes definition;
    TC_TRY(TC_RESERVE(&transaction->charges, 1));
    TC_TRY(tc_snapshot_definition(before, &definition));
    TC_TRY(tc_stream_keys_list_users(definition, false, &transaction->batch));
    TC_TRY(tc_stream_keys_delete(before->view, &before->stream, &transaction->batch));
    tc_batch_add(&transaction->batch, &(tc_op){TC_OP_RECLAIM, head.family, tc_key_view(&head),
                                               .value = TC_BYTES_OF(before->stream)});
    TC_TRY(tc_buf_status(&transaction->batch));
    TC_TRY(tc_usage_tracker_charge(tc_store_usage_tracker(transaction->store), NULL, &charge));
    transaction->charges.items[transaction->charges.count++] = charge;
    return TC_OK;
}

tc_status tc_transaction_write(tc_transaction *transaction)
{
    tc_bytes batch = tc_buf_view(&transaction->batch);
    TC_TRY(tc_store_write(transaction->store, &batch, 1, !transaction->adds_data));
    transaction->stored = TC_ALL_SHARDS;
    return TC_OK;
}

void tc_transaction_end(tc_transaction *transaction)
{
    /* While the snapshot is open, the store cannot reopen and count afresh. */
    TC_EACH (charge, &transaction->charges) {
        tc_usage_tracker_settle(tc_store_usage_tracker(transaction->store), charge,
                                tc_shards_have(transaction->stored, charge->shard));
    }
    TC_VEC_FREE(&transaction->charges);
    tc_buf_free(&transaction->batch);
    tc_snapshot_close(&transaction->snapshot);
    if (transaction->store != NULL) {
        tc_store_unlock(transaction->store, transaction->locks.items, transaction->locks.count);
    }
    TC_VEC_FREE(&transaction->locks);
}
