/* value_text: numbers as Prometheus prints them. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_VALUE_TEXT_H
#define TC_CLIENT_GATEWAY_PROMQL_VALUE_TEXT_H

#include "base/bytes.h"

/* The fewest digits that read back the same, or NaN, +Inf or -Inf. */
void tc_pq_put_without_exponent(double value, tc_buf *out);

/* The same, but with an exponent below 1e-6 and from 1e21. */
void tc_pq_put_value(double value, tc_buf *out);

/* In seconds. */
void tc_pq_put_time(int64_t time_ms, tc_buf *out);

#endif
