#include "storage/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"
#include "storage/damage.h"

#define SET_ASIDE "set-aside"

enum {
    MAX_SMALL_FILE_BYTES = 4096
};

static const char format_line[] = "timecrypt data 2\n";

static bool matches(const char *name, const char *const *patterns, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= fnmatch(patterns[i], name, 0) == 0;
    }
    return found;
}

bool tc_directory_is_database_file(const char *name)
{
    static const char *const patterns[] = {
        "FORMAT*",    "WATERMARK*", TC_SPARE_MANIFEST, "CURRENT",    "IDENTITY",
        "LOCK",       "LOG",        "LOG.old.*",       "MANIFEST-*", "OPTIONS-*",
        "[0-9]*.log", "[0-9]*.sst", "[0-9]*.dbtmp"};
    return matches(name, patterns, TC_COUNT(patterns));
}

/* ---- Listing ---- */

static bool is_numbered(const char *name, const char *prefix, const char *suffix, uint64_t *number)
{
    enum {
        MIN_DIGITS = 6,
        MAX_DIGITS = 18
    };
    if (strncmp(name, prefix, strlen(prefix)) != 0) {
        return false;
    }
    const char *start = name + strlen(prefix);
    size_t digits = strspn(start, "0123456789");
    *number = strtoull(start, NULL, 10);
    return digits >= MIN_DIGITS && digits <= MAX_DIGITS && strcmp(start + digits, suffix) == 0;
}

static int compare_numbers(const void *a, const void *b)
{
    return TC_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static tc_status add_file(const char *path, const char *name, tc_database_files *files)
{
    uint64_t number;

    if (is_numbered(name, "", ".log", &number)) {
        struct stat file;
        tc_path log = tc_path_in(path, "%s", name);
        files->has_data |= stat(log.text, &file) != 0 || file.st_size > 0;
        return TC_PUSH(&files->logs, number);
    }
    if (is_numbered(name, "", ".sst", &number)) {
        files->has_data = true;
        return TC_PUSH(&files->tables, number);
    }
    return is_numbered(name, "MANIFEST-", "", &number) ? TC_PUSH(&files->manifests, number) : TC_OK;
}

tc_status tc_directory_list(const char *path, tc_database_files *files)
{
    tc_map names = {0};
    *files = (tc_database_files){0};
    tc_status status = tc_folder_list(path, &names);
    for (size_t i = 0; i < names.keys.count; i++) {
        TC_THEN(status, add_file(path, tc_map_text(&names, i), files));
    }
    tc_map_free(&names);
    TC_SORT(&files->logs, compare_numbers);
    TC_SORT(&files->tables, compare_numbers);
    TC_SORT(&files->manifests, compare_numbers);
    return status;
}

void tc_database_files_free(tc_database_files *files)
{
    TC_VEC_FREE(&files->logs);
    TC_VEC_FREE(&files->tables);
    TC_VEC_FREE(&files->manifests);
}

static tc_status read_small_file(const char *path, const char *name, tc_buf *text)
{
    tc_path file = tc_path_in(path, "%s", name);
    tc_status status = tc_file_read(file.text, MAX_SMALL_FILE_BYTES, text);
    return status == TC_ERR_NOT_FOUND ? TC_FAIL_DAMAGED("the file %s is missing", name)
           : status == TC_ERR_LIMIT || (status == TC_ERR_IO && errno == EIO)
               ? TC_FAIL_DAMAGED("the file %s is damaged", name)
               : status;
}

tc_status tc_directory_current_manifest(const char *path, uint64_t *number)
{
    tc_buf text = {0};
    tc_status status = read_small_file(path, "CURRENT", &text);
    if (status == TC_OK && !is_numbered(tc_buf_text(&text), "MANIFEST-", "\n", number)) {
        status = TC_FAIL_DAMAGED("the file CURRENT is damaged");
    }
    tc_buf_free(&text);
    return status;
}

/* ---- Claiming ---- */

/* It is a file, since opening a newer release's database would already change it. */
tc_status tc_directory_check_format(const char *path)
{
    tc_buf text = {0};
    tc_status status = read_small_file(path, "FORMAT", &text);
    if (status == TC_OK) {
        tc_cursor in = tc_cursor_over(tc_buf_view(&text));
        status = tc_format_read_line(&in, path, format_line);
        if (status != TC_ERR_FORMAT && (status != TC_OK || !tc_cursor_done(&in))) {
            status = TC_FAIL_DAMAGED("the file FORMAT is damaged");
        }
    }
    tc_buf_free(&text);
    return status;
}

static bool shows_database(const char *name)
{
    static const char *const patterns[] = {"CURRENT", "WATERMARK", "MANIFEST-*", "[0-9]*.sst"};
    return matches(name, patterns, TC_COUNT(patterns));
}

tc_status tc_directory_check_used(const char *path)
{
    tc_map names = {0};
    bool has_database = false;
    tc_status status = access(path, F_OK) == 0 ? tc_folder_list(path, &names) : TC_OK;
    for (size_t i = 0; i < names.keys.count; i++) {
        has_database |= shows_database(tc_map_text(&names, i));
    }
    tc_map_free(&names);
    return status == TC_OK && !has_database
               ? TC_FAIL(TC_ERR_INVALID, "%s is not a data directory", path)
               : status;
}

/* For a directory without FORMAT. */
static tc_status check_unused(const char *path)
{
    static const char *const harmless[] = {".*", "FORMAT.*", "RESTORING", "BACKED_UP", "private"};

    tc_map names = {0};
    const char *other = NULL;
    bool has_database = false;
    tc_status status = tc_folder_list(path, &names);
    /* It was a data directory until its database was set aside, whatever else it has. */
    bool was_ours = tc_map_find(&names, tc_bytes_text(SET_ASIDE)) != TC_MAP_MISSING;
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        has_database |= shows_database(name);
        other = matches(name, harmless, TC_COUNT(harmless)) ? other : name;
    }
    if (status == TC_OK && (has_database || (other != NULL && !was_ours))) {
        status = has_database ? TC_FAIL_DAMAGED("the file FORMAT is missing")
                              : TC_FAIL(TC_ERR_INVALID,
                                        "%s is not a data directory, and is not empty: it has %s; "
                                        "name a new or an empty one",
                                        path, other);
    }
    tc_map_free(&names);
    return status;
}

