#include "server/observe/monitor.h"

#include "base/clock.h"
#include "base/socket.h"
#include "base/vec.h"
#include "server/observe/log.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 64,
    MAX_CONNECTIONS_PER_PEER = 16,
    MAX_IDLE_S = 5,
    MAX_REQUEST_BYTES = 16 * 1024,
    PROBE_TIMEOUT_MS = 3000,
    PROBE_ANSWER_BYTES = 2048
};

struct tc_monitor {
    tc_monitor_options options;
    tc_buf address;
    struct MHD_Daemon *daemon;
};

static unsigned write_page(const tc_monitor_options *options, const char *path, tc_buf *body)
{
    if (strcmp(path, "/metrics") == 0) {
        tc_metrics_process(body);
        if (options->collect != NULL) {
            options->collect(options->context, body);
        }
        return MHD_HTTP_OK;
    }
    bool asks_ready = strcmp(path, "/readyz") == 0;
    if (!asks_ready && strcmp(path, "/healthz") != 0) {
        tc_buf_printf(body, "there are only /metrics, /healthz and /readyz\n");
        return MHD_HTTP_NOT_FOUND;
    }
    bool ok = !asks_ready || options->ready == NULL || options->ready(options->context) == TC_OK;
    tc_buf_printf(body, "%s\n", ok ? "ok" : tc_last_error());
    return ok ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, tc_buf *body)
{
    struct MHD_Response *response =
        body->failed
            ? NULL
            : MHD_create_response_from_buffer(body->len, body->data, MHD_RESPMEM_MUST_COPY);
    if (response == NULL) {
        return MHD_NO;
    }
    bool queued = MHD_add_response_header(response, "Content-Type",
                                          "text/plain; version=0.0.4; charset=utf-8") == MHD_YES &&
                  MHD_add_response_header(response, "Allow", "GET, HEAD") == MHD_YES &&
                  MHD_queue_response(connection, code, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

/* Answering as soon as the headers are in makes the library skip any body and then hang up. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, void **state)
{
    (void)version, (void)upload, (void)state;
    *upload_bytes = 0;
    const tc_monitor *monitor = context;
    tc_buf body = {0};
    unsigned code = MHD_HTTP_METHOD_NOT_ALLOWED;
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0) {
        code = write_page(&monitor->options, path, &body);
    } else {
        tc_buf_printf(&body, "use GET\n");
    }
    enum MHD_Result result = respond(connection, code, &body);
    tc_buf_free(&body);
    return result;
}

static tc_status start_daemon(tc_monitor *monitor, tc_address *address)
{
    int fd;
    TC_TRY(tc_socket_listen("serve metrics", address, &fd));
    /* The library owns the socket from here. */
    monitor->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, monitor,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS_PER_PEER,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)MAX_IDLE_S, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)MAX_REQUEST_BYTES, MHD_OPTION_END);
    return monitor->daemon != NULL ? TC_OK : TC_FAIL(TC_ERR_IO, "cannot start serving metrics");
}

tc_status tc_monitor_start(const tc_monitor_options *options, tc_monitor **monitor)
{
    tc_address address;
    tc_monitor *made;
    TC_TRY(tc_address_parse(tc_bytes_text(options->address), &address));
    TC_TRY(TC_NEW(made, 1));
    made->options = *options;
    tc_status status = start_daemon(made, &address);
    tc_address_format(&address, &made->address);
    TC_THEN(status, tc_buf_status(&made->address));
    if (status != TC_OK) {
        tc_monitor_stop(made);
        return status;
    }
    TC_LOG(TC_LOG_INFO, "monitoring", TC_LOG_TEXT("address", tc_monitor_address(made)));
    *monitor = made;
    return TC_OK;
}

const char *tc_monitor_address(const tc_monitor *monitor)
{
    return (const char *)monitor->address.data;
}

void tc_monitor_stop(tc_monitor *monitor)
{
    if (monitor != NULL) {
        if (monitor->daemon != NULL) {
            MHD_stop_daemon(monitor->daemon);
        }
        tc_buf_free(&monitor->address);
        free(monitor);
    }
}

static bool wait_for(int fd, short event, int64_t deadline_ms)
{
    int64_t left_ms = deadline_ms - tc_clock_monotonic_ms();
    int ready = left_ms > 0 ? poll(&(struct pollfd){fd, event, 0}, 1, (int)left_ms) : 0;
    if (ready == 0) {
        errno = ETIMEDOUT;
    }
    return ready > 0;
}

/* Reads until the server hangs up or `reply` is full. False, with errno set, on a failure. */
static bool exchange(int fd, const struct addrinfo *at, int64_t deadline_ms,
                     char reply[PROBE_ANSWER_BYTES])
{
    static const char request[] = "GET /readyz HTTP/1.0\r\n\r\n";
    if ((connect(fd, at->ai_addr, at->ai_addrlen) != 0 && errno != EINPROGRESS) ||
        !wait_for(fd, POLLOUT, deadline_ms) ||
        send(fd, request, sizeof request - 1, MSG_NOSIGNAL) < 0) {
        return false;
    }
    size_t len = 0;
    for (ssize_t got = 1; got > 0 && len < PROBE_ANSWER_BYTES - 1; len += (size_t)got) {
        got = wait_for(fd, POLLIN, deadline_ms)
                  ? recv(fd, reply + len, PROBE_ANSWER_BYTES - 1 - len, 0)
                  : -1;
        if (got < 0) {
            return false;
        }
    }
    reply[len] = '\0';
    return true;
}

static tc_status judge_reply(const char *address, const char *reply)
{
    const char *body = strstr(reply, "\r\n\r\n");
    if (body == NULL || strncmp(reply, "HTTP/1.", strlen("HTTP/1.")) != 0) {
        return TC_FAIL(TC_ERR_UNAVAILABLE,
                       "%s did not answer in HTTP; is it the --metrics address?", address);
    }
    body += strlen("\r\n\r\n");
    return strncmp(reply + strlen("HTTP/1.x"), " 200 ", strlen(" 200 ")) == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_UNAVAILABLE, "%s is not ready: %.*s", address,
                         (int)strcspn(body, "\r\n"), body);
}

tc_status tc_monitor_probe(const char *address)
{
    tc_address parsed;
    struct addrinfo *found;
    TC_TRY(tc_address_parse(tc_bytes_text(address), &parsed));
    TC_TRY(tc_socket_look_up(&parsed, &found));
    int64_t deadline_ms = tc_clock_monotonic_ms() + PROBE_TIMEOUT_MS;
    char reply[PROBE_ANSWER_BYTES] = "";
    tc_status status = TC_ERR_UNAVAILABLE;
    for (const struct addrinfo *at = found; at != NULL && status != TC_OK; at = at->ai_next) {
        int fd = tc_socket_open(at);
        status = fd >= 0 && exchange(fd, at, deadline_ms, reply)
                     ? TC_OK
                     : TC_FAIL(TC_ERR_UNAVAILABLE, "no answer from %s: %m", address);
        if (fd >= 0) {
            close(fd);
        }
    }
    freeaddrinfo(found);
    return status == TC_OK ? judge_reply(address, reply) : status;
}
