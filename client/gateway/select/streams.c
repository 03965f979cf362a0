#include "client/gateway/select/streams.h"

#include "client/gateway/ingest/write_queue.h"

tc_status tc_select_streams(const tc_services *services, const char *prefix, tc_stream_set *streams)
{
    TC_TRY(tc_write_queue_settle(services->write_queue));
    return tc_catalog_select(services->catalog, prefix, streams);
}

bool tc_select_has_column(tc_stream *stream, const char *name)
{
    for (size_t i = tc_stream_column_count(stream); i-- > 0;) {
        if (strcmp(tc_stream_column_name(stream, i), name) == 0) {
            return true;
        }
    }
    return false;
}
