#include "tests/home/homes.h"

#include "base/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *join(const char *directory, const char *name, char path[PATH_MAX])
{
    cr_assert_lt(snprintf(path, PATH_MAX, "%s/%s", directory, name), PATH_MAX);
    return path;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the directories */
static void list_below(const char *directory, size_t skipped, tc_map *names)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, NULL, alphasort);
    cr_assert_geq(count, 0);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        struct stat file;
        cr_assert_eq(stat(join(directory, entries[i]->d_name, path), &file), 0);
        if (S_ISREG(file.st_mode)) {
            OK(tc_map_add(names, tc_bytes_text(path + skipped), &(size_t){0}));
        } else if (entries[i]->d_name[0] != '.') {
            list_below(path, skipped, names);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

void list_files(const char *directory, tc_map *names)
{
    list_below(directory, strlen(directory) + 1, names);
}

void read_file(const char *directory, const char *name, tc_buf *contents)
{
    char path[PATH_MAX];
    contents->len = 0;
    OK(tc_file_read(join(directory, name, path), SIZE_MAX / 2, contents));
}

void write_file(const char *directory, const char *name, tc_bytes contents)
{
    char path[PATH_MAX];
    join(directory, name, path);
    for (char *slash = path + strlen(directory); (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file, "%s", path);
    cr_assert(contents.len == 0 || fwrite(contents.data, contents.len, 1, file) == 1);
    cr_assert_eq(fclose(file), 0);
}

void remove_file(const char *directory, const char *name)
{
    char path[PATH_MAX];
    cr_assert_eq(remove(join(directory, name, path)), 0, "%s", path);
}

void copy_files(const char *from, char to[SCRATCH_PATH_BYTES])
{
    tc_map names = {0};
    tc_buf contents = {0};
    scratch_directory(to);
    list_files(from, &names);
    for (size_t i = 0; i < names.keys.count; i++) {
        read_file(from, tc_map_text(&names, i), &contents);
        write_file(to, tc_map_text(&names, i), tc_buf_view(&contents));
    }
    tc_buf_free(&contents);
    tc_map_free(&names);
}

void keep_warning(void *lines, tc_cause cause, const char *message)
{
    tc_buf_printf(lines, "%s%s\n", message, cause == TC_CAUSE_HOME_DAMAGED ? " (standing)" : "");
}
