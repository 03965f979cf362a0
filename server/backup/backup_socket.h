/* backup_socket: the unix socket DATA/private/backup, on which a node alone serves transfer.h.
 *
 * The folder's mode admits only the server's user, from before the socket exists. Both ends name it
 * through /proc/self/fd, because a socket's path may have only about 100 bytes. */
#ifndef TC_SERVER_BACKUP_BACKUP_SOCKET_H
#define TC_SERVER_BACKUP_BACKUP_SOCKET_H

#include "proto/rpc/rpc.h"
#include "server/node/node.h"

typedef struct tc_backup_socket tc_backup_socket;

/* The node must have `data` open, which shows that any socket there is stale. If it cannot listen
 * it logs a warning and returns NULL. */
tc_backup_socket *tc_backup_socket_serve(const char *data, tc_node *node);

/* TC_ERR_NOT_FOUND if no server listens there. */
TC_MUST_CHECK tc_status tc_backup_socket_connect(const char *data,
                                                 tc_backup_socket **backup_socket);
TC_MUST_CHECK tc_status tc_backup_socket_call(tc_backup_socket *backup_socket, tc_call **call);

/* For either end. Afterwards the node is not in use. */
void tc_backup_socket_close(tc_backup_socket *backup_socket);

#endif
