/* tagging: plans the commits that add the writers' tag (crypto/secret/heac.h) to runs that lack it:
 * those from before an upgrade, and devices' frames. Until then a writer adds up their records one
 * by one.
 *
 * Salts, summaries and chunks stay as they are, and so do signatures. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_TAGGING_H
#define TC_CLIENT_CORE_WRITE_TAGGING_H

#include "client/core/write/draft.h"

typedef struct {
    uint32_t series;
    tc_range windows; /* empty if there is nothing to tag */
} tc_tagging;

TC_MUST_CHECK tc_status tc_tagging_plan(tc_tagging *tagging, const tc_state *state, tc_asks *asks);
TC_MUST_CHECK tc_status tc_tagging_build(const tc_tagging *tagging, tc_source *source,
                                         tc_draft *draft);

#endif
