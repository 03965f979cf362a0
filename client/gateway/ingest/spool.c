#include "client/gateway/ingest/spool.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/format.h"
#include "client/gateway/core/log.h"
#include "client/gateway/ingest/receipt.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEGMENT_BYTES = 1 << 20, /* a further write starts another */
    MAX_SEGMENT_BYTES = 512 << 20,
    FRAME_BYTES = 8,
    NUMBER_DIGITS = 16,
    /* Anyone may ask for the metrics, and there can be thousands of kept files. */
    RECOUNT_MS = 1000,
    /* Nothing else shows that a disk is well again, unless the server fails too. */
    FAILING_MS = 60000
};

static const char header[] = "timecrypt spool 2\n", purpose[] = "timecrypt gateway spool";

typedef struct {
    uint64_t number, bytes;
    int64_t began_ns;
    tc_receipt receipt;
} entry;

typedef TC_VEC(entry) entry_list;

struct tc_spool {
    tc_client *client;
    char directory[PATH_MAX];
    DIR *handle; /* which holds the lock against other processes */
    uint64_t max_bytes;

    pthread_mutex_t lock;
    entry_list segments, kept;
    uint64_t last_number, waiting_bytes, kept_bytes, losses;
    int fd;                 /* of the last segment, while it may be appended to */
    uint64_t aside_number;  /* of the kept file that may be appended to, or 0 */
    uint64_t refused_bytes; /* of the last write, if it found no room */
    int64_t failing_until_ms, recount_ms;
};

static tc_path path_of(const tc_spool *spool, uint64_t number, const char *kind)
{
    return tc_path_in(spool->directory, "%016" PRIx64 ".%s", number, kind);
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
    char start[2 * sizeof header] = "";
    tc_path path = path_of(spool, number, "spool");
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    tc_status status = fd >= 0 && read(fd, start, sizeof start - 1) >= 0
                           ? TC_OK
                           : tc_file_error("read", path.text);
    if (fd >= 0) {
        close(fd);
    }
    tc_cursor in = tc_cursor_over(tc_bytes_text(start));
    return TC_THEN(status, tc_format_read_line(&in, path.text, header));
}

static int compare_entries(const void *left, const void *right)
{
    return TC_COMPARE(((const entry *)left)->number, ((const entry *)right)->number);
}

static entry *find(const entry_list *sorted, uint64_t number)
{
    return sorted->count > 0 ? bsearch(&(entry){.number = number}, sorted->items, sorted->count,
                                       sizeof(entry), compare_entries)
                             : NULL;
}

static tc_status list_files(tc_spool *spool, entry_list *receipts)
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
        entry found = {number, (uint64_t)facts.st_size,
                       TC_MIN(TC_MAX(facts.st_mtim.tv_sec, 0), UINT32_MAX) * TC_NS_PER_S,
                       .receipt.number = number};
        tc_receipt receipt;
        spool->last_number = TC_MAX(spool->last_number, number);
        if (strcmp(kind, ".spool") == 0) {
            TC_TRY(TC_PUSH(&spool->segments, found));
            spool->waiting_bytes += found.bytes;
        } else if (strcmp(kind, ".kept") == 0) {
            TC_TRY(TC_PUSH(&spool->kept, found));
            spool->kept_bytes += found.bytes;
        } else if (tc_receipt_parse(file->d_name, &receipt)) {
            TC_TRY(TC_PUSH(receipts, (entry){number, 0, found.began_ns, receipt}));
        }
    }
    TC_SORT(&spool->segments, compare_entries);
    TC_SORT(&spool->kept, compare_entries);
    return TC_OK;
}

/* A missing segment takes its turn like any other, and is reported then. */
static tc_status match_receipt(tc_spool *spool, entry *found)
{
    entry *segment = find(&spool->segments, found->number);
    if (segment == NULL && found->receipt.bytes > 0 && find(&spool->kept, found->number) == NULL) {
        TC_TRY(TC_PUSH(&spool->segments, *found));
        TC_SORT(&spool->segments, compare_entries);
        return TC_OK;
    }
    /* A crash has come before its removal. A copy of a spool in use can also have two. */
    tc_receipt spare = found->receipt;
    if (segment != NULL && spare.bytes >= segment->receipt.bytes) {
        spare = segment->receipt;
        segment->receipt = found->receipt;
        segment->began_ns = found->began_ns;
    }
    return tc_receipt_remove(spool->directory, &spare);
}

