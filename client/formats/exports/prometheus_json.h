/* prometheus_json: reads an answer of Prometheus's query API, or the lines of VictoriaMetrics's
 * export, to the streams that remote write would have made: NAME.METRIC,label=value with the column
 * `value`. A row's line is the number of its series. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_PROMETHEUS_JSON_H
#define TC_CLIENT_FORMATS_EXPORTS_PROMETHEUS_JSON_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_prometheus_json_read(tc_input *input, const tc_read_options *options,
                                                tc_row_sink *sink);

#endif
