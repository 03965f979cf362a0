/* request: what all calls of Prometheus's query API share: their parameters, and what they hold. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_REQUEST_H
#define TC_CLIENT_GATEWAY_PROMQL_REQUEST_H

#include "client/gateway/promql/reply.h"

typedef struct {
    const tc_services *services;
    const tc_http_request *http;
    tc_http_reply *reply;
    tc_buf stem;
    size_t limit; /* on the items of the answer; 0 for none */
    tc_pq_syntax syntax;
    tc_pq_account account;
    tc_pq_selection selection;
    tc_json json;
} tc_pq_request;

/* Writes the value of "data". */
typedef tc_status tc_pq_answer(tc_pq_request *request);

TC_MUST_CHECK tc_status tc_pq_serve(const tc_services *services, const tc_http_request *http,
                                    tc_pq_answer *answer, tc_http_reply *reply);

/* Both leave the value as it is if the parameter is missing or empty. */
TC_MUST_CHECK tc_status tc_pq_request_time(const tc_pq_request *request, const char *name,
                                           int64_t *time_ms);
TC_MUST_CHECK tc_status tc_pq_request_duration(const tc_pq_request *request, const char *name,
                                               int64_t *duration_ms);

/* Finds the series of the selectors that were parsed. From here on, a fault of the query is a 422.
 */
TC_MUST_CHECK tc_status tc_pq_request_select(tc_pq_request *request);

/* Lowers a count of items to the limit, with a warning. */
TC_MUST_CHECK tc_status tc_pq_request_truncate(tc_pq_request *request, size_t *count);

#endif
