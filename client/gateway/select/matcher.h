/* matcher: a condition on one label of a time series, as Prometheus has them. */
#ifndef TC_CLIENT_GATEWAY_SELECT_MATCHER_H
#define TC_CLIENT_GATEWAY_SELECT_MATCHER_H

#include "client/gateway/core/naming.h"
#include "client/gateway/select/pattern.h"

#define TC_METRIC_LABEL "__name__"

/* It borrows the label and the value. */
typedef struct {
    tc_bytes label, value;
    tc_pattern *pattern; /* NULL unless the value is a regular expression */
    bool negated;
} tc_matcher;

/* A regular expression must match the whole of a label's value. */
TC_MUST_CHECK tc_status tc_matcher_init(tc_bytes label, tc_bytes value, bool is_regex, bool negated,
                                        tc_matcher *matcher);

/* Also for a zeroed one. */
void tc_matcher_free(tc_matcher *matcher);

/* Whether all of them hold. A label that is absent has the empty value. */
TC_MUST_CHECK tc_status tc_matchers_hold(const tc_matcher *matchers, size_t count,
                                         const char *metric, const tc_series_name *name, bool *all);

#endif
