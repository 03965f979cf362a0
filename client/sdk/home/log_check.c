#include "client/sdk/home/log_check.h"

#include "base/checksum.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BOOT_AT = 8,
    CHECKSUM_AT = 16,
    RECORD_BYTES = 24,
    SYNCED_AT = 0,
    APPENDED_AT = RECORD_BYTES
};

static uint64_t read_boot(void)
{
    uint8_t id[64];
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return 0;
    }
    ssize_t got = read(fd, id, sizeof id);
    close(fd);
    return got > 0 ? tc_checksum(tc_bytes_at(id, (size_t)got)) : 0;
}

static uint64_t read_record(const tc_log_check *check, off_t at, uint64_t boot)
{
    uint8_t record[RECORD_BYTES];
    bool counts =
        pread(check->fd, record, sizeof record, at) == RECORD_BYTES &&
        tc_load_u64(record + CHECKSUM_AT) == tc_checksum(tc_bytes_at(record, CHECKSUM_AT)) &&
        tc_load_u64(record + BOOT_AT) == boot;
    return counts ? tc_load_u64(record) : 0;
}

static void write_record(const tc_log_check *check, off_t at, uint64_t boot, uint64_t progress)
{
    uint8_t record[RECORD_BYTES];
    tc_store_u64(record, progress);
    tc_store_u64(record + BOOT_AT, boot);
    tc_store_u64(record + CHECKSUM_AT, tc_checksum(tc_bytes_at(record, CHECKSUM_AT)));
    if (check->fd >= 0) {
        (void)!pwrite(check->fd, record, sizeof record, at);
    }
}

uint64_t tc_log_check_open(tc_log_check *check, const char *path)
{
    tc_log_check_close(check);
    check->boot = check->boot != 0 ? check->boot : read_boot();
    check->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (check->fd < 0) {
        return 0;
    }
    uint64_t synced = read_record(check, SYNCED_AT, 0),
             appended = check->boot != 0 ? read_record(check, APPENDED_AT, check->boot) : 0;
    return TC_MAX(synced, appended);
}

void tc_log_check_close(tc_log_check *check)
{
    if (check->fd >= 0) {
        close(check->fd);
    }
    check->fd = -1;
}

void tc_log_check_note_appended(const tc_log_check *check, uint64_t progress)
{
    write_record(check, APPENDED_AT, check->boot, progress);
}

void tc_log_check_note_synced(const tc_log_check *check, uint64_t progress)
{
    write_record(check, SYNCED_AT, 0, progress);
}

tc_status tc_log_check_remove(tc_log_check *check, const char *path)
{
    tc_log_check_close(check);
    if (unlink(path) != 0) {
        return errno == ENOENT ? TC_OK : tc_file_error("remove", path);
    }
    return tc_file_sync_parent(path);
}
