#include "client/gateway/ingest/spool.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/format.h"
#include "client/gateway/core/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEGMENT_BYTES = 1 << 20, /* a further write starts another */
    MAX_SEGMENT_BYTES = 512 << 20,
    FRAME_BYTES = 8,
    NUMBER_DIGITS = 16
};

static const char header[] = "timecrypt spool 1\n", purpose[] = "timecrypt gateway spool";

typedef struct {
    uint64_t number, bytes;
} entry;

struct tc_spool {
    tc_client *client;
    char directory[PATH_MAX - 64];
    DIR *handle; /* which holds the lock against other processes */
    uint64_t max_bytes;

    pthread_mutex_t lock;
    TC_VEC(entry) segments;
    uint64_t last_number, bytes;
    int fd; /* of the last segment, while it may be appended to */
};

static const char *path_of(const tc_spool *spool, uint64_t number, const char *kind,
                           char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%016" PRIx64 ".%s", spool->directory, number, kind);
    return path;
}

static void end_segment(tc_spool *spool)
{
    if (spool->fd >= 0) {
        close(spool->fd);
    }
    spool->fd = -1;
}

/* ---- Opening ---- */

static tc_status check_format(const tc_spool *spool, uint64_t number)
{

    char path[PATH_MAX], start[2 * sizeof header] = "";
    int fd = open(path_of(spool, number, "spool", path), O_RDONLY | O_CLOEXEC);
    tc_status status =
        fd >= 0 && read(fd, start, sizeof start - 1) >= 0 ? TC_OK : tc_file_error("read", path);
    if (fd >= 0) {
        close(fd);
    }
    tc_cursor in = tc_cursor_over(tc_bytes_text(start));
    return TC_THEN(status, tc_format_read_line(&in, path, header));
}

static int compare_entries(const void *left, const void *right)
{
    return TC_COMPARE(((const entry *)left)->number, ((const entry *)right)->number);
}

static tc_status take_stock(tc_spool *spool)
{
    for (const struct dirent *file; (file = readdir(spool->handle)) != NULL;) {
        const char *kind = file->d_name + strspn(file->d_name, "0123456789abcdef");
        uint64_t number = strtoull(file->d_name, NULL, 16);
        struct stat facts;
        if (kind != file->d_name + NUMBER_DIGITS || number == 0) {
            continue;
        }
        if (fstatat(dirfd(spool->handle), file->d_name, &facts, 0) != 0) {
            return tc_file_error("read", spool->directory);
        }
        spool->bytes += (uint64_t)facts.st_size;
        spool->last_number = TC_MAX(spool->last_number, number);
        if (strcmp(kind, ".spool") == 0) {
            TC_TRY(check_format(spool, number));
            TC_TRY(TC_PUSH(&spool->segments, (entry){number, (uint64_t)facts.st_size}));
        }
    }
    TC_SORT(&spool->segments, compare_entries);
    return TC_OK;
}

static tc_status open_directory(tc_spool *spool, const char *directory)
{
    if (strlen(directory) >= sizeof spool->directory) {
        return TC_FAIL(TC_ERR_LIMIT, "the spool's path is too long");
    }
    snprintf(spool->directory, sizeof spool->directory, "%s", directory);
    TC_TRY(tc_file_make_directory(directory));
    if ((spool->handle = opendir(directory)) == NULL) {
        return tc_file_error("open", directory);
    }
    if (flock(dirfd(spool->handle), LOCK_EX | LOCK_NB) == 0) {
        return take_stock(spool);
    }
    if (errno != EWOULDBLOCK) {
        TC_TRY(tc_file_error("lock", directory));
    }
    /* Those could be delivered after this gateway's, and replace them. */
    return take_stock(spool) == TC_OK && spool->segments.count == 0
               ? TC_FAIL(TC_ERR_EXISTS, "another gateway is using %s", directory)
               : TC_FAIL(TC_ERR_IO,
                         "another gateway has writes waiting in %s; wait, or use --spool",
                         directory);
}

