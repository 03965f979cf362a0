/* pattern: regular expressions from clients, through PCRE2, at a bounded cost.
 *
 * Clients write Go's syntax, which PCRE2 includes. A pattern belongs to one thread. */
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

/* With `whole` it must match all of a text, and otherwise any part. */
TC_MUST_CHECK tc_status tc_pattern_new(tc_bytes text, bool whole, tc_pattern **pattern);
void tc_pattern_free(tc_pattern *pattern);

/* TC_ERR_LIMIT past the limits. */
TC_MUST_CHECK tc_status tc_pattern_match(tc_pattern *pattern, const char *text, bool *matches);

#endif
