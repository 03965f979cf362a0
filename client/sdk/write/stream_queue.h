/* stream_queue: the points that a writer has queued for one stream. */
#ifndef TC_CLIENT_SDK_WRITE_STREAM_QUEUE_H
#define TC_CLIENT_SDK_WRITE_STREAM_QUEUE_H

#include "client/core/write/write.h"
#include "client/sdk/session/stream.h"

typedef struct tc_stream_queue tc_stream_queue;

struct tc_column {
    tc_stream_queue *stream_queue;
    tc_column *next; /* of the stream, in the order in which they were named */
    const char *name, *unit;
    tc_points queue; /* in the order of arrival */
    tc_points held;  /* back from the write under way */
    size_t rising;   /* the queue's times are known to rise strictly for this many points */
    uint32_t number; /* see tc_intake_column; it holds for its stream's `layout` */
    bool is_boolean;
};

/* Why its points are still queued. */
typedef struct {
    tc_status status;
    tc_cause cause;
    char message[];
} tc_queue_failure;

struct tc_stream_queue {
    tc_writer *writer;
    tc_stream *stream;
    tc_column *first, *last;
    uint16_t column_count, text_count;
    /* Where a write to a table last found that it may be written; see container_write.h. */
    uint32_t resident;
    uint64_t layout;
    bool is_listed;            /* among those that the writer's next flush looks at */
    tc_queue_failure *failure; /* in the last flush; NULL for none */
};

/* Frees what it holds, and not itself or its columns. */
void tc_stream_queue_clear(tc_stream_queue *stream_queue);

size_t tc_stream_queue_point_count(const tc_stream_queue *stream_queue);

/* Keeps the thread's message. */
void tc_stream_queue_fail(tc_stream_queue *stream_queue, tc_status status);

/* Puts each column's points in order of time, before a write. */
TC_MUST_CHECK tc_status tc_stream_queue_sort(tc_stream_queue *stream_queue, bool keep_duplicates);

/* Drops the points before a time, which were written. */
void tc_stream_queue_drop_written(tc_stream_queue *stream_queue, int64_t until_ns);

/* After a write: returns what was held back to the queues. Sets `is_idle` if they are empty, and
 * keep no room that is worth freeing. */
TC_MUST_CHECK tc_status tc_stream_queue_end(tc_stream_queue *stream_queue, bool *is_idle);

/* Counts, and with `apply` holds back, each column's latest arrivals that share a window, or just a
 * time. They are likely to be continued. */
TC_MUST_CHECK tc_status tc_stream_queue_hold(tc_stream_queue *stream_queue, bool whole_window,
                                             bool apply, size_t *count);

#define TC_EACH_COLUMN(column, stream_queue)                                                       \
    for (tc_column *column = (stream_queue)->first; (column) != NULL; (column) = (column)->next)

#endif
