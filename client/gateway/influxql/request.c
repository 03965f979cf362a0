#include "client/gateway/influxql/request.h"

tc_status tc_ql_matches(tc_ql_request *request, const tc_ql_expr *expr, const char *text,
                        bool *matches)
{
    *matches = expr->kind == TC_QL_STAR || strcmp(expr->text, text) == 0;
    if (expr->kind != TC_QL_REGEX) {
        return TC_OK;
    }
    tc_ql_regex *regex = &request->regexes[expr->slot];
    if (regex->last_text != text) {
        TC_TRY(tc_budget_check(&request->budget));
        TC_TRY(tc_pattern_match(regex->pattern, text, &regex->last_matched));
        regex->last_text = text;
    }
    *matches = regex->last_matched;
    return TC_OK;
}

tc_status tc_ql_check_held(size_t values)
{
    return values <= TC_QL_MAX_HELD
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "a series of a result needs at most %d values; use a shorter range, or "
                         "functions that the index answers, such as mean()",
                         TC_QL_MAX_HELD);
}

tc_status tc_ql_keep_value(tc_ql_request *request, tc_value *value)
{
    size_t number;
    if (value->type != TC_TYPE_TEXT) {
        return TC_OK;
    }
    TC_TRY(tc_map_add(&request->texts, tc_bytes_text(value->as.text), &number));
    value->as.text = tc_map_text(&request->texts, number);
    return request->texts.arena.used_bytes + request->texts.keys.count * sizeof(tc_bytes) <=
                   TC_QL_MAX_TEXT_BYTES
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "a statement reads at most %d MiB of distinct texts; use a shorter range",
                         TC_QL_MAX_TEXT_BYTES >> 20);
}
