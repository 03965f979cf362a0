/* publish: plans the commit that fills a view's pending buckets. It does no I/O.
 *
 * A reader who sees two versions of a bucket learns their difference, so a bucket is published
 * only once it is due: both the clock and the data have passed its end, or the clock has and a
 * writer has declared the data complete. Finer views come first, and coarser ones build on them.
 * A shared bucket that late frames have withdrawn for a second time is held (runs.h). */
#ifndef TC_CLIENT_CORE_WRITE_PUBLISH_H
#define TC_CLIENT_CORE_WRITE_PUBLISH_H

#include "client/core/read/plan.h"
#include "client/core/write/draft.h"

/* Zeroed, it is ready. */
typedef struct {
    uint32_t series;
    TC_VEC(int64_t) buckets;
    tc_plan plan;
    int64_t closed_ns;
    bool releases_held; /* for the caller to set */
} tc_publish;

/* Plans for buckets that end by `now_ns` and by the latest of `passed_ns`, the stream's frontier
 * and the time at which it was closed.
 * There is nothing to do if the plan has no buckets. */
TC_MUST_CHECK tc_status tc_publish_plan(tc_publish *publish, const tc_state *state, int64_t now_ns,
                                        int64_t passed_ns, tc_asks *asks);
TC_MUST_CHECK tc_status tc_publish_build(const tc_publish *publish, tc_salts *salts,
                                         tc_source *source, tc_draft *draft);
/* How many buckets are held. */
uint64_t tc_publish_count_held(const tc_state *state);

void tc_publish_free(tc_publish *publish);

#endif
