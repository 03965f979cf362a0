#include "client/sdk/home/entry_log.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    CHECKSUM_BYTES = 8,
    MAX_ENTRY_BYTES = sizeof(tc_stream_id) + TC_MAX_LOG_VALUE_BYTES + CHECKSUM_BYTES,
    /* The file is replaced once it has three entries for each stream, and this many more. */
    SPARE_ENTRIES = 1024,
    READ_ENTRIES = 128,
    /* Mending takes one; more means that something keeps damaging the file. */
    MAX_MENDS = 4
};

/* Anyone who shares a stream chooses its version, and must not make a progress overflow. */
#define MAX_COUNTED_VERSION (UINT64_C(1) << 40)

static const char *text_of(const tc_buf *path)
{
    return (const char *)path->data;
}

static const char *path_of(const tc_entry_log *log)
{
    return text_of(&log->path);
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

static uint64_t progress_of(const uint8_t *value)
{
    return TC_MIN(tc_load_u64(value), MAX_COUNTED_VERSION) + 1;
}

/* ---- Reading ---- */

static tc_status apply(tc_entry_log *log, const uint8_t *entry)
{
    size_t len = entry_bytes(log) - CHECKSUM_BYTES, number;
    if (tc_load_u64(entry + len) != tc_checksum(tc_bytes_at(entry, len))) {
        log->has_bad_entry = true; /* torn by a power cut, unless the check claims it */
        return TC_OK;
    }
    TC_TRY(TC_RESERVE(&log->is_in_file, 1));
    tc_buf_extend(&log->values, log->value_bytes);
    TC_TRY(tc_buf_status(&log->values));
    tc_status status = tc_map_add(&log->streams, tc_bytes_at(entry, sizeof(tc_stream_id)), &number);
    log->values.len = log->streams.keys.count * log->value_bytes;
    TC_TRY(status);
    if (number == log->is_in_file.count) {
        log->is_in_file.items[log->is_in_file.count++] = false;
    }
    uint8_t *value = log->values.data + number * log->value_bytes;
    uint64_t before = log->is_in_file.items[number] ? progress_of(value) : 0;
    memcpy(value, entry + sizeof(tc_stream_id), log->value_bytes);
    uint64_t after = progress_of(value);
    log->is_in_file.items[number] = true;
    log->has_gone_back |= after < before;
    if (!log->has_bad_entry) {
        log->progress += after < before ? 1 : after - before;
    }
    return TC_OK;
}

static tc_status read_entries(tc_entry_log *log, off_t size_bytes)
{
    ssize_t each = (ssize_t)entry_bytes(log);
    while (log->read_bytes + each <= size_bytes) {
        uint8_t bytes[READ_ENTRIES * MAX_ENTRY_BYTES];
        ssize_t got = pread(log->fd, bytes, sizeof bytes, log->read_bytes);
        if (got < 0) {
            return tc_file_error("read", path_of(log));
        }
        if (got < each) {
            log->stage = TC_LOG_DAMAGED;
            return TC_OK;
        }
        for (ssize_t at = 0; at + each <= got; at += each) {
            TC_TRY(apply(log, bytes + at));
            log->read_bytes += each;
        }
    }
    return TC_OK;
}

/* ---- Replacing the file ---- */

static tc_status record_loss(const tc_entry_log *log)
{
    static const char note[] = "The file of this name, without .lost, has lost entries.\n";
    return tc_file_write(text_of(&log->loss_path), tc_bytes_text(note), true);
}

static void warn_of_loss(tc_entry_log *log)
{
    struct stat record;
    struct tm found;
    char when[TC_TEXT_BYTES] = "";
    log->has_loss = stat(text_of(&log->loss_path), &record) == 0;
    if (!log->has_loss) {
        return;
    }
    if (gmtime_r(&record.st_mtime, &found) != NULL) {
        strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", &found);
    }
    tc_warnings_keep(log->warnings, TC_CAUSE_HOME_DAMAGED,
                     "%s was found damaged, cut short or missing at %s, so a server that has "
                     "rolled a stream back may go unnoticed",
                     path_of(log), when);
}

/* Needs the lock. It writes all that this process knows, which a damaged file may have lost. */
static tc_status replace_file(tc_entry_log *log)
{
    uint8_t scratch[MAX_ENTRY_BYTES];
    tc_buf contents = {0};
    uint64_t progress = 0;
    tc_buf_put(&contents, make_header(log, scratch));
    for (size_t i = 0; i < log->streams.keys.count; i++) {
        tc_buf_put(&contents, make_entry(log->streams.keys.items[i], value_at(log, i), scratch));
        progress += progress_of(value_at(log, i).data);
    }
    tc_status status = tc_buf_status(&contents);
    if (log->stage == TC_LOG_DAMAGED || progress < log->progress) {
        TC_THEN(status, tc_log_check_remove(&log->check, text_of(&log->check_path)));
    }
    if (TC_THEN(status, tc_file_write(path_of(log), tc_buf_view(&contents), true)) == TC_OK) {
        log->stage = TC_LOG_REPLACED;
        log->replaced_progress = progress;
    }
    tc_buf_free(&contents);
    return status;
}

/* ---- Opening ---- */

static tc_status open_or_create(tc_entry_log *log, tc_bytes header)
{
    /* Asked first, since another process may be making both. */
    log->has_existed |= access(text_of(&log->check_path), F_OK) == 0;
    log->fd = open(path_of(log), O_RDWR | O_CLOEXEC);
    if (log->fd < 0 && errno == ENOENT) {
        if (log->has_existed) {
            TC_TRY(record_loss(log));
        }
        tc_status status = tc_file_write(path_of(log), header, false);
        if (status != TC_ERR_EXISTS) {
            TC_TRY(status);
        }
        log->fd = open(path_of(log), O_RDWR | O_CLOEXEC);
    }
    log->has_existed |= log->fd >= 0;
    return log->fd >= 0 ? TC_OK : tc_file_error("open", path_of(log));
}

static tc_status open_file(tc_entry_log *log)
{
    uint8_t expected[MAX_ENTRY_BYTES], found[MAX_ENTRY_BYTES] = {0};
    tc_bytes header = make_header(log, expected);
    if (log->fd >= 0) {
        close(log->fd);
    }
    TC_TRY(open_or_create(log, header));
    ssize_t got = pread(log->fd, found, header.len, 0);
    tc_cursor in = tc_cursor_over(tc_bytes_at(found, header.len));
    tc_status status = got < 0 ? tc_file_error("read", path_of(log))
                               : tc_format_read_line(&in, path_of(log), log->title);
    if (status != TC_OK) {
        close(log->fd);
        log->fd = -1;
        return status;
    }
    bool sound = got == (ssize_t)header.len && memcmp(found, expected, header.len) == 0;
    log->stage = sound ? TC_LOG_UNCHECKED : TC_LOG_DAMAGED;
    log->opens++;
    log->read_bytes = (off_t)header.len;
    log->progress = 0;
    log->has_bad_entry = log->has_gone_back = false;
    TC_EACH (is_in_file, &log->is_in_file) {
        *is_in_file = false;
    }
    return TC_OK;
}

/* Needs the lock, and the whole file read. */
static tc_status check_file(tc_entry_log *log)
{
    uint64_t claimed = tc_log_check_open(&log->check, text_of(&log->check_path));
    if (log->stage == TC_LOG_DAMAGED || log->progress < claimed) {
        log->stage = TC_LOG_DAMAGED;
        TC_TRY(record_loss(log));
        return replace_file(log);
    }
    /* On a full disk it can wait. */
    if ((log->has_bad_entry || log->has_gone_back) && replace_file(log) == TC_OK) {
        return TC_OK;
    }
    if (log->replaced_progress > 0) {
        tc_log_check_note_synced(&log->check, TC_MIN(log->replaced_progress, log->progress));
        log->replaced_progress = 0;
    }
    if (claimed < log->progress) {
        tc_log_check_note_appended(&log->check, log->progress);
        log->dirty = true;
    }
    log->stage = TC_LOG_CHECKED;
    warn_of_loss(log);
    return TC_OK;
}

/* Reads to the end of the current file, and checks one that is new to it, which takes its lock. */
static tc_status read_to_end(tc_entry_log *log, bool exclusive, bool *locked)
{
    for (int mends = 0; mends < MAX_MENDS;) {
        if (log->fd < 0 || log->stage == TC_LOG_REPLACED) {
            TC_TRY(open_file(log));
        }
        struct stat file;
        *locked = exclusive || log->stage != TC_LOG_CHECKED;
        if ((*locked && TEMP_FAILURE_RETRY(flock(log->fd, LOCK_EX)) != 0) ||
            fstat(log->fd, &file) != 0) {
            return tc_file_error("lock", path_of(log));
        }
        if (file.st_nlink == 0) {
            TC_TRY(open_file(log));
            continue;
        }
        if (file.st_size < log->read_bytes) {
            log->stage = TC_LOG_DAMAGED;
        }
        TC_TRY(read_entries(log, file.st_size));
        if (log->stage != TC_LOG_CHECKED && *locked) {
            TC_TRY(check_file(log));
            mends++;
        }
        if (log->stage == TC_LOG_CHECKED) {
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_IO, "%s is damaged again each time that it is written", path_of(log));
}

static tc_status make_path(const tc_entry_log_options *options, const char *ending, tc_buf *path)
{
    tc_buf_printf(path, "%s/%s%s", options->home, options->name, ending);
    tc_buf_text(path);
    return tc_buf_status(path);
}

tc_status tc_entry_log_open(const tc_entry_log_options *options, tc_entry_log *log)
{
    TC_ASSERT(options->value_bytes <= TC_MAX_LOG_VALUE_BYTES);
    *log = (tc_entry_log){options->title,    options->value_bytes, options->has_existed,
                          options->warnings, .check.fd = -1,       .fd = -1};
    TC_TRY(make_path(options, "", &log->path));
    TC_TRY(make_path(options, ".check", &log->check_path));
    TC_TRY(make_path(options, ".lost", &log->loss_path));
    return tc_entry_log_refresh(log);
}

/* Invariant 2. A failure must not replace the message of the caller's. */
static void finish(tc_entry_log *log)
{
    char error[TC_ERROR_BYTES];
    tc_cause cause = tc_last_cause();
    memcpy(error, tc_last_error(), strlen(tc_last_error()) + 1);
    if (log->has_gone_back) {
        if (tc_entry_log_lock(log) == TC_OK && log->has_gone_back) {
            (void)!replace_file(log);
        }
        tc_entry_log_unlock(log);
        log->dirty = true;
    }
    (void)!tc_entry_log_sync(log);
    tc_error_set("%s", error);
    tc_error_set_cause(cause);
}

void tc_entry_log_close(tc_entry_log *log)
{
    struct stat file;
    /* A home that has been removed meanwhile is not made again. */
    if (log->fd >= 0 && stat(path_of(log), &file) == 0) {
        finish(log);
    }
    if (log->fd >= 0) {
        close(log->fd);
    }
    tc_log_check_close(&log->check);
    tc_buf_free(&log->path);
    tc_buf_free(&log->check_path);
    tc_buf_free(&log->loss_path);
    tc_buf_free(&log->values);
    tc_map_free(&log->streams);
    TC_VEC_FREE(&log->is_in_file);
}

/* ---- Using ---- */

tc_status tc_entry_log_refresh(tc_entry_log *log)
{
    bool locked = false;
    tc_status status = read_to_end(log, false, &locked);
    if (locked) {
        tc_entry_log_unlock(log);
    }
    return status;
}

tc_status tc_entry_log_lock(tc_entry_log *log)
{
    return read_to_end(log, true, &(bool){false});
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

tc_status tc_entry_log_append(tc_entry_log *log, const tc_stream_id *stream, tc_bytes value)
{
    TC_ASSERT(value.len == log->value_bytes && log->stage == TC_LOG_CHECKED);
    uint8_t scratch[MAX_ENTRY_BYTES];
    tc_bytes entry = make_entry(TC_BYTES_OF(*stream), value, scratch);
    /* This overwrites any entry that a full disk or a crash cut short. */
    if (pwrite(log->fd, entry.data, entry.len, log->read_bytes) != (ssize_t)entry.len) {
        return tc_file_error("write", path_of(log));
    }
    log->dirty = true;
    log->read_bytes += (off_t)entry.len;
    TC_TRY(apply(log, entry.data));
    tc_log_check_note_appended(&log->check, log->progress);
    bool mostly_stale =
        (size_t)log->read_bytes / entry.len > 3 * log->streams.keys.count + SPARE_ENTRIES;
    return mostly_stale ? replace_file(log) : TC_OK;
}

/* Other processes are not kept waiting for the disk, so one may replace the file meanwhile. */
tc_status tc_entry_log_sync(tc_entry_log *log)
{
    if (!log->dirty) {
        return TC_OK;
    }
    TC_TRY(tc_entry_log_refresh(log));
    uint64_t opens = log->opens, progress = log->progress;
    if (fdatasync(log->fd) != 0) {
        return tc_file_error("sync", path_of(log));
    }
    log->dirty = false;
    tc_status status = tc_entry_log_lock(log);
    if (status == TC_OK && log->opens == opens) {
        tc_log_check_note_synced(&log->check, progress);
    }
    tc_entry_log_unlock(log);
    return status;
}

/* Replacing the file has running processes look for the record again. */
tc_status tc_entry_log_accept_loss(tc_entry_log *log)
{
    tc_status status = tc_entry_log_lock(log);
    if (status == TC_OK && log->has_loss) {
        if (unlink(text_of(&log->loss_path)) != 0 && errno != ENOENT) {
            status = tc_file_error("remove", text_of(&log->loss_path));
        }
        TC_THEN(status, replace_file(log));
    }
    tc_entry_log_unlock(log);
    return TC_THEN(status, tc_entry_log_refresh(log));
}
