/* freeze: an LD_PRELOAD library that stops its process, once, as it first syncs a large file.
 *
 * A new storage node is thus caught with part of its shards written, however fast the copying. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGE_BYTES = 1 << 20
};

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    static atomic_flag has_stopped = ATOMIC_FLAG_INIT;
    struct stat file;
    /* The main thread syncs only what it recovers as the node starts. */
    if (gettid() != getpid() && fstat(fildes, &file) == 0 && file.st_size >= LARGE_BYTES &&
        !atomic_flag_test_and_set(&has_stopped)) {
        raise(SIGSTOP);
    }
    return (int)syscall(SYS_fdatasync, fildes);
}
