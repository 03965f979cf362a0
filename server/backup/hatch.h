/* hatch: the unix socket DATA/private/backup, on which a node alone serves transfer.h.
 *
 * The folder's mode admits only the server's user, from before the socket exists. Both ends name it
 * through /proc/self/fd, because a socket's path may have only about 100 bytes. */
#ifndef TC_SERVER_BACKUP_HATCH_H
#define TC_SERVER_BACKUP_HATCH_H

#include "proto/rpc.h"
#include "server/node/node.h"

typedef struct tc_hatch tc_hatch;

/* The node must have `data` open, which shows that any socket there is stale. If it cannot listen
 * it logs a warning and returns NULL. */
tc_hatch *tc_hatch_serve(const char *data, tc_node *node);

/* TC_ERR_NOT_FOUND if no server listens there. */
TC_MUST_CHECK tc_status tc_hatch_connect(const char *data, tc_hatch **hatch);
TC_MUST_CHECK tc_status tc_hatch_call(tc_hatch *hatch, tc_call **call);

/* For either end. Afterwards the node is not in use. */
void tc_hatch_close(tc_hatch *hatch);

#endif
