/* socket: TCP sockets for the HTTP servers, whose library would not say why one failed. */
#ifndef TC_BASE_SOCKET_H
#define TC_BASE_SOCKET_H

#include "base/address.h"

#include <netdb.h>

/* The result is for freeaddrinfo. */
TC_MUST_CHECK tc_status tc_socket_look_up(const tc_address *address, struct addrinfo **found);

/* A socket that does not block, or -1. */
int tc_socket_open(const struct addrinfo *at);

/* Listens, and fills in a port of 0. A failure reads "cannot <doing> on port ...". */
TC_MUST_CHECK tc_status tc_socket_listen(const char *doing, tc_address *address, int *fd);

#endif
