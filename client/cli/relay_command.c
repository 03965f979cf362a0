/* relay_command: timecrypt relay. */
#include "base/file.h"
#include "base/hex.h"
#include "client/cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

enum {
    BATCH_FRAMES = 4096,
    BATCH_BYTES = 8 << 20,
    READ_BYTES = 64 << 10,
    MAX_WARNINGS = 10 /* in one batch */
};

typedef struct {
    const char *name;
    tc_relay *relay;
    uint64_t line, counts[TC_FRAME_INVALID + 1];
    size_t warnings;
    bool unverified;

    /* The batch. Its frames lie one after another. */
    tc_buf bytes;
    size_t count, lens[BATCH_FRAMES];
    uint64_t lines[BATCH_FRAMES];
    const void *frames[BATCH_FRAMES];
    tc_buf held;

    /* The line under way. */
    size_t line_bytes;
    int half; /* a byte's first digit, or -1 */
    bool spoiled;
} relaying;

static void warn(relaying *r, uint64_t line, const char *why)
{
    if (r->warnings++ < MAX_WARNINGS) {
        tc_error_set("%s:%" PRIu64 ": %s", r->name, line, why);
        tc_cli_warn(tc_last_error());
    }
}

static void note_fate(void *context, size_t index, tc_frame_fate fate, const char *why)
{
    relaying *r = context;
    r->counts[fate]++;
    if (fate == TC_FRAME_HELD || fate == TC_FRAME_INVALID) {
        warn(r, r->lines[index], why);
    }
    if (fate == TC_FRAME_HELD) {
        tc_hex_put(tc_bytes_at(r->frames[index], r->lens[index]), &r->held);
        tc_buf_u8(&r->held, '\n');
    }
}

static tc_status send_batch(relaying *r)
{
    size_t at = 0;
    TC_TRY(tc_buf_status(&r->bytes));
    for (size_t i = 0; i < r->count; at += r->lens[i++]) {
        r->frames[i] = r->bytes.data + at;
    }
    tc_status status =
        r->count > 0 ? tc_relay_send(r->relay, r->frames, r->lens, r->count, note_fate, r) : TC_OK;
    if (at > 0) {
        r->bytes.len -= at;
        memmove(r->bytes.data, r->bytes.data + at, r->bytes.len);
    }
    r->count = r->warnings = 0;
    TC_TRY(tc_cli_emit(&r->held, true));
    /* Anyone can share a stream that fails, which must not stop the frames of the others. */
    r->unverified |= status == TC_ERR_VERIFY;
    return status == TC_ERR_VERIFY || status == TC_ERR_FORMAT || status == TC_ERR_LIMIT ||
                   status == TC_ERR_INVALID
               ? TC_OK
               : status;
}

static void end_line(relaying *r)
{
    r->line++;
    if (r->spoiled || r->half >= 0) {
        r->counts[TC_FRAME_INVALID]++;
        warn(r, r->line, "it is not a frame in hexadecimal, of at most 8 MiB");
        r->bytes.len -= TC_MIN(r->line_bytes, r->bytes.len);
    } else if (r->line_bytes > 0) {
        r->lens[r->count] = r->line_bytes;
        r->lines[r->count++] = r->line;
    }
    r->line_bytes = 0;
    r->half = -1;
    r->spoiled = false;
}

static void take_character(relaying *r, uint8_t c)
{
    int digit = tc_is_digit(c)                           ? c - '0'
                : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10
                                                         : -1;
    if (digit < 0 || r->line_bytes == BATCH_BYTES) {
        r->spoiled |= c != ' ' && c != '\t' && c != '\r';
    } else if (r->half < 0) {
        r->half = digit;
    } else {
        tc_buf_u8(&r->bytes, (uint8_t)(r->half << 4 | digit));
        r->line_bytes++;
        r->half = -1;
    }
}

/* All that has been read is dealt with, even after a failure, so that no frame goes unaccounted. */
static tc_status take_text(relaying *r, tc_bytes text)
{
    tc_status first = TC_OK;
    for (size_t at = 0; at < text.len; at++) {
        text.data[at] == '\n' ? end_line(r) : take_character(r, text.data[at]);
        if (text.data[at] == '\n' && (r->count == BATCH_FRAMES || r->bytes.len >= BATCH_BYTES)) {
            tc_status status = send_batch(r);
            first = first != TC_OK ? first : status;
        }
    }
    return first;
}

