/* write: an import's last pass, from sorted rows to the server. */
#include "base/grid.h"
#include "client/import/load.h"
#include <stdio.h>

/* Rows are appended a column at a time, this many together. If the writer's queue fills in the
 * middle of a block that spans two windows, the first is written twice, so blocks are short. */
enum {
    BLOCK_ROWS = 128
};

typedef struct {
    tc_column *column;
    uint32_t stream;
} column_handle;

typedef struct {
    tc_load *load;
    column_handle *handles;
    tc_map windows;
    TC_VEC(tc_stream_options *) options; /* by window, and whether in a table */
    uint64_t rows_done;
    uint32_t last_stream;
    uint64_t texts, skipped_texts;

    tc_row_block block; /* the next rows to write */
} writing;

tc_status tc_load_new_window(const tc_load *load, const tc_target *target, const char **window)
{
    const tc_import_options *given = load->options;
    *window = given->window != NULL ? given->window : target->window;
    tc_period chosen, epoch;
    if (given->window == NULL && given->epoch != NULL) {
        TC_TRY(tc_period_parse(*window, &chosen));
        TC_TRY(tc_period_parse(given->epoch, &epoch));
        if (tc_period_nominal_ns(epoch) < tc_period_nominal_ns(chosen)) {
            *window = given->epoch;
        }
    }
    return TC_OK;
}

static tc_status options_for(writing *w, const tc_target *target, const tc_stream_options **options)
{
    const char *window;
    TC_TRY(tc_load_new_window(w->load, target, &window));
    size_t number;
    char key[TC_TEXT_BYTES];
    snprintf(key, sizeof key, "%d%s", target->goes_in_table, window);
    TC_TRY(tc_map_add(&w->windows, tc_bytes_text(key), &number));
    if (number == w->options.count) {
        TC_TRY(TC_PUSH(&w->options, NULL));
        TC_TRY(tc_import_stream_options(w->load->options, window, target->goes_in_table,
                                        &w->options.items[number]));
    }
    *options = w->options.items[number];
    return TC_OK;
}

static tc_status attach(writing *w, tc_writer *writer, tc_stream *stream, size_t column)
{
    column_handle *handle = &w->handles[column];
    const char *unit = tc_load_unit(w->load, w->block.head->stream, column);
    handle->stream = w->block.head->stream;
    TC_TRY(tc_writer_column(writer, stream, tc_map_text(&w->load->sink.columns, column),
                            &handle->column));
    return unit != NULL ? tc_column_set_unit(handle->column, unit) : TC_OK;
}

static tc_status append_cells(tc_column *column, const tc_row_block *block, size_t cell,
                              const int64_t *times_ns)
{
    if (tc_row_block_value(block, 0, cell).type == TC_TYPE_INT) {
        bool is_boolean = (block->head->tags[cell] & TC_ROW_BLOCK_BOOLEAN) != 0;
        for (size_t i = 0; i < block->count; i++) {
            int64_t value = tc_row_block_value(block, i, cell).as.i;
            TC_TRY(is_boolean ? tc_column_append_bool(column, times_ns[i], value != 0)
                              : tc_column_append_int(column, times_ns[i], value));
        }
        return TC_OK;
    }
    if (block->count == 1) {
        return tc_column_append(column, times_ns[0], tc_row_block_value(block, 0, cell).as.d);
    }
    double values[BLOCK_ROWS];
    for (size_t i = 0; i < block->count; i++) {
        values[i] = tc_row_block_value(block, i, cell).as.d;
    }
    return tc_column_append_many(column, times_ns, values, block->count);
}

static tc_status append_texts(writing *w, tc_stream *stream, tc_column *column,
                              const tc_row_block *block, size_t cell)
{
    bool can_have_text = tc_stream_format(stream) > 1;
    *(can_have_text ? &w->texts : &w->skipped_texts) += block->count;
    for (size_t i = 0; can_have_text && i < block->count; i++) {
        TC_TRY(tc_column_append_text(
            column, tc_row_block_at(block, i)->time_ns,
            tc_map_text(&w->load->texts, (size_t)tc_row_block_value(block, i, cell).as.i)));
    }
    return TC_OK;
}

static tc_status write_block(writing *w, tc_writer *writer, tc_stream *stream,
                             const tc_row_block *block)
{
    int64_t times_ns[BLOCK_ROWS];
    for (size_t i = 0; i < block->count; i++) {
        times_ns[i] = tc_row_block_at(block, i)->time_ns;
    }
    for (size_t cell = 0; cell < block->head->cell_count; cell++) {
        uint32_t column = tc_row_block_column(block, cell);
        column_handle *handle = &w->handles[column];
        if (w->load->is_left_out[column]) {
            continue;
        }
        if (handle->column == NULL || handle->stream != block->head->stream) {
            TC_TRY(attach(w, writer, stream, column));
        }
        TC_TRY(tc_row_block_value(block, 0, cell).type == TC_TYPE_TEXT
                   ? append_texts(w, stream, handle->column, block, cell)
                   : append_cells(handle->column, block, cell, times_ns));
    }
    tc_load_advance(w->load, "writing", block->count, &w->rows_done);
    return TC_OK;
}

static tc_status write_run(writing *w, tc_writer *writer, tc_stream *stream)
{
    /* A stream gains a CSV file's columns in the header's order, whichever has a value first. */
    bool starts = w->load->reading.table != NULL && stream != NULL &&
                  (w->rows_done == 0 || w->block.head->stream != w->last_stream);
    const tc_target *target = &w->load->targets.items[w->block.head->stream];
    for (size_t i = 0; starts && i < target->column_count; i++) {
        TC_TRY(attach(w, writer, stream, w->load->used_columns.items[target->first_column + i]));
    }
    w->last_stream = w->block.head->stream;
    size_t most = w->load->repeats_a_column ? 1 : BLOCK_ROWS;
    for (size_t first = 0; stream != NULL && first < w->block.count; first += most) {
        tc_row_block block =
            tc_row_block_slice(&w->block, first, TC_MIN(most, w->block.count - first));
        TC_TRY(write_block(w, writer, stream, &block));
    }
    return tc_staging_next(w->load->staging, &w->block);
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
    while (status == TC_OK && w->block.count > 0 && w->block.head->stream < end) {
        bool has_points = w->load->targets.items[w->block.head->stream].has_points;
        status =
            write_run(w, writer, has_points ? streams[slots[w->block.head->stream - first]] : NULL);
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
    TC_THEN(status, tc_staging_rewind(load->staging));
    TC_THEN(status, tc_staging_next(load->staging, &w.block));
    for (size_t first = 0; first < load->targets.count && status == TC_OK;
         first += TC_LOAD_BATCH_STREAMS) {
        status = write_batch(&w, first, TC_MIN(first + TC_LOAD_BATCH_STREAMS, load->targets.count),
                             report);
    }
    report->texts = w.texts;
    if (w.skipped_texts > 0) {
        load->options->warn("skipped text for streams of format 1; run timecrypt upgrade on them, "
                            "and import the file again");
    }
    TC_EACH (options, &w.options) {
        tc_stream_options_free(*options);
    }
    TC_VEC_FREE(&w.options);
    tc_map_free(&w.windows);
    free(w.handles);
    return status;
}
