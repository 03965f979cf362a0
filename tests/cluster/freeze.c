/* freeze: an LD_PRELOAD library that stops its process, once, as it first syncs a large log.
 *
 * A new storage node is thus caught with part of its shards written, however fast the copying. */
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGE_BYTES = 1 << 20
};

/* As opposed to the tables that RocksDB writes when it recovers. */
static bool is_log(int fd)
{
    char link[64], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t len = readlink(link, path, sizeof path - 1);
    return len > 4 && strcmp(path + len - 4, ".log") == 0;
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    static atomic_flag has_stopped = ATOMIC_FLAG_INIT;
    struct stat file;
    /* The main thread syncs only what it recovers as the node starts. */
    if (gettid() != getpid() && is_log(fildes) && fstat(fildes, &file) == 0 &&
        file.st_size >= LARGE_BYTES && !atomic_flag_test_and_set(&has_stopped)) {
        raise(SIGSTOP);
    }
    return (int)syscall(SYS_fdatasync, fildes);
}
