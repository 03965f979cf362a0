#include "server/backup/hatch.h"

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
    MAX_CALLS = 4
};

struct tc_hatch {
    char path[PATH_MAX], address[64];
    int folder;
    tc_rpc_server *server;
    tc_channel *channel;
};

static tc_status make(const char *data, tc_hatch **hatch)
{
    TC_TRY(TC_NEW(*hatch, 1));
    (*hatch)->folder = -1;
    return snprintf((*hatch)->path, PATH_MAX, "%s/private", data) < PATH_MAX
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the data directory's path is too long");
}

static bool open_folder(tc_hatch *hatch)
{
    hatch->folder = open(hatch->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (hatch->folder >= 0) {
        snprintf(hatch->address, sizeof hatch->address, "unix:" SOCKET_PATH, hatch->folder);
    }
    return hatch->folder >= 0;
}

static tc_status dispatch(void *node, tc_call *call)
{
    if (!tc_bytes_equal(tc_call_method(call), tc_bytes_text(TC_INNER(Backup)))) {
        tc_call_refuse(call, TC_REFUSE_UNIMPLEMENTED);
        return TC_FAIL(TC_ERR_INVALID, "this socket serves only backups");
    }
    return tc_transfer_serve(node, call);
}

static tc_status start(tc_hatch *hatch, tc_node *node)
{
    if ((mkdir(hatch->path, 0700) != 0 && errno != EEXIST) || !open_folder(hatch) ||
        fchmod(hatch->folder, 0700) != 0 ||
        (unlinkat(hatch->folder, SOCKET_NAME, 0) != 0 && errno != ENOENT)) {
        return tc_file_error("prepare", hatch->path);
    }
    int port;
    tc_rpc_listener listener = {.address = hatch->address,
                                .max_request_bytes = TC_RPC_MAX_MESSAGE_BYTES,
                                .inner = true,
                                .max_calls = MAX_CALLS};
    return tc_rpc_server_start(&listener, dispatch, node, &hatch->server, &port) == TC_OK
               ? TC_OK
               : TC_FAIL(TC_ERR_IO, "cannot make a socket in %s", hatch->path);
}

tc_hatch *tc_hatch_serve(const char *data, tc_node *node)
{
    tc_hatch *hatch = NULL;
    if (make(data, &hatch) == TC_OK && start(hatch, node) == TC_OK) {
        return hatch;
    }
    TC_LOG(TC_LOG_WARN, "backups will need this server stopped",
           TC_LOG_TEXT("error", tc_last_error()));
    tc_hatch_close(hatch);
    return NULL;
}

static tc_status explain_no_answer(const tc_hatch *hatch)
{
    bool is_absent = errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED;
    tc_status status = tc_file_error("reach the server through", hatch->path);
    return is_absent ? TC_ERR_NOT_FOUND : status;
}

/* gRPC would not tell a stale socket from one that this user may not reach. */
static tc_status knock(tc_hatch *hatch)
{
    if (!open_folder(hatch)) {
        return explain_no_answer(hatch);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, SOCKET_PATH, hatch->folder);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return tc_file_error("make", "a socket");
    }
    tc_status status = connect(fd, (struct sockaddr *)&address, sizeof address) == 0
                           ? TC_OK
                           : explain_no_answer(hatch);
    close(fd);
    return status;
}

tc_status tc_hatch_connect(const char *data, tc_hatch **hatch)
{
    tc_status status = make(data, hatch);
    TC_THEN(status, knock(*hatch));
    TC_THEN(status, tc_channel_open_inner((*hatch)->address, NULL, &(*hatch)->channel));
    if (status != TC_OK) {
        tc_hatch_close(*hatch);
        *hatch = NULL;
    }
    return status;
}

tc_status tc_hatch_call(tc_hatch *hatch, tc_call **call)
{
    return tc_call_start(hatch->channel, TC_INNER(Backup), NULL, TC_TRANSFER_TIMEOUT_MS, call);
}

/* The folder stays, so that a caller who has it open finds the server again after a restart. */
void tc_hatch_close(tc_hatch *hatch)
{
    if (hatch == NULL) {
        return;
    }
    if (hatch->server != NULL) {
        tc_rpc_server_stop(hatch->server);
        unlinkat(hatch->folder, SOCKET_NAME, 0);
    }
    tc_channel_close(hatch->channel);
    if (hatch->folder >= 0) {
        close(hatch->folder);
    }
    free(hatch);
}
