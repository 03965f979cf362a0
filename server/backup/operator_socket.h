/* operator_socket: the unix socket DATA/private/backup, on which a node alone serves transfer.h and
 * server/node/owners.h.
 *
 * The folder's mode admits only the server's user, from before the socket exists. Both ends name it
 * through /proc/self/fd, because a socket's path may have only about 100 bytes. */
#ifndef TC_SERVER_BACKUP_OPERATOR_SOCKET_H
#define TC_SERVER_BACKUP_OPERATOR_SOCKET_H

#include "proto/rpc/rpc.h"
#include "server/node/node.h"

typedef struct tc_operator_socket tc_operator_socket;

/* The node must have `data` open, which shows that any socket there is stale. If it cannot listen
 * it logs a warning and returns NULL. */
tc_operator_socket *tc_operator_socket_serve(const char *data, tc_node *node);

/* TC_ERR_NOT_FOUND if no server listens there. */
TC_MUST_CHECK tc_status tc_operator_socket_connect(const char *data,
                                                   tc_operator_socket **operator_socket);
TC_MUST_CHECK tc_status tc_operator_socket_call(tc_operator_socket *operator_socket,
                                                const char *method, tc_call **call);

/* The Owners method, which a storage node serves too. */
TC_MUST_CHECK tc_status tc_operator_socket_serve_owners(tc_node *node, tc_call *call);

/* For either end. Afterwards the node is not in use. */
void tc_operator_socket_close(tc_operator_socket *operator_socket);

#endif
