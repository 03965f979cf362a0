/* name_cache: a home's copy of each table's names, so that finding a stream need not read every
 * table. It is the file "tables/ID", with the table's id in hex:
 *
 *   u8 1, the contents of its annex (client/core/stream/annex.h), salted and sealed under the
 *   identity's local key and bound to the id
 *
 * Any file may be missing, stale or damaged, which only costs a read. So none is synced. */
#ifndef TC_CLIENT_SDK_HOME_NAME_CACHE_H
#define TC_CLIENT_SDK_HOME_NAME_CACHE_H

#include "client/core/stream/annex.h"
#include "crypto/secret/keys.h"

/* NULL unless the home has this revision. */
tc_annex *tc_name_cache_get(const char *home, const tc_keys *keys, const tc_stream_id *table,
                            uint64_t revision);

void tc_name_cache_put(const char *home, const tc_keys *keys, const tc_stream_id *table,
                       const tc_annex *annex);
void tc_name_cache_drop(const char *home, const tc_stream_id *table);

#endif
