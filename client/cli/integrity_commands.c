/* integrity_commands: upgrade, repair and checkpoint. */
#include "client/cli/command.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- upgrade ---- */

static tc_status upgrade_one(const tc_invocation *call, tc_stream *stream)
{
    const char *name = tc_stream_name(stream);
    bool is_old = tc_stream_format(stream) == 1;
    if (tc_cli_value(call, "dry-run") != NULL) {
        printf("%s: %s\n", name, is_old ? "would be upgraded to format 2" : "has format 2");
        return TC_OK;
    }
    /* An upgrade that was interrupted has left records to tag. */
    TC_TRY(tc_stream_upgrade(stream));
    printf("%s: %s\n", name, is_old ? "upgraded to format 2" : "has format 2");
    return TC_OK;
}

/* A stream that fails does not hold up the others. */
static tc_status upgrade_listed(const tc_invocation *call, const tc_stream_list *list)
{
    const char *pattern = call->arguments.operands.items[0];
    size_t meant = 0, failed = 0;
    tc_status failure = TC_OK;
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (tc_stream_access(stream) == TC_ACCESS_OWNER) {
            tc_status status = upgrade_one(call, stream);
            if (status == TC_ERR_UNAVAILABLE) {
                TC_TRY(status);
            }
            meant++;
            if (status != TC_OK) {
                tc_cli_warn(tc_last_error());
                failure = status;
                failed++;
            }
        }
    }
    if (meant == 0) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no stream of yours matches %s", pattern);
    }
    return failed == 0
               ? TC_OK
               : TC_FAIL(failure, "%zu of %zu streams were not upgraded in full", failed, meant);
}

static tc_status upgrade_named(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    return upgrade_one(call, stream);
}

static tc_status run_upgrade(tc_invocation *call)
{
    if (!tc_cli_is_pattern(call->arguments.operands.items[0])) {
        return tc_cli_with_stream(call, upgrade_named, NULL);
    }
    tc_stream_list *list;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_list_open_available(call->client, call->arguments.operands.items[0], &list));
    tc_status status = upgrade_listed(call, list);
    tc_stream_list_close(list);
    return status;
}

const tc_command tc_upgrade_command = {
    .run = run_upgrade,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "upgrade",
            .operands = "PATTERN",
            .summary = "take your streams to format 2",
            .details = "In format 2 a relay can only add frames, a deleted stream cannot come "
                       "back, and a shared "
                       "stream's\n"
                       "sums come from the index again. Release 0.1.0 cannot read it, and there is "
                       "no way back.\n"
                       "Nothing is encrypted again. If it is interrupted, run it again. In "
                       "PATTERN, * matches any "
                       "text.",
            .flags =
                {
                    {"dry-run", NULL, "only list the streams and their formats"},
                },
        },
};

/* ---- repair ---- */

static void print_report(void *printed, const char *report)
{
    *(bool *)printed = true;
    fputs(report, stdout);
}

static tc_status repair(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)call, (void)context;
    bool printed = false;
    TC_TRY(tc_stream_repair(stream, print_report, &printed));
    printf("%s %s\n", tc_stream_name(stream),
           printed ? "is repaired." : "is sound; nothing was dropped.");
    tc_cli_warn_of_relays(stream);
    return TC_OK;
}

static tc_status run_repair(tc_invocation *call)
{
    return tc_cli_with_any_stream(call, repair, NULL);
}

const tc_command tc_repair_command = {
    .run = run_repair,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "repair",
            .operands = "STREAM",
            .summary = "mend a stream that a writer or a relay has spoilt",
            .details =
                "Returns a broken stream to the last sound state that a writer signed. Then it "
                "reads all of "
                "the\n"
                "stream, and deletes for good each window that no writer made or that the server "
                "has lost.\n"
                "It prints what it dropped. Revoke whoever did it first, or they can do it again.",
        },
};

/* ---- checkpoint ---- */

static tc_status checkpoint(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    if (call->arguments.operands.count == 1) {
        char text[TC_CHECKPOINT_BYTES];
        TC_TRY(tc_stream_checkpoint(stream, text));
        puts(text);
        return TC_OK;
    }
    uint64_t version;
    char signer[TC_TEXT_BYTES];
    TC_TRY(tc_stream_check_checkpoint(stream, call->arguments.operands.items[1], &version, signer));
    printf("%s saw version %" PRIu64 " of %s, which is in the history that you are shown.\n",
           signer, version, tc_stream_name(stream));
    return TC_OK;
}

static tc_status run_checkpoint(tc_invocation *call)
{
    return tc_cli_with_stream(call, checkpoint, NULL);
}

const tc_command tc_checkpoint_command = {
    .run = run_checkpoint,
    .min_operands = 1,
    .max_operands = 2,
    .syntax =
        {
            .name = "checkpoint",
            .operands = "STREAM [CHECKPOINT]",
            .summary = "find out whether two people are shown one history",
            .details = "Prints a signed line that says what your home has seen "
                       "of a stream. Send it by a way that does\n"
                       "not pass through the server. Given someone's line, it "
                       "checks that their version is in the history\n"
                       "that you are shown, and exits with 4 if it is not.\n\n"
                       "  timecrypt checkpoint heart\n"
                       "  timecrypt checkpoint ann/heart tcc1...",
        },
};
