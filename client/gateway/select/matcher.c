#include "client/gateway/select/matcher.h"

tc_status tc_matcher_init(tc_bytes label, tc_bytes value, bool is_regex, bool negated,
                          tc_matcher *matcher)
{
    *matcher = (tc_matcher){label, value, .negated = negated};
    return is_regex ? tc_pattern_new(value, true, &matcher->pattern) : TC_OK;
}

void tc_matcher_free(tc_matcher *matcher)
{
    tc_pattern_free(matcher->pattern);
    *matcher = (tc_matcher){0};
}

static const char *value_of(tc_bytes label, const char *metric, const tc_series_name *name)
{
    if (tc_bytes_equal(label, tc_bytes_text(TC_METRIC_LABEL))) {
        return metric;
    }
    for (size_t i = 0; i < name->tag_count; i++) {
        if (tc_bytes_equal(label, tc_bytes_text(name->tags[i].key))) {
            return name->tags[i].value;
        }
    }
    return "";
}

tc_status tc_matchers_hold(const tc_matcher *matchers, size_t count, const char *metric,
                           const tc_series_name *name, bool *all)
{
    *all = true;
    for (size_t i = 0; i < count && *all; i++) {
        const tc_matcher *matcher = &matchers[i];
        const char *value = value_of(matcher->label, metric, name);
        bool holds = tc_bytes_equal(matcher->value, tc_bytes_text(value));
        if (matcher->pattern != NULL) {
            TC_TRY(tc_pattern_match(matcher->pattern, value, &holds));
        }
        *all = holds != matcher->negated;
    }
    return TC_OK;
}
