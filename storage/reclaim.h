/* reclaim: gives back the disk space of deleted keys, as far as open snapshots and the free space
 * allow. What is left goes with RocksDB's own compactions.
 *
 * RocksDB rewrites whole files, and one file holds thousands of small streams. So streams that lie
 * near each other are compacted as one range, and a call rewrites each file about once. */
#ifndef TC_STORAGE_RECLAIM_H
#define TC_STORAGE_RECLAIM_H

#include "storage/store.h"

/* For the chunks, records, index and open windows of these streams. It sorts them, and they may
 * repeat. */
void tc_reclaim_streams(tc_store *store, tc_stream_id *streams, size_t count, bool only_chunks);

/* For all the keys of a shard. */
void tc_reclaim_shard(tc_store *store, unsigned shard);

#endif
