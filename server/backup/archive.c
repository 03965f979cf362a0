#include "server/backup/archive.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"
#include "base/hex.h"
#include "base/text_cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FORMAT "timecrypt backups 1\n"

enum {
    MAX_FORMAT_BYTES = 4096,
    MAX_SERIAL_DIGITS = 18,
    HEX_BYTES = 2 * sizeof(tc_hash) + 1
};

/* The name is durable only once its folder has been synced. */
static tc_status write_file(const tc_archive *archive, const char *path, tc_bytes contents)
{
    tc_path draft = tc_path_in(archive->path, "draft");
    int fd = open(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0) {
        return tc_file_error("create", draft.text);
    }
    bool written = tc_file_write_all(fd, contents) && fsync(fd) == 0;
    tc_status status =
        written && rename(draft.text, path) == 0 ? TC_OK : tc_file_error("write", path);
    close(fd);
    if (status != TC_OK) {
        unlink(draft.text);
    }
    return status;
}

/* TC_ERR_NOT_FOUND if the directory is not an archive. */
static tc_status check_format(const char *path)
{
    tc_buf text = {0};
    tc_path file = tc_path_in(path, "format");
    tc_status status = tc_file_read(file.text, MAX_FORMAT_BYTES, &text);
    tc_cursor in = tc_cursor_over(tc_buf_view(&text));
    TC_THEN(status, tc_format_read_line(&in, path, FORMAT));
    if (status == TC_OK && !tc_cursor_done(&in)) {
        status = TC_FAIL(TC_ERR_VERIFY, "%s is damaged", file.text);
    }
    tc_buf_free(&text);
    return status;
}

/* An interrupted first run may have left the lock and a draft. */
static tc_status check_unused(const char *path)
{
    tc_map names = {0};
    tc_status status = tc_folder_list(path, &names);
    size_t ours = tc_map_find(&names, tc_bytes_text("lock")) != TC_MAP_MISSING;
    ours += ours > 0 && tc_map_find(&names, tc_bytes_text("draft")) != TC_MAP_MISSING;
    if (status == TC_OK && names.keys.count > ours) {
        status = TC_FAIL(TC_ERR_INVALID, "%s is neither empty nor a directory of backups", path);
    }
    tc_map_free(&names);
    return status;
}

static tc_status take_lock(tc_archive *archive, bool shared)
{
    tc_path path = tc_path_in(archive->path, "lock");
    archive->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (archive->lock < 0 && (errno == EROFS || errno == EACCES)) {
        int cause = errno;
        archive->lock = open(path.text, O_RDONLY | O_CLOEXEC);
        errno = cause;
    }
    return archive->lock >= 0 ? tc_folder_lock(archive->path, archive->lock, shared)
                              : tc_file_error("open", path.text);
}

static bool parse_name(tc_bytes text, tc_backup_name *name)
{
    tc_cursor in = tc_cursor_over(text);
    name->serial = (uint64_t)tc_text_digits(&in, 1, MAX_SERIAL_DIGITS);
    tc_text_expect(&in, '-');
    tc_text_digits(&in, 8, 8);
    tc_text_expect(&in, 'T');
    tc_text_digits(&in, 6, 6);
    tc_text_expect(&in, 'Z');
    snprintf(name->text, sizeof name->text, "%.*s", (int)text.len, (const char *)text.data);
    return tc_cursor_done(&in);
}

static int compare_names(const void *one, const void *other)
{
    const tc_backup_name *a = one, *b = other;
    return a->serial != b->serial ? TC_COMPARE(a->serial, b->serial) : strcmp(a->text, b->text);
}

/* A folder is made when it is first needed. */
static tc_status list_if_there(const char *folder, tc_map *names)
{
    return access(folder, F_OK) != 0 && errno == ENOENT ? TC_OK : tc_folder_list(folder, names);
}

