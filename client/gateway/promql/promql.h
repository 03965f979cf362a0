/* promql: Prometheus's HTTP query API. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_PROMQL_H
#define TC_CLIENT_GATEWAY_PROMQL_PROMQL_H

#include "client/gateway/core/services.h"

#define TC_PROMQL_LABEL_PATH "/api/v1/label/"

tc_route_handler tc_promql_query, tc_promql_query_range;
tc_route_handler tc_promql_series, tc_promql_labels, tc_promql_label_values;
tc_route_handler tc_promql_build_information;

/* Grafana asks for these, and the gateway has none. */
tc_route_handler tc_promql_metadata, tc_promql_exemplars, tc_promql_rules;

#endif