static tc_status take_stock(tc_spool *spool, bool is_locked)
{
    entry_list receipts = {0};
    tc_status status = list_files(spool, &receipts);
    for (size_t i = 0; is_locked && i < receipts.count; i++) {
        TC_THEN(status, match_receipt(spool, &receipts.items[i]));
    }
    TC_VEC_FREE(&receipts);
    TC_EACH (segment, &spool->segments) {
        if (is_locked && !segment->receipt.exists) {
            TC_THEN(status, check_format(spool, segment->number));
        }
    }
    return status;
}

static tc_status open_directory(tc_spool *spool, const char *directory)
{
    TC_TRY(tc_folder_check_path(directory));
    snprintf(spool->directory, sizeof spool->directory, "%s", directory);
    TC_TRY(tc_file_make_directory(directory));
    if ((spool->handle = opendir(directory)) == NULL) {
        return tc_file_error("open", directory);
    }
    if (flock(dirfd(spool->handle), LOCK_EX | LOCK_NB) == 0) {
        return take_stock(spool, true);
    }
    if (errno != EWOULDBLOCK) {
        TC_TRY(tc_file_error("lock", directory));
    }
    /* Those could be delivered after this gateway's, and replace them. */
    return take_stock(spool, false) == TC_OK && spool->segments.count == 0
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
    } else if ((*spool)->kept.count > 0) {
        TC_GATEWAY_LOG("%s has kept files, whose writes were refused or lost: %zu", directory,
                       (*spool)->kept.count);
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
        TC_VEC_FREE(&spool->kept);
        free(spool);
    }
}

/* ---- Room. These need the lock. ---- */

/* Someone may have removed kept files, to make room. */
static void recount_kept(tc_spool *spool)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    if (now_ms < spool->recount_ms) {
        return;
    }
    spool->recount_ms = now_ms + RECOUNT_MS;
    size_t left = 0;
    TC_EACH (file, &spool->kept) {
        if (access(path_of(spool, file->number, "kept").text, F_OK) == 0 || errno != ENOENT) {
            spool->kept.items[left++] = *file;
        } else {
            spool->kept_bytes -= file->bytes;
        }
    }
    spool->kept.count = left;
}

static bool has_room(tc_spool *spool, uint64_t bytes)
{
    recount_kept(spool);
    return spool->waiting_bytes + spool->kept_bytes + sizeof header + bytes <= spool->max_bytes;
}

/* ---- Appending ---- */

bool tc_spool_takes_writes(const tc_spool *spool)
{
    return spool != NULL && spool->max_bytes > 0;
}

static tc_status begin_segment(tc_spool *spool)
{
    uint64_t number = ++spool->last_number;
    entry made = {number, strlen(header), tc_clock_now_ns(), .receipt.number = number};
    tc_path path = path_of(spool, number, "spool");
    TC_TRY(TC_RESERVE(&spool->segments, 1));
    /* Making the segment syncs the directory for both. */
    TC_TRY(tc_receipt_set(spool->directory, &made.receipt, 0));
    if (tc_file_write(path.text, tc_bytes_text(header), false) != TC_OK) {
        (void)!tc_receipt_remove(spool->directory, &made.receipt);
        return TC_ERR_IO;
    }
    spool->segments.items[spool->segments.count++] = made;
    spool->waiting_bytes += made.bytes;
    spool->fd = open(path.text, O_WRONLY | O_APPEND | O_CLOEXEC);
    return spool->fd >= 0 ? TC_OK : tc_file_error("open", path.text);
}

static tc_status write_record(const tc_spool *spool, int fd, tc_bytes record, entry *file,
                              uint64_t *total_bytes)
{
    tc_status status = tc_file_write_all(fd, record) && fdatasync(fd) == 0
                           ? TC_OK
                           : tc_file_error("write to", spool->directory);
    if (status == TC_OK || ftruncate(fd, (off_t)file->bytes) != 0) {
        file->bytes += record.len;
        *total_bytes += record.len;
    }
    return status;
}