tc_status tc_spool_open(tc_client *client, const char *directory, uint64_t max_bytes,
                        tc_spool **spool)
{
    TC_TRY(TC_NEW(*spool, 1));
    **spool =
        (tc_spool){client, .max_bytes = max_bytes, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    tc_status status = open_directory(*spool, directory);
    if (status != TC_OK) {
        tc_spool_close(*spool);
        *spool = NULL;
    }
    return status;
}

void tc_spool_close(tc_spool *spool)
{
    if (spool != NULL) {
        end_segment(spool);
        if (spool->handle != NULL) {
            closedir(spool->handle);
        }
        TC_VEC_FREE(&spool->segments);
        free(spool);
    }
}

/* ---- Appending ---- */

bool tc_spool_takes_writes(const tc_spool *spool)
{
    return spool != NULL && spool->max_bytes > 0;
}

static tc_status begin_segment(tc_spool *spool)
{
    char path[PATH_MAX];
    path_of(spool, ++spool->last_number, "spool", path);
    TC_TRY(TC_RESERVE(&spool->segments, 1));
    TC_TRY(tc_file_write(path, tc_bytes_text(header), false));
    spool->segments.items[spool->segments.count++] = (entry){spool->last_number, strlen(header)};
    spool->bytes += strlen(header);
    spool->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return spool->fd >= 0 ? TC_OK : tc_file_error("open", path);
}

static tc_status append(tc_spool *spool, tc_bytes record)
{
    if (spool->bytes + sizeof header + record.len > spool->max_bytes) {
        return TC_FAIL(TC_ERR_NO_SPACE, "the spool is full at %" PRIu64 " bytes", spool->bytes);
    }
    if (spool->fd < 0) {
        TC_TRY(begin_segment(spool));
    }
    entry *last = &spool->segments.items[spool->segments.count - 1];
    tc_status status = tc_file_write_all(spool->fd, record) && fdatasync(spool->fd) == 0
                           ? TC_OK
                           : tc_file_error("write to", spool->directory);
    if (status == TC_OK || ftruncate(spool->fd, (off_t)last->bytes) != 0) {
        last->bytes += record.len;
        spool->bytes += record.len;
    }
    if (status != TC_OK || last->bytes >= SEGMENT_BYTES) {
        end_segment(spool);
    }
    return status;
}

static tc_status seal(const tc_spool *spool, tc_bytes plain, tc_buf *record)
{
    uint32_t len = (uint32_t)(plain.len + TC_SEALED_OVERHEAD);
    tc_buf_u64(record, (uint64_t)~len << 32 | len);
    uint8_t *to = tc_buf_extend(record, len);
    TC_TRY(tc_buf_status(record));
    return tc_client_seal(spool->client, purpose, plain.data, plain.len, to);
}

tc_status tc_spool_append(tc_spool *spool, const tc_write_batch *batch)
{
    tc_buf plain = {0}, record = {0};
    tc_status status = tc_write_batch_encode(batch, &plain);
    TC_THEN(status, seal(spool, tc_buf_view(&plain), &record));
    pthread_mutex_lock(&spool->lock);
    TC_THEN(status, append(spool, tc_buf_view(&record)));
    pthread_mutex_unlock(&spool->lock);
    tc_buf_free(&plain);
    tc_buf_free(&record);
    return status;
}

/* ---- Taking ---- */

static uint64_t number_at_end(tc_spool *spool, bool newest)
{
    pthread_mutex_lock(&spool->lock);
    size_t count = spool->segments.count;
    uint64_t number = count > 0 ? spool->segments.items[newest ? count - 1 : 0].number : 0;
    pthread_mutex_unlock(&spool->lock);
    return number;
}

uint64_t tc_spool_oldest(tc_spool *spool)
{
    return number_at_end(spool, false);
}

uint64_t tc_spool_newest(tc_spool *spool)
{
    return number_at_end(spool, true);
}

tc_status tc_spool_read(tc_spool *spool, tc_segment *segment)
{
    char path[PATH_MAX];
    pthread_mutex_lock(&spool->lock);
    TC_ASSERT(spool->segments.count > 0);
    path_of(spool, spool->segments.items[0].number, "spool", path);
    if (spool->segments.count == 1) {
        end_segment(spool);
    }
    pthread_mutex_unlock(&spool->lock);
    tc_status status = tc_file_read(path, MAX_SEGMENT_BYTES, &segment->bytes);
    segment->at = TC_MIN(strlen(header), segment->bytes.len);
    /* Someone may have removed the file, to be rid of it. */
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

static tc_status open_record(const tc_spool *spool, tc_bytes sealed, tc_write_batch *batch)
{
    uint8_t *plain;
    TC_TRY(TC_NEW(plain, sealed.len));
    tc_status status = tc_client_unseal(spool->client, purpose, sealed.data, sealed.len, plain);
    TC_THEN(status,
            tc_write_batch_decode(tc_bytes_at(plain, sealed.len - TC_SEALED_OVERHEAD), batch));
    free(plain);
    return status;
}

tc_status tc_spool_next(tc_spool *spool, tc_segment *segment, tc_write_batch *batch)
{
    bool lost = false; /* so the next frame has to be searched for */
    while (batch->points.count == 0 && segment->bytes.len - segment->at >= FRAME_BYTES) {
        tc_cursor in = tc_cursor_over(
            tc_bytes_at(segment->bytes.data + segment->at, segment->bytes.len - segment->at));
        uint64_t frame = tc_cursor_u64(&in);
        bool is_frame = (uint32_t)(frame >> 32) == (uint32_t)~frame;
        tc_bytes sealed = tc_cursor_take(&in, (uint32_t)frame);
        if (is_frame && in.failed && !lost) {
            break;
        }
        tc_status status =
            is_frame && !in.failed ? open_record(spool, sealed, batch) : TC_ERR_VERIFY;
        if (status == TC_ERR_MEMORY) {
            TC_TRY(status);
        }
        lost = status != TC_OK;
        segment->damaged |= lost;
        segment->at += lost ? 1 : FRAME_BYTES + sealed.len;
        if (lost) {
            tc_write_batch_free(batch);
        }
    }
    return TC_OK;
}

tc_status tc_spool_remove(tc_spool *spool, bool keep)
{
    char path[PATH_MAX], kept[PATH_MAX];
    uint64_t number = tc_spool_oldest(spool);
    path_of(spool, number, "spool", path);
    path_of(spool, number, "kept", kept);
    if ((keep ? rename(path, kept) : unlink(path)) != 0 && errno != ENOENT) {
        return tc_file_error("remove", path);
    }
    TC_TRY(tc_file_sync_parent(path));
    if (keep) {
        TC_GATEWAY_LOG("some spooled points were not stored, and are kept in %s", kept);
    }
    pthread_mutex_lock(&spool->lock);
    spool->bytes -= keep ? 0 : spool->segments.items[0].bytes;
    memmove(spool->segments.items, spool->segments.items + 1,
            --spool->segments.count * sizeof(entry));
    pthread_mutex_unlock(&spool->lock);
    return TC_OK;
}
