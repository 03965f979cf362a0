/* shard: all the keys of one shard, in order of family and then of key. */
#ifndef TC_STORAGE_SHARD_H
#define TC_STORAGE_SHARD_H

#include "storage/db.h"

/* It must not move while open. */
typedef struct {
    tc_op op; /* after tc_shard_scan_next, the put that would store the key */
    tc_db_view *view;
    unsigned shard;
    tc_db_scan scan;
    tc_status status;
} tc_shard_scan;

/* Starts at `from`, or at the start if that is zeroed. */
void tc_shard_scan_open(tc_db_view *view, unsigned shard, tc_key from, tc_shard_scan *scan);
bool tc_shard_scan_next(tc_shard_scan *scan);

/* Returns `status`, or if that is TC_OK any error that ended the scan early. */
TC_MUST_CHECK tc_status tc_shard_scan_close(tc_shard_scan *scan, tc_status status);

/* The shard's keys in one family. */
tc_key_range tc_shard_keys(unsigned shard, tc_family family);

/* Whether these bytes are a batch that stays within the shard. */
bool tc_shard_holds_batch(unsigned shard, tc_bytes batch);

/* The shards that hold anything. */
TC_MUST_CHECK tc_status tc_shards_in_use(tc_db_view *view, tc_shard_set *shards);

#endif
