/* labels: a series' labels, sorted by name, with its metric's name among them. None is empty.
 * They are never changed, and lie in an arena. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_LABELS_H
#define TC_CLIENT_GATEWAY_PROMQL_LABELS_H

#include "client/gateway/promql/syntax.h"

typedef struct {
    const tc_tag *items;
    size_t count;
} tc_pq_labels;

bool tc_pq_names_have(const tc_pq_names *names, const char *name);

/* Empty if there is none. */
const char *tc_pq_labels_get(tc_pq_labels labels, const char *name);

/* Both texts are borrowed. An empty value removes the label. */
TC_MUST_CHECK tc_status tc_pq_labels_set(tc_arena *arena, const char *name, const char *value,
                                         tc_pq_labels *labels);

/* Keeps those that a grouping goes by. */
TC_MUST_CHECK tc_status tc_pq_labels_narrow(tc_arena *arena, const tc_pq_grouping *grouping,
                                            tc_pq_labels *labels);

/* Replaces `key` with bytes that are the same for the series of one group. Without a grouping, only
 * equal labels give the same. */
void tc_pq_labels_key(tc_pq_labels labels, const tc_pq_grouping *grouping, tc_buf *key);

int tc_pq_labels_compare(tc_pq_labels a, tc_pq_labels b);

/* As {name="value", ...}, for a message. */
void tc_pq_labels_describe(tc_pq_labels labels, tc_buf *out);

#endif
