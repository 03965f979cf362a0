/* scrubber: reads all of a store's keys again and again, at a bounded rate, so that damage is found
 * while other copies or backups still have the data. It logs the streams that damage has hit,
 * whoever has found it. */
#ifndef TC_SERVER_DAEMON_SCRUBBER_H
#define TC_SERVER_DAEMON_SCRUBBER_H

#include "base/metrics.h"
#include "base/worker.h"
#include "storage/store.h"

/* Zeroed, it is stopped. It must not move. */
typedef struct {
    tc_store *store;
    size_t bytes_per_s; /* 0 to look only at what others have found */
    tc_worker worker;

    /* The pass under way, which goes on from `next`. */
    unsigned first_shard, shards_done;
    tc_key next;
    int64_t began_ms, resume_ms; /* the first is 0 between passes */

    bool has_logged_damage;
    tc_shard_set counted;
    atomic_size_t damaged_streams[TC_SHARDS];
    tc_counter passes, bytes;
} tc_scrubber;

TC_MUST_CHECK tc_status tc_scrubber_start(tc_scrubber *scrubber, tc_store *store,
                                          size_t bytes_per_s);
void tc_scrubber_stop(tc_scrubber *scrubber);
void tc_scrubber_collect(tc_scrubber *scrubber, tc_buf *metrics);

#endif
