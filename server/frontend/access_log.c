#include "server/frontend/access_log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hex.h"
#include "crypto/public/public_id.h"
#include "server/frontend/traffic.h"
#include "server/observe/log.h"

struct tc_access_log {
    const char *path;
    pthread_mutex_t lock;
    int fd;
    bool is_failing;
};

static tc_counter failures;

static int open_file(const char *path)
{
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

tc_status tc_access_log_open(const char *path, tc_access_log **log)
{
    TC_TRY(TC_NEW(*log, 1));
    **log = (tc_access_log){path, PTHREAD_MUTEX_INITIALIZER, .fd = open_file(path)};
    return (*log)->fd >= 0 ? TC_OK
                           : TC_FAIL(TC_ERR_INVALID, "--access-log: cannot open %s: %m", path);
}

void tc_access_log_close(tc_access_log *log)
{
    if (log != NULL && log->fd >= 0) {
        close(log->fd);
    }
    free(log);
}

void tc_access_log_follow(tc_access_log *log)
{
    struct stat named, opened;
    if (log == NULL || (stat(log->path, &named) == 0 && fstat(log->fd, &opened) == 0 &&
                        named.st_dev == opened.st_dev && named.st_ino == opened.st_ino)) {
        return;
    }
    int fd = open_file(log->path);
    if (fd >= 0) {
        pthread_mutex_lock(&log->lock);
        close(log->fd);
        log->fd = fd;
        pthread_mutex_unlock(&log->lock);
    }
}

void tc_accesses_add(tc_accesses *accesses, const char *action, const tc_stream_id *stream,
                     tc_status outcome)
{
    if (accesses->log == NULL) {
        return;
    }
    char caller[TC_PUBLIC_ID_BYTES], id[2 * sizeof *stream + 1] = "";
    tc_public_id_format(accesses->caller, caller);
    if (stream != NULL) {
        tc_hex_format(TC_BYTES_OF(*stream), id);
    }
    const tc_log_field fields[] = {TC_LOG_TEXT("caller", caller),
                                   TC_LOG_TEXT("stream", id),
                                   TC_LOG_TEXT("outcome", tc_traffic_status_name(outcome)),
                                   {0}};
    tc_log_append(action, fields, &accesses->lines);
}

void tc_accesses_write(tc_accesses *accesses)
{
    tc_access_log *log = accesses->log;
    if (log == NULL || (accesses->lines.len == 0 && !accesses->lines.failed)) {
        return;
    }
    pthread_mutex_lock(&log->lock);
    bool fails =
        !tc_file_write_all(log->fd, tc_buf_view(&accesses->lines)) || accesses->lines.failed;
    if (fails && !log->is_failing) {
        TC_LOG(TC_LOG_ERROR, "cannot write the access log", TC_LOG_TEXT("file", log->path));
    }
    log->is_failing = fails;
    pthread_mutex_unlock(&log->lock);
    tc_counter_add(&failures, fails);
    tc_buf_free(&accesses->lines);
    accesses->lines = (tc_buf){0};
}

void tc_access_log_collect(tc_buf *metrics)
{
    tc_metrics_single(metrics, "timecrypt_access_log_failures_total", "counter",
                      "Writes to the access log that failed.", tc_counter_value(&failures));
}
