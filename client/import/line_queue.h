/* line_queue: takes the lines of a pipe as they come, on a thread of its own, and stamps each with
 * the time of its arrival. So the source is not held up while the server is away.
 *
 * A batch has, for each line, u64 that time and a blob. The times rise strictly. */
#ifndef TC_CLIENT_IMPORT_LINE_QUEUE_H
#define TC_CLIENT_IMPORT_LINE_QUEUE_H

#include "base/bytes.h"
#include "base/condition.h"

/* Once this much waits, the pipe is left to fill. */
#define TC_LINE_QUEUE_BYTES ((size_t)64 << 20)

typedef struct {
    int fd, stop_fd; /* it ends when the second can be read */
    const char *name;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int wake[2];
    tc_buf waiting, partial;
    int64_t last_ns;
    bool skips_line, has_ended, is_closing;
    int error;
    uint64_t long_lines; /* that were dropped */
} tc_line_queue;

/* For one whose first three members are set. */
TC_MUST_CHECK tc_status tc_line_queue_start(tc_line_queue *queue);

/* Waits for lines, and exchanges them for the buffer's contents. It stays empty at the end. */
TC_MUST_CHECK tc_status tc_line_queue_take(tc_line_queue *queue, tc_buf *batch);

/* Waits for a while; true if it is to stop. */
bool tc_line_queue_pause(const tc_line_queue *queue, int wait_ms);
void tc_line_queue_close(tc_line_queue *queue);

#endif
