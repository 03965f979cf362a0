#include "bench/load/process_usage.h"

#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    TIMEOUT_S = 10,
    MAX_PAGE_BYTES = 16 << 20
};

tc_process_usage tc_process_usage_own(void)
{
    struct rusage own;
    struct timespec cpu;
    TC_ASSERT(getrusage(RUSAGE_SELF, &own) == 0);
    TC_ASSERT(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu) == 0);
    return (tc_process_usage){(double)cpu.tv_sec + (double)cpu.tv_nsec / TC_NS_PER_S,
                              (double)own.ru_maxrss * 1024};
}

static tc_status dial(const tc_address *address, int *fd)
{
    char port[16];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *found;
    int error =
        getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error != 0) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "%s", gai_strerror(error));
    }
    const struct timeval timeout = {.tv_sec = TIMEOUT_S};
    *fd = -1;
    for (const struct addrinfo *at = found; at != NULL && *fd < 0; at = at->ai_next) {
        *fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        error = errno;
        if (*fd >= 0 && (setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
                         setsockopt(*fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
                         connect(*fd, at->ai_addr, at->ai_addrlen) != 0)) {
            error = errno == EINPROGRESS ? ETIMEDOUT : errno;
            close(*fd);
            *fd = -1;
        }
    }
    freeaddrinfo(found);
    return *fd >= 0 ? TC_OK : TC_FAIL(TC_ERR_UNAVAILABLE, "%s", strerror(error));
}

static tc_status fetch(int fd, tc_buf *page)
{
    static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
    int64_t deadline_ms = tc_clock_monotonic_ms() + TIMEOUT_S * 1000;
    ssize_t len = send(fd, request, sizeof request - 1, MSG_NOSIGNAL);
    while (len > 0 && page->len < MAX_PAGE_BYTES && tc_clock_monotonic_ms() < deadline_ms) {
        char piece[4096];
        len = recv(fd, piece, sizeof piece, 0);
        tc_buf_put(page, tc_bytes_at(piece, (size_t)TC_MAX(len, 0)));
    }
    return len == 0 ? tc_buf_status(page) : TC_FAIL(TC_ERR_UNAVAILABLE, "no whole answer came");
}

/* `start` is a line's beginning, with the newline before it and the space after the name. */
static tc_status add_sample(const char *page, const char *start, double *total)
{
    const char *line = strstr(page, start);
    if (line == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "that is not the --metrics address of a timecryptd");
    }
    *total += strtod(line + strlen(start), NULL);
    return TC_OK;
}

static tc_status add_server(const tc_address *address, tc_process_usage *usage)
{
    int fd;
    TC_TRY(dial(address, &fd));
    tc_buf page = {0};
    tc_status status = fetch(fd, &page);
    close(fd);
    const char *text = tc_buf_text(&page);
    TC_THEN(status, add_sample(text, "\ntimecrypt_process_cpu_seconds_total ", &usage->cpu_s));
    TC_THEN(status,
            add_sample(text, "\ntimecrypt_process_resident_memory_bytes ", &usage->memory_bytes));
    tc_buf_free(&page);
    return status;
}

tc_status tc_process_usage_of_servers(const tc_address *addresses, size_t count,
                                      tc_process_usage *usage)
{
    *usage = (tc_process_usage){0};
    for (size_t i = 0; i < count; i++) {
        tc_status status = add_server(&addresses[i], usage);
        if (status != TC_OK) {
            return TC_FAIL(status, "cannot read the metrics of %s, port %d: %s", addresses[i].host,
                           addresses[i].port, tc_last_error());
        }
    }
    return TC_OK;
}
