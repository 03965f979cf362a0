/* backup: adds a backup to an archive, from a cluster, a running node or a stopped one. */
#include "base/clock.h"
#include "server/backup/archive_maintenance.h"
#include "server/backup/transfer.h"
#include "server/cluster/protocol.h"
#include "server/operator/commands.h"
#include "server/operator/source.h"
#include "storage/directory.h"

#include <stdio.h>

enum {
    ANNOUNCE_TIMEOUT_MS = 3000
};

typedef struct {
    tc_piece_sink sink;
    tc_archive archive;
    uint64_t fetched_bytes;
    bool has_archive_failed;

    tc_data_source source;
    tc_piece_list piece_list;
    tc_buf losses;
    /* The calls that tell nodes of this backup; NULL for an unused place. */
    tc_call *announcements[TC_SHARDS];
    tc_node_id announced_to[TC_SHARDS];
} run;

static bool has_piece(tc_piece_sink *sink, const tc_piece *piece)
{
    return tc_archive_has(&((run *)sink)->archive, piece);
}

static tc_status put_piece(tc_piece_sink *sink, const tc_piece *piece, tc_bytes contents)
{
    run *r = (run *)sink;
    r->fetched_bytes += contents.len;
    tc_status status = tc_archive_put(&r->archive, &piece->hash, contents);
    r->has_archive_failed |= status != TC_OK;
    return status;
}

/* Tells each primary that a backup is running. A node that cannot be told cannot be read either,
 * and this is called again after each failure. */
static void announce(run *r)
{
    tc_node_id primaries[TC_SHARDS] = {0};
    tc_cluster *cluster = r->source.cluster;
    if (r->source.stopped.store != NULL ||
        (cluster != NULL && tc_cluster_primaries(cluster, primaries) != TC_OK)) {
        return;
    }
    for (size_t shard = 0; shard < TC_SHARDS; shard++) {
        bool is_told = false;
        for (size_t i = 0; i < TC_SHARDS; i++) {
            is_told |= r->announcements[i] != NULL && r->announced_to[i] == primaries[shard];
            is_told |= i < shard && primaries[i] == primaries[shard];
        }
        if (is_told) {
            continue;
        }
        size_t unused = 0;
        while (unused + 1 < TC_SHARDS && r->announcements[unused] != NULL) {
            unused++;
        }
        tc_call *call = NULL;
        tc_status status =
            tc_data_source_call(&r->source, (unsigned)shard, TC_INTERNAL_METHOD(Backup), &call);
        if (status == TC_OK && cluster != NULL) {
            tc_call_set_timeout(call, ANNOUNCE_TIMEOUT_MS);
        }
        if (TC_THEN(status, tc_transfer_announce(call)) == TC_OK &&
            r->announcements[unused] == NULL) {
            r->announcements[unused] = call;
            r->announced_to[unused] = primaries[shard];
        } else {
            tc_call_free(call);
        }
    }
}

/* The nodes report the time of the last backup that was whole. Failing to tell one loses nothing.
 */
static void end_announcements(run *r, bool is_whole)
{
    for (size_t i = 0; i < TC_SHARDS; i++) {
        if (is_whole && r->announcements[i] != NULL) {
            (void)!tc_transfer_conclude(r->announcements[i]);
        }
        tc_call_free(r->announcements[i]);
    }
    if (is_whole && r->source.stopped.store != NULL) {
        (void)!tc_directory_note_backup(tc_store_path(r->source.stopped.store));
    }
}

static tc_status fetch_shard(run *r, unsigned shard, tc_buf *losses)
{
    tc_pieces *pieces = &r->piece_list.shards[shard];
    pieces->count = 0; /* the list must be of one snapshot; what was fetched stays */
    if (r->source.stopped.store != NULL) {
        return tc_transfer_copy(r->source.stopped.store, shard, &r->sink, pieces, losses);
    }
    tc_call *call;
    tc_status status = tc_data_source_call(&r->source, shard, TC_INTERNAL_METHOD(Backup), &call);
    TC_THEN(status, tc_transfer_fetch(call, shard, &r->sink, pieces, losses));
    tc_call_free(call);
    return status;
}

static tc_status try_shard(void *context, unsigned shard, bool again)
{
    run *r = context;
    if (again || shard == 0) {
        announce(r);
    }
    size_t known = r->losses.len;
    tc_status status = fetch_shard(r, shard, NULL);
    if (status == TC_ERR_IO && !r->has_archive_failed) {
        status = fetch_shard(r, shard, &r->losses);
    }
    r->losses.len = status == TC_OK ? r->losses.len : known;
    return status;
}

static tc_status add_backup(run *r)
{
    int64_t began_ns = tc_clock_now_ns();
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_status status = tc_data_source_try(&r->source, shard, try_shard, r);
        if (status != TC_OK) {
            return TC_FAIL(status, "cannot back up shard %u: %s", shard, tc_last_error());
        }
    }
    TC_TRY(tc_archive_commit(&r->archive, &r->piece_list, tc_buf_view(&r->losses), began_ns));
    printf("Read %" PRIu64 " bytes and fetched %" PRIu64 " for backup %s\n",
           tc_piece_list_bytes(&r->piece_list, TC_ALL_SHARDS), r->fetched_bytes,
           r->archive.backups.items[r->archive.backups.count - 1].text);
    fputs(tc_buf_text(&r->losses), stdout);
    return r->losses.len == 0 ? TC_OK
                              : TC_FAIL(TC_ERR_IO, "the data is damaged, so this backup has only "
                                                   "what is sound; no older one was dropped");
}

static tc_status drop_old(tc_archive *archive, size_t keep)
{
    size_t before = archive->backups.count;
    TC_TRY(tc_archive_prune(archive, keep));
    printf("Kept %zu of %zu backups.\n", archive->backups.count, before);
    return TC_OK;
}

tc_status tc_operator_backup(const tc_operator_settings *settings, tc_cluster *cluster)
{
    run r = {{has_piece, put_piece}, .archive.lock = -1};
    tc_status status = tc_data_source_open(cluster, settings->data, &r.source);
    TC_THEN(status, tc_archive_open(settings->operand, TC_ARCHIVE_CREATE, &r.archive));
    TC_THEN(status, add_backup(&r));
    end_announcements(&r, status == TC_OK);
    tc_data_source_close(&r.source);
    tc_piece_list_free(&r.piece_list);
    tc_buf_free(&r.losses);
    if (status == TC_OK && settings->keep > 0) {
        status = drop_old(&r.archive, settings->keep);
    }
    tc_archive_close(&r.archive);
    return status;
}
