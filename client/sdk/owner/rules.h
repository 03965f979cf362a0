/* rules: adding, listing and removing an identity's standing rules. */
#ifndef TC_CLIENT_SDK_OWNER_RULES_H
#define TC_CLIENT_SDK_OWNER_RULES_H

#include "client/core/write/rule.h"

/* Fills an empty buffer with what a rule does. */
void tc_rule_describe(const tc_rule_terms *rule, const tc_zone *utc, tc_buf *out);

#endif
