/* lane: one stream's share of a writer: its queued points, its salts, and the change that writes
 * them out. */
#ifndef TC_CLIENT_SDK_WRITE_LANE_H
#define TC_CLIENT_SDK_WRITE_LANE_H

#include "client/core/write/write.h"
#include "client/sdk/write/change.h"
#include "client/sdk/write/upkeep.h"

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
    bool owes_upkeep;

    /* The write under way. */
    tc_flush_kind kind;
    TC_VEC(tc_intake_column) intake_columns;
    tc_intake intake;
    tc_write write;
    tc_upkeep upkeep;
    tc_buf why; /* its change failed */
} tc_lane;

TC_MUST_CHECK tc_status tc_lane_new(tc_stream *stream, tc_tally *tally, tc_lane **lane);
void tc_lane_free(tc_lane *lane);
TC_MUST_CHECK tc_status tc_lane_column(tc_lane *lane, tc_writer *writer, const char *name,
                                       tc_column **column);
size_t tc_lane_queued(const tc_lane *lane);

/* Readies the lane's change. It is `finished` at once if there is nothing to do. */
TC_MUST_CHECK tc_status tc_lane_begin(tc_lane *lane, tc_flush_kind kind, bool bulk,
                                      bool keep_duplicates);

/* Drops what was written from the queues, and returns what was held back to them. */
TC_MUST_CHECK tc_status tc_lane_end(tc_lane *lane, bool succeeded);

/* Counts, and with `apply` holds back, each column's latest arrivals that share a window, or just
 * a time. They are likely to be continued. */
TC_MUST_CHECK tc_status tc_lane_hold(tc_lane *lane, bool whole_window, bool apply, size_t *count);

#endif
