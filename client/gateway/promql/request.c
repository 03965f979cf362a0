#include "client/gateway/promql/request.h"

#include "base/civil.h"
#include "base/clock.h"
#include "base/number.h"
#include "client/gateway/prometheus/prometheus.h"
#include "client/gateway/promql/lexer.h"

static const char *parameter(const tc_pq_request *request, const char *name)
{
    const char *text = tc_http_parameter(request->http, name);
    return text != NULL && text[0] != '\0' ? text : NULL;
}

static tc_status refuse(const char *name, const char *text, const char *kind)
{
    return TC_FAIL(TC_ERR_INVALID, "invalid parameter \"%s\": cannot parse \"%.80s\" to a valid %s",
                   name, text, kind);
}

static bool read_seconds(const char *text, int64_t *time_ms)
{
    double seconds;
    if (!tc_pq_read_float(text, &seconds) || !(fabs(seconds) < TC_PQ_MAX_SECONDS)) {
        return false;
    }
    *time_ms = llround(seconds * 1000);
    return true;
}

tc_status tc_pq_request_time(const tc_pq_request *request, const char *name, int64_t *time_ms)
{
    const char *text = parameter(request, name);
    int64_t time_ns = 0;
    tc_zone *zone;
    if (text == NULL || read_seconds(text, time_ms)) {
        return TC_OK;
    }
    TC_TRY(tc_zone_load("UTC", &zone));
    bool is_time = strchr(text, 'T') != NULL && tc_time_parse(zone, text, &time_ns) == TC_OK;
    tc_zone_free(zone);
    *time_ms = tc_floor_div(time_ns, TC_NS_PER_MS);
    return is_time ? TC_OK : refuse(name, text, "timestamp");
}

tc_status tc_pq_request_duration(const tc_pq_request *request, const char *name,
                                 int64_t *duration_ms)
{
    const char *text = parameter(request, name);
    return text == NULL || read_seconds(text, duration_ms) ||
                   tc_pq_read_duration(tc_bytes_text(text), duration_ms)
               ? TC_OK
               : refuse(name, text, "duration");
}

tc_status tc_pq_request_select(tc_pq_request *request)
{
    request->reply->code = 422;
    return tc_pq_select(request->services, tc_buf_text(&request->stem), &request->syntax,
                        &request->account, &request->selection);
}

tc_status tc_pq_request_truncate(tc_pq_request *request, size_t *count)
{
    if (request->limit == 0 || *count <= request->limit) {
        return TC_OK;
    }
    *count = request->limit;
    return tc_pq_note(&request->account.warnings, "results truncated due to limit");
}

static tc_status read_common(tc_pq_request *request, int64_t *timeout_ms)
{
    const char *text = parameter(request, "limit");
    tc_value limit = tc_value_int(0);
    if (text != NULL && !(tc_number_parse(tc_bytes_text(text), '.', &limit) &&
                          limit.type == TC_TYPE_INT && limit.as.i >= 0)) {
        return refuse("limit", text, "count");
    }
    request->limit = (size_t)limit.as.i;
    TC_TRY(tc_pq_request_duration(request, "timeout", timeout_ms));
    *timeout_ms = TC_MIN(*timeout_ms, TC_BUDGET_SECONDS * INT64_C(1000));
    request->account.budget.deadline_ms = tc_clock_monotonic_ms() + *timeout_ms;
    return tc_prometheus_stem(request->http, &request->stem);
}

tc_status tc_pq_serve(const tc_services *services, const tc_http_request *http,
                      tc_pq_answer *answer, tc_http_reply *reply)
{
    tc_pq_request request = {services, http, reply,
                             .account.arena.limit_bytes = TC_PQ_MAX_LABEL_BYTES};
    int64_t timeout_ms = INT64_MAX;
    tc_pq_reply_begin(&reply->body, &request.json);
    tc_status status = read_common(&request, &timeout_ms);
    TC_THEN(status, answer(&request));
    TC_THEN(status, tc_pq_reply_end(&request.account, &request.json));
    if (status == TC_ERR_LIMIT && reply->code != 0 &&
        tc_clock_monotonic_ms() >= request.account.budget.deadline_ms) {
        status = TC_FAIL(TC_ERR_UNAVAILABLE, "query timed out after %g s; ask for less",
                         (double)timeout_ms / 1000);
    } else if (status == TC_ERR_MEMORY &&
               request.account.arena.used_bytes > TC_PQ_MAX_LABEL_BYTES - (8 << 20)) {
        status = TC_FAIL(TC_ERR_LIMIT, "the labels of a query's series take at most %d MiB",
                         TC_PQ_MAX_LABEL_BYTES >> 20);
    }
    reply->code = status == TC_ERR_INVALID || status == TC_ERR_LIMIT ? reply->code : 0;
    tc_json_close(&request.json);
    tc_pq_selection_free(&request.selection);
    tc_pq_account_free(&request.account);
    tc_pq_syntax_free(&request.syntax);
    tc_buf_free(&request.stem);
    return status;
}
