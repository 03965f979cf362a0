/* query: what a query asks for. client/sdk/survey.h answers it for one stream. */
#ifndef TC_CLIENT_SDK_QUERY_H
#define TC_CLIENT_SDK_QUERY_H

#include "client/sdk/stream.h"

struct tc_query {
    tc_client *client;
    TC_VEC(tc_stream *) streams;
    tc_map columns; /* none for all */
    uint64_t stats; /* a bit for each; none for the default */
    tc_range range;
    char *from_text, *to_text; /* in place of the range's ends */
    bool has_every;
    tc_period every;
    tc_zone *zone; /* NULL for each stream's own */
};

#endif