static tc_status find_backups(tc_archive *archive)
{
    tc_map names = {0};
    tc_path folder = tc_path_in(archive->path, "backups");
    tc_status status = list_if_there(folder.text, &names);
    TC_EACH (text, &names.keys) {
        tc_backup_name name;
        if (status == TC_OK && parse_name(*text, &name)) {
            status = TC_PUSH(&archive->backups, name);
        }
    }
    TC_SORT(&archive->backups, compare_names);
    tc_map_free(&names);
    return status;
}

static tc_status create(tc_archive *archive)
{
    tc_path format = tc_path_in(archive->path, "format");
    TC_TRY(tc_file_make_directory(archive->path));
    TC_TRY(check_unused(archive->path));
    TC_TRY(take_lock(archive, false));
    TC_TRY(write_file(archive, format.text, tc_bytes_text(FORMAT)));
    return tc_file_sync_directory(archive->path);
}

tc_status tc_archive_open(const char *path, tc_archive_use use, tc_archive *archive)
{
    *archive = (tc_archive){path, .lock = -1};
    TC_TRY(tc_folder_check_path(path));
    tc_status status = check_format(path);
    if (status == TC_ERR_NOT_FOUND) {
        status = use == TC_ARCHIVE_CREATE
                     ? create(archive)
                     : TC_FAIL(TC_ERR_INVALID, "%s is not a directory of backups", path);
    } else if (use != TC_ARCHIVE_LIST) {
        TC_THEN(status, take_lock(archive, use == TC_ARCHIVE_READ));
    }
    return status == TC_OK ? find_backups(archive) : status;
}

void tc_archive_close(tc_archive *archive)
{
    if (archive->lock >= 0) {
        close(archive->lock);
    }
    archive->lock = -1;
    TC_VEC_FREE(&archive->backups);
}

static tc_path piece_folder(const tc_archive *archive, unsigned first_byte)
{
    return tc_path_in(archive->path, "pieces/%02x", first_byte);
}

tc_path tc_archive_piece_path(const tc_archive *archive, const tc_hash *hash)
{
    char hex[HEX_BYTES];
    tc_hex_format(TC_BYTES_OF(*hash), hex);
    return tc_path_in(archive->path, "pieces/%.2s/%s", hex, hex);
}

bool tc_archive_has(const tc_archive *archive, const tc_piece *piece)
{
    struct stat file;
    tc_path path = tc_archive_piece_path(archive, &piece->hash);
    return stat(path.text, &file) == 0 && S_ISREG(file.st_mode) &&
           (size_t)file.st_size == piece->bytes;
}

tc_status tc_archive_get(const tc_archive *archive, const tc_hash *hash, tc_buf *contents)
{
    tc_path path = tc_archive_piece_path(archive, hash);
    contents->len = 0;
    tc_status status = tc_file_read(path.text, TC_PIECE_MAX_BYTES, contents);
    if (status != TC_OK) {
        /* A bad sector is damage too. */
        bool is_damage = status == TC_ERR_LIMIT || (status == TC_ERR_IO && errno == EIO);
        return is_damage ? TC_ERR_VERIFY : status;
    }
    tc_piece found = tc_piece_of(tc_buf_view(contents));
    return TC_SAME(found.hash, *hash) ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "%s is damaged", path.text);
}

tc_status tc_archive_put(tc_archive *archive, const tc_hash *hash, tc_bytes contents)
{
    tc_path folder = piece_folder(archive, hash->bytes[0]);
    tc_path path = tc_archive_piece_path(archive, hash);
    if (access(folder.text, F_OK) != 0) {
        TC_TRY(tc_file_make_directory(folder.text));
    }
    return write_file(archive, path.text, contents);
}

/* Whether this is the very name that a piece with that first byte would have. */
static bool parse_hash(tc_bytes text, unsigned first_byte, tc_hash *hash)
{
    return tc_hex_parse(text, hash, sizeof *hash) && hash->bytes[0] == first_byte;
}

