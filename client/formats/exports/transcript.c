#include "client/formats/exports/transcript.h"

#include "base/file.h"

#include <unistd.h>

enum {
    HELD_BYTES = 1 << 20
};

/* Gives where the cell's copy starts. */
static size_t add_cell(tc_transcript *transcript, tc_bytes text)
{
    if (transcript->row_has_cell) {
        tc_buf_u8(&transcript->text, TC_TRANSCRIPT_SEPARATOR);
    }
    transcript->row_has_cell = true;
    size_t start = transcript->text.len;
    tc_buf_put(&transcript->text, text);
    return start;
}

void tc_transcript_text(tc_transcript *transcript, tc_bytes text)
{
    tc_buf *out = &transcript->text;
    for (size_t at = add_cell(transcript, text); at < out->len; at++) {
        uint8_t c = out->data[at];
        out->data[at] = c == '\n' ? TC_TRANSCRIPT_LINE_BREAK : c < ' ' && c != '\t' ? ' ' : c;
    }
}

void tc_transcript_number(tc_transcript *transcript, tc_bytes number)
{
    tc_buf *out = &transcript->text;
    size_t start = out->len;
    tc_transcript_text(transcript, number);
    uint8_t *point = out->len > start ? memchr(out->data + start, '.', out->len - start) : NULL;
    transcript->has_typed_fraction |= point != NULL;
    if (point != NULL && transcript->decimal_mark != 0) {
        *point = (uint8_t)transcript->decimal_mark;
    }
}

/* The file starts with a hole, so that names can be put before the rows. */
static tc_status write_out(tc_transcript *transcript)
{
    TC_TRY(tc_input_expand(transcript->origin, transcript->text.len));
    if (!transcript->has_file) {
        TC_TRY(tc_temporary_file(&transcript->fd));
        transcript->has_file = true;
        TC_TRY(lseek(transcript->fd, TC_TRANSCRIPT_NAMES_BYTES, SEEK_SET) < 0
                   ? tc_temporary_file_error()
                   : TC_OK);
    }
    bool is_written = tc_file_write_all(transcript->fd, tc_buf_view(&transcript->text));
    transcript->text.len = 0;
    return is_written ? TC_OK : tc_temporary_file_error();
}

tc_status tc_transcript_end_row(tc_transcript *transcript)
{
    transcript->row_has_cell = false;
    tc_buf_u8(&transcript->text, '\n');
    TC_TRY(tc_buf_status(&transcript->text));
    return transcript->text.len >= HELD_BYTES ? write_out(transcript) : TC_OK;
}

static tc_status open_with(tc_transcript *transcript, tc_buf *head, const char *name,
                           tc_input *input)
{
    if (head->len > TC_TRANSCRIPT_NAMES_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "%s: the columns' names take more than %zu bytes", name,
                       TC_TRANSCRIPT_NAMES_BYTES);
    }
    if (!transcript->has_file) {
        tc_buf rows = transcript->text;
        tc_buf_put(head, tc_buf_view(&rows));
        transcript->text = *head;
        *head = rows;
        const char *text = tc_buf_text(&transcript->text);
        tc_input_over(name, tc_bytes_text(text), input);
        return tc_buf_status(&transcript->text);
    }
    TC_TRY(write_out(transcript));
    off_t start = (off_t)(TC_TRANSCRIPT_NAMES_BYTES - head->len);
    if (lseek(transcript->fd, start, SEEK_SET) < 0 ||
        !tc_file_write_all(transcript->fd, tc_buf_view(head)) ||
        lseek(transcript->fd, start, SEEK_SET) < 0) {
        return tc_temporary_file_error();
    }
    transcript->has_file = false;
    return tc_input_adopt(name, transcript->fd, NULL, transcript->origin, input);
}

tc_status tc_transcript_open(tc_transcript *transcript, const tc_map *names, const char *name,
                             tc_input *input)
{
    tc_transcript head = {0};
    if (names != NULL) {
        TC_EACH (each, &names->keys) {
            tc_transcript_text(&head, *each);
        }
        tc_buf_u8(&head.text, '\n');
    }
    tc_status status = tc_buf_status(&head.text);
    TC_THEN(status, open_with(transcript, &head.text, name, input));
    input->counts = names != NULL ? TC_COUNTS_RECORDS : TC_COUNTS_ROWS;
    input->has_typed_fraction = transcript->has_typed_fraction;
    tc_buf_free(&head.text);
    return status;
}

void tc_transcript_free(tc_transcript *transcript)
{
    if (transcript->has_file) {
        close(transcript->fd);
    }
    tc_buf_free(&transcript->text);
    *transcript = (tc_transcript){0};
}
