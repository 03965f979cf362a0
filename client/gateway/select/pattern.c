#include "client/gateway/select/pattern.h"

#include "base/clock.h"
#include "base/vec.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MAX_HEAP_KIB = 8 << 10
};

struct tc_pattern {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *limits;
};

static _Thread_local int64_t spent_ms;

void tc_pattern_begin_request(void)
{
    spent_ms = 0;
}

tc_status tc_pattern_new(tc_bytes text, bool whole, tc_pattern **pattern)
{
    *pattern = NULL;
    if (text.len > TC_PATTERN_MAX_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a regular expression has at most %d bytes",
                       TC_PATTERN_MAX_BYTES);
    }
    int error;
    PCRE2_SIZE at;
    tc_pattern *made;
    TC_TRY(TC_NEW(made, 1));
    made->code = pcre2_compile(text.len > 0 ? text.data : (PCRE2_SPTR) "", text.len,
                               PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY |
                                   (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0),
                               &error, &at, NULL);
    made->data = pcre2_match_data_create(1, NULL);
    made->limits = pcre2_match_context_create(NULL);
    if (made->code == NULL || made->data == NULL || made->limits == NULL) {
        PCRE2_UCHAR why[128] = "out of memory";
        if (made->code == NULL) {
            pcre2_get_error_message(error, why, sizeof why);
        }
        tc_pattern_free(made);
        return TC_FAIL(TC_ERR_INVALID, "error parsing regexp '%.*s': %s",
                       (int)TC_MIN(text.len, (size_t)80), (const char *)text.data,
                       (const char *)why);
    }
    pcre2_set_match_limit(made->limits, TC_PATTERN_MAX_STEPS);
    pcre2_set_heap_limit(made->limits, MAX_HEAP_KIB);
    *pattern = made;
    return TC_OK;
}

void tc_pattern_free(tc_pattern *pattern)
{
    if (pattern != NULL) {
        pcre2_code_free(pattern->code);
        pcre2_match_data_free(pattern->data);
        pcre2_match_context_free(pattern->limits);
        free(pattern);
    }
}

tc_status tc_pattern_match(tc_pattern *pattern, const char *text, bool *matches)
{
    /* Whole milliseconds add up to the right total, since matches begin at any phase. */
    int64_t began_ms = tc_clock_monotonic_ms();
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, strlen(text), 0, 0, pattern->data,
                             pattern->limits);
    spent_ms += tc_clock_monotonic_ms() - began_ms;
    *matches = result >= 0;
    return (result >= 0 || result == PCRE2_ERROR_NOMATCH) && spent_ms <= TC_PATTERN_MAX_MS
               ? TC_OK
               : TC_FAIL(
                     TC_ERR_LIMIT,
                     "a regular expression takes more than %d steps for one name, or %d ms for all",
                     TC_PATTERN_MAX_STEPS, TC_PATTERN_MAX_MS);
}
