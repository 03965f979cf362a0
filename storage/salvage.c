#include "storage/salvage.h"

#include "storage/census.h"
#include "storage/directory.h"
#include "storage/shard.h"
#include "storage/snapshot.h"
#include "storage/stream_keys.h"

/* Keys share a sync. */
enum {
    WRITE_BYTES = 8 << 20
};

static tc_status write_out(tc_store *store, tc_batch *batch)
{
    tc_bytes bytes = tc_buf_view(batch);
    batch->len = 0;
    TC_TRY(tc_buf_status(batch));
    return tc_store_write(store, &bytes, 1, false);
}

static tc_status copy_shard(tc_db_view *view, unsigned shard, tc_store *store, tc_batch *batch)
{
    tc_shard_scan scan;
    tc_status status = TC_OK;
    tc_shard_scan_open(view, shard, (tc_key){0}, &scan);
    while (status == TC_OK && tc_shard_scan_next(&scan)) {
        tc_batch_add(batch, &scan.op);
        status = batch->len >= WRITE_BYTES ? write_out(store, batch) : TC_OK;
    }
    return tc_shard_scan_close(&scan, status);
}

static tc_status copy_all(tc_db *source, tc_store *store, tc_buf *losses)
{
    tc_db_view *view = NULL;
    tc_batch batch = {0};
    tc_db *db;
    tc_cache *cache;
    TC_TRY(tc_store_enter(store, &db, &cache));
    tc_status status = tc_db_view_open(source, &view);
    for (unsigned shard = 0; shard < TC_SHARDS && status == TC_OK; shard++) {
        tc_db_view_set_bulk(view, true);
        status = copy_shard(view, shard, store, &batch);
        tc_census_describe(
            &(tc_census){.may_lack_streams = tc_db_view_take_skipped(view) >> TC_META & 1}, shard,
            losses);
    }
    TC_THEN(status, write_out(store, &batch));
    tc_db_view_close(view);
    tc_buf_free(&batch);
    tc_store_leave(store);
    return status;
}

tc_status tc_salvage(const char *source, const char *scratch, tc_store *store, tc_buf *losses)
{
    tc_damage damage = {0};
    tc_db *db;
    tc_status status = tc_db_open_damaged(source, scratch, &damage, losses, &db);
    TC_THEN(status, copy_all(db, store, losses));
    tc_db_close(db);
    TC_THEN(status, tc_directory_remove_tree(scratch));
    return TC_THEN(status, tc_salvage_finish(store, losses));
}

/* ---- Finishing ---- */

static tc_status settle_loss(tc_snapshot *snapshot, const tc_stream_loss *loss, tc_batch *batch)
{
    if (!loss->is_usable) {
        return tc_stream_keys_delete(snapshot->view, &loss->stream, batch);
    }
    TC_TRY(tc_snapshot_select(snapshot, &loss->stream));
    tc_stored_head head = snapshot->head;
    head.data_bytes = loss->data_bytes;
    head.tail_bytes = loss->tail_bytes;
    snapshot->scratch.len = 0;
    tc_stored_head_encode(&head, &snapshot->scratch);
    tc_batch_put(batch, tc_key_stream(TC_KIND_HEAD, &loss->stream), tc_buf_view(&snapshot->scratch),
                 (tc_bytes){0});
    return tc_buf_status(&snapshot->scratch);
}

static tc_status settle_losses(tc_snapshot *snapshot, unsigned shard, tc_batch *batch,
                               tc_buf *losses)
{
    tc_census census;
    tc_status status = tc_census_take(snapshot->view, shard, &census);
    tc_census_describe(&census, shard, losses);
    TC_EACH (loss, &census.losses) {
        TC_THEN(status, settle_loss(snapshot, loss, batch));
    }
    tc_census_free(&census);
    return status;
}

static tc_status list_users(tc_snapshot *snapshot, unsigned shard, tc_batch *batch, tc_buf *losses)
{
    (void)losses;
    tc_status status = TC_OK;
    for (unsigned slot = shard * TC_SHARD_SLOTS;
         slot < (shard + 1) * TC_SHARD_SLOTS && status == TC_OK; slot++) {
        tc_key users = {TC_META, 2, {(uint8_t)slot, TC_KIND_USER}},
               definitions = {TC_META, 2, {(uint8_t)slot, TC_KIND_DEFINITION}};
        tc_db_scan scan;
        status = tc_db_delete_range(batch, snapshot->view, users, tc_key_after(users));
        tc_db_scan_open(snapshot->view, definitions, tc_key_after(definitions), &scan);
        while (status == TC_OK && tc_db_scan_next(&scan)) {
            status = tc_stream_keys_list_users(scan.value, true, batch);
        }
        status = tc_db_scan_close(&scan, status);
    }
    return status;
}

static tc_status change_shards(tc_store *store,
                               tc_status (*change)(tc_snapshot *, unsigned, tc_batch *, tc_buf *),
                               tc_buf *losses)
{
    tc_snapshot snapshot;
    tc_batch batch = {0};
    tc_status status = tc_snapshot_open(store, &snapshot);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_THEN(status, change(&snapshot, shard, &batch, losses));
        if (batch.len >= WRITE_BYTES || shard + 1 == TC_SHARDS) {
            TC_THEN(status, write_out(store, &batch));
        }
    }
    tc_snapshot_close(&snapshot);
    tc_buf_free(&batch);
    return status;
}

tc_status tc_salvage_finish(tc_store *store, tc_buf *losses)
{
    TC_TRY(change_shards(store, settle_losses, losses));
    TC_TRY(change_shards(store, list_users, losses));
    return tc_buf_status(losses);
}
