#include "client/cli/progress.h"

#include "base/clock.h"
#include "client/cli/command.h"

#include <stdio.h>
#include <unistd.h>

enum {
    QUIET_MS = 1000,
    TERMINAL_INTERVAL_MS = 100,
    LOG_INTERVAL_MS = 5000
};

static int64_t next_progress_ms;
static bool progress_shown;

void tc_progress_clear(void)
{
    if (progress_shown) {
        fputs("\r\033[K", stderr);
    }
    progress_shown = false;
}

void tc_progress_show(const char *doing, double fraction)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    if (now_ms >= next_progress_ms) {
        tc_progress_clear();
        progress_shown = isatty(STDERR_FILENO);
        fprintf(stderr, "%s: %.0f%%%s", doing, 100 * fraction, progress_shown ? "" : "\n");
        next_progress_ms = now_ms + (progress_shown ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
    }
}

void tc_progress_warn(const char *message)
{
    tc_progress_clear();
    tc_cli_warn(message);
}

void tc_progress_start(void)
{
    next_progress_ms = tc_clock_monotonic_ms() + QUIET_MS;
}
