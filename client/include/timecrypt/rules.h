/* Standing rules, which cover streams that are made later.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_RULES_H
#define TIMECRYPT_RULES_H

#include "timecrypt/sharing.h"
#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A rule applies to each stream of this identity that is created with a matching name, by any of
 * its homes, but not by release 0.1.0. It changes no stream that exists. Add it before you change
 * those, so that none is missed. An identity has at most 1024, and adding one again does nothing.
 */
typedef enum tc_rule_kind {
    TC_RULE_GRANT = 0,
    TC_RULE_RETENTION = 1,
    TC_RULE_DROP = 2, /* creating the stream is TC_ERR_DENIED, with TC_CAUSE_DROPPED */
} tc_rule_kind;

/* An end such as "now" or "-7d" is fixed by this call. Ends are rounded inward to each stream's
 * borders. */
TC_API TC_MUST_CHECK tc_status tc_client_add_grant_rule(tc_client *client, const char *pattern,
                                                        const char *reader, const tc_grant *grant);

/* With lengths as for tc_stream_change_retention_many. It replaces the same pattern's, keeping the
 * lengths that it leaves out. Where several match a name, the later ones count. */
TC_API TC_MUST_CHECK tc_status tc_client_add_retention_rule(tc_client *client, const char *pattern,
                                                            const char *points, const char *windows,
                                                            const char *views);

TC_API TC_MUST_CHECK tc_status tc_client_add_drop_rule(tc_client *client, const char *pattern);

/* Durably removes a reader's grant rules where `pattern` covers all that they match. Call it before
 * revoking, or a stream that is made meanwhile keeps a grant. `visit`, which may be NULL, gets the
 * pattern of each of the reader's rules, and whether it goes. The second function changes nothing.
 */
typedef void tc_grant_rule_visitor(void *context, const char *pattern, bool is_removed);
TC_API TC_MUST_CHECK tc_status tc_client_revoke_rules(tc_client *client, const char *pattern,
                                                      const char *reader,
                                                      tc_grant_rule_visitor *visit, void *context);
TC_API TC_MUST_CHECK tc_status tc_client_preview_revoke_rules(tc_client *client,
                                                              const char *pattern,
                                                              const char *reader,
                                                              tc_grant_rule_visitor *visit,
                                                              void *context);

/* The rules as the server has them now, in the order in which they were added. Their strings live
 * as long as the handle. */
typedef struct tc_rules tc_rules;

TC_API TC_MUST_CHECK tc_status tc_rules_open(tc_client *client, tc_rules **rules);
TC_API size_t tc_rules_count(const tc_rules *rules);
TC_API tc_rule_kind tc_rules_kind(const tc_rules *rules, size_t index);
TC_API const char *tc_rules_pattern(const tc_rules *rules, size_t index);
TC_API const char *tc_rules_description(const tc_rules *rules, size_t index);

/* Of a grant: a contact's name, or the id. Otherwise empty. */
TC_API const char *tc_rules_reader(const tc_rules *rules, size_t index);

/* Whether a rule drops a stream of this name. */
TC_API bool tc_rules_is_dropped(const tc_rules *rules, const char *name);

/* Durably removes a rule, if it is still there. The handle goes on listing it. */
TC_API TC_MUST_CHECK tc_status tc_rules_remove(tc_rules *rules, size_t index);

TC_API void tc_rules_close(tc_rules *rules);

#ifdef __cplusplus
}
#endif

#endif
