/* acceptor: the thread that takes new connections, and applies the rules of connections.h.
 *
 * The HTTP library could accept for itself, but it turns newcomers away at its limit, and spins
 * while there are no descriptors. */
#ifndef TC_CLIENT_GATEWAY_CORE_ACCEPTOR_H
#define TC_CLIENT_GATEWAY_CORE_ACCEPTOR_H

#include "client/gateway/core/connections.h"

#include <sys/socket.h>

typedef struct tc_acceptor tc_acceptor;

/* Takes the socket over. With true, another thread is about to call tc_acceptor_enter for it. */
typedef bool tc_acceptor_handler(void *context, int fd, const struct sockaddr *peer, socklen_t len);

/* It takes at most `max` connections, and no more than half of the process's descriptors. */
TC_MUST_CHECK tc_status tc_acceptor_new(size_t max, tc_acceptor **acceptor);
TC_MUST_CHECK tc_status tc_acceptor_start(tc_acceptor *acceptor, int listening_fd,
                                          tc_acceptor_handler *handler, void *context);

/* Connections may still leave after it has stopped. Both accept NULL. */
void tc_acceptor_stop(tc_acceptor *acceptor);
void tc_acceptor_free(tc_acceptor *acceptor);

/* NULL without memory. A connection leaves before its socket is closed. */
tc_connection *tc_acceptor_enter(tc_acceptor *acceptor, int fd);
void tc_acceptor_leave(tc_acceptor *acceptor, tc_connection *connection);

void tc_acceptor_collect(tc_acceptor *acceptor, tc_buf *out);

#endif
