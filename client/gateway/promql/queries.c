/* queries: the routes query and query_range. */
#include "base/civil.h"
#include "base/clock.h"
#include "client/gateway/promql/promql.h"
#include "client/gateway/promql/request.h"

enum {
    MAX_STEPS = 11000 /* Prometheus's own limit, to which Grafana keeps */
};

static tc_status truncate_result(tc_pq_request *request, bool is_matrix, tc_pq_evaluation *e)
{
    size_t count = e->result.count;
    if (e->samples != NULL) {
        size_t present = 0;
        TC_EACH (series, &e->samples->series) {
            present += series->samples.values.count > 0;
            if (request->limit > 0 && present > request->limit) {
                tc_pq_samples_free(&series->samples, e->account);
            }
        }
        return tc_pq_request_truncate(request, &present);
    }
    TC_TRY(tc_pq_request_truncate(request, &count));
    if (is_matrix && count < e->result.count) {
        tc_pq_vector_sort_by_labels(&e->result);
    }
    while (e->result.count > count) {
        free(e->result.items[--e->result.count].values);
    }
    return TC_OK;
}

static tc_status run(tc_pq_request *request, tc_pq_steps steps, bool is_range)
{
    const char *text = tc_http_parameter(request->http, "query");
    tc_pq_node *root;
    int64_t lookback_ms = 0;
    TC_TRY(tc_pq_request_duration(request, "lookback_delta", &lookback_ms));
    TC_TRY(tc_pq_parse(text != NULL ? text : "", &request->syntax, &root));
    if (is_range && root->type != TC_PQ_SCALAR && root->type != TC_PQ_VECTOR) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "invalid expression type \"%s\" for range query, must be Scalar or instant Vector",
            tc_pq_type_name(root->type));
    }
    TC_TRY(request->syntax.selectors.count > 0 ? tc_pq_request_select(request) : TC_OK);
    request->reply->code = 422;
    tc_pq_evaluation e = {request->services->client, &request->account, &request->selection, steps,
                          .lookback_ms = lookback_ms > 0 ? lookback_ms : TC_PQ_LOOKBACK_MS};
    tc_status status = tc_pq_evaluate(root, &e);
    TC_THEN(status, truncate_result(request, is_range || root->type == TC_PQ_MATRIX, &e));
    TC_THEN(status, tc_pq_reply_result(&request->json, root, is_range, &e));
    tc_pq_evaluation_free(&e);
    return status;
}

static tc_status answer_instant(tc_pq_request *request)
{
    tc_pq_steps steps = {tc_floor_div(tc_clock_now_ns(), TC_NS_PER_MS), 1, 1};
    TC_TRY(tc_pq_request_time(request, "time", &steps.start_ms));
    return run(request, steps, false);
}

static tc_status answer_range(tc_pq_request *request)
{
    int64_t start_ms = INT64_MIN, end_ms = INT64_MIN, step_ms = 0;
    TC_TRY(tc_pq_request_time(request, "start", &start_ms));
    TC_TRY(tc_pq_request_time(request, "end", &end_ms));
    TC_TRY(tc_pq_request_duration(request, "step", &step_ms));
    const char *fault =
        start_ms == INT64_MIN || end_ms == INT64_MIN
            ? "a range query needs the parameters start, end and step"
        : end_ms < start_ms
            ? "invalid parameter \"end\": end timestamp must not be before start time"
        : step_ms <= 0 ? "invalid parameter \"step\": zero or negative query resolution step "
                         "widths are not accepted. Try a positive integer"
        : (end_ms - start_ms) / step_ms > MAX_STEPS
            ? "exceeded maximum resolution of 11,000 points per timeseries. Try decreasing the "
              "query resolution (?step=XX)"
            : NULL;
    return fault != NULL
               ? TC_FAIL(TC_ERR_INVALID, "%s", fault)
               : run(request,
                     (tc_pq_steps){start_ms, step_ms, (size_t)((end_ms - start_ms) / step_ms) + 1},
                     true);
}

tc_status tc_promql_query(const tc_services *services, const tc_http_request *request,
                          tc_http_reply *reply)
{
    return tc_pq_serve(services, request, answer_instant, reply);
}

tc_status tc_promql_query_range(const tc_services *services, const tc_http_request *request,
                                tc_http_reply *reply)
{
    return tc_pq_serve(services, request, answer_range, reply);
}
