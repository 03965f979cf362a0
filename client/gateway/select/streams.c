#include "client/gateway/select/streams.h"

#include "client/gateway/ingest/write_queue.h"

tc_status tc_select_filtered_streams(const tc_services *services, const char *prefix,
                                     const tc_name_filter *filter, tc_stream_set *streams)
{
    TC_TRY(tc_services_check_reading(services));
    TC_TRY(tc_write_queue_settle(services->write_queue));
    TC_TRY(tc_stream_cache_select(services->cache, prefix, filter, streams));
    size_t kept = 0;
    TC_EACH (stream, streams) {
        if (tc_services_allow(services, tc_stream_name(*stream))) {
            streams->items[kept++] = *stream;
        } else {
            tc_stream_close(*stream);
        }
    }
    streams->count = kept;
    return TC_OK;
}

tc_status tc_select_streams(const tc_services *services, const char *prefix, tc_stream_set *streams)
{
    return tc_select_filtered_streams(services, prefix, NULL, streams);
}
