/* erase: plans the deletion of a range of time, in one commit. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_ERASE_H
#define TC_CLIENT_CORE_WRITE_ERASE_H

#include "client/core/write/draft.h"

/* Where data has decayed, only whole windows and buckets can go. */
TC_MUST_CHECK tc_status tc_erase_check(const tc_state *state, const tc_column_set *columns,
                                       tc_range times);

/* For a stream that stands alone. The range must not be empty. */
TC_MUST_CHECK tc_status tc_erase_plan(const tc_state *state, tc_range times, tc_asks *asks);
TC_MUST_CHECK tc_status tc_erase_build(tc_range times, int64_t now_ns, tc_salts *salts,
                                       tc_source *source, tc_draft *draft);

#endif
