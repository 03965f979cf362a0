#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

tc_status tc_file_error(const char *verb, const char *path)
{
    char text[128];
    return TC_FAIL(TC_ERR_IO, "cannot %s %s: %s", verb, path, strerror_r(errno, text, sizeof text));
}

tc_status tc_file_damaged(const char *path)
{
    return TC_FAIL(TC_ERR_IO, "%s is damaged", path);
}

static tc_status read_all(int fd, const char *path, size_t max_bytes, tc_buf *contents)
{
    enum {
        STEP_BYTES = 4096
    };
    for (size_t total = 0; total <= max_bytes;) {
        uint8_t *to = tc_buf_extend(contents, STEP_BYTES);
        TC_TRY(tc_buf_status(contents));
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, to, STEP_BYTES));
        contents->len -= STEP_BYTES - (size_t)TC_MAX(got, 0);
        if (got <= 0) {
            return got == 0 ? TC_OK : tc_file_error("read", path);
        }
        total += (size_t)got;
    }
    return TC_FAIL(TC_ERR_LIMIT, "%s is larger than %zu bytes", path, max_bytes);
}

tc_status tc_file_read(const char *path, size_t max_bytes, tc_buf *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        bool missing = errno == ENOENT;
        tc_status status = tc_file_error("open", path);
        return missing ? TC_ERR_NOT_FOUND : status;
    }
    tc_status status = read_all(fd, path, max_bytes, contents);
    close(fd);
    return status;
}

bool tc_file_write_all(int fd, tc_bytes bytes)
{
    for (size_t done = 0; done < bytes.len;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(fd, bytes.data + done, bytes.len - done));
        if (wrote < 0) {
            return false;
        }
        done += (size_t)wrote;
    }
    return true;
}

tc_status tc_file_lock_directory(const char *path, int *fd)
{
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd >= 0 && TEMP_FAILURE_RETRY(flock(*fd, LOCK_EX)) == 0) {
        return TC_OK;
    }
    tc_status status = tc_file_error("lock", path);
    if (*fd >= 0) {
        close(*fd);
    }
    *fd = -1;
    return status;
}

tc_status tc_file_sync_directory(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        return tc_file_error("open", path);
    }
    tc_status status = fsync(fd) == 0 ? TC_OK : tc_file_error("sync", path);
    close(fd);
    return status;
}

tc_status tc_file_sync_parent(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return tc_file_sync_directory(dirname(copy));
}

tc_status tc_file_write(const char *path, tc_bytes contents, bool replace)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft) {
        return TC_FAIL(TC_ERR_LIMIT, "a path is longer than %d bytes", PATH_MAX);
    }
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0) {
        return tc_file_error("create", path);
    }
    tc_status status = TC_OK;
    if (!tc_file_write_all(fd, contents) || fsync(fd) != 0) {
        status = tc_file_error("write", path);
    } else if ((replace ? rename(draft, path) : link(draft, path)) != 0) {
        status = errno == EEXIST ? TC_FAIL(TC_ERR_EXISTS, "%s already exists", path)
                                 : tc_file_error("create", path);
    }
    close(fd);
    if (status != TC_OK || !replace) {
        unlink(draft);
    }
    return status == TC_OK ? tc_file_sync_parent(path) : status;
}

tc_status tc_file_make_directory(const char *path)
{
    char prefix[PATH_MAX];
    size_t len = strlen(path);
    if (len == 0 || len >= sizeof prefix) {
        return TC_FAIL(TC_ERR_INVALID, "a directory's path must have 1 to %d bytes", PATH_MAX - 1);
    }
    for (size_t end = 1; end <= len; end++) {
        if (end < len && path[end] != '/') {
            continue;
        }
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        if (mkdir(prefix, 0700) == 0) {
            TC_TRY(tc_file_sync_parent(prefix));
        } else if (errno != EEXIST) {
            return tc_file_error("create", prefix);
        }
    }
    return TC_OK;
}
