#include "client/import/live_writer.h"

#include "base/clock.h"
#include "base/name.h"
#include "base/text.h"

enum {
    MAX_STREAMS = 200000,
    MAX_COLUMN_NAMES = 200000,
    OPENED_TOGETHER = 1024,
    ATTEMPT_MS = 5000,
    PAUSE_MS = 500
};

static tc_status find_stream(tc_live_writer *w, tc_bytes spelling, size_t *number)
{
    if ((*number = tc_map_find(&w->names, spelling)) != TC_MAP_MISSING) {
        return TC_OK;
    }
    if (!tc_text_is_printable(spelling)) {
        return TC_FAIL(TC_ERR_INVALID, "a stream's name must be UTF-8 without control characters");
    }
    tc_buf name = {0};
    w->scratch.len = 0;
    tc_buf_put(&w->scratch, spelling);
    tc_status status = tc_name_canonical(tc_buf_text(&w->scratch), false, &name);
    if (status == TC_OK &&
        (*number = tc_map_find(&w->names, tc_buf_view(&name))) == TC_MAP_MISSING) {
        status = w->streams.count < MAX_STREAMS
                     ? TC_RESERVE(&w->streams, 1)
                     : TC_FAIL(TC_ERR_LIMIT, "one import makes at most %d streams", MAX_STREAMS);
        TC_THEN(status, tc_map_add(&w->names, tc_buf_view(&name), number));
        TC_THEN(status, TC_PUSH(&w->streams, (tc_live_stream){0}));
    }
    tc_buf_free(&name);
    return status;
}

static tc_status put_row(tc_row_sink *sink, const tc_row *row)
{
    tc_live_writer *w = (tc_live_writer *)sink;
    tc_live_row kept = {w->line, .first_cell = w->cells.count, .time = row->time,
                        .elapsed_s = row->elapsed_s};
    TC_TRY(find_stream(w, row->stream, &kept.stream));
    for (size_t i = 0; i < row->cell_count; i++) {
        tc_row_cell cell = row->cells[i];
        TC_TRY(tc_name_check_column(sink->columns.keys.items[cell.column]));
        if (cell.value.type == TC_TYPE_TEXT) {
            tc_bytes text = tc_bytes_text(cell.value.as.text);
            TC_TRY(tc_arena_keep(&w->texts, &text));
            cell.value.as.text = (const char *)text.data;
        }
        TC_TRY(tc_read_options_omit(&w->options->read, sink->columns.keys.items[cell.column],
                                    (tc_bytes){0}, cell.value)
                   ? TC_OK
                   : TC_PUSH(&w->cells, (tc_live_cell){.cell = cell}));
    }
    kept.cell_count = w->cells.count - kept.first_cell;
    return kept.cell_count > 0 ? TC_PUSH(&w->rows, kept) : TC_OK;
}

/* It comes after the line's rows. The stream's own unit comes last, and so wins. */
static tc_status set_unit(tc_row_sink *sink, tc_bytes name, uint32_t column, const char *unit)
{
    tc_live_writer *w = (tc_live_writer *)sink;
    tc_bytes kept = tc_bytes_text(unit);
    size_t stream = SIZE_MAX;
    TC_TRY(name.len > 0 ? find_stream(w, name, &stream) : TC_OK);
    TC_TRY(tc_arena_keep(&w->texts, &kept));
    for (size_t at = w->rows.count; at > 0 && w->rows.items[at - 1].line == w->line; at--) {
        const tc_live_row *row = &w->rows.items[at - 1];
        for (size_t i = 0; (name.len == 0 || row->stream == stream) && i < row->cell_count; i++) {
            tc_live_cell *each = &w->cells.items[row->first_cell + i];
            each->unit = each->cell.column == column ? (const char *)kept.data : each->unit;
        }
    }
    return TC_OK;
}

tc_status tc_live_writer_start(tc_live_writer *writer)
{
    const tc_import_options *options = writer->options;
    writer->sink = (tc_row_sink){put_row, .set_unit = set_unit};
    TC_TRY(tc_import_stream_options(options, options->window, !options->no_tables,
                                    &writer->stream_options));
    TC_TRY(options->zone != NULL ? tc_zone_load(options->zone, &writer->zone) : TC_OK);
    TC_TRY(tc_writer_new(writer->client, &writer->writer));
    tc_writer_set_queue_limit(writer->writer, SIZE_MAX);
    return TC_OK;
}

