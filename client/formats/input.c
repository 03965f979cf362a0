#include "client/formats/input.h"

#include "base/file.h"
#include "client/formats/recode.h"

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

/* Replaces the file, from where it now stands, with a converted temporary one. */
static tc_status recode(tc_input *input, tc_recoding how)
{
    int copy;
    TC_TRY(tc_temporary_file(&copy));
    tc_status status = tc_recode(how, input->encoding, input->name, input->fd, copy);
    close(input->fd);
    input->fd = copy;
    input->start = 0;
    input->size_bytes = (uint64_t)lseek(copy, 0, SEEK_CUR);
    return status;
}

static bool starts_with(const tc_input *input, const char *mark)
{
    return input->buffer.len >= strlen(mark) && memcmp(input->buffer.data, mark, strlen(mark)) == 0;
}

static tc_status seek_start(const tc_input *input)
{
    return lseek(input->fd, (off_t)input->start, SEEK_SET) < 0 ? tc_file_error("read", input->name)
                                                               : TC_OK;
}

tc_status tc_input_rewind(tc_input *input)
{
    input->line = 0;
    if (!input->borrowed) {
        TC_TRY(seek_start(input));
        input->buffer.len = input->read_bytes = 0;
        TC_TRY(read_more(input));
    }
    input->at = input->line_at = starts_with(input, "\xef\xbb\xbf") ? 3 : 0;
    return TC_OK;
}

static tc_status recode_all(tc_input *input, tc_recoding how)
{
    TC_TRY(seek_start(input));
    TC_TRY(recode(input, how));
    return tc_input_rewind(input);
}

/* A quoted cell may hold either kind of line end, so the commoner one counts. */
static bool ends_lines_with_cr(tc_bytes text)
{
    size_t crs = 0, lfs = 0;
    for (size_t i = 0; i < text.len; i++) {
        lfs += text.data[i] == '\n';
        crs += text.data[i] == '\r' && i + 1 < text.len && text.data[i + 1] != '\n' &&
               text.data[i + 1] != '\r';
    }
    return crs > lfs;
}

static tc_status make_plain_text(tc_input *input, const char *encoding)
{
    TC_TRY(tc_input_rewind(input));
    input->was_gzip = starts_with(input, "\x1f\x8b");
    TC_TRY(input->was_gzip ? recode_all(input, TC_RECODE_GZIP) : TC_OK);
    if (encoding == NULL && (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff"))) {
        encoding = "UTF-16";
    }
    input->encoding = encoding != NULL ? encoding : "UTF-8";
    TC_TRY(encoding != NULL ? recode_all(input, TC_RECODE_CHARSET) : TC_OK);
    if (memchr(input->buffer.data, 0, TC_MIN(input->buffer.len, (size_t)1024)) != NULL) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s is not a text file, or needs an --encoding such as UTF-16LE",
                       input->name);
    }
    input->had_cr = ends_lines_with_cr(tc_buf_view(&input->buffer));
    return input->had_cr ? recode_all(input, TC_RECODE_CR) : TC_OK;
}

tc_status tc_input_open(const char *path, const char *encoding, tc_input *input)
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
        TC_TRY(recode(input, TC_RECODE_COPY));
    }
    return make_plain_text(input, encoding);
}

void tc_input_over(const char *name, tc_bytes text, tc_input *input)
{
    *input = (tc_input){name, -1, .buffer = {(uint8_t *)text.data, text.len}, .ended = true,
                        .borrowed = true};
}

void tc_input_close(tc_input *input)
{
    if (input->name != NULL && input->fd >= 0) {
        close(input->fd);
    }
    tc_buf_free(&input->buffer);
}

static tc_status too_long(const tc_input *input, uint64_t line)
{
    return TC_BAD_LINE(input, line, "a row is longer than %zu bytes", TC_MAX_LINE_BYTES);
}

tc_status tc_input_extend_line(tc_input *input, tc_bytes *line)
{
    tc_buf *buffer = &input->buffer;
    const uint8_t *newline;
    for (size_t searched = input->at;
         (newline = memchr(buffer->data + searched, '\n', buffer->len - searched)) == NULL &&
         !input->ended;) {
        if (buffer->len - input->line_at > TC_MAX_LINE_BYTES + strlen("\r")) {
            return too_long(input, input->line + 1);
        }
        buffer->len -= input->line_at;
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
    return input->borrowed || line->len <= TC_MAX_LINE_BYTES ? TC_OK : too_long(input, input->line);
}

tc_status tc_input_line(tc_input *input, tc_bytes *line)
{
    input->line_at = input->at;
    return tc_input_extend_line(input, line);
}
