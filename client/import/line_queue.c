#include "client/import/line_queue.h"

#include "base/clock.h"
#include "base/file.h"
#include "client/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

static void end_line(tc_line_queue *queue)
{
    tc_bytes line = tc_buf_view(&queue->partial);
    line.len -= line.len > 0 && line.data[line.len - 1] == '\r';
    if (!queue->skips_line) {
        queue->last_ns = TC_MAX(tc_clock_now_ns(), queue->last_ns + 1);
        tc_buf_u64(&queue->waiting, (uint64_t)queue->last_ns);
        tc_buf_blob(&queue->waiting, line);
    }
    queue->long_lines += queue->skips_line;
    queue->partial.len = 0;
    queue->skips_line = false;
}

static void add_text(tc_line_queue *queue, tc_bytes text)
{
    while (text.len > 0) {
        const uint8_t *end = memchr(text.data, '\n', text.len);
        size_t len = end != NULL ? (size_t)(end - text.data) : text.len;
        queue->skips_line |= queue->partial.len + len > TC_MAX_LINE_BYTES;
        tc_buf_put(&queue->partial, tc_bytes_at(text.data, queue->skips_line ? 0 : len));
        if (end != NULL) {
            end_line(queue);
        }
        text = tc_bytes_at(text.data + len + (end != NULL), text.len - len - (end != NULL));
    }
}

/* A line without its end counts where the pipe is closed, and not where the reader is stopped. */
static void *run(void *context)
{
    tc_line_queue *queue = context;
    uint8_t text[READ_BYTES];
    for (bool goes_on = true; goes_on;) {
        struct pollfd polled[] = {{queue->fd, .events = POLLIN},
                                  {queue->stop_fd, .events = POLLIN},
                                  {queue->wake[0], .events = POLLIN}};
        bool is_stopped = TEMP_FAILURE_RETRY(poll(polled, TC_COUNT(polled), -1)) < 0 ||
                          polled[1].revents != 0 || polled[2].revents != 0;
        ssize_t got =
            polled[0].revents != 0 ? TEMP_FAILURE_RETRY(read(queue->fd, text, sizeof text)) : 0;
        int error = got < 0 ? errno : 0;
        pthread_mutex_lock(&queue->lock);
        add_text(queue, tc_bytes_at(text, (size_t)TC_MAX(got, 0)));
        if (got == 0 && !is_stopped && (queue->partial.len > 0 || queue->skips_line)) {
            end_line(queue);
        }
        queue->error = error;
        goes_on = got > 0 && !is_stopped;
        queue->has_ended = !goes_on;
        pthread_cond_broadcast(&queue->changed);
        while (goes_on && queue->waiting.len >= TC_LINE_QUEUE_BYTES && !queue->is_closing) {
            pthread_cond_wait(&queue->changed, &queue->lock);
        }
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}

tc_status tc_line_queue_start(tc_line_queue *queue)
{
    if (pipe2(queue->wake, O_CLOEXEC) != 0) {
        return tc_file_error("make a pipe to read", queue->name);
    }
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    if (pthread_create(&queue->thread, NULL, run, queue) != 0) {
        close(queue->wake[0]);
        close(queue->wake[1]);
        return TC_FAIL(TC_ERR_MEMORY, "cannot start a thread");
    }
    return TC_OK;
}

tc_status tc_line_queue_take(tc_line_queue *queue, tc_buf *batch)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->waiting.len == 0 && !queue->has_ended) {
        pthread_cond_wait(&queue->changed, &queue->lock);
    }
    tc_buf taken = queue->waiting;
    batch->len = 0;
    queue->waiting = *batch;
    *batch = taken;
    errno = queue->error;
    tc_status status = taken.failed || queue->partial.failed ? TC_NO_MEMORY()
                       : taken.len == 0 && queue->error != 0 ? tc_file_error("read", queue->name)
                                                             : TC_OK;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

bool tc_line_queue_pause(const tc_line_queue *queue, int wait_ms)
{
    return poll(&(struct pollfd){queue->stop_fd, .events = POLLIN}, 1, wait_ms) > 0;
}

void tc_line_queue_close(tc_line_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    close(queue->wake[1]);
    pthread_join(queue->thread, NULL);
    close(queue->wake[0]);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->changed);
    tc_buf_free(&queue->waiting);
    tc_buf_free(&queue->partial);
}
