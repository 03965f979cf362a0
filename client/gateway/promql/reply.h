/* reply: the JSON of Prometheus's HTTP API. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_REPLY_H
#define TC_CLIENT_GATEWAY_PROMQL_REPLY_H

#include "base/json.h"
#include "client/gateway/promql/evaluate.h"

enum {
    TC_PQ_MAX_REPLY_BYTES = 256 << 20
};

/* Between these two goes the value of "data". The second closes the writer. */
void tc_pq_reply_begin(tc_buf *body, tc_json *json);
TC_MUST_CHECK tc_status tc_pq_reply_end(const tc_pq_account *account, tc_json *json);

/* TC_ERR_LIMIT if it has grown too large. */
TC_MUST_CHECK tc_status tc_pq_reply_check(const tc_json *json);

void tc_pq_reply_labels(tc_json *json, const char *key, tc_pq_labels labels);

/* The data of a query; `is_range` for one of query_range. */
TC_MUST_CHECK tc_status tc_pq_reply_result(tc_json *json, const tc_pq_node *root, bool is_range,
                                           tc_pq_evaluation *evaluation);

#endif