/* A write that followed someone's removing or cutting the open segment would be lost with it. */
static bool is_as_written(int fd, const entry *file)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 && facts.st_nlink > 0 && (uint64_t)facts.st_size == file->bytes;
}

static tc_status append(tc_spool *spool, tc_bytes record)
{
    if (!has_room(spool, record.len)) {
        /* One huge write does not make it full. */
        spool->refused_bytes = TC_MIN(record.len, spool->max_bytes / 2);
        return TC_FAIL(TC_ERR_NO_SPACE, "the spool is full at %" PRIu64 " bytes",
                       spool->waiting_bytes + spool->kept_bytes);
    }
    spool->refused_bytes = 0;
    if (spool->fd < 0 ||
        !is_as_written(spool->fd, &spool->segments.items[spool->segments.count - 1])) {
        end_segment(spool);
        TC_TRY(begin_segment(spool));
    }
    entry *last = &spool->segments.items[spool->segments.count - 1];
    tc_status status = write_record(spool, spool->fd, record, last, &spool->waiting_bytes);
    TC_THEN(status, tc_receipt_set(spool->directory, &last->receipt, last->bytes));
    if (status != TC_OK || last->bytes >= SEGMENT_BYTES) {
        end_segment(spool);
    }
    return status;
}

/* Needs the lock. Opens the kept file that takes further writes, which is the last of the list. */
static tc_status open_aside(tc_spool *spool, int *fd)
{
    size_t count = spool->kept.count;
    if (count > 0 && spool->kept.items[count - 1].number == spool->aside_number &&
        spool->kept.items[count - 1].bytes < SEGMENT_BYTES) {
        *fd =
            open(path_of(spool, spool->aside_number, "kept").text, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (*fd >= 0) {
            return TC_OK;
        }
    }
    tc_path path = path_of(spool, ++spool->last_number, "kept");
    TC_TRY(TC_RESERVE(&spool->kept, 1));
    TC_TRY(tc_file_write(path.text, tc_bytes_text(header), false));
    spool->kept.items[spool->kept.count++] = (entry){spool->last_number, .bytes = strlen(header)};
    spool->kept_bytes += strlen(header);
    TC_GATEWAY_LOG("points that the server cannot take are kept in %s", path.text);
    *fd = open(path.text, O_WRONLY | O_APPEND | O_CLOEXEC);
    return *fd >= 0 ? TC_OK : tc_file_error("open", path.text);
}

static tc_status append_aside(tc_spool *spool, tc_bytes record, tc_buf *path)
{
    if (!has_room(spool, record.len) || spool->kept_bytes + record.len > spool->max_bytes / 2) {
        return TC_FAIL(TC_ERR_NO_SPACE, "the spool has no room for more kept files");
    }
    int fd;
    TC_TRY(open_aside(spool, &fd));
    entry *last = &spool->kept.items[spool->kept.count - 1];
    tc_status status = write_record(spool, fd, record, last, &spool->kept_bytes);
    close(fd);
    spool->aside_number = status == TC_OK ? last->number : 0;
    tc_buf_printf(path, "%s", path_of(spool, last->number, "kept").text);
    return status;
}

static tc_status seal(const tc_spool *spool, const tc_write_batch *batch, tc_buf *record)
{
    tc_buf plain = {0};
    tc_status status = tc_write_batch_encode(batch, &plain);
    uint32_t len = (uint32_t)(plain.len + TC_SEALED_OVERHEAD);
    tc_buf_u64(record, (uint64_t)~len << 32 | len);
    uint8_t *to = tc_buf_extend(record, len);
    TC_THEN(status, tc_buf_status(record));
    TC_THEN(status, tc_client_seal(spool->client, purpose, plain.data, plain.len, to));
    tc_buf_free(&plain);
    return status;
}

tc_status tc_spool_append(tc_spool *spool, const tc_write_batch *batch)
{
    tc_buf record = {0};
    tc_status status = seal(spool, batch, &record);
    pthread_mutex_lock(&spool->lock);
    if (TC_THEN(status, append(spool, tc_buf_view(&record))) == TC_OK) {
        spool->failing_until_ms = 0;
    } else if (status != TC_ERR_NO_SPACE) {
        int64_t now_ms = tc_clock_monotonic_ms();
        if (now_ms >= spool->failing_until_ms) {
            TC_GATEWAY_LOG("the spool takes no writes: %s", tc_last_error());
        }
        spool->failing_until_ms = now_ms + FAILING_MS;
    }
    pthread_mutex_unlock(&spool->lock);
    tc_buf_free(&record);
    return status;
}

tc_status tc_spool_set_aside(tc_spool *spool, const tc_write_batch *batch, tc_buf *path)
{
    tc_buf record = {0};
    tc_status status = seal(spool, batch, &record);
    pthread_mutex_lock(&spool->lock);
    TC_THEN(status, append_aside(spool, tc_buf_view(&record), path));
    pthread_mutex_unlock(&spool->lock);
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

/* Whether trying again would only hold up the writes behind this file. */
static bool is_unreadable(tc_status status)
{
    return status == TC_ERR_LIMIT ||
           (status == TC_ERR_IO && (errno == EIO || errno == EBADMSG || errno == EUCLEAN));
}

tc_status tc_spool_read(tc_spool *spool, tc_segment *segment)
{
    pthread_mutex_lock(&spool->lock);
    TC_ASSERT(spool->segments.count > 0);
    entry oldest = spool->segments.items[0];
    if (spool->segments.count == 1) {
        end_segment(spool);
    }
    pthread_mutex_unlock(&spool->lock);
    tc_status status = tc_file_read(path_of(spool, oldest.number, "spool").text, MAX_SEGMENT_BYTES,
                                    &segment->bytes);
    segment->at = TC_MIN(strlen(header), segment->bytes.len);
    segment->has_receipt = oldest.receipt.exists;
    segment->acknowledged_bytes = oldest.receipt.bytes;
    if (is_unreadable(status)) {
        segment->state = TC_SEGMENT_DAMAGED;
    } else if (status == TC_ERR_NOT_FOUND) {
        bool had_writes = !oldest.receipt.exists || oldest.receipt.bytes > 0;
        segment->state = had_writes ? TC_SEGMENT_MISSING : TC_SEGMENT_SOUND;
    } else if (status != TC_OK) {
        return status;
    } else if (segment->bytes.len < TC_MAX(oldest.receipt.bytes, strlen(header))) {
        segment->state = TC_SEGMENT_SHORTENED;
    }
    return TC_OK;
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

/* Nothing sound follows `at`. A crash can leave anything there, but not within a receipt. */
static void judge_end(tc_segment *segment, bool looks_torn)
{
    if (segment->has_receipt ? segment->at < segment->acknowledged_bytes : !looks_torn) {
        segment->state = TC_MAX(segment->state, TC_SEGMENT_DAMAGED);
    } else if (!segment->has_receipt && segment->at < segment->bytes.len) {
        segment->state = TC_MAX(segment->state, TC_SEGMENT_TORN);
    }
}

tc_status tc_spool_next(tc_spool *spool, tc_segment *segment, tc_write_batch *batch)
{
    bool looks_torn = segment->bytes.len - segment->at < FRAME_BYTES;
    /* After damage, the next frame has to be searched for. */
    for (size_t at = segment->at; segment->bytes.len - at >= FRAME_BYTES; at++) {
        tc_cursor in =
            tc_cursor_over(tc_bytes_at(segment->bytes.data + at, segment->bytes.len - at));
        uint64_t frame = tc_cursor_u64(&in);
        bool is_frame = (uint32_t)(frame >> 32) == (uint32_t)~frame;
        tc_bytes sealed = tc_cursor_take(&in, (uint32_t)frame);
        looks_torn |= at == segment->at && is_frame && in.failed;
        tc_status status =
            is_frame && !in.failed ? open_record(spool, sealed, batch) : TC_ERR_VERIFY;
        if (status == TC_ERR_MEMORY) {
            return status;
        }
        if (status == TC_OK && batch->points.count > 0) {
            if (at > segment->at) {
                segment->state = TC_MAX(segment->state, TC_SEGMENT_DAMAGED);
            }
            segment->at = at + FRAME_BYTES + sealed.len;
            return TC_OK;
        }
        tc_write_batch_free(batch);
    }
    judge_end(segment, looks_torn);
    return TC_OK;
}

/* ---- Removing ---- */

/* It needs no further descriptor. */
static tc_status sync_directory(const tc_spool *spool)
{
    return fsync(dirfd(spool->handle)) == 0 ? TC_OK : tc_file_error("sync", spool->directory);
}

static tc_status delete_segment(const tc_spool *spool, entry *segment)
{
    tc_path path = path_of(spool, segment->number, "spool");
    if (segment->receipt.exists) {
        TC_TRY(tc_receipt_set(spool->directory, &segment->receipt, 0));
        TC_TRY(sync_directory(spool));
    }
    return unlink(path.text) == 0 || errno == ENOENT ? TC_OK : tc_file_error("remove", path.text);
}

static tc_status keep_segment(const tc_spool *spool, const entry *segment)
{
    tc_path path = path_of(spool, segment->number, "spool"),
            kept = path_of(spool, segment->number, "kept");
    if (rename(path.text, kept.text) == 0) {
        return TC_OK;
    }
    tc_status status = errno == ENOENT ? tc_file_write(kept.text, tc_bytes_text(""), false)
                                       : tc_file_error("rename", path.text);
    return status == TC_ERR_EXISTS ? TC_OK : status;
}

static void log_outcome(const tc_spool *spool, uint64_t number, const tc_segment *segment,
                        bool is_kept)
{
    tc_path path = path_of(spool, number, "spool"), kept = path_of(spool, number, "kept");
    if (segment->state >= TC_SEGMENT_DAMAGED) {
        TC_GATEWAY_LOG("spooled writes are lost: %s is %s; what is left of it is kept in %s",
                       path.text,
                       segment->state == TC_SEGMENT_MISSING     ? "missing"
                       : segment->state == TC_SEGMENT_SHORTENED ? "cut short"
                                                                : "damaged",
                       kept.text);
    } else if (is_kept) {
        TC_GATEWAY_LOG("some spooled points were not stored, and are kept in %s", kept.text);
    }
    if (segment->state == TC_SEGMENT_TORN) {
        TC_GATEWAY_LOG("%s ends within a write, which is lost unless a crash tore it before it was "
                       "acknowledged",
                       path.text);
    }
}

tc_status tc_spool_remove(tc_spool *spool, const tc_segment *segment, bool keep)
{
    bool is_loss = segment->state >= TC_SEGMENT_DAMAGED;
    keep |= is_loss;
    pthread_mutex_lock(&spool->lock);
    entry oldest = spool->segments.items[0];
    pthread_mutex_unlock(&spool->lock);
    /* Writes go on meanwhile. */
    tc_status status = keep ? keep_segment(spool, &oldest) : delete_segment(spool, &oldest);
    TC_THEN(status, sync_directory(spool));
    bool is_gone = status == TC_OK;
    TC_THEN(status, tc_receipt_remove(spool->directory, &oldest.receipt));

    pthread_mutex_lock(&spool->lock);
    spool->segments.items[0] = oldest;
    if (is_gone) {
        log_outcome(spool, oldest.number, segment, keep);
        spool->losses += is_loss;
        spool->waiting_bytes -= oldest.bytes;
        memmove(spool->segments.items, spool->segments.items + 1,
                --spool->segments.count * sizeof(entry));
    }
    if (is_gone && keep && TC_PUSH(&spool->kept, oldest) == TC_OK) {
        spool->kept_bytes += oldest.bytes;
    }
    pthread_mutex_unlock(&spool->lock);
    return status;
}

tc_spool_facts tc_spool_inspect(tc_spool *spool)
{
    if (spool == NULL) {
        return (tc_spool_facts){0};
    }
    pthread_mutex_lock(&spool->lock);
    bool fits = has_room(spool, spool->refused_bytes);
    tc_spool_facts facts = {
        .max_bytes = spool->max_bytes,
        .bytes = spool->waiting_bytes + spool->kept_bytes,
        .files = spool->segments.count,
        .kept_files = spool->kept.count,
        .losses = spool->losses,
        .is_full = spool->max_bytes > 0 && !fits,
        .is_failing = tc_clock_monotonic_ms() < spool->failing_until_ms,
    };
    if (facts.files > 0) {
        facts.lag_ns = TC_MAX(tc_clock_now_ns() - spool->segments.items[0].began_ns, 0);
    }
    pthread_mutex_unlock(&spool->lock);
    return facts;
}