/* Frames are committed as soon as no more are waiting. */
static tc_status relay_all(relaying *r, int fd)
{
    tc_status status = TC_OK;
    for (ssize_t got = 1; got > 0 && status == TC_OK;) {
        uint8_t text[READ_BYTES];
        got = TEMP_FAILURE_RETRY(read(fd, text, sizeof text));
        tc_status unread = got < 0 ? tc_file_error("read", r->name) : TC_OK;
        status = take_text(r, got > 0 ? tc_bytes_at(text, (size_t)got) : tc_bytes_text("\n"));
        if (status != TC_OK || got <= 0 || poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) <= 0) {
            tc_status sent = send_batch(r);
            TC_THEN(status, sent);
        }
        TC_THEN(status, unread);
    }
    return status;
}

static tc_status conclude(const relaying *r, tc_status status)
{
    const uint64_t *counts = r->counts;
    fprintf(stderr,
            "%" PRIu64 " frames stored, %" PRIu64 " repeated, %" PRIu64 " held, %" PRIu64
            " invalid\n",
            counts[TC_FRAME_STORED], counts[TC_FRAME_REPEATED], counts[TC_FRAME_HELD],
            counts[TC_FRAME_INVALID]);
    if (status != TC_OK) {
        return TC_FAIL(status, "%s (stopped after line %" PRIu64 "; relaying frames again is safe)",
                       tc_last_error(), r->line);
    }
    return counts[TC_FRAME_HELD] > 0 ? TC_FAIL(r->unverified ? TC_ERR_VERIFY : TC_ERR_DENIED,
                                               "the frames that were held are on standard output. "
                                               "For those from before a revocation, see --old-keys")
           : counts[TC_FRAME_INVALID] > 0
               ? TC_FAIL(TC_ERR_INVALID, "some frames were invalid; the others are stored")
               : TC_OK;
}

/* A serial port would otherwise cut lines at 4,095 characters, and echo them. Its speed stays. */
static int open_frames(const char *path)
{
    struct termios mode;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd >= 0 && tcgetattr(fd, &mode) == 0) {
        mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
        mode.c_cc[VMIN] = 1;
        mode.c_cc[VTIME] = 0;
        tcsetattr(fd, TCSANOW, &mode);
    }
    return fd;
}

static tc_status run_relay(tc_invocation *call)
{
    const char *path = call->arguments.operands.count > 0 ? call->arguments.operands.items[0] : "-";
    bool standard = strcmp(path, "-") == 0;
    relaying *r;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(TC_NEW(r, 1));
    r->name = standard ? "standard input" : path;
    r->half = -1;
    int fd = standard ? STDIN_FILENO : open_frames(path);
    tc_status status = fd >= 0 ? tc_relay_new(call->client, &r->relay)
                               : (tc_file_error("open", path), TC_ERR_INVALID);
    if (status == TC_OK) {
        tc_relay_set_old_keys(r->relay, tc_cli_value(call, "old-keys") != NULL);
        status = conclude(r, relay_all(r, fd));
    }
    if (fd >= 0 && !standard) {
        close(fd);
    }
    tc_relay_free(r->relay);
    tc_buf_free(&r->bytes);
    tc_buf_free(&r->held);
    free(r);
    return status;
}

const tc_command tc_relay_command = {
    .run = run_relay,
    .min_operands = 0,
    .max_operands = 1,
    .syntax =
        {
            .name = "relay",
            .operands = "[FILE|-]",
            .summary = "commit devices' frames, without their keys",
            .details = "Reads frames, one on each line in hexadecimal, and commits them as they "
                       "come. They may be in "
                       "any\n"
                       "order, repeated or missing. It needs a --relay grant, which opens no data. "
                       "A frame that it "
                       "cannot\n"
                       "store is printed, so that a writer can relay it later.\n\n"
                       "  timecrypt relay /dev/ttyUSB0 >>held.frames",
            .flags =
                {
                    {"old-keys", NULL, "as a writer, also store frames from before a revocation"},
                },
        },
};
