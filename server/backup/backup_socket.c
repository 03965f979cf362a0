#include "server/backup/backup_socket.h"

#include "base/file.h"
#include "server/backup/transfer.h"
#include "server/cluster/protocol.h"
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

struct tc_backup_socket {
    char path[PATH_MAX], address[64];
    int folder;
    tc_rpc_server *server;
    tc_channel *channel;
};

static tc_status make(const char *data, tc_backup_socket **backup_socket)
{
    TC_TRY(TC_NEW(*backup_socket, 1));
    (*backup_socket)->folder = -1;
    return snprintf((*backup_socket)->path, PATH_MAX, "%s/private", data) < PATH_MAX
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the data directory's path is too long");
}

static bool open_folder(tc_backup_socket *backup_socket)
{
    backup_socket->folder =
        open(backup_socket->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (backup_socket->folder >= 0) {
        snprintf(backup_socket->address, sizeof backup_socket->address, "unix:" SOCKET_PATH,
                 backup_socket->folder);
    }
    return backup_socket->folder >= 0;
}

static tc_status dispatch(void *node, tc_call *call)
{
    if (!tc_bytes_equal(tc_call_method(call), tc_bytes_text(TC_INTERNAL_METHOD(Backup)))) {
        tc_call_refuse(call, TC_REFUSE_UNIMPLEMENTED);
        return TC_FAIL(TC_ERR_INVALID, "this socket serves only backups");
    }
    return tc_transfer_serve(node, call);
}

static tc_status start(tc_backup_socket *backup_socket, tc_node *node)
{
    if ((mkdir(backup_socket->path, 0700) != 0 && errno != EEXIST) || !open_folder(backup_socket) ||
        fchmod(backup_socket->folder, 0700) != 0 ||
        (unlinkat(backup_socket->folder, SOCKET_NAME, 0) != 0 && errno != ENOENT)) {
        return tc_file_error("prepare", backup_socket->path);
    }
    int port;
    tc_rpc_listener listener = {.address = backup_socket->address,
                                .max_request_bytes = TC_RPC_MAX_MESSAGE_BYTES,
                                .inner = true,
                                .max_calls = MAX_CALLS};
    return tc_rpc_server_start(&listener, dispatch, node, &backup_socket->server, &port) == TC_OK
               ? TC_OK
               : TC_FAIL(TC_ERR_IO, "cannot make a socket in %s", backup_socket->path);
}

tc_backup_socket *tc_backup_socket_serve(const char *data, tc_node *node)
{
    tc_backup_socket *backup_socket = NULL;
    if (make(data, &backup_socket) == TC_OK && start(backup_socket, node) == TC_OK) {
        return backup_socket;
    }
    TC_LOG(TC_LOG_WARN, "backups will need this server stopped",
           TC_LOG_TEXT("error", tc_last_error()));
    tc_backup_socket_close(backup_socket);
    return NULL;
}

static tc_status explain_no_answer(const tc_backup_socket *backup_socket)
{
    bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED;
    tc_status status = tc_file_error("reach the server through", backup_socket->path);
    return is_absent ? TC_ERR_NOT_FOUND : status;
}

/* gRPC would not tell a stale socket from one that this user may not reach. */
static tc_status knock(tc_backup_socket *backup_socket)
{
    if (!open_folder(backup_socket)) {
        return explain_no_answer(backup_socket);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, SOCKET_PATH, backup_socket->folder);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return tc_file_error("make", "a socket");
    }
    tc_status status = connect(fd, (struct sockaddr *)&address, sizeof address) == 0
                           ? TC_OK
                           : explain_no_answer(backup_socket);
    close(fd);
    return status;
}

tc_status tc_backup_socket_connect(const char *data, tc_backup_socket **backup_socket)
{
    tc_status status = make(data, backup_socket);
    TC_THEN(status, knock(*backup_socket));
    TC_THEN(status,
            tc_channel_open_inner((*backup_socket)->address, NULL, &(*backup_socket)->channel));
    if (status != TC_OK) {
        tc_backup_socket_close(*backup_socket);
        *backup_socket = NULL;
    }
    return status;
}

tc_status tc_backup_socket_call(tc_backup_socket *backup_socket, tc_call **call)
{
    return tc_call_start(backup_socket->channel, TC_INTERNAL_METHOD(Backup), NULL,
                         TC_TRANSFER_TIMEOUT_MS, call);
}

/* The folder stays, so that a caller who has it open finds the server again after a restart. */
void tc_backup_socket_close(tc_backup_socket *backup_socket)
{
    if (backup_socket == NULL) {
        return;
    }
    if (backup_socket->server != NULL) {
        tc_rpc_server_stop(backup_socket->server);
        unlinkat(backup_socket->folder, SOCKET_NAME, 0);
    }
    tc_channel_close(backup_socket->channel);
    if (backup_socket->folder >= 0) {
        close(backup_socket->folder);
    }
    free(backup_socket);
}
