/* rule: a standing grant, policy or drop, which applies to each new stream whose name matches its
 * pattern. A catalog's stream config has a blob for each, in the order in which they were made:
 *
 *   u8 kind, text of the pattern, and then
 *   grant      reader's key, u8 kind, svarint from, svarint to, a text for each end, period of the
 *              resolution, varint parts, varint columns and a text for each, and unless both are 0:
 *              varint expiry in Unix seconds, u8 is private
 *   retention  a text for each of points, windows and views
 *
 * A text is u8 0 for none, or u8 1, its bytes and a NUL. A rule with further fields needs a new
 * kind. */
#ifndef TC_CLIENT_CORE_WRITE_RULE_H
#define TC_CLIENT_CORE_WRITE_RULE_H

#include "client/core/write/draft.h"
#include "client/core/write/granting.h"
#include "client/core/write/policy.h"
#include "timecrypt/rules.h"

enum {
    TC_MAX_RULES = 1024
};

typedef struct {
    tc_rule_kind kind;
    const char *pattern; /* canonical, and without an owner */
    tc_grant_request grant;
    tc_policy_change policy;
    tc_bytes encoded; /* of one that was read */
} tc_rule_terms;

/* Zeroed, it is empty. It borrows the bytes that it was read from. */
typedef struct {
    TC_VEC(tc_rule_terms) list;
    tc_arena arena;
} tc_rule_list;

void tc_rule_encode(const tc_rule_terms *rule, tc_buf *out);

/* Free the list whatever this returns. TC_ERR_FORMAT for a later release's kind of rule, and the
 * list then has the others. */
TC_MUST_CHECK tc_status tc_rule_list_read(tc_bytes encoded, tc_rule_list *rules);
void tc_rule_list_free(tc_rule_list *rules);

bool tc_rule_list_has(const tc_rule_list *rules, const tc_rule_terms *rule);

/* Says whether a rule that is not known stays. */
typedef tc_status tc_rule_judge(void *context, const tc_rule_terms *rule, bool *stays);

/* Leaves a catalog the rules that `known` has, and those that a judge, if there is one, lets stay.
 * A malformed rule, which no honest client writes, ends the list. One of a later kind goes, since
 * nobody here can tell what it allows. */
TC_MUST_CHECK tc_status tc_rules_keep_known(tc_bytes known, tc_rule_judge *judge, void *context,
                                            tc_arena *arena, tc_stream_config *config);

/* The first rule that drops a name, or NULL. */
const tc_rule_terms *tc_rule_list_find_drop(const tc_rule_list *rules, const char *name);

/* Whether a name gets a grant that no table can have. */
bool tc_rule_list_keeps_alone(const tc_rule_list *rules, const char *name);

/* Applies the policies and grants that match a name, in order. A grant that the stream cannot have,
 * such as one of a range that holds no whole window, is passed over. For any but a range grant it
 * needs a draft whose stream is defined, and adds the columns that a resolution names. */
TC_MUST_CHECK tc_status tc_rule_list_apply(const tc_rule_list *rules, const char *name,
                                           tc_draft *draft, tc_stream_config *config,
                                           bool *changed);

/* No rule covers a reserved name: models and cohorts are not the owner's data. */
bool tc_rule_covers(const tc_rule_terms *rule, const char *name);

#endif
