#include "tests/fuzz/machine.h"

#include <ftw.h>
#include <limits.h>
#include <rocksdb/c.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/splitmix.h"
#include "tests/fuzz/fuzz.h"

static uint64_t random_state;
static int64_t elapsed_ms;
static char directory[PATH_MAX / 2];

STAND_IN(int64_t, tc_clock_now_ns, void)
{
    return NOW;
}

STAND_IN(int64_t, tc_clock_monotonic_ms, void)
{
    return elapsed_ms += 20;
}

STAND_IN(void, tc_clock_sleep_ms, int64_t duration_ms)
{
    elapsed_ms += duration_ms + MACHINE_TIMEOUT_MS;
}

STAND_IN(int, fsync, int fd)
{
    return fd < 0 ? -1 : 0;
}

STAND_IN(int, fdatasync, int fd)
{
    return stand_in_fsync(fd);
}

STAND_IN(void, rocksdb_writeoptions_set_sync, rocksdb_writeoptions_t *options, unsigned char sync)
{
    (void)options, (void)sync;
}

void machine_reseed(void)
{
    random_state = 1;
}

uint64_t machine_random(void)
{
    return tc_splitmix(&random_state);
}

static uint32_t random_word(void)
{
    return (uint32_t)machine_random();
}

static void random_bytes(void *const out, const size_t len)
{
    for (size_t i = 0; i < len; i++) {
        ((uint8_t *)out)[i] = (uint8_t)machine_random();
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_directory(void)
{
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void machine_start(void)
{
    static randombytes_implementation seeded = {.random = random_word, .buf = random_bytes};
    REQUIRE(randombytes_set_implementation(&seeded) == 0);
    const char *parent = getenv("TEST_TMPDIR");
    snprintf(directory, sizeof directory, "%s/fuzz.XXXXXX", parent != NULL ? parent : "/tmp");
    REQUIRE(mkdtemp(directory) != NULL && atexit(remove_directory) == 0);
    REQUIRE(setenv("TMPDIR", directory, 1) == 0);
}

const char *scratch_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

const char *scratch_file(const char *name, tc_bytes contents)
{
    const char *path = scratch_path(name);
    remove(path); /* replacing a file makes some file systems sync it */
    MUST(tc_file_write(path, contents, false));
    return path;
}

void seed_file(const char *path)
{
    tc_buf contents = {0};
    MUST(tc_file_read(path, 1 << 20, &contents));
    seed_buf(&contents);
}
