#include "client/sdk/home/line_file.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/format.h"

#include <errno.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
    CHECK_BYTES = 24
};

/* Zeroed, it claims nothing. */
typedef struct {
    uint64_t len, checksum;
} claim;

static const char *path_of(const tc_line_file *file, const char *ending, tc_buf *path)
{
    path->len = 0;
    tc_buf_printf(path, "%s/%s%s", file->home, file->name, ending);
    return tc_buf_text(path);
}

static claim read_claim(const tc_line_file *file)
{
    tc_buf path = {0}, check = {0};
    claim found = {0};
    if (tc_file_read(path_of(file, ".check", &path), CHECK_BYTES, &check) == TC_OK &&
        check.len == CHECK_BYTES &&
        tc_load_u64(check.data + 16) == tc_checksum(tc_bytes_at(check.data, 16))) {
        found = (claim){tc_load_u64(check.data), tc_load_u64(check.data + 8)};
    }
    tc_buf_free(&path);
    tc_buf_free(&check);
    return found;
}

/* If the claim has changed since it was read, the text may be another writer's. */
static bool has_lost_text(const tc_line_file *file, claim before, tc_bytes text)
{
    if (before.len == 0 || (text.len >= before.len &&
                            tc_checksum(tc_bytes_at(text.data, before.len)) == before.checksum)) {
        return false;
    }
    claim after = read_claim(file);
    return before.len == after.len && before.checksum == after.checksum;
}

static tc_bytes take_line(tc_cursor *in, bool *ended)
{
    const uint8_t *end = in->rest.len > 0 ? memchr(in->rest.data, '\n', in->rest.len) : NULL;
    tc_bytes line = tc_cursor_take(in, end != NULL ? (size_t)(end - in->rest.data) : in->rest.len);
    *ended = end != NULL;
    tc_cursor_take(in, *ended);
    return line;
}

/* `bad_line` gets the number of the first that is damaged, or stays zero. */
static tc_status read_lines(tc_bytes text, tc_line_reader *read, void *context, size_t *bad_line)
{
    tc_cursor in = tc_cursor_over(text);
    bool ended;
    take_line(&in, &ended);
    for (size_t number = 2; in.rest.len > 0; number++) {
        tc_status status = read(context, take_line(&in, &ended));
        if (status != TC_ERR_INVALID) {
            TC_TRY(status);
        }
        if (*bad_line == 0 && (status != TC_OK || !ended)) {
            *bad_line = number;
        }
    }
    return TC_OK;
}

tc_status tc_line_file_read(const tc_line_file *file, tc_line_reader *read, void *context,
                            bool *damaged)
{
    tc_buf path = {0}, text = {0};
    size_t bad_line = 0;
    claim written = read_claim(file);
    tc_status status = tc_file_read(path_of(file, "", &path), MAX_FILE_BYTES, &text);
    bool is_missing = status == TC_ERR_NOT_FOUND;
    if (status == TC_OK) {
        tc_cursor in = tc_cursor_over(tc_buf_view(&text));
        status = tc_format_read_line(&in, tc_buf_text(&path), file->header);
        bad_line = in.failed;
        TC_THEN(status, read_lines(tc_buf_view(&text), read, context, &bad_line));
    }
    status = is_missing ? TC_OK : status;
    *damaged =
        status == TC_OK && (bad_line > 0 || has_lost_text(file, written, tc_buf_view(&text)));
    if (*damaged && bad_line > 0) {
        tc_error_set("%s is damaged at line %zu", tc_buf_text(&path), bad_line);
    } else if (*damaged) {
        tc_error_set("%s %s", tc_buf_text(&path),
                     is_missing ? "is missing" : "has lost or changed lines since it was written");
    }
    tc_buf_free(&path);
    tc_buf_free(&text);
    return status;
}

static tc_status keep_damaged(const tc_line_file *file)
{
    tc_buf path = {0}, text = {0};
    tc_status status = tc_file_read(path_of(file, "", &path), MAX_FILE_BYTES, &text);
    TC_THEN(status, tc_file_write(path_of(file, ".damaged", &path), tc_buf_view(&text), true));
    tc_buf_free(&path);
    tc_buf_free(&text);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

static tc_status remove_check(const char *path)
{
    if (unlink(path) != 0) {
        return errno == ENOENT ? TC_OK : tc_file_error("remove", path);
    }
    return tc_file_sync_parent(path);
}

tc_status tc_line_file_write(const tc_line_file *file, tc_bytes lines, bool damaged)
{
    tc_buf path = {0}, text = {0};
    uint8_t check[CHECK_BYTES];
    tc_buf_put(&text, tc_bytes_text(file->header));
    tc_buf_put(&text, lines);
    tc_store_u64(check, text.len);
    tc_store_u64(check + 8, tc_checksum(tc_buf_view(&text)));
    tc_store_u64(check + 16, tc_checksum(tc_bytes_at(check, 16)));
    tc_status status = tc_buf_status(&text);
    if (damaged) {
        TC_THEN(status, keep_damaged(file));
    }
    TC_THEN(status, remove_check(path_of(file, ".check", &path)));
    TC_THEN(status, tc_file_write(path_of(file, "", &path), tc_buf_view(&text), true));
    TC_THEN(status, tc_file_write(path_of(file, ".check", &path), TC_BYTES_OF(check), true));
    tc_buf_free(&path);
    tc_buf_free(&text);
    return status;
}
