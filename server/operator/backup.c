/* backup: adds a backup to an archive, from a cluster, a running node or a stopped one. */
#include "base/clock.h"
#include "base/file.h"
#include "server/backup/archive_maintenance.h"
#include "server/backup/backup_socket.h"
#include "server/backup/restore.h"
#include "server/backup/transfer.h"
#include "server/cluster/node_identity.h"
#include "server/cluster/protocol.h"
#include "server/operator/commands.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 30000, /* for one shard's failed tries */
    MAX_TRY_MS = 3000,  /* a try counts for no more, since a long one was fetching */
    PAUSE_MS = 200,
    CACHE_BYTES = 16 << 20
};

typedef struct {
    tc_piece_sink sink;
    tc_archive archive;
    uint64_t fetched_bytes;

    /* One of these is the source. */
    tc_cluster *cluster;
    tc_backup_socket *backup_socket;
    tc_store *store;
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
    return tc_archive_put(&r->archive, &piece->hash, contents);
}

static tc_status open_stopped(const char *data, tc_store **store)
{
    struct stat file;
    tc_path current = tc_path_in(data, "CURRENT");
    if (stat(current.text, &file) != 0) {
        return errno == ENOENT || errno == ENOTDIR
                   ? TC_FAIL(TC_ERR_INVALID,
                             "%s is not a data directory; name one with --data, or a cluster "
                             "with --etcd",
                             data)
                   : tc_file_error("inspect", data);
    }
    /* Opening writes files, which the server must be able to read afterwards. */
    if (file.st_uid != geteuid()) {
        return TC_FAIL(TC_ERR_INVALID, "no server answers in %s, so run this as the data's owner",
                       data);
    }
    tc_status status = tc_store_open(data, CACHE_BYTES, store);
    if (status != TC_OK) {
        return TC_FAIL(status,
                       "no server answers in %s (for a storage node, use --etcd), and it cannot be "
                       "opened: %s",
                       data, tc_last_error());
    }
    status = tc_node_identity_check_alone(*store);
    return status == TC_ERR_INVALID
               ? TC_FAIL(status, "%s belongs to a cluster; back that up with --etcd", data)
               : status;
}

static tc_status open_source(const tc_operator_settings *settings, run *r)
{
    if (r->cluster != NULL) {
        tc_node_id primaries[TC_SHARDS];
        return tc_cluster_primaries(r->cluster, primaries);
    }
    TC_TRY(tc_restore_check_finished(settings->data));
    tc_status status = tc_backup_socket_connect(settings->data, &r->backup_socket);
    return status == TC_ERR_NOT_FOUND ? open_stopped(settings->data, &r->store) : status;
}

static tc_status call_primary(tc_cluster *cluster, unsigned shard, bool again, tc_call **call)
{
    tc_node_id primaries[TC_SHARDS];
    /* While etcd is away, the last map may still be right. */
    tc_status status = again ? tc_cluster_refresh(cluster) : TC_OK;
    if (status != TC_ERR_UNAVAILABLE) {
        TC_TRY(status);
    }
    TC_TRY(tc_cluster_primaries(cluster, primaries));
    return tc_cluster_call(cluster, primaries[shard], TC_INTERNAL_METHOD(Backup), NULL,
                           TC_TRANSFER_TIMEOUT_MS, call);
}

/* Tells each primary that a backup is running. A node that cannot be told cannot be read either,
 * and this is called again after each failure. */
static void announce(run *r)
{
    tc_node_id primaries[TC_SHARDS] = {0};
    if (r->store != NULL ||
        (r->cluster != NULL && tc_cluster_primaries(r->cluster, primaries) != TC_OK)) {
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
        tc_status status = r->backup_socket != NULL ? tc_backup_socket_call(r->backup_socket, &call)
                                                    : tc_cluster_call(r->cluster, primaries[shard],
                                                                      TC_INTERNAL_METHOD(Backup),
                                                                      NULL, MAX_TRY_MS, &call);
        if (TC_THEN(status, tc_transfer_announce(call)) == TC_OK &&
            r->announcements[unused] == NULL) {
            r->announcements[unused] = call;
            r->announced_to[unused] = primaries[shard];
        } else {
            tc_call_free(call);
        }
    }
}

static void end_announcements(run *r)
{
    for (size_t i = 0; i < TC_SHARDS; i++) {
        tc_call_free(r->announcements[i]);
        r->announcements[i] = NULL;
    }
}

static tc_status try_shard(run *r, unsigned shard, bool again, tc_pieces *pieces)
{
    pieces->count = 0; /* the list must be of one snapshot; what was fetched stays */
    if (r->store != NULL) {
        return tc_transfer_copy(r->store, shard, &r->sink, pieces);
    }
    tc_call *call = NULL;
    tc_status status = r->backup_socket != NULL ? tc_backup_socket_call(r->backup_socket, &call)
                                                : call_primary(r->cluster, shard, again, &call);
    TC_THEN(status, tc_transfer_fetch(call, shard, &r->sink, pieces));
    tc_call_free(call);
    return status;
}

static tc_status read_shard(run *r, unsigned shard, tc_pieces *pieces)
{
    for (int64_t waited_ms = 0;;) {
        int64_t began_ms = tc_clock_monotonic_ms();
        if (waited_ms > 0 || shard == 0) {
            announce(r);
        }
        tc_status status = try_shard(r, shard, waited_ms > 0, pieces);
        if (status == TC_OK) {
            return TC_OK;
        }
        if (status != TC_ERR_UNAVAILABLE || waited_ms >= TIMEOUT_MS) {
            return TC_FAIL(status, "cannot back up shard %u: %s", shard, tc_last_error());
        }
        if (waited_ms == 0) {
            fprintf(stderr, "timecryptd: trying shard %u again: %s\n", shard, tc_last_error());
        }
        int64_t took_ms = tc_clock_monotonic_ms() - began_ms;
        waited_ms += TC_MIN(took_ms, MAX_TRY_MS) + PAUSE_MS;
        tc_clock_sleep_ms(PAUSE_MS);
    }
}

static tc_status add_backup(run *r)
{
    int64_t began_ns = tc_clock_now_ns();
    tc_piece_list piece_list = {0};
    tc_status status = TC_OK;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        TC_THEN(status, read_shard(r, shard, &piece_list.shards[shard]));
    }
    if (TC_THEN(status, tc_archive_commit(&r->archive, &piece_list, began_ns)) == TC_OK) {
        printf("Read %" PRIu64 " bytes and fetched %" PRIu64 " for backup %s\n",
               tc_piece_list_bytes(&piece_list, TC_ALL_SHARDS), r->fetched_bytes,
               r->archive.backups.items[r->archive.backups.count - 1].text);
    }
    tc_piece_list_free(&piece_list);
    return status;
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
    run r = {{has_piece, put_piece}, .archive.lock = -1, .cluster = cluster};
    tc_status status = open_source(settings, &r);
    TC_THEN(status, tc_archive_open(settings->operand, TC_ARCHIVE_CREATE, &r.archive));
    TC_THEN(status, add_backup(&r));
    end_announcements(&r);
    tc_backup_socket_close(r.backup_socket);
    tc_store_close(r.store);
    if (status == TC_OK && settings->keep > 0) {
        status = drop_old(&r.archive, settings->keep);
    }
    tc_archive_close(&r.archive);
    return status;
}