void tc_live_writer_free(tc_live_writer *writer)
{
    tc_writer_free(writer->writer);
    TC_EACH (stream, &writer->streams) {
        tc_stream_close(stream->handle);
    }
    TC_VEC_FREE(&writer->streams);
    TC_VEC_FREE(&writer->rows);
    TC_VEC_FREE(&writer->cells);
    tc_stream_options_free(writer->stream_options);
    tc_zone_free(writer->zone);
    tc_row_sink_free(&writer->sink);
    tc_map_free(&writer->names);
    tc_first_units_free(&writer->first_units);
    tc_repeats_free(&writer->repeats);
    tc_arena_free(&writer->texts);
    tc_buf_free(&writer->scratch);
}

static bool will_pass(tc_status status)
{
    return status == TC_ERR_UNAVAILABLE || status == TC_ERR_CONFLICT || status == TC_ERR_NO_SPACE;
}

/* After a call: whether to make it again. */
static bool waits_out(tc_live_writer *w, tc_status status)
{
    bool is_away = will_pass(status);
    if (is_away != w->is_cut_off) {
        tc_buf message = {0};
        tc_buf_printf(&message, "%s; the rows wait in memory", tc_last_error());
        w->options->warn(is_away ? tc_buf_text(&message) : "the server is back");
        tc_buf_free(&message);
    }
    w->is_cut_off = is_away;
    return is_away && !tc_line_queue_pause(w->queue, PAUSE_MS);
}

static bool ends_import(tc_status status)
{
    return will_pass(status) || status == TC_ERR_VERIFY || status == TC_ERR_MEMORY ||
           status == TC_ERR_IO;
}

static tc_status open_together(tc_live_writer *w, const tc_live_row *const *rows, size_t count)
{
    const char *names[OPENED_TOGETHER];
    const tc_stream_options *options[OPENED_TOGETHER];
    tc_stream *handles[OPENED_TOGETHER];
    for (size_t i = 0; i < count; i++) {
        names[i] = tc_map_text(&w->names, rows[i]->stream);
        options[i] = w->stream_options;
    }
    tc_status status;
    while (
        waits_out(w, status = tc_stream_create_many(w->client, names, options, count, handles))) {
    }
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        w->streams.items[rows[i]->stream].handle = handles[i];
    }
    return status;
}

/* One name that is refused fails all that are opened with it, so then each is tried alone. */
static tc_status open_some(tc_live_writer *w, const tc_live_row *const *rows, size_t count)
{
    tc_status together = count > 0 ? open_together(w, rows, count) : TC_OK;
    for (size_t i = 0; i < count && together != TC_OK; i++) {
        tc_status status =
            ends_import(together) || count == 1 ? together : open_together(w, &rows[i], 1);
        TC_TRY(ends_import(status) ? status : TC_OK);
        if (status != TC_OK && tc_last_cause() != TC_CAUSE_DROPPED) {
            w->refuse(w, rows[i]->line);
        }
    }
    return TC_OK;
}

static tc_status open_streams(tc_live_writer *w, bool *is_used)
{
    const tc_live_row *rows[OPENED_TOGETHER];
    size_t count = 0;
    TC_EACH (row, &w->rows) {
        if (!is_used[row->stream] && w->streams.items[row->stream].handle == NULL) {
            rows[count++] = row;
        }
        is_used[row->stream] = true;
        if (count == OPENED_TOGETHER) {
            TC_TRY(open_some(w, rows, count));
            count = 0;
        }
    }
    return open_some(w, rows, count);
}

/* Brings a value to the unit that its column is stored in, or else was first given in. */
static tc_status settle_unit(tc_live_writer *w, size_t stream, const char *name, tc_live_cell *live)
{
    const char *unit = tc_stream_column_unit(w->streams.items[stream].handle, name);
    if (unit[0] == '\0') {
        const uint64_t place[] = {stream, live->cell.column};
        tc_bytes first;
        TC_TRY(tc_first_units_add(&w->first_units, TC_BYTES_OF(place), tc_bytes_text(live->unit),
                                  &first));
        unit = (const char *)first.data;
    }
    if (strcmp(unit, live->unit) != 0 &&
        !tc_unit_convert(tc_bytes_text(live->unit), tc_bytes_text(unit), &live->cell.value)) {
        return TC_FAIL(TC_ERR_INVALID, "column '%.80s' is in %s, and this value in %s", name, unit,
                       live->unit);
    }
    live->unit = unit;
    return TC_OK;
}

