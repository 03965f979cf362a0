#include "storage/watermark.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/cursor.h"
#include "base/file.h"
#include "storage/directory.h"

enum {
    FORMAT = 1,
    FIELDS = 6,
    CONTENT_BYTES = 1 + 8 * FIELDS,
    FILE_BYTES = CONTENT_BYTES + 8
};

static void encode(const tc_watermark *mark, uint8_t bytes[FILE_BYTES])
{
    const uint64_t fields[FIELDS] = {mark->sequence,       mark->manifest,
                                     mark->manifest_bytes, mark->manifest_crc,
                                     mark->damaged_shards, mark->distrusted_shards};
    bytes[0] = FORMAT;
    for (size_t i = 0; i < FIELDS; i++) {
        tc_store_u64(bytes + 1 + 8 * i, fields[i]);
    }
    tc_store_u64(bytes + CONTENT_BYTES, tc_checksum(tc_bytes_at(bytes, CONTENT_BYTES)));
}

tc_status tc_watermark_read(const char *directory, tc_watermark *mark)
{
    tc_buf bytes = {0};
    tc_path path = tc_path_in(directory, "WATERMARK");
    *mark = (tc_watermark){0};
    tc_status status = tc_file_read(path.text, FILE_BYTES, &bytes);
    if (status == TC_OK && bytes.len == FILE_BYTES && bytes.data[0] == FORMAT &&
        tc_load_u64(bytes.data + CONTENT_BYTES) ==
            tc_checksum(tc_bytes_at(bytes.data, CONTENT_BYTES))) {
        tc_cursor in = tc_cursor_over(tc_bytes_at(bytes.data + 1, CONTENT_BYTES - 1));
        mark->sequence = tc_cursor_u64(&in);
        mark->manifest = tc_cursor_u64(&in);
        mark->manifest_bytes = tc_cursor_u64(&in);
        mark->manifest_crc = tc_cursor_u64(&in);
        mark->damaged_shards = tc_cursor_u64(&in);
        mark->distrusted_shards = tc_cursor_u64(&in);
    } else if (status == TC_OK || status == TC_ERR_LIMIT || (status == TC_ERR_IO && errno == EIO)) {
        status = TC_FAIL(TC_ERR_VERIFY, "the file WATERMARK is damaged");
    }
    tc_buf_free(&bytes);
    return status;
}

/* Takes the manifest's bytes up to `end` into the mark, or as many as can be read. It copies them
 * to `spare_fd`, unless that is -1. */
static void absorb(int fd, uint64_t end, int spare_fd, tc_watermark *mark)
{
    uint8_t block[16 << 10];
    while (mark->manifest_bytes < end) {
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, block, TC_MIN(sizeof block, end - mark->manifest_bytes),
                                     (off_t)mark->manifest_bytes));
        if (got <= 0) {
            return;
        }
        if (spare_fd >= 0) {
            (void)!pwrite(spare_fd, block, (size_t)got, (off_t)mark->manifest_bytes);
        }
        mark->manifest_crc = crc32(mark->manifest_crc, block, (uInt)got);
        mark->manifest_bytes += (uint64_t)got;
    }
}

static tc_status open_manifest(const char *directory, uint64_t *number, int *fd)
{
    TC_TRY(tc_directory_current_manifest(directory, number));
    tc_path path = tc_path_in(directory, TC_MANIFEST_NAME, *number);
    *fd = open(path.text, O_RDONLY | O_CLOEXEC);
    return *fd >= 0          ? TC_OK
           : errno == ENOENT ? TC_FAIL_DAMAGED("the file " TC_MANIFEST_NAME " is missing", *number)
                             : tc_file_error("open", path.text);
}

tc_status tc_watermark_check_manifest(const char *directory, const tc_watermark *mark)
{
    tc_watermark found = {0};
    int fd;
    TC_TRY(open_manifest(directory, &found.manifest, &fd));
    absorb(fd, found.manifest == mark->manifest ? mark->manifest_bytes : 0, -1, &found);
    close(fd);
    return found.manifest > mark->manifest || (found.manifest == mark->manifest &&
                                               found.manifest_bytes == mark->manifest_bytes &&
                                               found.manifest_crc == mark->manifest_crc)
               ? TC_OK
               : TC_FAIL_DAMAGED("the file " TC_MANIFEST_NAME " is damaged or out of date",
                                 found.manifest);
}

