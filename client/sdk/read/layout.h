/* layout: gives a stream query's block its columns, buckets and cells, and lists the passes. */
#ifndef TC_CLIENT_SDK_READ_LAYOUT_H
#define TC_CLIENT_SDK_READ_LAYOUT_H

#include "client/sdk/read/stream_query.h"

static inline bool tc_range_is_open(tc_range range)
{
    return range.from == TC_TIME_MIN || range.to == TC_TIME_MAX;
}

/* The range with its open ends where what may be read ends. */
tc_range tc_layout_permitted(const tc_stream_query *stream_query);

/* Needs the stream query's range, columns and `readable`. */
TC_MUST_CHECK tc_status tc_layout_make(tc_stream_query *stream_query);

/* The asked range, with the data's ends in place of open ones. */
tc_range tc_layout_bound(tc_range asked, tc_range data);

#endif
