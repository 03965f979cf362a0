#include "client/core/write/policy.h"

#include "crypto/public/envelope.h"

static bool outlasts(tc_period a, tc_period b)
{
    return b.count > 0 && (a.count == 0 || tc_period_nominal_ns(a) > tc_period_nominal_ns(b));
}

static tc_status parse(const char *text, tc_period *keep)
{
    *keep = (tc_period){0};
    if (text[0] == '\0' || strcmp(text, "forever") == 0 || strcmp(text, "ever") == 0) {
        return TC_OK;
    }
    TC_TRY(tc_period_parse(text, keep));
    return tc_series_check_period(*keep);
}

tc_status tc_policy_apply(const tc_policy_change *change, bool yield, tc_stream_config *config,
                          bool *changed)
{
    static const char *const faults[] = {"points cannot be kept longer than their windows",
                                         "windows cannot be kept longer than views"};
    tc_period *stored[TC_KEPT_KINDS] = {&config->keep_points, &config->keep_windows,
                                        &config->keep_views},
              keep[TC_KEPT_KINDS];
    const char *const *given = change->lengths;
    for (size_t i = 0; i < TC_KEPT_KINDS; i++) {
        keep[i] = *stored[i];
        if (given[i] != NULL) {
            TC_TRY(parse(given[i], &keep[i]));
        }
    }
    for (size_t i = 1, finer = 0; yield && i < TC_KEPT_KINDS; i++) {
        finer = given[i - 1] != NULL ? i - 1 : finer;
        if (given[i] == NULL && given[finer] != NULL && outlasts(keep[finer], keep[i])) {
            keep[i] = keep[finer];
        }
    }
    for (size_t i = TC_KEPT_KINDS - 1; i-- > 0;) {
        if (given[i] == NULL && (yield || keep[i].count == 0) && outlasts(keep[i], keep[i + 1])) {
            keep[i] = keep[i + 1];
        }
        if (outlasts(keep[i], keep[i + 1])) {
            return TC_FAIL(TC_ERR_INVALID, "%s", faults[i]);
        }
    }
    for (size_t i = 0; i < TC_KEPT_KINDS; i++) {
        *changed |= !tc_period_equal(*stored[i], keep[i]);
        *stored[i] = keep[i];
    }
    config->format = config->keep_views.count > 0 ? TC_STREAM_FORMAT_2 : config->format;
    return TC_OK;
}

tc_status tc_policy_check(const tc_policy_change *change)
{
    return tc_policy_apply(change, true, &(tc_stream_config){0}, &(bool){false});
}
