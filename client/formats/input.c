#include "client/formats/input.h"

#include "base/file.h"
#include "client/formats/recode.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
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

/* Replaces the file, from where it now stands, with a temporary one of plain UTF-8. */
static tc_status recode(tc_input *input, const char *encoding)
{
    int copy;
    TC_TRY(tc_temporary_file(&copy));
    tc_status status = tc_recode(input, encoding, copy);
    close(input->fd);
    input->fd = copy;
    input->start = 0;
    input->size_bytes = (uint64_t)lseek(copy, 0, SEEK_CUR);
    return status;
}

static tc_status seek_start(const tc_input *input)
{
    return lseek(input->fd, (off_t)input->start, SEEK_SET) < 0 ? tc_file_error("read", input->name)
                                                               : TC_OK;
}

tc_status tc_input_rewind(tc_input *input)
{
    input->line = input->next_lf = input->next_cr = 0;
    input->ended_in_lf = false;
    if (!input->borrowed) {
        TC_TRY(seek_start(input));
        input->buffer.len = input->read_bytes = 0;
        TC_TRY(read_more(input));
    }
    input->at = input->line_at =
        tc_bytes_start_with(tc_buf_view(&input->buffer), "\xef\xbb\xbf") ? 3 : 0;
    return TC_OK;
}

static tc_status prepare(tc_input *input, const char *encoding)
{
    struct stat file;
    if (input->fd < 0 || fstat(input->fd, &file) != 0) {
        tc_file_error("open", input->name);
        return TC_ERR_INVALID;
    }
    uint8_t mark[2] = {0};
    off_t start = lseek(input->fd, 0, SEEK_CUR);
    input->start = (uint64_t)start;
    input->size_bytes = (uint64_t)file.st_size - input->start;
    if (!S_ISREG(file.st_mode) || encoding != NULL ||
        pread(input->fd, mark, sizeof mark, start) < 0 || tc_recode_is_announced(mark)) {
        TC_TRY(recode(input, encoding));
    } else {
        input->packed_bytes = input->size_bytes;
    }
    return tc_input_rewind(input);
}

tc_status tc_input_open(const char *path, const char *encoding, tc_input *input)
{
    bool standard = strcmp(path, "-") == 0;
    *input = (tc_input){.name = standard ? "standard input" : path, .encoding = "UTF-8"};
    input->fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    return prepare(input, encoding);
}

tc_status tc_input_adopt(const char *name, int fd, const char *encoding, tc_input *origin,
                         tc_input *input)
{
    *input = (tc_input){name, fd, .encoding = "UTF-8",
                        .origin = origin->origin != NULL ? origin->origin : origin};
    return prepare(input, encoding);
}

tc_status tc_input_expand(tc_input *input, uint64_t bytes)
{
    input = input->origin != NULL ? input->origin : input;
    input->expanded_bytes += bytes;
    return input->expanded_bytes <= TC_FREE_EXPANSION_BYTES + TC_MAX_EXPANSION * input->packed_bytes
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "%s expands more than %d times; if you trust it, %s",
                         input->name, TC_MAX_EXPANSION,
                         input->was_gzip ? "pipe it through gunzip"
                                         : "unpack it or save it as CSV");
}

tc_line_name tc_input_name_line(const tc_input *input, uint64_t line)
{
    static const char *const words[] = {"line", "row", "record"};
    tc_line_name name;
    snprintf(name.text, sizeof name.text, "%s %" PRIu64, words[input->counts],
             line - (input->counts == TC_COUNTS_RECORDS && line > 1));
    return name;
}

void tc_input_locate_error(const tc_input *input, uint64_t line)
{
    if (input->name[0] == '\0') {
        return;
    }
    if (input->counts == TC_COUNTS_LINES) {
        tc_error_set("%s:%" PRIu64 ": %s", input->name, line, tc_last_error());
    } else {
        tc_error_set("%s, %s: %s", input->name, tc_input_name_line(input, line).text,
                     tc_last_error());
    }
}

