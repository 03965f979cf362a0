#include "base/socket.h"

#include <stdio.h>
#include <unistd.h>

tc_status tc_socket_look_up(const tc_address *address, struct addrinfo **found)
{
    char port[16];
    snprintf(port, sizeof port, "%d", address->port);
    int error =
        getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    return error == 0 ? TC_OK
                      : TC_FAIL(TC_ERR_UNAVAILABLE, "cannot look up %s: %s", address->host,
                                gai_strerror(error));
}

int tc_socket_open(const struct addrinfo *at)
{
    return socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static tc_status listen_at(const char *doing, const struct addrinfo *at, tc_address *address,
                           int *fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    *fd = tc_socket_open(at);
    if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*fd, at->ai_addr, at->ai_addrlen) == 0 && listen(*fd, SOMAXCONN) == 0 &&
        getsockname(*fd, &bound.any, &(socklen_t){sizeof bound}) == 0) {
        address->port = ntohs(at->ai_family == AF_INET ? bound.v4.sin_port : bound.v6.sin6_port);
        return TC_OK;
    }
    tc_status status =
        TC_FAIL(TC_ERR_IO, "cannot %s on port %d of %s: %m", doing, address->port, address->host);
    if (*fd >= 0) {
        close(*fd);
    }
    return status;
}

tc_status tc_socket_listen(const char *doing, tc_address *address, int *fd)
{
    struct addrinfo *found;
    *fd = -1;
    TC_TRY(tc_socket_look_up(address, &found));
    tc_status status = TC_ERR_IO;
    for (const struct addrinfo *at = found; at != NULL && status != TC_OK; at = at->ai_next) {
        status = listen_at(doing, at, address, fd);
    }
    freeaddrinfo(found);
    return status;
}
