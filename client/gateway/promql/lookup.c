/* lookup: the routes that list series, labels and their values, without reading points. */
#include "base/text.h"
#include "client/gateway/promql/promql.h"
#include "client/gateway/promql/request.h"

static tc_status parse_selectors(tc_pq_request *request)
{
    const char *text;
    for (size_t i = 0; (text = tc_http_parameter_at(request->http, "match[]", i)) != NULL; i++) {
        tc_pq_node *node;
        TC_TRY(tc_pq_parse(text, &request->syntax, &node));
        if (node->kind != TC_PQ_SELECTOR || node->type != TC_PQ_VECTOR || node->has_offset ||
            node->at != TC_PQ_AT_EACH_STEP) {
            return TC_FAIL(TC_ERR_INVALID,
                           "invalid parameter \"match[]\": it must be a series selector");
        }
    }
    return TC_OK;
}

static int by_labels(const void *a, const void *b)
{
    return tc_pq_labels_compare(*(const tc_pq_labels *)a, *(const tc_pq_labels *)b);
}

typedef TC_VEC(tc_pq_labels) label_sets;

/* A handle can be this much behind its stream, so a series that ended so recently still counts. */
enum {
    SLACK_MS = 60000
};

/* The series that match, and may have samples between the times. They may repeat. */
static tc_status find_series(tc_pq_request *request, label_sets *found)
{
    int64_t start_ms = INT64_MIN / 2, end_ms = INT64_MAX / 2;
    TC_TRY(tc_pq_request_time(request, "start", &start_ms));
    TC_TRY(tc_pq_request_time(request, "end", &end_ms));
    TC_TRY(parse_selectors(request));
    TC_TRY(tc_pq_request_select(request));
    tc_range times = tc_pq_times_between(start_ms - SLACK_MS, end_ms);
    for (size_t i = 0; i < request->selection.count; i++) {
        TC_EACH (source, &request->selection.matches[i]) {
            TC_TRY(tc_stream_may_have_points(source->stream, source->column, times.from, times.to)
                       ? TC_PUSH(found, source->labels)
                       : TC_OK);
            TC_TRY(tc_pq_spend(&request->account, 64));
        }
    }
    return TC_OK;
}

static tc_status answer_series(tc_pq_request *request)
{
    label_sets found = {0};
    size_t kept = 0;
    tc_status status = tc_http_parameter(request->http, "match[]") != NULL
                           ? find_series(request, &found)
                           : TC_FAIL(TC_ERR_INVALID, "no match[] parameter provided");
    TC_SORT(&found, by_labels);
    TC_EACH (labels, &found) {
        found.items[kept] = *labels;
        kept += kept == 0 || by_labels(labels, &found.items[kept - 1]) != 0;
    }
    TC_THEN(status, tc_pq_request_truncate(request, &kept));
    tc_json_begin_array(&request->json, "data");
    for (size_t i = 0; i < kept && status == TC_OK; i++) {
        tc_pq_reply_labels(&request->json, NULL, found.items[i]);
        status = tc_pq_reply_check(&request->json);
    }
    tc_json_end(&request->json);
    TC_VEC_FREE(&found);
    return status;
}

static int by_text(const void *a, const void *b)
{
    return strcmp((const char *)((const tc_bytes *)a)->data,
                  (const char *)((const tc_bytes *)b)->data);
}

/* The values of one label, or without one the names of all. */
static tc_status list_texts(tc_pq_request *request, const char *name)
{
    label_sets found = {0};
    tc_map texts = {0};
    tc_status status = find_series(request, &found);
    TC_EACH (labels, &found) {
        TC_EACH (label, labels) {
            if (name == NULL || strcmp(label->key, name) == 0) {
                TC_THEN(status,
                        tc_map_add(&texts, tc_bytes_text(name == NULL ? label->key : label->value),
                                   &(size_t){0}));
            }
        }
    }
    size_t count = texts.keys.count;
    TC_SORT(&texts.keys, by_text);
    TC_THEN(status, tc_pq_request_truncate(request, &count));
    tc_json_begin_array(&request->json, "data");
    for (size_t i = 0; i < TC_MIN(count, texts.keys.count); i++) {
        tc_json_text(&request->json, NULL, tc_map_text(&texts, i));
    }
    tc_json_end(&request->json);
    tc_map_free(&texts);
    TC_VEC_FREE(&found);
    return status;
}

static tc_status answer_labels(tc_pq_request *request)
{
    return list_texts(request, NULL);
}

/* In a path, a name that starts with U__ has __ for an underscore, and _HEX_ for any character. */
static void unescape_name(tc_bytes text, tc_buf *name)
{
    const char *at = (const char *)text.data, *end = at + text.len;
    bool is_escaped = text.len > 3 && strncmp(at, "U__", 3) == 0;
    for (at += is_escaped ? 3 : 0; at < end; at++) {
        size_t digits =
            is_escaped && *at == '_' ? strspn(at + 1, "0123456789abcdefABCDEF") : SIZE_MAX;
        if (digits <= 6 && at[digits + 1] == '_') {
            tc_text_put_character(digits > 0 ? (int32_t)strtol(at + 1, NULL, 16) : '_', name);
            at += digits + 1;
        } else {
            tc_buf_u8(name, (uint8_t)*at);
        }
    }
}

static tc_status answer_label_values(tc_pq_request *request)
{
    const char *start = tc_http_path(request->http) + strlen(TC_PROMQL_LABEL_PATH),
               *end = strrchr(start, '/');
    if (end == NULL || end == start || strcmp(end, "/values") != 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND,
                       "there is no such path; use " TC_PROMQL_LABEL_PATH "NAME/values");
    }
    tc_buf name = {0};
    unescape_name(tc_bytes_at(start, (size_t)(end - start)), &name);
    tc_status status = list_texts(request, tc_buf_text(&name));
    TC_THEN(status, tc_buf_status(&name));
    tc_buf_free(&name);
    return status;
}

tc_status tc_promql_series(const tc_services *services, const tc_http_request *request,
                           tc_http_reply *reply)
{
    return tc_pq_serve(services, request, answer_series, reply);
}

tc_status tc_promql_labels(const tc_services *services, const tc_http_request *request,
                           tc_http_reply *reply)
{
    return tc_pq_serve(services, request, answer_labels, reply);
}

tc_status tc_promql_label_values(const tc_services *services, const tc_http_request *request,
                                 tc_http_reply *reply)
{
    return tc_pq_serve(services, request, answer_label_values, reply);
}
