/* dump_commands: dump and load. */
#include "client/cli/progress.h"
#include "client/cli/selection.h"

#include <inttypes.h>
#include <stdio.h>

static void show_progress(void *doing, double fraction)
{
    tc_progress_show(doing, fraction);
}

static void show_note(void *doing, bool is_warning, const char *text)
{
    (void)doing;
    tc_progress_clear();
    if (is_warning) {
        tc_cli_warn(text);
    } else {
        puts(text);
    }
}

static tc_status begin(tc_invocation *call, char *doing, tc_transfer **transfer)
{
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_transfer_new(call->client, transfer));
    tc_transfer_set_observers(*transfer, show_progress, show_note, doing);
    tc_progress_start();
    return TC_OK;
}

static tc_status end(tc_transfer *transfer, const char *done, tc_status status)
{
    uint64_t streams = tc_transfer_stream_count(transfer);
    tc_progress_clear();
    if (status == TC_OK) {
        printf("%s %" PRIu64 " stream%s, with %" PRIu64 " points\n", done, streams,
               TC_PLURAL(streams), tc_transfer_point_count(transfer));
    }
    tc_transfer_free(transfer);
    return status == TC_ERR_UNAVAILABLE
               ? TC_FAIL(status, "%s (the same command goes on where this one stopped)",
                         tc_last_error())
               : status;
}

static tc_status run_dump(tc_invocation *call)
{
    tc_transfer *transfer;
    TC_TRY(begin(call, "dumping", &transfer));
    return end(transfer, "dumped",
               tc_transfer_dump(transfer, call->arguments.operands.items[0],
                                call->arguments.operands.items[1]));
}

static tc_status run_load(tc_invocation *call)
{
    const char *window = tc_cli_value(call, "window");
    tc_transfer *transfer;
    TC_TRY(begin(call, "loading", &transfer));
    tc_transfer_set_grants(transfer, tc_cli_value(call, "no-grants") == NULL);
    tc_status status = window != NULL ? tc_transfer_set_window(transfer, window) : TC_OK;
    return end(transfer, "loaded",
               TC_THEN(status, tc_transfer_load(transfer, call->arguments.operands.items[0])));
}

const tc_command tc_dump_command = {
    .run = run_dump,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "dump",
            .operands = "PATTERN FILE",
            .summary = "write streams to a sealed file, whole",
            .details = "Writes your streams with their settings, units, digests, grants and rules, "
                       "and what decay has\n"
                       "left. Only your identity opens the file. If it is interrupted, run it "
                       "again.\n" TC_PATTERN_HELP "\n\n  timecrypt dump '*' all.dump",
        },
};

const tc_command tc_load_command = {
    .run = run_load,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "load",
            .operands = "FILE",
            .summary = "store the streams of a dump",
            .details = "Checks a dump and stores it, on this server or another. Readers get their "
                       "grants again, even if\n"
                       "you have revoked them since the dump. If it is interrupted, run it again.",
            .flags =
                {
                    {"window", "LENGTH", "the streams' window (default: each one's own)"},
                    {"no-grants", NULL, "leave out the grants and the standing grants"},
                },
        },
};
