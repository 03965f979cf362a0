#include "client/sdk/dump/dump_file.h"

#include "base/file.h"
#include "base/format.h"
#include "base/hex.h"
#include "client/sdk/session/local_seal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char mark[] = "TCDUMP\n";

enum {
    FORMAT = 1,
    HEADER_BYTES = sizeof mark + sizeof(tc_block),
    MAX_PART_BYTES = 256 << 20
};

static tc_status read_at(tc_dump_file *file, uint64_t at, size_t len, tc_cursor *in)
{
    if (at + len > file->size) {
        return TC_FAIL(TC_ERR_INVALID, "%s is cut short, at byte %llu", file->path,
                       (unsigned long long)file->size);
    }
    file->sealed.len = 0;
    uint8_t *to = tc_buf_extend(&file->sealed, len + 1);
    TC_TRY(tc_buf_status(&file->sealed));
    *in = tc_cursor_over(tc_bytes_at(to, len));
    return TEMP_FAILURE_RETRY(pread(file->fd, to, len, (off_t)at)) == (ssize_t)len
               ? TC_OK
               : tc_file_error("read", file->path);
}

static tc_status append(tc_dump_file *file)
{
    TC_TRY(tc_buf_status(&file->sealed));
    if (!tc_file_write_all(file->fd, tc_buf_view(&file->sealed))) {
        return tc_file_error("write", file->path);
    }
    file->at = file->size += file->sealed.len;
    return TC_OK;
}

tc_status tc_dump_file_cut(tc_dump_file *file, uint64_t at)
{
    file->at = file->size = at > HEADER_BYTES ? at : 0;
    if (ftruncate(file->fd, (off_t)file->size) != 0) {
        return tc_file_error("write", file->path);
    }
    file->sealed.len = 0;
    if (file->size == 0) {
        tc_random(&file->id, sizeof file->id);
        tc_buf_put(&file->sealed, tc_bytes_text(mark));
        tc_buf_u8(&file->sealed, FORMAT);
        tc_buf_put(&file->sealed, TC_BYTES_OF(file->id));
    }
    return append(file);
}

tc_status tc_dump_file_open(tc_client *client, const char *path, bool writes, tc_dump_file *file)
{
    *file = (tc_dump_file){
        client, path,
        open(path, O_CLOEXEC | (writes ? O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW : O_RDONLY),
             0600),
        .at = HEADER_BYTES, .plain.secret = true};
    struct stat status;
    tc_cursor in;
    if (file->fd < 0 || fstat(file->fd, &status) != 0) {
        tc_file_error("open", path);
        return writes ? TC_ERR_IO : TC_ERR_INVALID;
    }
    if (!S_ISREG(status.st_mode)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s is not a regular file, and a dump is read more than once", path);
    }
    if (writes && flock(file->fd, LOCK_EX | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK ? TC_FAIL(TC_ERR_EXISTS, "another program is writing %s", path)
                                    : tc_file_error("lock", path);
    }
    file->size = (uint64_t)status.st_size;
    if (writes && file->size < HEADER_BYTES) {
        return tc_dump_file_cut(file, 0);
    }
    TC_TRY(read_at(file, 0, TC_MIN(file->size, (uint64_t)HEADER_BYTES), &in));
    tc_cursor_require(&in, tc_bytes_equal(tc_cursor_take(&in, strlen(mark)), tc_bytes_text(mark)));
    TC_TRY(tc_format_read(&in, path, FORMAT));
    TC_CURSOR_INTO(&in, file->id);
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_INVALID, "%s is not a dump of TimeCrypt", path);
}

void tc_dump_file_close(tc_dump_file *file)
{
    if (file->path != NULL && file->fd >= 0) {
        close(file->fd);
    }
    tc_buf_free(&file->sealed);
    tc_buf_free(&file->plain);
}

typedef struct {
    char text[80];
} purpose;

static purpose purpose_of(const tc_dump_file *file)
{
    char id[2 * sizeof file->id + 1];
    purpose made;
    tc_hex_format(TC_BYTES_OF(file->id), id);
    snprintf(made.text, sizeof made.text, "dump %s %llu", id, (unsigned long long)file->at);
    return made;
}

static tc_status damaged(const tc_dump_file *file)
{
    return file->at == HEADER_BYTES
               ? TC_FAIL(TC_ERR_INVALID,
                         "%s is another identity's dump, or is damaged at its start", file->path)
               : TC_FAIL(TC_ERR_INVALID, "%s is damaged near byte %llu", file->path,
                         (unsigned long long)file->at);
}

tc_status tc_dump_file_read(tc_dump_file *file, tc_dump_kind *kind, tc_cursor *contents)
{
    tc_cursor in;
    TC_TRY(read_at(file, file->at, sizeof(uint64_t), &in));
    uint64_t len = tc_cursor_u64(&in);
    if (len <= TC_SEALED_OVERHEAD || len > MAX_PART_BYTES) {
        return damaged(file);
    }
    TC_TRY(read_at(file, file->at + sizeof len, len, &in));
    file->plain.len = 0;
    uint8_t *plain = tc_buf_extend(&file->plain, len - TC_SEALED_OVERHEAD);
    TC_TRY(tc_buf_status(&file->plain));
    uint32_t key_number = 0;
    tc_status status =
        tc_local_unseal(file->client, purpose_of(file).text, in.rest, plain, &key_number);
    TC_TRY(status == TC_ERR_VERIFY || status == TC_ERR_FORMAT ? damaged(file) : status);
    file->key_number = file->at == HEADER_BYTES ? key_number : file->key_number;
    TC_TRY(key_number == file->key_number ? TC_OK : damaged(file));
    *contents = tc_cursor_over(tc_buf_view(&file->plain));
    *kind = (tc_dump_kind)tc_cursor_varint(contents, TC_DUMP_END);
    file->at += sizeof len + len;
    return contents->failed ? damaged(file) : TC_OK;
}

tc_status tc_dump_file_check(const tc_dump_file *file, const tc_cursor *contents)
{
    return tc_cursor_done(contents) ? TC_OK
                                    : TC_FAIL(TC_ERR_INVALID, "%s is malformed before byte %llu",
                                              file->path, (unsigned long long)file->at);
}

tc_buf *tc_dump_file_begin(tc_dump_file *file, tc_dump_kind kind)
{
    file->plain.len = 0;
    tc_buf_u8(&file->plain, (uint8_t)kind);
    return &file->plain;
}

tc_status tc_dump_file_write(tc_dump_file *file)
{
    size_t len = file->plain.len + TC_SEALED_OVERHEAD;
    TC_TRY(len <= MAX_PART_BYTES
               ? tc_buf_status(&file->plain)
               : TC_FAIL(TC_ERR_LIMIT, "a part of a dump has at most %d bytes", MAX_PART_BYTES));
    file->sealed.len = 0;
    tc_buf_u64(&file->sealed, len);
    uint8_t *sealed = tc_buf_extend(&file->sealed, len);
    TC_TRY(tc_buf_status(&file->sealed));
    TC_TRY(tc_client_seal(file->client, purpose_of(file).text, file->plain.data, file->plain.len,
                          sealed));
    return append(file);
}
