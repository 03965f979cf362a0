#include "client/sdk/home/entry_log.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHECKSUM_BYTES = 8,
    MAX_ENTRY_BYTES = sizeof(tc_stream_id) + TC_MAX_LOG_VALUE_BYTES + CHECKSUM_BYTES,
    /* The file is replaced once it has three entries for each stream, and this many more. */
    SPARE_ENTRIES = 1024,
    READ_ENTRIES = 128
};

static const char *path_of(const tc_entry_log *log)
{
    return (const char *)log->path.data;
}

static size_t entry_bytes(const tc_entry_log *log)
{
    return sizeof(tc_stream_id) + log->value_bytes + CHECKSUM_BYTES;
}

static tc_bytes make_header(const tc_entry_log *log, uint8_t header[MAX_ENTRY_BYTES])
{
    memset(header, 0, MAX_ENTRY_BYTES);
    memcpy(header, log->title, strlen(log->title) + 1);
    return tc_bytes_at(header, entry_bytes(log));
}

static tc_bytes make_entry(tc_bytes stream, tc_bytes value, uint8_t entry[MAX_ENTRY_BYTES])
{
    size_t len = stream.len + value.len;
    memcpy(entry, stream.data, stream.len);
    memcpy(entry + stream.len, value.data, value.len);
    tc_store_u64(entry + len, tc_checksum(tc_bytes_at(entry, len)));
    return tc_bytes_at(entry, len + CHECKSUM_BYTES);
}

static tc_bytes value_at(const tc_entry_log *log, size_t number)
{
    return tc_bytes_at(log->values.data + number * log->value_bytes, log->value_bytes);
}

static tc_status apply(tc_entry_log *log, const uint8_t *entry)
{
    size_t len = entry_bytes(log) - CHECKSUM_BYTES, number;
    if (tc_load_u64(entry + len) != tc_checksum(tc_bytes_at(entry, len))) {
        return TC_OK; /* torn by a power cut */
    }
    tc_buf_extend(&log->values, log->value_bytes);
    TC_TRY(tc_buf_status(&log->values));
    tc_status status = tc_map_add(&log->streams, tc_bytes_at(entry, sizeof(tc_stream_id)), &number);
    log->values.len = log->streams.keys.count * log->value_bytes;
    TC_TRY(status);
    memcpy(log->values.data + number * log->value_bytes, entry + sizeof(tc_stream_id),
           log->value_bytes);
    return TC_OK;
}

static tc_status open_file(tc_entry_log *log)
{
    uint8_t expected[MAX_ENTRY_BYTES], found[MAX_ENTRY_BYTES] = {0};
    tc_bytes header = make_header(log, expected);
    if (log->fd >= 0) {
        close(log->fd);
    }
    log->fd = open(path_of(log), O_RDWR | O_CLOEXEC);
    if (log->fd < 0 && errno == ENOENT) {
        tc_status status = tc_file_write(path_of(log), header, false);
        if (status != TC_ERR_EXISTS) {
            TC_TRY(status);
        }
        log->fd = open(path_of(log), O_RDWR | O_CLOEXEC);
    }
    if (log->fd < 0) {
        return tc_file_error("open", path_of(log));
    }
    bool whole = pread(log->fd, found, header.len, 0) == (ssize_t)header.len;
    tc_cursor in = tc_cursor_over(tc_bytes_at(found, header.len));
    tc_status status = tc_format_read_line(&in, path_of(log), log->title);
    if (!whole || memcmp(found, expected, header.len) != 0) {
        close(log->fd);
        log->fd = -1;
        return status != TC_OK ? status : tc_file_damaged(path_of(log));
    }
    log->read_bytes = (off_t)header.len;
    return TC_OK;
}

