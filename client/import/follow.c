#include "client/import/follow.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/name.h"
#include "client/formats/exports/message.h"
#include "client/import/live_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    BATCH_CELLS = 1 << 18,
    /* Rows wait this long for others, so that a fast source does not cost a commit for each. */
    GATHERING_MS = 100,
    WARNINGS_A_MINUTE = 10,
    MOST_NOTES = 100
};

typedef struct {
    tc_live_writer writer;
    tc_line_queue queue;
    tc_message_reader reader;
    uint64_t refused;
    int64_t minute_ms;
    size_t warnings;     /* in that minute */
    tc_map notes;        /* that have been given */
    size_t text_columns; /* likewise */
} follower;

static void refuse(tc_live_writer *writer, uint64_t line)
{
    follower *f = (follower *)writer;
    int64_t now_ms = tc_clock_monotonic_ms();
    if (f->refused++ == 0 || now_ms - f->minute_ms >= 60000) {
        f->minute_ms = now_ms;
        f->warnings = 0;
    }
    if (f->warnings++ < WARNINGS_A_MINUTE) {
        tc_error_set("%s:%" PRIu64 ": %s%s", f->queue.name, line, tc_last_error(),
                     f->warnings == WARNINGS_A_MINUTE
                         ? " (further failures in this minute are only counted)"
                         : "");
        writer->options->warn(tc_last_error());
    }
}

/* Each is given once. */
static tc_status give_notes(follower *f)
{
    tc_row_sink *sink = &f->writer.sink;
    for (; f->text_columns < sink->text_columns.keys.count; f->text_columns++) {
        TC_NOTE(&sink->notes, "skipped text in '%.80s'; --text COLUMN would store it",
                tc_map_text(&sink->text_columns, f->text_columns));
    }
    TC_TRY(tc_buf_status(&sink->notes));
    for (size_t at = 0, number; at < sink->notes.len && f->notes.keys.count < MOST_NOTES;) {
        tc_bytes note = tc_bytes_text((const char *)sink->notes.data + at);
        size_t known = f->notes.keys.count;
        TC_TRY(tc_map_add(&f->notes, note, &number));
        if (number == known) {
            f->writer.options->warn((const char *)note.data);
        }
        at += note.len + 1;
    }
    sink->notes.len = 0;
    return TC_OK;
}

static tc_status store_batch(follower *f, tc_bytes batch)
{
    for (tc_cursor in = tc_cursor_over(batch); in.rest.len > 0;) {
        int64_t arrival_ns = (int64_t)tc_cursor_u64(&in);
        f->writer.line++;
        tc_status status = tc_message_read(&f->reader, tc_cursor_blob(&in), arrival_ns);
        TC_TRY(status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? TC_OK : status);
        if (status != TC_OK) {
            refuse(&f->writer, f->writer.line);
        }
        TC_TRY(give_notes(f));
        TC_TRY(f->writer.cells.count >= BATCH_CELLS ||
                       f->writer.sink.columns.keys.count > BATCH_CELLS
                   ? tc_live_writer_flush(&f->writer)
                   : TC_OK);
    }
    return tc_live_writer_flush(&f->writer);
}

static tc_status follow(follower *f)
{
    tc_buf batch = {0};
    TC_TRY(tc_line_queue_start(&f->queue));
    tc_status status;
    while ((status = tc_line_queue_take(&f->queue, &batch)) == TC_OK && batch.len > 0) {
        int64_t next_ms = tc_clock_monotonic_ms() + GATHERING_MS;
        if ((status = store_batch(f, tc_buf_view(&batch))) != TC_OK) {
            break;
        }
        tc_line_queue_pause(&f->queue, (int)TC_MAX(next_ms - tc_clock_monotonic_ms(), 0));
    }
    tc_line_queue_close(&f->queue);
    tc_buf_free(&batch);
    if (status == TC_ERR_UNAVAILABLE || status == TC_ERR_NO_SPACE) {
        return TC_FAIL(
            status, "stopped while the server was away, so the rows that waited are not stored: %s",
            tc_last_error());
    }
    TC_TRY(status);
    if (f->queue.long_lines > 0) {
        return TC_FAIL(TC_ERR_INVALID, "passed over %" PRIu64 " line%s of more than %zu bytes",
                       f->queue.long_lines, TC_PLURAL(f->queue.long_lines), TC_MAX_LINE_BYTES);
    }
    return f->refused == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "could not store everything, in %" PRIu64 " case%s; see the warnings",
                         f->refused, TC_PLURAL(f->refused));
}

tc_status tc_follow_run(tc_client *client, const tc_import_options *options, int stop_fd,
                        tc_import_report *report)
{
    tc_import_options canonical = *options;
    bool is_standard = strcmp(options->path, "-") == 0;
    follower f = {
        {.client = client, .options = &canonical, .queue = &f.queue, .refuse = refuse},
        {is_standard ? STDIN_FILENO : open(options->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
         stop_fd, .name = is_standard ? "standard input" : options->path},
        .reader = {&canonical.read, options->format, .sink = &f.writer.sink}};
    tc_buf stream = {0};
    tc_status status =
        f.queue.fd >= 0 ? TC_OK : (tc_file_error("open", options->path), TC_ERR_INVALID);
    TC_THEN(status, tc_name_canonical(options->read.stream, false, &stream));
    canonical.read.stream = tc_buf_text(&stream);
    TC_THEN(status, tc_live_writer_start(&f.writer));
    TC_THEN(status, follow(&f));
    *report = f.writer.report;
    if (!is_standard && f.queue.fd >= 0) {
        close(f.queue.fd);
    }
    tc_message_reader_free(&f.reader);
    tc_live_writer_free(&f.writer);
    tc_map_free(&f.notes);
    tc_buf_free(&stream);
    return status;
}
