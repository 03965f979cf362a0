#include "client/gateway/select/pattern.h"

#include "base/clock.h"
#include "base/text_cursor.h"
#include "base/vec.h"
#include "client/gateway/select/pattern_syntax.h"

#include <stdio.h>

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

static tc_status compile(tc_bytes text, bool whole, tc_pattern *made)
{
    int error;
    PCRE2_SIZE at;
    tc_buf rewritten = {0};
    tc_status status = tc_pattern_syntax_rewrite(text, &rewritten);
    if (status == TC_OK) {
        PCRE2_SPTR start = (PCRE2_SPTR)tc_buf_text(&rewritten);
        made->code = pcre2_compile(
            start, rewritten.len,
            PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOTALL : 0),
            &error, &at, NULL);
    }
    tc_buf_free(&rewritten);
    if (status == TC_OK && made->code == NULL) {
        PCRE2_UCHAR why[128];
        pcre2_get_error_message(error, why, sizeof why);
        status = TC_FAIL(TC_ERR_INVALID, "%s", (const char *)why);
    }
    return status != TC_ERR_INVALID ? status
                                    : TC_FAIL(status, "error parsing regexp '%.*s': %s",
                                              (int)TC_MIN(text.len, (size_t)80),
                                              (const char *)text.data, tc_last_error());
}

tc_status tc_pattern_new(tc_bytes text, bool whole, tc_pattern **pattern)
{
    *pattern = NULL;
    if (text.len > TC_PATTERN_MAX_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a regular expression has at most %d bytes",
                       TC_PATTERN_MAX_BYTES);
    }
    tc_pattern *made;
    TC_TRY(TC_NEW(made, 1));
    tc_status status = compile(text, whole, made);
    if (status == TC_OK) {
        made->data = pcre2_match_data_create_from_pattern(made->code, NULL);
        made->limits = pcre2_match_context_create(NULL);
        status = made->data != NULL && made->limits != NULL ? TC_OK : TC_NO_MEMORY();
    }
    if (status != TC_OK) {
        tc_pattern_free(made);
        return status;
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

/* Nothing for a group that does not exist, or took no part in the match. */
static void put_group(const tc_pattern *pattern, const char *text, tc_bytes name, tc_buf *out)
{
    char copy[64];
    snprintf(copy, sizeof copy, "%.*s", (int)name.len, (const char *)name.data);
    bool is_number =
        name.len < 9 && strspn(copy, "0123456789") == name.len && (copy[0] != '0' || name.len == 1);
    long number = is_number ? strtol(copy, NULL, 10)
                            : pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)copy);
    PCRE2_SIZE len;
    if (number >= 0 &&
        pcre2_substring_length_bynumber(pattern->data, (uint32_t)number, &len) == 0) {
        tc_buf_put(out,
                   tc_bytes_at(text + pcre2_get_ovector_pointer(pattern->data)[2 * number], len));
    }
}

void tc_pattern_expand(const tc_pattern *pattern, const char *text, const char *replacement,
                       size_t most_bytes, tc_buf *out)
{
    for (const char *at = replacement; *at != '\0' && out->len <= most_bytes;) {
        bool is_braced = at[0] == '$' && at[1] == '{';
        const char *name = at + 1 + is_braced;
        size_t len = 0;
        while (at[0] == '$' &&
               (tc_is_letter((uint8_t)name[len]) || tc_is_digit(name[len]) || name[len] == '_')) {
            len++;
        }
        if (len > 0 && (!is_braced || name[len] == '}')) {
            put_group(pattern, text, tc_bytes_at(name, len), out);
            at = name + len + is_braced;
        } else {
            tc_buf_u8(out, (uint8_t)*at);
            at += at[0] == '$' && at[1] == '$' ? 2 : 1;
        }
    }
}