tc_status tc_input_piece(tc_input *input, tc_bytes *piece)
{
    if (input->at == input->buffer.len && !input->ended) {
        input->at = input->buffer.len = 0;
        TC_TRY(read_more(input));
    }
    *piece = tc_input_ahead(input);
    input->at = input->buffer.len;
    return TC_OK;
}

void tc_input_over(const char *name, tc_bytes text, tc_input *input)
{
    *input = (tc_input){name,
                        -1,
                        .buffer = {(uint8_t *)text.data, text.len},
                        .ended = true,
                        .borrowed = true,
                        .packed_bytes = text.len};
}

void tc_input_close(tc_input *input)
{
    if (input->name != NULL && input->fd >= 0) {
        close(input->fd);
    }
    if (!input->borrowed) {
        tc_buf_free(&input->buffer);
    }
    *input = (tc_input){0};
}

static tc_status too_long(const tc_input *input, uint64_t line)
{
    return TC_BAD_LINE(input, line, "a row is longer than %zu bytes", TC_MAX_LINE_BYTES);
}

/* The place of the first such byte from `from` on, or the buffer's end. */
static size_t find(const tc_buf *buffer, size_t from, int byte)
{
    const uint8_t *found = memchr(buffer->data + from, byte, buffer->len - from);
    return found != NULL ? (size_t)(found - buffer->data) : buffer->len;
}

/* Among rows that end in LF, a few CRs in one are a cell's text that someone left unquoted. */
static bool crs_are_text(const tc_input *input, size_t end)
{
    enum {
        MOST_CRS = 4
    };
    size_t count = 0;
    for (size_t at = input->next_cr; input->follows_lf && at < end && count <= MOST_CRS; at++) {
        count += input->buffer.data[at] == '\r';
    }
    return input->borrowed || (input->follows_lf && count <= MOST_CRS);
}

/* Finds where the line's text ends and where the next starts. False if that needs more of the file.
 */
static bool find_line_end(tc_input *input, size_t *end, size_t *next)
{
    const tc_buf *buffer = &input->buffer;
    input->next_lf = find(buffer, TC_MAX(input->next_lf, input->at), '\n');
    input->next_cr = find(buffer, TC_MAX(input->next_cr, input->at), '\r');
    bool has_lf = input->next_lf < buffer->len;
    for (*end = input->next_lf; *end > input->at && buffer->data[*end - 1] == '\r';) {
        --*end;
    }
    if (input->next_cr < *end && !crs_are_text(input, *end)) {
        *end = input->next_cr;
        *next = *end + 1;
        input->had_cr = true;
        input->ended_in_lf = false;
        return true;
    }
    *next = input->next_lf + has_lf;
    input->ended_in_lf = has_lf;
    return has_lf || input->ended;
}

tc_status tc_input_extend_line(tc_input *input, tc_bytes *line)
{
    tc_buf *buffer = &input->buffer;
    size_t end, next;
    while (!find_line_end(input, &end, &next)) {
        if (buffer->len - input->line_at > TC_MAX_LINE_BYTES + strlen("\r")) {
            return too_long(input, input->line + 1);
        }
        buffer->len -= input->line_at;
        memmove(buffer->data, buffer->data + input->line_at, buffer->len);
        input->at -= input->line_at;
        input->next_lf -= input->line_at;
        input->next_cr -= input->line_at;
        input->line_at = 0;
        TC_TRY(read_more(input));
    }
    if (input->at == buffer->len) {
        *line = (tc_bytes){0};
        return TC_OK;
    }
    input->at = next;
    input->line++;
    *line = tc_bytes_at(buffer->data + input->line_at, end - input->line_at);
    return input->borrowed || line->len <= TC_MAX_LINE_BYTES ? TC_OK : too_long(input, input->line);
}

tc_status tc_input_line(tc_input *input, tc_bytes *line)
{
    input->line_at = input->at;
    input->follows_lf = input->ended_in_lf;
    return tc_input_extend_line(input, line);
}
