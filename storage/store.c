#include "storage/store.h"

#include "base/clock.h"
#include "base/condition.h"
#include "base/file.h"
#include "storage/shard.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* The reserve is a tenth of the disk, up to this. */
#define MAX_RESERVE_BYTES (UINT64_C(256) << 20)

/* The most that the store tries to write before it reopens the database. */
#define MAX_PROBE_BYTES (UINT64_C(64) << 20)

enum {
    /* After a failed write, reopening is tried this often, since each try pauses reads. */
    REOPEN_INTERVAL_MS = 250,
    /* How long a try waits for open snapshots. A slow reader only postpones it. */
    DRAIN_TIMEOUT_MS = 2000
};

struct tc_store {
    char *path;
    size_t cache_bytes;
    tc_cache *cache;
    tc_usage_tracker tracker;
    tc_damage damage;
    atomic_bool leaves_history_unpacked;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    tc_db *db; /* NULL after a failed reopening */
    size_t users;
    bool reopening;
    int64_t next_reopen_ms;
    tc_status failure; /* of the last write or reopening */
    char failure_text[TC_ERROR_BYTES];
    bool locked[TC_STORE_LOCKS];
};

/* Usage is counted at every opening, because a write that failed may yet have been stored. */
static tc_status open_database(tc_store *store)
{
    TC_TRY(tc_db_open(store->path, store->cache_bytes / 2, &store->damage, &store->db));
    return tc_usage_tracker_load(&store->tracker, store->db);
}

tc_usage_tracker *tc_store_usage_tracker(tc_store *store)
{
    return &store->tracker;
}

tc_damage *tc_store_damage(tc_store *store)
{
    return &store->damage;
}

void tc_store_set_packs_history(tc_store *store, bool packs)
{
    store->leaves_history_unpacked = !packs;
}

bool tc_store_packs_history(const tc_store *store)
{
    return !store->leaves_history_unpacked;
}

const char *tc_store_path(const tc_store *store)
{
    return store->path;
}

void tc_store_empty_cache(tc_store *store)
{
    tc_cache_clear(store->cache);
}

tc_status tc_store_open(const char *path, size_t cache_bytes, tc_store **store)
{
    TC_TRY(TC_NEW(*store, 1));
    tc_store *made = *store;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->changed, NULL);
    tc_usage_tracker_init(&made->tracker);
    made->cache_bytes = cache_bytes;
    tc_status status = tc_text_copy(tc_bytes_text(path), &made->path);
    TC_THEN(status, tc_cache_new(cache_bytes / 2, &made->cache));

    TC_THEN(status, open_database(made));
    if (status != TC_OK) {
        tc_store_close(made);
        *store = NULL;
    }
    return status;
}

static uint64_t reserve_of(const struct statvfs *disk)
{
    return TC_MIN((uint64_t)disk->f_blocks * disk->f_frsize / 10, MAX_RESERVE_BYTES);
}

static tc_status check_room(const tc_store *store, size_t needed_bytes, bool use_reserve)
{
    struct statvfs disk;
    if (statvfs(store->path, &disk) != 0) {
        return tc_file_error("inspect", "the data directory");
    }
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t reserve = reserve_of(&disk);
    if (disk.f_blocks > 0 && free_bytes < needed_bytes + (use_reserve ? 0 : reserve)) {
        return TC_FAIL(TC_ERR_NO_SPACE,
                       "the server's disk is full: %" PRIu64 " KiB are free, and it keeps %" PRIu64
                       " KiB in reserve; writes resume once there is room",
                       free_bytes / 1024, reserve / 1024);
    }
    return TC_OK;
}

/* Compacting this much takes a fraction of a second. */
#define SMALL_FAMILY_BYTES (UINT64_C(64) << 20)

void tc_store_close(tc_store *store)
{
    if (store != NULL) {
        /* Until then the log holds a second copy of recent data. Failing to flush loses nothing. */
        if (store->db != NULL && store->failure == TC_OK && check_room(store, 0, false) == TC_OK) {
            (void)!tc_db_flush(store->db);
            /* Live writes replace much, which RocksDB drops only once it has several files. */
            if (check_room(store, SMALL_FAMILY_BYTES, false) == TC_OK) {
                tc_db_compact_small(store->db, SMALL_FAMILY_BYTES);
            }
        }
        tc_db_close(store->db);
        tc_cache_free(store->cache);
        tc_usage_tracker_free(&store->tracker);
        pthread_cond_destroy(&store->changed);
        pthread_mutex_destroy(&store->lock);
        free(store->path);
        free(store);
    }
}

