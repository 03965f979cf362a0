/* auditor: checks a range's chunks against their writers' signatures, and all else that is stored
 * there against the points in those chunks: digests, summaries, the index, and views' buckets.
 *
 * It holds one window's points and two rows of aggregates for each series. It does no I/O. */
#ifndef TC_CLIENT_CORE_READ_AUDITOR_H
#define TC_CLIENT_CORE_READ_AUDITOR_H

#include "client/core/read/audit_order.h"
#include "client/core/read/fetch.h"
#include "client/core/stream/proof.h"

typedef struct {
    tc_signatory signatory;
    uint64_t windows;
} tc_signer_tally;

typedef struct {
    uint64_t windows, buckets;
    uint64_t points, tail_points; /* in the range; the first includes the second */
    uint64_t unsigned_windows;
    int64_t first_unsigned;
    TC_VEC(tc_signer_tally) signers;
    tc_aggregate *totals; /* each column's count and sum in the range */
} tc_findings;

/* Zeroed, it can be freed. It must not move. */
typedef struct {
    tc_findings findings;
    tc_range times;
    tc_audit_order order;
    tc_cipher cipher;
    tc_proof_checker checker;
    tc_buf proof;

    tc_columnar points; /* of the window last read */
    tc_range points_times;
    struct {
        /* What the points say of a record: in the base series the last one read, and in a view the
         * next, so far. */
        tc_aggregate *record;
        tc_aggregate *unsummed;
    } expected[TC_MAX_SERIES];
} tc_auditor;

/* The holder must be able to read the points at these times, and the state must outlive the last
 * read. Call tc_auditor_free whatever this returns. */
TC_MUST_CHECK tc_status tc_auditor_begin(const tc_state *state, tc_range times,
                                         tc_auditor *auditor);
void tc_auditor_free(tc_auditor *auditor);

/* One round trip's worth. Asking does not advance the audit. Reading fails with TC_ERR_VERIFY at
 * the first thing that was altered, or at the end if any window had no signature. */
TC_MUST_CHECK tc_status tc_auditor_ask(const tc_auditor *auditor, tc_asks *asks);
TC_MUST_CHECK tc_status tc_auditor_read(tc_auditor *auditor, tc_source *source, bool *done);

#endif
