/* selection: the streams that a command's STREAM or PATTERN stands for, and what became of them.
 *
 * A pattern stands for the caller's own streams, unless it starts with an owner. Where it is a
 * pattern, a stream that fails is a warning and holds up no other, and the command fails at the
 * end. */
#ifndef TC_CLIENT_CLI_SELECTION_H
#define TC_CLIENT_CLI_SELECTION_H

#include "client/cli/command.h"

#define TC_PATTERN_HELP "PATTERN is a name, in which * matches any text among your own streams."

typedef struct {
    tc_invocation *call;
    bool is_pattern, dry_run;
    TC_VEC(tc_stream *) streams; /* by name, broken ones included; it holds a reference to each */
    TC_VEC(tc_stream *) in_format_1; /* when they were found */
    size_t failed;
    tc_status failure;
} tc_cli_selection;

/* Connects if need be, and finds the streams of the first operand. Unless `may_be_empty`, it is
 * TC_ERR_NOT_FOUND if there is none. End the selection whatever this returns. */
TC_MUST_CHECK tc_status tc_cli_select(tc_invocation *call, bool may_be_empty,
                                      tc_cli_selection *selection);

/* Takes note of one stream's outcome, and returns TC_OK if the command should go on. */
TC_MUST_CHECK tc_status tc_cli_note_outcome(tc_cli_selection *selection, tc_status outcome);

/* Says which streams were upgraded on the way, and frees it. Returns `status`, or else a failure if
 * a stream had one. */
TC_MUST_CHECK tc_status tc_cli_selection_end(tc_cli_selection *selection, tc_status status);

/* TC_OK with --yes or --dry-run, or if the user at a terminal agrees to what `deed` says. */
TC_MUST_CHECK tc_status tc_cli_confirm(const tc_invocation *call, const char *deed,
                                       size_t stream_count);

#endif