tc_status tc_archive_walk(const tc_archive *archive, tc_archive_visitor *visit, void *context)
{
    tc_status status = TC_OK;
    for (unsigned byte = 0; byte <= UINT8_MAX && status == TC_OK; byte++) {
        tc_map names = {0};
        tc_path folder = piece_folder(archive, byte);
        status = list_if_there(folder.text, &names);
        TC_EACH (name, &names.keys) {
            tc_hash hash;
            if (status == TC_OK && parse_hash(*name, byte, &hash)) {
                status = visit(archive, &hash, context);
            }
        }
        tc_map_free(&names);
    }
    return status;
}

tc_status tc_archive_load(const tc_archive *archive, const tc_backup_name *name,
                          tc_piece_list *piece_list)
{
    tc_buf bytes = {0};
    tc_path path = tc_path_in(archive->path, "backups/%s", name->text);
    *piece_list = (tc_piece_list){0};
    tc_status status = tc_file_read(path.text, TC_PIECE_LIST_MAX_BYTES, &bytes);
    TC_THEN(status, tc_piece_list_read(tc_buf_view(&bytes), piece_list));
    tc_buf_free(&bytes);
    return status == TC_OK ? TC_OK : TC_FAIL(status, "backup %s: %s", name->text, tc_last_error());
}

/* All of them, because an interrupted run may have left names that this one relies on. */
static tc_status sync_pieces(const tc_archive *archive)
{
    tc_path pieces = tc_path_in(archive->path, "pieces");
    TC_TRY(tc_file_make_directory(pieces.text));
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        tc_path folder = piece_folder(archive, byte);
        if (access(folder.text, F_OK) == 0) {
            TC_TRY(tc_file_sync_directory(folder.text));
        }
    }
    TC_TRY(tc_file_sync_directory(pieces.text));
    return tc_file_sync_directory(archive->path);
}

static tc_backup_name next_name(const tc_archive *archive, int64_t began_ns)
{
    size_t count = archive->backups.count;
    tc_backup_name name = {.serial = count > 0 ? archive->backups.items[count - 1].serial + 1 : 1};
    struct tm utc;
    gmtime_r(&(time_t){began_ns / TC_NS_PER_S}, &utc);
    size_t len = (size_t)snprintf(name.text, sizeof name.text, "%06" PRIu64 "-", name.serial);
    strftime(name.text + len, sizeof name.text - len, "%Y%m%dT%H%M%SZ", &utc);
    return name;
}

tc_status tc_archive_losses(const tc_archive *archive, const tc_backup_name *name, tc_buf *losses)
{
    tc_path path = tc_path_in(archive->path, "losses/%s", name->text);
    tc_status status = tc_file_read(path.text, TC_PIECE_LIST_MAX_BYTES, losses);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* Before the piece list, so that no such backup passes for whole. */
static tc_status write_losses(tc_archive *archive, const tc_backup_name *name, tc_bytes losses)
{
    tc_path folder = tc_path_in(archive->path, "losses"),
            path = tc_path_in(folder.text, "%s", name->text);
    if (losses.len == 0) {
        return tc_folder_remove(folder.text, name->text);
    }
    TC_TRY(tc_file_make_directory(folder.text));
    TC_TRY(write_file(archive, path.text, losses));
    return tc_file_sync_directory(folder.text);
}

tc_status tc_archive_commit(tc_archive *archive, const tc_piece_list *piece_list, tc_bytes losses,
                            int64_t began_ns)
{
    tc_buf bytes = {0};
    tc_backup_name name = next_name(archive, began_ns);
    tc_path folder = tc_path_in(archive->path, "backups");
    tc_path path = tc_path_in(folder.text, "%s", name.text);
    tc_status status = tc_piece_list_write(piece_list, &bytes);
    TC_THEN(status, tc_file_make_directory(folder.text));
    TC_THEN(status, sync_pieces(archive));
    TC_THEN(status, write_losses(archive, &name, losses));
    TC_THEN(status, write_file(archive, path.text, tc_buf_view(&bytes)));
    TC_THEN(status, tc_file_sync_directory(folder.text));
    TC_THEN(status, TC_PUSH(&archive->backups, name));
    tc_buf_free(&bytes);
    return status;
}
