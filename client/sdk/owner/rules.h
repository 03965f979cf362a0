/* rules: adding, listing and removing an identity's standing rules. */
#ifndef TC_CLIENT_SDK_OWNER_RULES_H
#define TC_CLIENT_SDK_OWNER_RULES_H

#include "client/core/write/rule.h"
#include "timecrypt/client.h"

/* Fills an empty buffer with what a rule does. */
void tc_rule_describe(const tc_rule_terms *rule, const tc_zone *utc, tc_buf *out);

/* Durably adds one whose pattern is canonical. */
TC_MUST_CHECK tc_status tc_rules_add(tc_client *client, tc_rule_terms *rule);

#endif
