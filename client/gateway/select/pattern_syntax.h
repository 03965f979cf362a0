/* pattern_syntax: rewrites a regular expression from RE2's syntax to PCRE2's. */
#ifndef TC_CLIENT_GATEWAY_SELECT_PATTERN_SYNTAX_H
#define TC_CLIENT_GATEWAY_SELECT_PATTERN_SYNTAX_H

#include "base/bytes.h"

/* TC_ERR_INVALID for what only PCRE2 has, such as backreferences and lookaround. Other faults are
 * left for PCRE2 to find. */
TC_MUST_CHECK tc_status tc_pattern_syntax_rewrite(tc_bytes re2, tc_buf *out);

#endif
