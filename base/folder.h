/* folder: paths in a directory, its names and its lock. */
#ifndef TC_BASE_FOLDER_H
#define TC_BASE_FOLDER_H

#include "base/map.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} tc_path;

/* Leaves room in a tc_path for the names below a directory. */
TC_MUST_CHECK tc_status tc_folder_check_path(const char *folder);

/* For a folder that has passed that check. */
tc_path tc_path_in(const char *folder, const char *format, ...) TC_PRINTF(2);

/* Adds the names in it, but for dot, dot-dot and a mount point's lost+found. */
TC_MUST_CHECK tc_status tc_folder_list(const char *folder, tc_map *names);

/* Succeeds if there is no such file. */
TC_MUST_CHECK tc_status tc_folder_remove(const char *folder, const char *name);

/* Locks `fd`, which stands for the folder, until it is closed. Does not wait. */
TC_MUST_CHECK tc_status tc_folder_lock(const char *folder, int fd, bool shared);

#endif
