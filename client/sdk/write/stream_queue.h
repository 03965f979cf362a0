/* stream_queue: one stream's share of a writer: its queued points, its salts, and the change that
 * writes them out. */
#ifndef TC_CLIENT_SDK_WRITE_STREAM_QUEUE_H
#define TC_CLIENT_SDK_WRITE_STREAM_QUEUE_H

#include "client/core/write/write.h"
#include "client/sdk/write/change.h"
#include "client/sdk/write/maintenance.h"

struct tc_column {
    tc_writer *writer;
    tc_points queue; /* in the order of arrival */
    tc_points held;  /* back from the write under way */
    size_t rising;   /* the queue's times are known to rise strictly for this many points */
};

typedef enum {
    TC_MAKE_ROOM, /* write points only */
    TC_FLUSH,     /* then publish what the data has passed */
    TC_FINISH,    /* then publish all that has ended */
} tc_flush_kind;

/* It must not move. */
typedef struct {
    tc_change change;
    tc_stream *stream;
    tc_map names;
    TC_VEC(tc_column *) columns;
    tc_salts salts;
    tc_tally *tally;
    int64_t newest_ns; /* of the points written that were not future-dated */
    bool owes_maintenance;

    /* The write under way. */
    tc_flush_kind kind;
    TC_VEC(tc_intake_column) intake_columns;
    tc_write_input intake;
    tc_write write;
    tc_maintenance maintenance;
    tc_buf why; /* its change failed */
} tc_stream_queue;

TC_MUST_CHECK tc_status tc_stream_queue_new(tc_stream *stream, tc_tally *tally,
                                            tc_stream_queue **stream_queue);
void tc_stream_queue_free(tc_stream_queue *stream_queue);
TC_MUST_CHECK tc_status tc_stream_queue_column(tc_stream_queue *stream_queue, tc_writer *writer,
                                               const char *name, tc_column **column);
size_t tc_stream_queue_point_count(const tc_stream_queue *stream_queue);

/* Readies the stream queue's change. It is `finished` at once if there is nothing to do. */
TC_MUST_CHECK tc_status tc_stream_queue_begin(tc_stream_queue *stream_queue, tc_flush_kind kind,
                                              bool bulk, bool keep_duplicates);

/* Drops what was written from the queues, and returns what was held back to them. */
TC_MUST_CHECK tc_status tc_stream_queue_end(tc_stream_queue *stream_queue, bool succeeded);

/* Counts, and with `apply` holds back, each column's latest arrivals that share a window, or just
 * a time. They are likely to be continued. */
TC_MUST_CHECK tc_status tc_stream_queue_hold(tc_stream_queue *stream_queue, bool whole_window,
                                             bool apply, size_t *count);

#endif
