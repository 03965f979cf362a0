/* prometheus: remote write 1.0 and remote read.
 *
 * A series is the column "value" of the stream DATABASE.METRIC,label=value. Any other column reads
 * as the metric MEASUREMENT_COLUMN. The database is the parameter db, or else "prometheus". */
#ifndef TC_CLIENT_GATEWAY_PROMETHEUS_PROMETHEUS_H
#define TC_CLIENT_GATEWAY_PROMETHEUS_PROMETHEUS_H

#include "base/clock.h"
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

/* Replaces `metric` with the name under which a column is read. */
static inline TC_MUST_CHECK tc_status tc_prometheus_metric(const char *measurement,
                                                           const char *column, tc_buf *metric)
{
    metric->len = 0;
    tc_buf_put(metric, tc_bytes_text(measurement));
    if (strcmp(column, TC_PROMETHEUS_COLUMN) != 0) {
        tc_buf_u8(metric, '_');
        tc_buf_put(metric, tc_bytes_text(column));
    }
    return tc_buf_status(metric);
}

/* Times past the ends of time stay at them. */
static inline int64_t tc_prometheus_ns(int64_t time_ms)
{
    int64_t time_ns;
    return !__builtin_mul_overflow(time_ms, TC_NS_PER_MS, &time_ns) ? time_ns
           : time_ms < 0                                            ? TC_TIME_MIN
                                                                    : TC_TIME_MAX;
}

#endif
