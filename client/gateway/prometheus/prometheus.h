/* prometheus: remote write 1.0 and remote read.
 *
 * A series is the column "value" of the stream DATABASE.METRIC,label=value. Any other column reads
 * as the metric MEASUREMENT_COLUMN. The database is the parameter db, or else "prometheus". */
#ifndef TC_CLIENT_GATEWAY_PROMETHEUS_PROMETHEUS_H
#define TC_CLIENT_GATEWAY_PROMETHEUS_PROMETHEUS_H

#include "client/gateway/core/naming.h"
#include "client/gateway/core/services.h"
#include "client/gateway/select/matcher.h"

#define TC_PROMETHEUS_COLUMN "value"

/* Tiny fields decode to structs many times their size. */
#define TC_PROMETHEUS_MAX_DECODED_BYTES ((size_t)128 << 20)

tc_route_handler tc_prometheus_write, tc_prometheus_read;

static inline TC_MUST_CHECK tc_status tc_prometheus_stem(const tc_http_request *request,
                                                         tc_buf *stem)
{
    const char *database = tc_http_parameter(request, "db");
    return tc_naming_stem(database != NULL ? database : "prometheus", stem);
}

#endif
