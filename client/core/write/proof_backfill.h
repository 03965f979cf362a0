/* proof_backfill: plans the commits that sign the stored windows of an attested stream that have no
 * valid proof. It signs only chunks that the writers' MAC vouches for. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_PROOF_BACKFILL_H
#define TC_CLIENT_CORE_WRITE_PROOF_BACKFILL_H

#include "client/core/write/draft.h"

/* Plans for some of the windows from `from` on. They are empty once no record is left. */
TC_MUST_CHECK tc_status tc_proof_backfill_plan(const tc_state *state, int64_t from,
                                               tc_range *windows, tc_asks *asks);

/* Counts the windows that it signs. */
TC_MUST_CHECK tc_status tc_proof_backfill_build(tc_range windows, tc_source *source,
                                                tc_draft *draft, uint64_t *count);

#endif
