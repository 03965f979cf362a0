#include "client/formats/input.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 256 * 1024
};

static const char *temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory != NULL && directory[0] != '\0' ? directory : "/tmp";
}

tc_status tc_temporary_file_error(void)
{
    return tc_file_error("use a temporary file in", temporary_directory());
}

tc_status tc_temporary_file(int *fd)
{
    tc_buf path = {0};
    tc_buf_printf(&path, "%s/timecrypt.XXXXXX", temporary_directory());
    tc_buf_text(&path);
    TC_TRY(tc_buf_status(&path));
    *fd = mkostemp((char *)path.data, O_CLOEXEC);
    tc_status status =
        *fd >= 0 && unlink((char *)path.data) == 0 ? TC_OK : tc_temporary_file_error();
    tc_buf_free(&path);
    return status;
}

/* Appends to the buffer, or sets `ended`. */
static tc_status read_more(tc_input *input)
{
    uint8_t *to = tc_buf_extend(&input->buffer, READ_BYTES);
    TC_TRY(tc_buf_status(&input->buffer));
    ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, to, READ_BYTES));
    input->buffer.len -= READ_BYTES - (size_t)TC_MAX(got, 0);
    input->read_bytes += (size_t)TC_MAX(got, 0);
    input->ended = got == 0;
    if (got < 0) {
        tc_file_error("read", input->name);
        return TC_ERR_INVALID;
    }
    return TC_OK;
}

static tc_status copy_to_temporary_file(tc_input *input)
{
    int copy;
    TC_TRY(tc_temporary_file(&copy));
    tc_status status = TC_OK;
    while (status == TC_OK && !input->ended) {
        input->buffer.len = 0;
        status = read_more(input);
        TC_THEN(status, tc_file_write_all(copy, tc_buf_view(&input->buffer))
                            ? TC_OK
                            : tc_temporary_file_error());
    }
    close(input->fd);
    input->fd = copy;
    input->size_bytes = input->read_bytes;
    return status;
}

static bool starts_with(const tc_input *input, const char *mark)
{
    return input->buffer.len >= strlen(mark) && memcmp(input->buffer.data, mark, strlen(mark)) == 0;
}

tc_status tc_input_rewind(tc_input *input)
{
    if (lseek(input->fd, (off_t)input->start, SEEK_SET) < 0) {
        return tc_file_error("read", input->name);
    }
    input->buffer.len = input->read_bytes = input->line = 0;
    TC_TRY(read_more(input));
    input->at = input->line_at = starts_with(input, "\xef\xbb\xbf") ? 3 : 0;
    if (starts_with(input, "\x1f\x8b")) {
        return TC_FAIL(TC_ERR_INVALID, "%s is compressed; pipe it through gunzip", input->name);
    }
    if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) {
        return TC_FAIL(TC_ERR_INVALID, "%s is UTF-16; convert it with iconv -f UTF-16 -t UTF-8",
                       input->name);
    }
    if (memchr(input->buffer.data, '\n', input->buffer.len) == NULL &&
        memchr(input->buffer.data, '\r', TC_MAX(input->buffer.len, (size_t)1) - 1) != NULL) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s ends its lines with CR alone; convert it with tr '\\r' '\\n'",
                       input->name);
    }
    if (memchr(input->buffer.data, 0, TC_MIN(input->buffer.len, (size_t)1024)) != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "%s is not a text file", input->name);
    }
    return TC_OK;
}

tc_status tc_input_open(const char *path, tc_input *input)
{
    bool standard = strcmp(path, "-") == 0;
    *input = (tc_input){.name = standard ? "standard input" : path};
    input->fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (input->fd < 0 || fstat(input->fd, &file) != 0) {
        tc_file_error("open", input->name);
        return TC_ERR_INVALID;
    }
    if (S_ISREG(file.st_mode)) {
        input->start = (uint64_t)lseek(input->fd, 0, SEEK_CUR);
        input->size_bytes = (uint64_t)file.st_size - input->start;
    } else {
        TC_TRY(copy_to_temporary_file(input));
    }
    return tc_input_rewind(input);
}

void tc_input_close(tc_input *input)
{
    if (input->name != NULL && input->fd >= 0) {
        close(input->fd);
    }
    tc_buf_free(&input->buffer);
}

tc_status tc_input_extend_line(tc_input *input, tc_bytes *line)
{
    tc_buf *buffer = &input->buffer;
    const uint8_t *newline;
    for (size_t searched = input->at;
         (newline = memchr(buffer->data + searched, '\n', buffer->len - searched)) == NULL &&
         !input->ended;) {
        buffer->len -= input->line_at;
        if (buffer->len > TC_MAX_LINE_BYTES) {
            return TC_BAD_LINE(input, input->line + 1, "a row is longer than %zu bytes",
                               TC_MAX_LINE_BYTES);
        }
        memmove(buffer->data, buffer->data + input->line_at, buffer->len);
        input->at -= input->line_at;
        input->line_at = 0;
        searched = buffer->len;
        TC_TRY(read_more(input));
    }
    if (input->at == buffer->len) {
        *line = (tc_bytes){0};
        return TC_OK;
    }
    size_t end = newline != NULL ? (size_t)(newline - buffer->data) : buffer->len;
    input->at = end + (newline != NULL);
    input->line++;
    while (end > input->line_at && buffer->data[end - 1] == '\r') {
        end--;
    }
    *line = tc_bytes_at(buffer->data + input->line_at, end - input->line_at);
    return TC_OK;
}

tc_status tc_input_line(tc_input *input, tc_bytes *line)
{
    input->line_at = input->at;
    return tc_input_extend_line(input, line);
}
