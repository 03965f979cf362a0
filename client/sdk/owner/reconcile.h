/* reconcile: mends a catalog after a restore. A backup reads one shard after another, so a table
 * can be older or newer than the catalog says. */
#ifndef TC_CLIENT_SDK_OWNER_RECONCILE_H
#define TC_CLIENT_SDK_OWNER_RECONCILE_H

#include "client/sdk/session/client.h"

/* Has the catalog list exactly the tables and the renamed streams that the server has, and then
 * finishes every move. The home must have accepted the server's history. A broken table stays
 * listed, and so goes on failing its streams' reads, unless it is among those `given_up`. */
TC_MUST_CHECK tc_status tc_catalog_reconcile(tc_client *client, const tc_stream_ids *given_up);

#endif
