/* catalog: the gateway's open streams, own and shared. Writes and queries use the same handles.
 *
 * What other programs create or change is noticed by listing again. That is done for each query,
 * or with many streams so seldom that it takes a tenth of the time. Any thread may use a catalog.
 */
#ifndef TC_CLIENT_GATEWAY_CORE_CATALOG_H
#define TC_CLIENT_GATEWAY_CORE_CATALOG_H

#include "base/bytes.h"
#include "base/vec.h"
#include "timecrypt.h"

typedef struct tc_catalog tc_catalog;

/* It holds a reference to each. Zeroed, it is empty. */
typedef TC_VEC(tc_stream *) tc_stream_set;

void tc_stream_set_free(tc_stream_set *streams);

/* It borrows the options of new streams, and makes none once it has `max_streams`. */
TC_MUST_CHECK tc_status tc_catalog_new(tc_client *client, const tc_stream_options *options,
                                       size_t max_streams, tc_catalog **catalog);
void tc_catalog_free(tc_catalog *catalog);

/* Fills an empty set with the streams whose names start with `prefix`, sorted by name.
 * Another's stream that fails to verify is an error only if the prefix names its owner. A broken
 * stream is in the set, and fails whatever reads it. */
TC_MUST_CHECK tc_status tc_catalog_select(tc_catalog *catalog, const char *prefix,
                                          tc_stream_set *streams);

/* Fills an empty set with a stream for each of these canonical names of one owner, creating own
 * ones as needed. It has NULL where there can be none, and the empty `why` then gets the reason. */
TC_MUST_CHECK tc_status tc_catalog_provide(tc_catalog *catalog, const char *const *names,
                                           size_t count, tc_stream_set *streams, tc_buf *why);

/* Drops every handle, as is needed after a stream's deletion or recovery. */
void tc_catalog_reset(tc_catalog *catalog);
uint64_t tc_catalog_resets(tc_catalog *catalog);

#endif
