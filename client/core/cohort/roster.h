/* roster: all that a cohort's analyst decides, and a member's acceptance of it. It does no I/O.
 *
 *   roster      u8 1, 16 random bytes, analyst, blob name, zone, period, svarint origin,
 *               svarint from, svarint to, varint statistics, varint count and a blob for each
 *               column, varint count and the members in rising order, the analyst's signature
 *   acceptance  u8 1, cohort id, X25519 key, the member's signature
 *
 *   digest    = hash("timecrypt v1 roster digest", roster)
 *   cohort id = hash("timecrypt v1 cohort", analyst | digest)
 *
 * So an id can be matched with a roster's owner and digest before the roster is fetched. */
#ifndef TC_CLIENT_CORE_COHORT_ROSTER_H
#define TC_CLIENT_CORE_COHORT_ROSTER_H

#include "base/grid.h"
#include "base/map.h"
#include "crypto/secret/mask.h"
#include "timecrypt/statistics.h"

enum {
    TC_MIN_MEMBERS = 3,
    TC_MAX_COHORT_MEMBERS = 1000,
    TC_MAX_COHORT_COLUMNS = 32,
    TC_MAX_COHORT_BUCKETS = 32768,
    TC_MAX_COHORT_NAME_BYTES = 64,
    TC_MAX_ROSTER_BYTES = 256 << 10,
    TC_ACCEPTANCE_BYTES = 1 + sizeof(tc_hash) + sizeof(tc_mask_key) + TC_SIGNATURE_BYTES,
    TC_HASH_TEXT_BYTES = 2 * sizeof(tc_hash) + 1
};

/* Zeroed, it is empty. */
typedef struct {
    tc_public_key analyst;
    char *name;
    tc_zone *zone;
    tc_grid grid;
    tc_range times; /* between two borders */
    uint64_t stats; /* a bit for each */
    tc_map columns;
    TC_VEC(tc_public_key) members;

    /* Only in one that was read. */
    tc_buf signed_bytes;
    tc_hash digest, id;
    uint32_t parts;
    int64_t first_cell, bucket_count; /* buckets are numbered from 0 */
} tc_roster;

/* TC_ERR_INVALID for a statistic that does not come from totals. */
TC_MUST_CHECK tc_status tc_roster_check_stat(tc_stat stat);

/* Sorts the members, and appends the signed roster with fresh random bytes. It is not checked. */
TC_MUST_CHECK tc_status tc_roster_sign(tc_roster *roster, const tc_keys *analyst, tc_buf *out);

/* Checks the signature and the terms. Free the roster whatever this returns. */
TC_MUST_CHECK tc_status tc_roster_read(tc_bytes bytes, tc_roster *roster);

/* The costly part of the check: that the analyst and the members have sound and distinct keys. */
TC_MUST_CHECK tc_status tc_roster_check_keys(const tc_roster *roster);
void tc_roster_free(tc_roster *roster);

tc_hash tc_roster_id(const tc_public_key *analyst, const tc_hash *digest);

/* A member's number, or TC_MAP_MISSING. */
size_t tc_roster_find(const tc_roster *roster, const tc_public_key *key);

/* Where a bucket starts, and the buckets that lie wholly in some time. */
int64_t tc_roster_start(const tc_roster *roster, int64_t bucket);
tc_range tc_roster_buckets(const tc_roster *roster, tc_range times);

TC_MUST_CHECK tc_status tc_acceptance_sign(const tc_roster *roster, const tc_keys *member,
                                           const tc_mask_key *key, tc_buf *out);

/* TC_ERR_VERIFY unless it is this member's, for this roster. */
TC_MUST_CHECK tc_status tc_acceptance_read(const tc_roster *roster, size_t member, tc_bytes bytes,
                                           tc_mask_key *key);

#endif
