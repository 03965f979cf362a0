/* delete_commands: delete and drop. */
#include "client/cli/selection.h"

#include <stdio.h>

static tc_status print_deleted(void *context, tc_stream *stream, tc_status outcome)
{
    tc_cli_selection *selection = context;
    const tc_invocation *call = selection->call;
    bool may_be_partial = tc_flags_takes(&call->arguments, "column");
    if (outcome == TC_OK) {
        printf("%s ", selection->dry_run ? "would delete" : "deleted");
        if (may_be_partial && tc_cli_value(call, "column") != NULL) {
            printf("the column '%s' from ", tc_cli_value(call, "column"));
        } else if (may_be_partial && tc_cli_value(call, "from") != NULL) {
            printf("the range from ");
        }
        puts(tc_stream_name(stream));
    }
    return tc_cli_note_outcome(selection, outcome);
}

static tc_status list_deleted(tc_cli_selection *selection, tc_stream *const *streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TC_TRY(print_deleted(selection, streams[i], TC_OK));
    }
    return TC_OK;
}

static tc_status delete_streams(tc_cli_selection *selection)
{
    tc_stream *const *streams = selection->streams.items;
    size_t count = selection->streams.count;
    return selection->dry_run ? list_deleted(selection, streams, count)
                              : tc_stream_delete_many(streams, count, print_deleted, selection);
}

/* Each stream's own zone says what a date means. */
static tc_status delete_ranges(tc_cli_selection *selection)
{
    tc_stream *const *streams = selection->streams.items;
    for (size_t first = 0, end = 0; first < selection->streams.count; first = end) {
        const char *zone = tc_zone_name(tc_stream_zone(streams[first]));
        while (end < selection->streams.count &&
               strcmp(tc_zone_name(tc_stream_zone(streams[end])), zone) == 0) {
            end++;
        }
        int64_t from_ns, to_ns;
        TC_TRY(tc_cli_range(selection->call, streams[first], &from_ns, &to_ns));
        TC_TRY(selection->dry_run
                   ? list_deleted(selection, streams + first, end - first)
                   : tc_stream_delete_range_many(streams + first, end - first, from_ns, to_ns,
                                                 print_deleted, selection));
    }
    return TC_OK;
}

static tc_status delete_columns(tc_cli_selection *selection, const char *column)
{
    TC_VEC(tc_stream *) streams = {0};
    tc_status status = TC_OK;
    TC_EACH (stream, &selection->streams) {
        if (tc_stream_has_column(*stream, column) || tc_stream_has_text_column(*stream, column) ||
            tc_stream_check(*stream) != TC_OK) {
            TC_THEN(status, TC_PUSH(&streams, *stream));
        }
    }
    if (status == TC_OK && streams.count == 0 && !selection->is_pattern) {
        status = TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "%s has no column '%s'",
                             tc_stream_name(selection->streams.items[0]), column);
    } else if (status == TC_OK && streams.count == 0) {
        printf("None of those streams has a column '%s'.\n", column);
    }
    TC_THEN(status, selection->dry_run
                        ? list_deleted(selection, streams.items, streams.count)
                        : tc_stream_delete_column_many(streams.items, streams.count, column,
                                                       print_deleted, selection));
    TC_VEC_FREE(&streams);
    return status;
}

static tc_status run_delete(tc_invocation *call)
{
    const char *column = tc_cli_value(call, "column");
    bool all = tc_cli_value(call, "all") != NULL, from = tc_cli_value(call, "from") != NULL;
    if (from != (tc_cli_value(call, "to") != NULL) ||
        (size_t)from + all + tc_cli_values(call, "column")->count != 1) {
        return TC_FAIL(TC_ERR_INVALID,
                       "delete takes either both --from and --to, or --all, or one --column");
    }
    tc_cli_selection selection;
    tc_status status = tc_cli_select(call, false, &selection);
    if (status == TC_OK && selection.is_pattern) {
        status = tc_cli_confirm(call, all ? "delete" : "delete from", selection.streams.count);
    }
    TC_THEN(status, all    ? delete_streams(&selection)
                    : from ? delete_ranges(&selection)
                           : delete_columns(&selection, column));
    return tc_cli_selection_end(&selection, status);
}

const tc_command tc_delete_command = {
    .run = run_delete,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "delete",
            .operands = "PATTERN",
            .summary = "delete a range of time, a column or a stream",
            .details = "Deletes every column's points from --from up to, but not including, --to; "
                       "or one column; or the\n"
                       "whole stream. A time T is RFC 3339, a date, now or -7d.\n" TC_PATTERN_HELP,
            .flags =
                {
                    {"from", "T", "the start"},
                    {"to", "T", "the end"},
                    {"tz", "ZONE", "the zone of times (default: the stream's)"},
                    {"column", "NAME", "delete this column, with all its points"},
                    {"all", NULL, "delete the stream itself"},
                    {"yes", NULL, "with a wildcard: do not ask"},
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};

static tc_status run_drop(tc_invocation *call)
{
    const char *pattern = call->arguments.operands.items[0];
    tc_cli_selection selection;
    tc_status status = tc_cli_select(call, true, &selection);
    TC_THEN(status, tc_cli_confirm(call, "discard what is sent to these names, and delete",
                                   selection.streams.count));
    if (status == TC_OK && !selection.dry_run) {
        /* Once the rule stands no stream is made, so the second list misses none. */
        TC_TRY(tc_cli_selection_end(&selection, tc_client_add_drop_rule(call->client, pattern)));
        status = tc_cli_select(call, true, &selection);
    }
    if (TC_THEN(status, delete_streams(&selection)) == TC_OK) {
        printf("What is sent to %s %s discarded, until you remove the rule with timecrypt rules.\n",
               pattern, selection.dry_run ? "would be" : "is");
    }
    return tc_cli_selection_end(&selection, status);
}

const tc_command tc_drop_command = {
    .run = run_drop,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "drop",
            .operands = "PATTERN",
            .summary = "delete streams, and discard what is sent to them later",
            .details = "Deletes the streams, and adds a rule by which the gateway and import pass "
                       "over such names.\n" TC_PATTERN_HELP "\n\n"
                       "  timecrypt drop 'prometheus.go_*' --yes",
            .flags =
                {
                    {"yes", NULL, "do not ask"},
                    {"dry-run", NULL, "name the streams that would be deleted, and change nothing"},
                },
        },
};