/* Quotas and file size limits do not show in the free space, so this tries a file. */
static bool can_grow_files(const tc_store *store)
{
    tc_buf path = {0};
    tc_buf_printf(&path, "%s/probe", store->path);
    int fd = tc_buf_status(&path) == TC_OK
                 ? open(tc_buf_text(&path), O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    bool grew = false;
    if (fd >= 0) {
        unlink(tc_buf_text(&path));
        struct statvfs disk;
        grew = fstatvfs(fd, &disk) == 0 &&
               posix_fallocate(fd, 0, (off_t)TC_MIN(reserve_of(&disk) + 1, MAX_PROBE_BYTES)) == 0;
        close(fd);
    }
    tc_buf_free(&path);
    return grew;
}

/* These three need the lock. */

static void record_failure(tc_store *store, tc_status status)
{
    store->failure = status;
    snprintf(store->failure_text, sizeof store->failure_text, "%s", tc_last_error());
}

static tc_status report_failure(const tc_store *store)
{
    return store->failure == TC_OK ? TC_OK : TC_FAIL(store->failure, "%s", store->failure_text);
}

static void reopen(tc_store *store)
{
    /* Closing and opening both write. If they cannot, reads would stop too. */
    if (!can_grow_files(store)) {
        store->next_reopen_ms = tc_clock_monotonic_ms() + REOPEN_INTERVAL_MS;
        return;
    }
    int64_t deadline_ms = tc_clock_monotonic_ms() + DRAIN_TIMEOUT_MS;
    store->reopening = true;
    while (store->users > 0 && tc_condition_wait(&store->changed, &store->lock, deadline_ms)) {
    }
    if (store->users == 0) {
        tc_db_close(store->db);
        tc_cache_clear(store->cache);
        record_failure(store, open_database(store));
        if (tc_is_damage(store->failure)) {
            tc_damage_note(&store->damage, TC_ALL_SHARDS, store->failure_text);
        }
    }
    store->next_reopen_ms = tc_clock_monotonic_ms() + REOPEN_INTERVAL_MS;
    store->reopening = false;
    pthread_cond_broadcast(&store->changed);
}

tc_status tc_store_recover(tc_store *store)
{
    pthread_mutex_lock(&store->lock);
    if (store->failure != TC_OK && !store->reopening &&
        tc_clock_monotonic_ms() >= store->next_reopen_ms && check_room(store, 0, false) == TC_OK) {
        reopen(store);
    }
    tc_status status = report_failure(store);
    pthread_mutex_unlock(&store->lock);
    return status;
}

bool tc_store_has_failed(tc_store *store)
{
    pthread_mutex_lock(&store->lock);
    bool failed = store->failure != TC_OK;
    pthread_mutex_unlock(&store->lock);
    return failed;
}

tc_status tc_store_check_writable(tc_store *store)
{
    TC_TRY(tc_store_recover(store));
    return check_room(store, 0, false);
}

tc_status tc_store_enter(tc_store *store, tc_db **db, tc_cache **cache)
{
    pthread_mutex_lock(&store->lock);
    while (store->reopening) {
        pthread_cond_wait(&store->changed, &store->lock);
    }
    if (store->db == NULL && tc_clock_monotonic_ms() >= store->next_reopen_ms) {
        reopen(store);
    }
    tc_status status = store->db != NULL ? TC_OK : report_failure(store);
    store->users += status == TC_OK;
    *db = store->db;
    *cache = store->cache;
    pthread_mutex_unlock(&store->lock);
    return status;
}

void tc_store_leave(tc_store *store)
{
    pthread_mutex_lock(&store->lock);
    if (--store->users == 0 && store->reopening) {
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->lock);
}

tc_status tc_store_write(tc_store *store, const tc_bytes *batches, size_t count, bool use_reserve)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += batches[i].len;
    }
    if (bytes == 0) {
        return TC_OK;
    }
    TC_TRY(check_room(store, bytes, use_reserve));
    tc_status status = tc_db_write(store->db, batches, count);
    if (status != TC_OK) {
        pthread_mutex_lock(&store->lock);
        record_failure(store, status);
        pthread_mutex_unlock(&store->lock);
    }
    return status;
}

void tc_store_lock(tc_store *store, const uint16_t *locks, size_t count)
{
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < count; i++) {
        while (store->locked[locks[i]]) {
            pthread_cond_wait(&store->changed, &store->lock);
        }
        store->locked[locks[i]] = true;
    }
    pthread_mutex_unlock(&store->lock);
}

void tc_store_unlock(tc_store *store, const uint16_t *locks, size_t count)
{
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; i < count; i++) {
        store->locked[locks[i]] = false;
    }
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
}
