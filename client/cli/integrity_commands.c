/* integrity_commands: upgrade, repair and checkpoint. */
#include "base/limits.h"
#include "client/cli/command.h"
#include "client/cli/selection.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- upgrade ---- */

typedef struct {
    tc_cli_selection selection;
    size_t old;      /* the next of the selection's streams in format 1 */
    bool would_move; /* of the stream that a dry run is at */
} upgrading;

static tc_status print_upgraded(void *context, tc_stream *stream, tc_status outcome)
{
    upgrading *u = context;
    tc_cli_selection *selection = &u->selection;
    bool was_old =
        u->old < selection->in_format_1.count && selection->in_format_1.items[u->old] == stream;
    u->old += was_old;
    if (outcome == TC_OK) {
        printf("%s: %s format 2%s\n", tc_stream_name(stream),
               !was_old             ? "has"
               : selection->dry_run ? "would be upgraded to"
                                    : "upgraded to",
               tc_stream_is_in_table(stream) ? ", in a table"
               : u->would_move               ? ", and would move into a table"
                                             : "");
    }
    return tc_cli_note_outcome(selection, outcome);
}

static tc_status preview_upgrade(upgrading *u, bool into_tables)
{
    tc_stream *const *streams = u->selection.streams.items;
    size_t count = u->selection.streams.count;
    bool *would_move;
    TC_TRY(TC_NEW(would_move, count));
    tc_status status = into_tables ? tc_stream_preview_upgrade(streams, count, would_move) : TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        u->would_move = would_move[i];
        status = print_upgraded(u, streams[i], TC_OK);
    }
    free(would_move);
    return status;
}

static tc_status run_upgrade(tc_invocation *call)
{
    upgrading u = {0};
    tc_status status = tc_cli_select(call, false, &u.selection);
    bool into_tables = tc_cli_value(call, "no-tables") == NULL;
    if (u.selection.dry_run) {
        TC_THEN(status, preview_upgrade(&u, into_tables));
    } else {
        TC_THEN(status, tc_stream_upgrade_many(u.selection.streams.items, u.selection.streams.count,
                                               into_tables ? TC_UPGRADE_INTO_TABLES : 0,
                                               print_upgraded, &u));
    }
    u.selection.in_format_1.count = 0; /* each has had its line */
    return tc_cli_selection_end(&u.selection, status);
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
                       "Where 16 or more small streams have the same settings and no grants, as a "
                       "gateway's do, they\nalso move into tables. If it is interrupted, run it "
                       "again.\n" TC_PATTERN_HELP,
            .flags =
                {
                    {"no-tables", NULL, "move no stream into a table"},
                    {"dry-run", NULL, "only say what would be upgraded and moved"},
                },
        },
};

/* ---- repair ---- */

static void print_report(void *printed, const char *report)
{
    *(bool *)printed = true;
    fputs(report, stdout);
}

static tc_status repair(tc_stream *stream)
{
    bool printed = false;
    TC_TRY(tc_stream_repair(stream, print_report, &printed));
    printf("%s %s\n", tc_stream_name(stream),
           printed ? "is repaired." : "is sound; nothing was dropped.");
    tc_cli_warn_of_relays(stream);
    return TC_OK;
}

static tc_status run_repair(tc_invocation *call)
{
    tc_stream *stream;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_open_even_broken(call->client, call->arguments.operands.items[0], &stream));
    tc_status status = repair(stream);
    tc_stream_close(stream);
    return status;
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
        TC_TRY(tc_stream_checkpoint(stream, sizeof text, text));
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
