/* sync_log: an LD_PRELOAD library that records how much of each file has reached the disk.
 *
 * Each successful fsync or fdatasync of a regular file appends "LENGTH PATH" to the file named by
 * $TIMECRYPT_TEST_SYNC_LOG. Cutting files back to those lengths imitates a loss of power. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void record(int fd, off_t length)
{
    const char *log_path = getenv("TIMECRYPT_TEST_SYNC_LOG");
    char link[64], path[PATH_MAX] = {0}, line[PATH_MAX + 32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (log_path == NULL || readlink(link, path, sizeof path - 1) < 0) {
        abort();
    }
    /* One write, so that threads do not mix their lines. */
    int len = snprintf(line, sizeof line, "%lld %s\n", (long long)length, path);
    int log = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (log < 0 || write(log, line, (size_t)len) != len) {
        abort();
    }
    close(log);
}

static int sync_and_record(long call, int fd)
{
    /* Only what was written before the call is sure to be covered by it. */
    struct stat before;
    int is_file = fstat(fd, &before) == 0 && S_ISREG(before.st_mode);
    int result = (int)syscall(call, fd);
    if (result == 0 && is_file) {
        record(fd, before.st_size);
    }
    return result;
}

__attribute__((visibility("default"))) int fsync(int fd)
{
    return sync_and_record(SYS_fsync, fd);
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    return sync_and_record(SYS_fdatasync, fildes);
}
