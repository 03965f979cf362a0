#include "server/backup/operator_socket.h"

#include "base/file.h"
#include "server/backup/transfer.h"
#include "server/cluster/protocol.h"
#include "server/node/owners.h"
#include "server/observe/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "backup"
#define SOCKET_PATH "/proc/self/fd/%d/" SOCKET_NAME

enum {
    MAX_CALLS = 8 /* a backup makes two */
};

struct tc_operator_socket {
    char path[PATH_MAX], address[64];
    int folder;
    tc_rpc_server *server;
    tc_channel *channel;
};

static tc_status make(const char *data, tc_operator_socket **operator_socket)
{
    TC_TRY(TC_NEW(*operator_socket, 1));
    (*operator_socket)->folder = -1;
    return snprintf((*operator_socket)->path, PATH_MAX, "%s/private", data) < PATH_MAX
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the data directory's path is too long");
}

static bool open_folder(tc_operator_socket *operator_socket)
{
    operator_socket->folder =
        open(operator_socket->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (operator_socket->folder >= 0) {
        snprintf(operator_socket->address, sizeof operator_socket->address, "unix:" SOCKET_PATH,
                 operator_socket->folder);
    }
    return operator_socket->folder >= 0;
}

tc_status tc_operator_socket_serve_owners(tc_node *node, tc_call *call)
{
    tc_cursor in;
    tc_buf reply = {0};
    TC_TRY(tc_internal_receive(call, &in));
    tc_status status = tc_owners_answer(node, in.rest, &reply);
    TC_THEN(status, tc_internal_send(call, &reply));
    tc_buf_free(&reply);
    return status;
}

static tc_status dispatch(void *node, tc_call *call)
{
    if (tc_bytes_equal(tc_call_method(call), tc_bytes_text(TC_INTERNAL_METHOD(Backup)))) {
        return tc_transfer_serve(node, call);
    }
    if (tc_bytes_equal(tc_call_method(call), tc_bytes_text(TC_INTERNAL_METHOD(Owners)))) {
        return tc_operator_socket_serve_owners(node, call);
    }
    tc_call_refuse(call, TC_REFUSE_UNIMPLEMENTED);
    return TC_FAIL(TC_ERR_INVALID, "this socket serves only an operator's commands");
}

static tc_status start(tc_operator_socket *operator_socket, tc_node *node)
{
    if ((mkdir(operator_socket->path, 0700) != 0 && errno != EEXIST) ||
        !open_folder(operator_socket) || fchmod(operator_socket->folder, 0700) != 0 ||
        (unlinkat(operator_socket->folder, SOCKET_NAME, 0) != 0 && errno != ENOENT)) {
        return tc_file_error("prepare", operator_socket->path);
    }
    int port;
    tc_rpc_listener listener = {.address = operator_socket->address,
                                .max_request_bytes = TC_RPC_MAX_MESSAGE_BYTES,
                                .inner = true,
                                .max_calls = MAX_CALLS};
    return tc_rpc_server_start(&listener, dispatch, node, &operator_socket->server, &port) == TC_OK
               ? TC_OK
               : TC_FAIL(TC_ERR_IO, "cannot make a socket in %s", operator_socket->path);
}

tc_operator_socket *tc_operator_socket_serve(const char *data, tc_node *node)
{
    tc_operator_socket *operator_socket = NULL;
    if (make(data, &operator_socket) == TC_OK && start(operator_socket, node) == TC_OK) {
        return operator_socket;
    }
    TC_LOG(TC_LOG_WARN, "backups will need this server stopped",
           TC_LOG_TEXT("error", tc_last_error()));
    tc_operator_socket_close(operator_socket);
    return NULL;
}

static tc_status explain_no_answer(const tc_operator_socket *operator_socket)
{
    bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED;
    tc_status status = tc_file_error("reach the server through", operator_socket->path);
    return is_absent ? TC_ERR_NOT_FOUND : status;
}

/* gRPC would not tell a stale socket from one that this user may not reach. */
static tc_status knock(tc_operator_socket *operator_socket)
{
    if (!open_folder(operator_socket)) {
        return explain_no_answer(operator_socket);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, SOCKET_PATH, operator_socket->folder);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return tc_file_error("make", "a socket");
    }
    tc_status status = connect(fd, (struct sockaddr *)&address, sizeof address) == 0
                           ? TC_OK
                           : explain_no_answer(operator_socket);
    close(fd);
    return status;
}

tc_status tc_operator_socket_connect(const char *data, tc_operator_socket **operator_socket)
{
    tc_status status = make(data, operator_socket);
    TC_THEN(status, knock(*operator_socket));
    TC_THEN(status,
            tc_channel_open_inner((*operator_socket)->address, NULL, &(*operator_socket)->channel));
    if (status != TC_OK) {
        tc_operator_socket_close(*operator_socket);
        *operator_socket = NULL;
    }
    return status;
}

tc_status tc_operator_socket_call(tc_operator_socket *operator_socket, const char *method,
                                  tc_call **call)
{
    return tc_call_start(operator_socket->channel, method, NULL, TC_TRANSFER_TIMEOUT_MS, call);
}

/* The folder stays, so that a caller who has it open finds the server again after a restart. */
void tc_operator_socket_close(tc_operator_socket *operator_socket)
{
    if (operator_socket == NULL) {
        return;
    }
    if (operator_socket->server != NULL) {
        tc_rpc_server_stop(operator_socket->server);
        unlinkat(operator_socket->folder, SOCKET_NAME, 0);
    }
    tc_channel_close(operator_socket->channel);
    if (operator_socket->folder >= 0) {
        close(operator_socket->folder);
    }
    free(operator_socket);
}
