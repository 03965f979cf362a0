/* census: finds the streams that damage has taken keys from.
 *
 * A head counts its stream's bytes exactly. So a stream is whole if as many can be read, and it
 * does not matter what else lay near the damage. */
#ifndef TC_STORAGE_CENSUS_H
#define TC_STORAGE_CENSUS_H

#include "base/vec.h"
#include "storage/head.h"

typedef struct {
    tc_stream_id stream;
    bool has_head;
    tc_public_key owner;            /* if it has */
    bool is_usable;                 /* it has its head, its definition and its history */
    int64_t missing_bytes;          /* otherwise; below zero if deleted data has come back */
    int64_t data_bytes, tail_bytes; /* that can be read */
} tc_stream_loss;

typedef struct {
    TC_VEC(tc_stream_loss) losses;
    bool may_lack_streams; /* heads cannot be read, so a small stream may have left no trace */
} tc_census;

/* Reads a whole shard, through a view that it sets to skip damage. */
TC_MUST_CHECK tc_status tc_census_take(tc_db_view *view, unsigned shard, tc_census *census);

static inline void tc_census_free(tc_census *census)
{
    TC_VEC_FREE(&census->losses);
}

/* Appends a line for each loss. */
void tc_census_describe(const tc_census *census, unsigned shard, tc_buf *out);

#endif
