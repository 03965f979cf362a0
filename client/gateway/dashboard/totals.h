/* totals: the figures for the range in view.
 *
 * Each unbroken stretch that the caller may read is one query, as on the command line. Where that
 * fails, because a bucket is unpublished or grants' buckets do not fit together, it adds up what it
 * can get of each part. Figures from more than one row are added in long doubles. */
#ifndef TC_CLIENT_GATEWAY_DASHBOARD_TOTALS_H
#define TC_CLIENT_GATEWAY_DASHBOARD_TOTALS_H

#include "base/json.h"
#include "client/gateway/dashboard/parts.h"

/* Adds the member "totals". */
TC_MUST_CHECK tc_status tc_chart_totals_put(const tc_parts *parts, tc_json *json);

#endif
