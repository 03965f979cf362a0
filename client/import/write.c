/* write: an import's last pass, from sorted rows to the server. */
#include "base/grid.h"
#include "client/import/load.h"

typedef struct {
    tc_column *column;
    uint32_t stream;
} column_handle;

typedef struct {
    tc_load *load;
    column_handle *handles;
    tc_map windows;
    TC_VEC(tc_stream_options *) options; /* by window */
    uint64_t rows_done;
    uint32_t last_stream;

    tc_spool_row row; /* the next to write */
    const tc_row_cell *cells;
} writing;

static tc_status options_for(writing *w, const tc_target *target, const tc_stream_options **options)
{
    const tc_import_options *given = w->load->options;
    const char *window = given->window != NULL ? given->window : target->window;
    tc_period chosen, epoch;
    if (given->window == NULL && given->epoch != NULL) {
        TC_TRY(tc_period_parse(window, &chosen));
        TC_TRY(tc_period_parse(given->epoch, &epoch));
        window = tc_period_nominal_ns(epoch) < tc_period_nominal_ns(chosen) ? given->epoch : window;
    }
    size_t number;
    TC_TRY(tc_map_add(&w->windows, tc_bytes_text(window), &number));
    if (number == w->options.count) {
        TC_TRY(TC_PUSH(&w->options, NULL));
        TC_TRY(tc_stream_options_new(&w->options.items[number]));
        TC_TRY(tc_stream_options_set_window(w->options.items[number], window));
        TC_TRY(given->epoch != NULL
                   ? tc_stream_options_set_epoch(w->options.items[number], given->epoch)
                   : TC_OK);
        TC_TRY(given->zone != NULL
                   ? tc_stream_options_set_zone(w->options.items[number], given->zone)
                   : TC_OK);
    }
    *options = w->options.items[number];
    return TC_OK;
}

static tc_status attach(writing *w, tc_writer *writer, tc_stream *stream, size_t column)
{
    w->handles[column].stream = w->row.stream;
    return tc_writer_column(writer, stream, tc_map_text(&w->load->sink.columns, column),
                            &w->handles[column].column);
}

static tc_status write_row(writing *w, tc_writer *writer, tc_stream *stream)
{
    /* A stream gains a CSV file's columns in the header's order, whichever has a value first. */
    bool starts =
        w->load->is_csv && stream != NULL && (w->rows_done == 0 || w->row.stream != w->last_stream);
    for (size_t column = 0; starts && column < w->load->sink.columns.keys.count; column++) {
        TC_TRY(w->load->is_left_out[column] ? TC_OK : attach(w, writer, stream, column));
    }
    w->last_stream = w->row.stream;
    for (const tc_row_cell *cell = w->cells; cell < w->cells + w->row.cell_count; cell++) {
        column_handle *handle = &w->handles[cell->column];
        if (w->load->is_left_out[cell->column]) {
            continue;
        }
        if (handle->column == NULL || handle->stream != w->row.stream) {
            TC_TRY(attach(w, writer, stream, cell->column));
        }
        TC_TRY(cell->value.type == TC_TYPE_INT
                   ? tc_column_append_int(handle->column, w->row.time_ns, cell->value.as.i)
                   : tc_column_append(handle->column, w->row.time_ns, cell->value.as.d));
    }
    if (++w->rows_done % TC_LOAD_PROGRESS_ROWS == 0) {
        w->load->options->progress("writing", (double)w->rows_done / (double)w->load->rows);
    }
    return tc_spool_next(w->load->spool, &w->row, &w->cells);
}

/* Writes the streams [first, end). */
static tc_status write_batch(writing *w, size_t first, size_t end, tc_import_report *report)
{
    const char *names[TC_LOAD_BATCH_STREAMS];
    const tc_stream_options *options[TC_LOAD_BATCH_STREAMS];
    tc_stream *streams[TC_LOAD_BATCH_STREAMS + 1] = {0};
    size_t slots[TC_LOAD_BATCH_STREAMS] = {0}, count = 0;
    for (size_t i = first; i < end; i++) {
        slots[i - first] = count;
        if (w->load->targets.items[i].has_points) {
            names[count] = tc_map_text(&w->load->streams, i);
            TC_TRY(options_for(w, &w->load->targets.items[i], &options[count++]));
        }
    }
    tc_writer *writer;
    TC_TRY(tc_writer_new(w->load->client, &writer));
    tc_writer_set_bulk(writer, true);
    tc_writer_set_keep_duplicates(writer, w->load->options->duplicates == TC_DUPLICATES_KEEP);
    tc_status status = tc_stream_create_many(w->load->client, names, options, count, streams);
    while (status == TC_OK && w->cells != NULL && w->row.stream < end) {
        bool has_points = w->load->targets.items[w->row.stream].has_points;
        status = write_row(w, writer, has_points ? streams[slots[w->row.stream - first]] : NULL);
    }
    TC_THEN(status, tc_writer_finish(writer, 0));
    report->streams += count;
    report->added += tc_writer_added(writer);
    report->changed += tc_writer_changed(writer);
    report->unchanged += tc_writer_unchanged(writer);
    tc_writer_free(writer);
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
    }
    return status;
}

tc_status tc_load_write(tc_load *load, tc_import_report *report)
{
    writing w = {.load = load};
    tc_status status = TC_NEW(w.handles, load->sink.columns.keys.count);
    TC_THEN(status, tc_spool_rewind(load->spool));
    TC_THEN(status, tc_spool_next(load->spool, &w.row, &w.cells));
    for (size_t first = 0; first < load->targets.count && status == TC_OK;
         first += TC_LOAD_BATCH_STREAMS) {
        status = write_batch(&w, first, TC_MIN(first + TC_LOAD_BATCH_STREAMS, load->targets.count),
                             report);
    }
    TC_EACH (options, &w.options) {
        tc_stream_options_free(*options);
    }
    TC_VEC_FREE(&w.options);
    tc_map_free(&w.windows);
    free(w.handles);
    return status;
}
