/* request: what the statements of one request share, and the limits on their work. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_REQUEST_H
#define TC_CLIENT_GATEWAY_INFLUXQL_REQUEST_H

#include "client/gateway/core/services.h"
#include "client/gateway/influxql/reply.h"
#include "client/gateway/influxql/syntax.h"
#include "client/gateway/select/budget.h"
#include "client/gateway/select/pattern.h"

enum {
    TC_QL_MAX_SERIES = 100000,   /* that one statement's sources have */
    TC_QL_MAX_COLUMNS = 4096,    /* of a result */
    TC_QL_MAX_BUCKETS = 1000000, /* of one series */
    TC_QL_MAX_HELD = 4000000,    /* values in memory, as points or as results */
    TC_QL_MAX_INNER_VALUES = 10000000,
    TC_QL_MAX_TEXT_BYTES = 128 << 20
};

typedef struct {
    tc_pattern *pattern;
    const char *last_text; /* a condition asks about the same tag for each point */
    bool last_matched;
} tc_ql_regex;

typedef struct {
    const tc_services *services;
    const char *database; /* NULL for none */
    int64_t now_ns;
    tc_budget budget;
    tc_ql_regex regexes[TC_QL_MAX_REGEXES];
    tc_ql_reply reply;
    tc_arena arena;      /* the current statement's */
    tc_map texts;        /* likewise: the distinct text values that it has read */
    size_t inner_values; /* likewise: of its subqueries' results */
} tc_ql_request;

/* Whether a name equals the text, a regex matches it, or the expression is a star. The text must
 * outlive the statement. */
TC_MUST_CHECK tc_status tc_ql_matches(tc_ql_request *request, const tc_ql_expr *expr,
                                      const char *text, bool *matches);

/* Points a text at a copy that lasts as long as the statement. Leaves a number alone. */
TC_MUST_CHECK tc_status tc_ql_keep_value(tc_ql_request *request, tc_value *value);

/* TC_ERR_LIMIT if that is too many values to hold. */
TC_MUST_CHECK tc_status tc_ql_check_held(size_t values);

/* Whether item number `index` is among those that a LIMIT and an OFFSET leave. */
static inline bool tc_ql_is_on_page(uint64_t index, uint64_t limit, uint64_t offset)
{
    return index >= offset && (limit == 0 || index - offset < limit);
}

#endif