tc_status tc_directory_lock(const char *path, int *lock)
{
    tc_path format = tc_path_in(path, "FORMAT");
    *lock = open(format.text, O_RDONLY | O_CLOEXEC);
    if (*lock < 0) {
        return errno == ENOENT ? TC_OK : tc_file_error("open", format.text);
    }
    /* Where a file system has no such locks, RocksDB's own still holds. */
    return flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK
               ? TC_FAIL(TC_ERR_IO, "another server is using the data directory %s", path)
               : TC_OK;
}

tc_status tc_directory_claim(const char *path, int *lock)
{
    *lock = -1;
    TC_TRY(tc_folder_check_path(path));
    TC_TRY(tc_file_make_directory(path));
    tc_path format = tc_path_in(path, "FORMAT");
    if (access(format.text, F_OK) != 0 && errno == ENOENT) {
        TC_TRY(check_unused(path));
        TC_TRY(tc_file_write(format.text, tc_bytes_text(format_line), true));
    }
    TC_TRY(tc_directory_lock(path, lock));
    return tc_directory_check_format(path);
}

/* In place, since the lock is on this very file. Only one byte changes, so no crash can tear it. */
tc_status tc_directory_raise_format(const char *path)
{
    tc_path format = tc_path_in(path, "FORMAT");
    char found[sizeof format_line] = "";
    const ssize_t len = sizeof format_line - 1;
    int fd = open(format.text, O_RDWR | O_CLOEXEC);
    bool is_raised = fd >= 0 && read(fd, found, len) >= 0 &&
                     (strcmp(found, format_line) == 0 ||
                      (pwrite(fd, format_line, len, 0) == len && fsync(fd) == 0));
    tc_status status = is_raised ? TC_OK : tc_file_error("write", format.text);
    if (fd >= 0) {
        close(fd);
    }
    return status;
}

/* ---- Setting aside ---- */

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

tc_status tc_directory_remove_tree(const char *path)
{
    enum {
        OPEN_FOLDERS = 4
    };
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT
               ? TC_OK
               : tc_file_error("remove", path);
}

static tc_status move_aside(const char *path, const char *name)
{
    tc_path from = tc_path_in(path, "%s", name), to = tc_path_in(path, SET_ASIDE "/%s", name);
    return rename(from.text, to.text) == 0 || errno == ENOENT
               ? TC_OK
               : tc_file_error("set aside", from.text);
}

/* An interruption leaves a directory that counts as damaged, or else as empty: WATERMARK is last.
 */
tc_status tc_directory_set_aside(const char *path)
{
    tc_path folder = tc_path_in(path, SET_ASIDE);
    tc_map names = {0};
    tc_status status = tc_directory_remove_tree(folder.text);
    TC_THEN(status, tc_file_make_directory(folder.text));
    TC_THEN(status, move_aside(path, "FORMAT"));
    TC_THEN(status, tc_file_sync_directory(path));
    TC_THEN(status, tc_folder_list(path, &names));
    for (size_t i = 0; i < names.keys.count; i++) {
        const char *name = tc_map_text(&names, i);
        if (tc_directory_is_database_file(name) && strcmp(name, "WATERMARK") != 0) {
            TC_THEN(status, move_aside(path, name));
        }
    }
    tc_map_free(&names);
    TC_THEN(status, move_aside(path, "WATERMARK"));
    return TC_THEN(status, tc_file_sync_directory(path));
}

bool tc_directory_drop_set_aside(const char *path)
{
    tc_path folder = tc_path_in(path, SET_ASIDE);
    return access(folder.text, F_OK) == 0 && tc_directory_remove_tree(folder.text) == TC_OK;
}

/* ---- Backups ---- */

tc_status tc_directory_note_backup(const char *path)
{
    tc_path file = tc_path_in(path, "BACKED_UP");
    return tc_file_write(file.text, (tc_bytes){0}, true);
}

int64_t tc_directory_last_backup_s(const char *path)
{
    struct stat file;
    tc_path name = tc_path_in(path, "BACKED_UP");
    return stat(name.text, &file) == 0 ? file.st_mtime : 0;
}
