#include "client/gateway/select/streams.h"

#include "client/gateway/ingest/write_queue.h"

tc_status tc_select_filtered_streams(const tc_services *services, const char *prefix,
                                     const tc_name_filter *filter, tc_stream_set *streams)
{
    TC_TRY(tc_write_queue_settle(services->write_queue));
    return tc_stream_cache_select(services->cache, prefix, filter, streams);
}

tc_status tc_select_streams(const tc_services *services, const char *prefix, tc_stream_set *streams)
{
    return tc_select_filtered_streams(services, prefix, NULL, streams);
}
