/* erasure: runs the commits that delete some columns' points (client/core/write/column_erase.h). */
#ifndef TC_CLIENT_SDK_TABLE_ERASURE_H
#define TC_CLIENT_SDK_TABLE_ERASURE_H

#include "client/sdk/session/stream.h"

/* A stream in the container. It borrows the handle. */
typedef struct {
    tc_stream *stream;
    uint32_t resident;
} tc_contained_stream;

/* These two fail as tc_stream_check_stage does, if a stream is not there to be changed. */
TC_MUST_CHECK tc_status tc_erase_range(tc_stream *table, const tc_contained_stream *streams,
                                       size_t count, tc_range times);
TC_MUST_CHECK tc_status tc_erase_column(tc_stream *container, const tc_contained_stream *streams,
                                        size_t count, const char *column);

/* Deletes what a table still has of its deleted residents, if its handle shows any. */
TC_MUST_CHECK tc_status tc_erase_deleted(tc_stream *table, bool reclaim);

#endif
