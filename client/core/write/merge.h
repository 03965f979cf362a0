/* merge: plans the commit that joins small neighbouring runs under one new salt, as an LSM tree
 * joins its files. Chunks stay where they are. Correctness never needs it. It does no I/O.
 *
 * Eight or more runs are merged if none is more than half of the result, so each rewrite at least
 * doubles a record's run, and a record is rewritten only a logarithmic number of times. */
#ifndef TC_CLIENT_CORE_WRITE_MERGE_H
#define TC_CLIENT_CORE_WRITE_MERGE_H

#include "client/core/write/draft.h"

typedef struct {
    uint32_t series;
    tc_range windows; /* empty if there is nothing to merge */
} tc_merge;

TC_MUST_CHECK tc_status tc_merge_plan(tc_merge *merge, const tc_state *state, tc_asks *asks);
TC_MUST_CHECK tc_status tc_merge_build(const tc_merge *merge, tc_source *source, tc_draft *draft);

#endif