/* Reads to the end of the current file. With `exclusive`, it also returns holding its lock. */
static tc_status catch_up(tc_entry_log *log, bool exclusive)
{
    struct stat file;
    for (;;) {
        if (log->fd >= 0) {
            if ((exclusive && TEMP_FAILURE_RETRY(flock(log->fd, LOCK_EX)) != 0) ||
                fstat(log->fd, &file) != 0) {
                return tc_file_error("lock", path_of(log));
            }
            if (file.st_nlink > 0) {
                break;
            }
        }
        TC_TRY(open_file(log));
    }
    ssize_t each = (ssize_t)entry_bytes(log);
    while (log->read_bytes + each <= file.st_size) {
        uint8_t bytes[READ_ENTRIES * MAX_ENTRY_BYTES];
        ssize_t got = pread(log->fd, bytes, sizeof bytes, log->read_bytes);
        if (got < each) {
            return tc_file_error("read", path_of(log));
        }
        for (ssize_t at = 0; at + each <= got; at += each) {
            TC_TRY(apply(log, bytes + at));
            log->read_bytes += each;
        }
    }
    return TC_OK;
}

tc_status tc_entry_log_open(const char *home, const char *name, const char *title,
                            size_t value_bytes, tc_entry_log *log)
{
    TC_ASSERT(value_bytes <= TC_MAX_LOG_VALUE_BYTES);
    *log = (tc_entry_log){title, value_bytes, .fd = -1};
    tc_buf_printf(&log->path, "%s/%s", home, name);
    tc_buf_text(&log->path);
    TC_TRY(tc_buf_status(&log->path));
    return catch_up(log, false);
}

void tc_entry_log_close(tc_entry_log *log)
{
    if (log->fd >= 0) {
        if (log->dirty) {
            fdatasync(log->fd);
        }
        close(log->fd);
    }
    tc_buf_free(&log->path);
    tc_buf_free(&log->values);
    tc_map_free(&log->streams);
}

tc_status tc_entry_log_refresh(tc_entry_log *log)
{
    return catch_up(log, false);
}

tc_status tc_entry_log_lock(tc_entry_log *log)
{
    return catch_up(log, true);
}

void tc_entry_log_unlock(tc_entry_log *log)
{
    if (log->fd >= 0) {
        flock(log->fd, LOCK_UN);
    }
}

tc_bytes tc_entry_log_find(const tc_entry_log *log, const tc_stream_id *stream)
{
    size_t number = tc_map_find(&log->streams, TC_BYTES_OF(*stream));
    return number != TC_MAP_MISSING ? value_at(log, number) : (tc_bytes){0};
}

static tc_status compact(tc_entry_log *log)
{
    uint8_t scratch[MAX_ENTRY_BYTES];
    tc_buf contents = {0};
    tc_buf_put(&contents, make_header(log, scratch));
    for (size_t i = 0; i < log->streams.keys.count; i++) {
        tc_buf_put(&contents, make_entry(log->streams.keys.items[i], value_at(log, i), scratch));
    }
    tc_status status = tc_buf_status(&contents);
    TC_THEN(status, tc_file_write(path_of(log), tc_buf_view(&contents), true));
    tc_buf_free(&contents);
    return status;
}

tc_status tc_entry_log_append(tc_entry_log *log, const tc_stream_id *stream, tc_bytes value)
{
    TC_ASSERT(value.len == log->value_bytes);
    uint8_t scratch[MAX_ENTRY_BYTES];
    tc_bytes entry = make_entry(TC_BYTES_OF(*stream), value, scratch);
    /* This overwrites any entry that a full disk or a crash cut short. */
    if (pwrite(log->fd, entry.data, entry.len, log->read_bytes) != (ssize_t)entry.len) {
        return tc_file_error("write", path_of(log));
    }
    log->dirty = true;
    log->read_bytes += (off_t)entry.len;
    TC_TRY(apply(log, entry.data));
    bool mostly_stale =
        (size_t)log->read_bytes / entry.len > 3 * log->streams.keys.count + SPARE_ENTRIES;
    return mostly_stale ? compact(log) : TC_OK;
}

tc_status tc_entry_log_sync(tc_entry_log *log)
{
    if (log->dirty && fdatasync(log->fd) != 0) {
        return tc_file_error("sync", path_of(log));
    }
    log->dirty = false;
    return TC_OK;
}
