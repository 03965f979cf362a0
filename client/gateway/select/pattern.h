/* pattern: regular expressions from clients, through PCRE2, at a bounded cost.
 *
 * Clients write RE2's syntax, as Go has it. What PCRE2 would read otherwise is rewritten first. A
 * pattern belongs to one thread. */
#ifndef TC_CLIENT_GATEWAY_SELECT_PATTERN_H
#define TC_CLIENT_GATEWAY_SELECT_PATTERN_H

#include "base/bytes.h"

enum {
    TC_PATTERN_MAX_BYTES = 16 << 10,
    TC_PATTERN_MAX_STEPS = 1000000, /* of one match */
    TC_PATTERN_MAX_MS = 2000        /* of all that one request matches */
};

typedef struct tc_pattern tc_pattern;

/* Gives this thread its time afresh. */
void tc_pattern_begin_request(void);

/* With `whole` it must match all of a text, in which a dot matches a line break too, as in
 * Prometheus. Otherwise it may match any part. */
TC_MUST_CHECK tc_status tc_pattern_new(tc_bytes text, bool whole, tc_pattern **pattern);
void tc_pattern_free(tc_pattern *pattern);

/* TC_ERR_LIMIT past the limits. */
TC_MUST_CHECK tc_status tc_pattern_match(tc_pattern *pattern, const char *text, bool *matches);

/* Right after it has matched this text: appends `replacement`, with each $1, ${1}, $name and
 * ${name} replaced by that group, and $$ by a dollar sign. It stops once `out` has more than
 * `most_bytes`. */
void tc_pattern_expand(const tc_pattern *pattern, const char *text, const char *replacement,
                       size_t most_bytes, tc_buf *out);

#endif