static tc_status append_cell(tc_live_writer *w, size_t stream, int64_t time_ns, tc_live_cell live)
{
    tc_stream *handle = w->streams.items[stream].handle;
    const tc_row_cell *cell = &live.cell;
    const char *name = tc_map_text(&w->sink.columns, cell->column),
               *unit = tc_import_given_unit(w->options, name);
    if (unit == NULL && live.unit != NULL) {
        TC_TRY(settle_unit(w, stream, name, &live));
        unit = live.unit;
    }
    tc_column *column;
    TC_TRY(tc_writer_column(w->writer, handle, name, &column));
    TC_TRY(unit != NULL ? tc_column_set_unit(column, unit) : TC_OK);
    w->report.texts += cell->value.type == TC_TYPE_TEXT;
    return cell->value.type == TC_TYPE_TEXT
               ? tc_column_append_text(column, time_ns, cell->value.as.text)
           : cell->is_boolean ? tc_column_append_bool(column, time_ns, cell->value.as.i != 0)
           : cell->value.type == TC_TYPE_INT
               ? tc_column_append_int(column, time_ns, cell->value.as.i)
               : tc_column_append(column, time_ns, cell->value.as.d);
}

static tc_status append_row(tc_live_writer *w, const tc_live_row *row)
{
    tc_live_stream *stream = &w->streams.items[row->stream];
    int64_t time_ns;
    TC_TRY(tc_local_time_place(&stream->clock, &w->repeats, row->stream,
                               w->zone != NULL ? w->zone : tc_stream_zone(stream->handle),
                               &row->time, &time_ns));
    if (__builtin_add_overflow(time_ns, row->elapsed_s * TC_NS_PER_S, &time_ns) ||
        time_ns < tc_stream_writable_from(stream->handle)) {
        return TC_FAIL(TC_ERR_INVALID, "in %s, that time has decayed or is out of range",
                       tc_stream_name(stream->handle));
    }
    for (size_t i = 0; i < row->cell_count; i++) {
        TC_TRY(append_cell(w, row->stream, time_ns, w->cells.items[row->first_cell + i]));
    }
    return TC_OK;
}

/* Gives up the points of the streams that are refused. One that was deleted no longer counts as
 * used, so that its rows make it anew. */
static tc_status settle(tc_live_writer *w, bool *is_used, bool may_reopen)
{
    tc_status status = TC_OK;
    TC_EACH (row, &w->rows) {
        tc_live_stream *stream = &w->streams.items[row->stream];
        tc_status own = stream->handle != NULL ? tc_writer_check(w->writer, stream->handle) : TC_OK;
        if (ends_import(own)) {
            status = own;
        } else if (own != TC_OK) {
            is_used[row->stream] = !(own == TC_ERR_NOT_FOUND && may_reopen);
            if (is_used[row->stream]) {
                w->refuse(w, row->line);
            }
            tc_writer_discard(w->writer, stream->handle);
            tc_stream_close(stream->handle);
            stream->handle = NULL;
        }
    }
    return status;
}

/* Keeps the rows that are to be tried again. */
static tc_status write_rows(tc_live_writer *w, bool *is_used, bool may_reopen)
{
    TC_TRY(open_streams(w, is_used));
    TC_EACH (row, &w->rows) {
        tc_status status =
            w->streams.items[row->stream].handle != NULL ? append_row(w, row) : TC_OK;
        TC_TRY(ends_import(status) ? status : TC_OK);
        if (status != TC_OK) {
            w->refuse(w, row->line);
        }
    }
    tc_status status;
    do {
        status = tc_writer_flush(w->writer, ATTEMPT_MS);
        status = status != TC_OK ? settle(w, is_used, may_reopen) : TC_OK;
    } while (waits_out(w, status));
    size_t kept = 0;
    TC_EACH (row, &w->rows) {
        w->rows.items[kept] = *row;
        kept += !is_used[row->stream];
    }
    w->rows.count = kept;
    return status;
}

tc_status tc_live_writer_flush(tc_live_writer *writer)
{
    bool *is_used;
    if (writer->sink.columns.keys.count > MAX_COLUMN_NAMES) {
        return TC_FAIL(TC_ERR_LIMIT, "one import has at most %d column names", MAX_COLUMN_NAMES);
    }
    TC_TRY(TC_NEW(is_used, writer->streams.count));
    tc_status status = writer->rows.count > 0 ? write_rows(writer, is_used, true) : TC_OK;
    TC_THEN(status, writer->rows.count > 0 ? write_rows(writer, is_used, false) : TC_OK);
    free(is_used);
    writer->rows.count = writer->cells.count = 0;
    tc_arena_free(&writer->texts);
    writer->report.streams = writer->streams.count;
    writer->report.added = tc_writer_added(writer->writer);
    writer->report.changed = tc_writer_changed(writer->writer);
    writer->report.unchanged = tc_writer_unchanged(writer->writer);
    return status;
}