tc_status tc_watermark_check_sequence(const tc_watermark *mark, uint64_t sequence)
{
    return sequence >= mark->sequence
               ? TC_OK
               : TC_FAIL_DAMAGED("acknowledged writes are lost: the log (*.log) is missing or "
                                 "damaged, and lacks the last %" PRIu64 " of %" PRIu64
                                 " changes to keys",
                                 mark->sequence - sequence, mark->sequence);
}

/* ---- Writing ---- */

/* Needs the lock. RocksDB may not have synced what it has just added. */
static void follow_manifest(tc_watermark_writer *writer)
{
    struct stat file;
    uint64_t number;
    int fd;
    bool is_there =
        writer->manifest_fd >= 0 && fstat(writer->manifest_fd, &file) == 0 && file.st_nlink > 0;
    if (!is_there && open_manifest(writer->directory, &number, &fd) == TC_OK) {
        if (writer->manifest_fd >= 0) {
            close(writer->manifest_fd);
        }
        writer->manifest_fd = fd;
        writer->mark = (tc_watermark){writer->mark.sequence, .manifest = number};
        is_there = fstat(fd, &file) == 0 && tc_file_sync_directory(writer->directory) == TC_OK;
    }
    if (is_there && (uint64_t)file.st_size > writer->mark.manifest_bytes &&
        fdatasync(writer->manifest_fd) == 0) {
        absorb(writer->manifest_fd, (uint64_t)file.st_size, writer->spare_fd, &writer->mark);
        /* Without the spare a salvage is only harder. */
        (void)!(ftruncate(writer->spare_fd, (off_t)writer->mark.manifest_bytes) == 0 &&
                fdatasync(writer->spare_fd) == 0);
    }
}

static void take_damage(const tc_damage *damage, tc_watermark *mark)
{
    mark->damaged_shards = damage->shards | damage->suspects;
    mark->distrusted_shards = damage->distrusted;
}

tc_status tc_watermark_open(const char *directory, uint64_t sequence, const tc_damage *damage,
                            tc_watermark_writer *writer)
{
    tc_path spare = tc_path_in(directory, TC_SPARE_MANIFEST);
    *writer = (tc_watermark_writer){directory,
                                    PTHREAD_MUTEX_INITIALIZER,
                                    -1,
                                    -1,
                                    open(spare.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                                    {.sequence = sequence}};
    uint8_t bytes[FILE_BYTES];
    tc_path path = tc_path_in(directory, "WATERMARK");
    follow_manifest(writer);
    take_damage(damage, &writer->mark);
    encode(&writer->mark, bytes);
    TC_TRY(tc_file_write(path.text, TC_BYTES_OF(bytes), true));
    writer->fd = open(path.text, O_WRONLY | O_CLOEXEC);
    return writer->fd >= 0 ? TC_OK : tc_file_error("open", path.text);
}

void tc_watermark_close(tc_watermark_writer *writer)
{
    const int fds[] = {writer->fd, writer->manifest_fd, writer->spare_fd};
    for (size_t i = 0; i < TC_COUNT(fds) && writer->directory != NULL; i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
        }
    }
    writer->directory = NULL;
}

void tc_watermark_raise(tc_watermark_writer *writer, uint64_t sequence, const tc_damage *damage)
{
    uint8_t bytes[FILE_BYTES];
    pthread_mutex_lock(&writer->lock);
    tc_watermark before = writer->mark;
    follow_manifest(writer);
    writer->mark.sequence = TC_MAX(before.sequence, sequence);
    take_damage(damage, &writer->mark);
    if (memcmp(&before, &writer->mark, sizeof before) != 0) {
        encode(&writer->mark, bytes);
        (void)!pwrite(writer->fd, bytes, sizeof bytes, 0);
    }
    pthread_mutex_unlock(&writer->lock);
}

tc_watermark tc_watermark_present(tc_watermark_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    tc_watermark mark = writer->mark;
    pthread_mutex_unlock(&writer->lock);
    return mark;
}
