#include "base/folder.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MAX_FOLDER_BYTES = PATH_MAX - 2 * NAME_MAX
};

tc_status tc_folder_check_path(const char *folder)
{
    return folder[0] != '\0' && strlen(folder) <= MAX_FOLDER_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a directory's path must have 1 to %d bytes",
                         MAX_FOLDER_BYTES);
}

tc_path tc_path_in(const char *folder, const char *format, ...)
{
    tc_path path;
    size_t len = (size_t)snprintf(path.text, sizeof path.text, "%s/", folder);
    TC_ASSERT(len < sizeof path.text);
    va_list arguments;
    va_start(arguments, format);
    len += (size_t)vsnprintf(path.text + len, sizeof path.text - len, format, arguments);
    va_end(arguments);
    TC_ASSERT(len < sizeof path.text);
    return path;
}

tc_status tc_folder_list(const char *folder, tc_map *names)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0) {
        return tc_file_error("list", folder);
    }
    tc_status status = TC_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, "lost+found") != 0) {
            TC_THEN(status, tc_map_add(names, tc_bytes_text(name), &(size_t){0}));
        }
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

tc_status tc_folder_remove(const char *folder, const char *name)
{
    tc_path path = tc_path_in(folder, "%s", name);
    return unlink(path.text) == 0 || errno == ENOENT ? TC_OK : tc_file_error("remove", path.text);
}

tc_status tc_folder_lock(const char *folder, int fd, bool shared)
{
    if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) {
        return TC_OK;
    }
    return errno == EWOULDBLOCK
               ? TC_FAIL(TC_ERR_UNAVAILABLE, "%s is in use by another backup, check or restore",
                         folder)
               : tc_file_error("lock", folder);
}
