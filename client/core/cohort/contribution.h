/* contribution: one member's masked totals for consecutive buckets of a cohort. It does no I/O.
 *
 * It is a box (crypto/secret/box.h) for the analyst, which holds:
 *
 *   u8 1, cohort id, session (crypto/secret/mask.h), varint first bucket, varint buckets,
 *   for each bucket and column the masked elements of a digest (client/core/values/fields.h)
 * without its tag, the member's signature
 *
 * Limbs add without carrying, so their sums would tell more than the total does: the top limb, for
 * one, would count the members whose sum is negative. So before masking, a member moves a random
 * 30-bit amount from each limb to the one below, which leaves the total as it is. */
#ifndef TC_CLIENT_CORE_COHORT_CONTRIBUTION_H
#define TC_CLIENT_CORE_COHORT_CONTRIBUTION_H

#include "client/core/cohort/roster.h"
#include "client/core/values/aggregate.h"

enum {
    TC_CONTRIBUTION_BUCKETS = 256, /* at most */
    TC_MAX_CONTRIBUTION_BYTES = 1 << 20
};

typedef struct {
    tc_hash session;
    tc_range buckets;
    TC_VEC(tc_field) elements; /* by bucket, then by column */
} tc_contribution;

/* The elements of one bucket of one column. */
size_t tc_contribution_width(const tc_roster *roster);

/* Appends the next bucket, from an aggregate for each column, and uses up its masks. */
TC_MUST_CHECK tc_status tc_contribution_add(tc_contribution *contribution, const tc_roster *roster,
                                            const tc_aggregate *columns, tc_masks *masks);
TC_MUST_CHECK tc_status tc_contribution_seal(const tc_contribution *contribution,
                                             const tc_roster *roster, const tc_keys *member,
                                             tc_buf *out);

/* TC_ERR_VERIFY unless it is this member's, for buckets of this roster. */
TC_MUST_CHECK tc_status tc_contribution_open(const tc_roster *roster, const tc_keys *analyst,
                                             size_t member, tc_bytes box,
                                             tc_contribution *contribution);

/* Reads the sum of every member's elements. False if no points could have such totals. */
bool tc_contribution_total(const tc_field *elements, uint32_t parts, tc_aggregate *total);

#endif
