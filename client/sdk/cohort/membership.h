/* membership: what a home keeps of a cohort that it has joined, in the directory "cohorts/ID".
 * Every file but the lock is sealed for the identity (tc_client_seal), and holds:
 *
 *   state    u8 1, blob roster, blob stream, a blob for each column, u64 place, X25519 key, then
 *            u8 0 and that key's secret, or u8 1, session, varint next bucket and the pairs' keys
 *   sent-N   varint end bucket, and the contribution that starts at bucket N; nothing in its place
 *            if a repair has accepted its loss
 *
 * A repair renames a state that it gives up to "damaged-state".
 *
 * Two values under one mask would give away their difference. Invariants:
 *
 *   1. A contribution is stored before it is sent, is never replaced, and is the only thing ever
 *      sent for its buckets.
 *   2. The state then moves past those buckets, which erases their masks. So keys cannot outlive
 * the record of their use.
 *
 * The place is the lock file's time of birth, or its inode where there is none, mixed with a hash
 * of its path. A copy has another, even one made of hard links. */
#ifndef TC_CLIENT_SDK_COHORT_MEMBERSHIP_H
#define TC_CLIENT_SDK_COHORT_MEMBERSHIP_H

#include "client/core/cohort/roster.h"
#include "client/sdk/session/client.h"

typedef struct {
    tc_client *client;
    tc_hash id;
    int lock;
    uint64_t here; /* the place of the lock that is held */

    tc_roster roster;
    char *stream, *columns[TC_MAX_COHORT_COLUMNS];
    uint64_t place;
    tc_mask_key key;
    tc_secret secret; /* until there are masks */
    tc_hash session;
    int64_t next;
    tc_masks masks; /* without pairs until all have joined */
} tc_membership;

/* An empty one, which must be freed. */
tc_membership tc_membership_of(tc_client *client, const tc_hash *id);
void tc_membership_free(tc_membership *membership);

/* Waits until no other thread or process holds it, and holds it until it is freed. */
TC_MUST_CHECK tc_status tc_membership_lock(tc_membership *membership);

/* TC_ERR_NOT_FOUND if the home has not joined. A file that is damaged, here and below, is TC_ERR_IO
 * with TC_CAUSE_HOME_DAMAGED. Saving is durable, and needs the lock. */
TC_MUST_CHECK tc_status tc_membership_load(tc_membership *membership);
TC_MUST_CHECK tc_status tc_membership_save(const tc_membership *membership);

/* Durably records a contribution. TC_ERR_EXISTS if one starts at that bucket. */
TC_MUST_CHECK tc_status tc_membership_record(const tc_membership *membership, tc_range buckets,
                                             tc_bytes box);

/* Replaces `box` with the one that starts at `first`; otherwise TC_ERR_NOT_FOUND. */
TC_MUST_CHECK tc_status tc_membership_recall(const tc_membership *membership, int64_t first,
                                             int64_t *end, tc_buf *box);

/* For a contribution that has no record: fails as for damage if this home has made it. */
TC_MUST_CHECK tc_status tc_membership_check_unknown(const tc_membership *membership, int64_t first);

/* Locks and loads it, accepts any damage, and appends a line for each. */
TC_MUST_CHECK tc_status tc_membership_repair(tc_membership *membership, tc_buf *report);

/* Visits each cohort that the home has joined. One that is damaged is a warning. */
TC_MUST_CHECK tc_status tc_membership_each(tc_client *client,
                                           tc_status (*visit)(void *context, const tc_hash *id),
                                           void *context);

#endif
