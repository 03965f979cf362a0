/* container_write: one container's share of a writer: its salts, and the change that writes out the
 * queues of the streams that lie in it. */
#ifndef TC_CLIENT_SDK_WRITE_CONTAINER_WRITE_H
#define TC_CLIENT_SDK_WRITE_CONTAINER_WRITE_H

#include "client/sdk/change/maintenance.h"
#include "client/sdk/write/stream_queue.h"

typedef enum {
    TC_MAKE_ROOM, /* write points only */
    TC_FLUSH,     /* then publish what the data has passed */
    TC_FINISH,    /* then publish all that has ended */
} tc_flush_kind;

typedef struct {
    tc_stream_queue *stream_queue;
    uint32_t resident;
} tc_written_stream;

/* It must not move. */
typedef struct {
    tc_change change;
    tc_stream *container;
    tc_salts salts;
    tc_tally *tally;
    int64_t newest_ns;               /* of the points written that were not future-dated */
    bool owes_maintenance, is_owing; /* the second: the writer has it listed as such */
    /* A table is not looked at for a better layout again until it has this version. */
    uint64_t regroups_from;
    /* A table's *layout* is its residents and its columns. While that stays the same, a stream need
     * not be checked again, nor its columns looked up. */
    tc_state *planned; /* the last state, which keeps both alive */
    uint64_t layout;   /* a number for it that no other has */

    /* The write under way. */
    bool is_in_round;
    TC_VEC(tc_written_stream) streams;
    uint64_t residents[TC_MAX_RESIDENTS / 64]; /* a bit for each of those */
    tc_flush_kind kind;
    TC_VEC(tc_intake_column) intake_columns;
    size_t point_count;
    tc_range span; /* of those points */
    tc_write_input intake;
    tc_write write;
    tc_maintenance maintenance;
    tc_buf why; /* its change failed */
} tc_container_write;

void tc_container_write_free(tc_container_write *write);

/* Adds a stream whose queues are sorted. Clears `is_added` if another handle of it is there
 * already. */
TC_MUST_CHECK tc_status tc_container_write_add(tc_container_write *write, tc_written_stream stream,
                                               bool *is_added);

/* Readies its change. That is `finished` at once if there is nothing to do. In a table it fails
 * with TC_ERR_CONFLICT if any stream cannot be written; see tc_container_write_check. */
void tc_container_write_begin(tc_container_write *write, tc_flush_kind kind, bool bulk);

/* Why one of a table's streams cannot be written to a state. */
TC_MUST_CHECK tc_status tc_container_write_check(const tc_state *state, tc_written_stream stream);

/* Drops what was written from the queues, and the streams from it. */
void tc_container_write_end(tc_container_write *write);

#endif
