/* stream cache: the gateway's open streams, own and shared. Writes and queries use the same
 * handles.
 *
 * What other programs create or change is noticed by listing again. That is done for each query,
 * or with many streams so seldom that it takes a tenth of the time. Any thread may use a stream
 * cache.
 */
#ifndef TC_CLIENT_GATEWAY_CORE_STREAM_CACHE_H
#define TC_CLIENT_GATEWAY_CORE_STREAM_CACHE_H

#include "base/map.h"
#include "timecrypt.h"

typedef struct tc_stream_cache tc_stream_cache;

/* Whether this thread's latest failure is that of a stream whose data the server cannot read. */
static inline bool tc_is_data_damage(tc_status status)
{
    return status == TC_ERR_IO && tc_last_cause() == TC_CAUSE_DATA_DAMAGED;
}

/* It holds a reference to each. Zeroed, it is empty. */
typedef TC_VEC(tc_stream *) tc_stream_set;

void tc_stream_set_free(tc_stream_set *streams);

/* It borrows the options of new streams, and makes none once it has `max_streams`. */
TC_MUST_CHECK tc_status tc_stream_cache_new(tc_client *client, const tc_stream_options *options,
                                            size_t max_streams, tc_stream_cache **cache);
void tc_stream_cache_free(tc_stream_cache *cache);

/* A quick test of what follows the prefix in a name. It may let through more than is wanted. */
typedef struct {
    bool (*passes)(const void *context, const char *rest);
    const void *context;
    /* May be NULL. Otherwise no name passes that has not one of these, distinct texts between the
     * prefix and its labels. That spares a look at all the others. */
    const tc_map *middles;
} tc_name_filter;

/* Fills an empty set with the streams whose names start with `prefix`, and pass the filter if there
 * is one, sorted by name.
 * Another's stream that fails to verify is an error only if the prefix names its owner. A broken
 * stream is in the set, and fails whatever reads it. So is one that is damaged on the server, if
 * the cache has ever listed it; otherwise that is an error if it could have the prefix. */
TC_MUST_CHECK tc_status tc_stream_cache_select(tc_stream_cache *cache, const char *prefix,
                                               const tc_name_filter *filter,
                                               tc_stream_set *streams);

/* Fills an empty set with a stream for each of these canonical names of one owner, creating own
 * ones as needed. It has NULL where there can be none, and the empty `why` then gets the reason,
 * unless a rule drops the name. `damaged` gets the names for which the reason is damage. */
TC_MUST_CHECK tc_status tc_stream_cache_provide(tc_stream_cache *cache, const char *const *names,
                                                size_t count, tc_stream_set *streams, tc_buf *why,
                                                tc_map *damaged);

/* How many it has open. */
size_t tc_stream_cache_count(tc_stream_cache *cache);

/* Drops the handle of a stream that has been deleted or renamed. */
void tc_stream_cache_evict(tc_stream_cache *cache, tc_stream *stream);

/* Drops every handle, as is needed after a recovery. */
void tc_stream_cache_reset(tc_stream_cache *cache);

/* Both only rise. */
typedef struct {
    uint64_t resets; /* whoever holds many handles should let go of them */
    uint64_t drops;  /* a name no longer has the handle that was provided for it */
} tc_stream_cache_losses;

tc_stream_cache_losses tc_stream_cache_count_losses(tc_stream_cache *cache);

/* Whether it has seen a stream with this name, whose labels may be in any order. It asks the server
 * only if it has no list yet. */
TC_MUST_CHECK tc_status tc_stream_cache_has(tc_stream_cache *cache, const char *name, bool *has);

#endif
