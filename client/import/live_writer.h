/* live_writer: stores the rows of a live source, a batch at a time, and waits out a server that is
 * away. */
#ifndef TC_CLIENT_IMPORT_LIVE_WRITER_H
#define TC_CLIENT_IMPORT_LIVE_WRITER_H

#include "client/formats/unit.h"
#include "client/import/import.h"
#include "client/import/line_queue.h"
#include "client/import/local_time.h"

typedef struct {
    tc_stream *handle; /* NULL until it is opened, and after a failure */
    tc_local_clock clock;
} tc_live_stream;

typedef struct {
    uint64_t line;
    size_t stream, first_cell, cell_count;
    tc_wall_time time;
    int32_t elapsed_s;
} tc_live_row;

typedef struct {
    tc_row_cell cell;
    const char *unit; /* may be NULL */
} tc_live_cell;

typedef struct tc_live_writer {
    tc_row_sink sink;
    tc_client *client;
    const tc_import_options *options;
    const tc_line_queue *queue;
    /* Hears that something was not stored, as the thread's message says. */
    void (*refuse)(struct tc_live_writer *writer, uint64_t line);
    uint64_t line; /* of the rows that are being put */
    tc_import_report report;

    tc_writer *writer;
    tc_stream_options *stream_options;
    tc_zone *zone; /* the options', or NULL */
    tc_map names;
    tc_first_units first_units; /* by a stream's number and a column's */
    TC_VEC(tc_live_stream) streams;
    tc_repeats repeats;
    bool is_cut_off;

    /* The batch. */
    TC_VEC(tc_live_row) rows;
    TC_VEC(tc_live_cell) cells;
    tc_arena texts;
    tc_buf scratch;
} tc_live_writer;

/* For one whose members from `client` to `refuse` are set. Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_live_writer_start(tc_live_writer *writer);
void tc_live_writer_free(tc_live_writer *writer);

/* Durably stores the rows that its sink has been given. It fails for an outage only once the queue
 * is to stop. */
TC_MUST_CHECK tc_status tc_live_writer_flush(tc_live_writer *writer);

#endif
