/* usage_tracker: what each owner stores, in memory, summed from the streams' heads.
 *
 * Growth is charged before its commit is written and savings are credited after, so concurrent
 * commits cannot pass a limit together. No lock is held across a write. */
#ifndef TC_STORAGE_USAGE_TRACKER_H
#define TC_STORAGE_USAGE_TRACKER_H

#include "base/map.h"
#include "storage/head.h"

#include <pthread.h>

/* How far each kind of exempt commit may add to an owner who is past the limit. Space that the
 * owner frees restores it. */
#define TC_ALLOWANCE_BYTES (INT64_C(1) << 20)

/* The allowances are apart, so that a writer cannot use up the one that revokes it. */
typedef enum {
    TC_CHARGE_MAINTENANCE, /* deletes, rewrites, merges and publishing: no new window or segment */
    TC_CHARGE_DEFINITION,  /* of a stream that exists */
    TC_CHARGE_DATA,        /* has no allowance */
} tc_charge_kind;

typedef struct {
    tc_public_key owner;
    unsigned shard;
    tc_charge_kind kind;
    tc_usage growth;
    int64_t allowance_used_bytes; /* what tc_usage_tracker_charge took from the allowance */
} tc_charge;

typedef struct {
    tc_usage usage;
    int64_t allowance_used_bytes[TC_CHARGE_DATA];
} tc_account;

typedef struct {
    pthread_mutex_t lock;
    tc_map owners;
    TC_VEC(tc_account) accounts;
    _Atomic uint64_t refusals; /* of commits that would pass a limit */
} tc_usage_tracker;

void tc_usage_tracker_init(tc_usage_tracker *tracker);
void tc_usage_tracker_free(tc_usage_tracker *tracker);

/* Counts afresh. No charge may be unsettled. */
TC_MUST_CHECK tc_status tc_usage_tracker_load(tc_usage_tracker *tracker, tc_db *db);

/* TC_ERR_LIMIT if the owner would pass `limits`, which may be NULL. Otherwise settle it. */
TC_MUST_CHECK tc_status tc_usage_tracker_charge(tc_usage_tracker *tracker, const tc_usage *limits,
                                                tc_charge *charge);
void tc_usage_tracker_settle(tc_usage_tracker *tracker, const tc_charge *charge, bool stored);

/* Adds (1) or takes off (-1) what a stream uses, given its stored head, or what a shard does. For
 * writes that another node has charged. */
TC_MUST_CHECK tc_status tc_usage_tracker_count_head(tc_usage_tracker *tracker, tc_bytes head,
                                                    int sign);
TC_MUST_CHECK tc_status tc_usage_tracker_count_shard(tc_usage_tracker *tracker, tc_db_view *view,
                                                     unsigned shard, int sign);

tc_usage tc_usage_tracker_usage(tc_usage_tracker *tracker, const tc_public_key *owner);

typedef struct {
    tc_public_key owner;
    tc_usage usage;
} tc_owner_usage;

typedef TC_VEC(tc_owner_usage) tc_owner_usages;

/* Appends each owner who stores anything. */
TC_MUST_CHECK tc_status tc_usage_tracker_list(tc_usage_tracker *tracker, tc_owner_usages *owners);

#endif
